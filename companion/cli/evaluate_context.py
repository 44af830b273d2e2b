"""`companion evaluate context`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from companion.cli import fold_models
from companion.cli.app import evaluate
from companion.cli.options import (
    Folds,
    FoldSeed,
    FromScratch,
    Ignore,
    Label,
    ModelPath,
    Output,
    as_typed,
    check_folds,
    read_unless_features,
    save_report,
    with_read_options,
)
from companion.cli.terminal import print_evaluation, print_json, tell, tell_cautions
from companion.errors import CompanionError
from companion.recordings.options import ReadOptions


@evaluate.command("context")
@with_read_options
def evaluate_context(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Labelled recordings, folders, or tables.")],
    model: ModelPath = None,
    settle_s: Annotated[
        float, typer.Option("--settle", min=0, max=86_400, help="Unscored seconds after each change.")
    ] = 20,
    folds: Folds = None,
    from_scratch: FromScratch = False,
    seed: FoldSeed = 0,
    fold_folder: fold_models.SaveFolds = None,
    label: Label = None,
    ignore: Ignore = None,
    *,
    output: Output,
    options: ReadOptions,
) -> None:
    """Score a context model on labelled recordings or a table of features, with a confusion matrix and timelines."""
    from companion.evaluation.answers import PERIOD, Question, Validation
    from companion.evaluation.context import Assessment
    from companion.evaluation.context.answer import answer as answer_for
    from companion.evaluation.overlap import training_overlap
    from companion.models import load_model
    from companion.parts.context.table import names_in
    from companion.people import person_of
    from companion.recordings.spellings import with_contexts_spelled_alike
    from shared_spec.model_file import CONTEXT

    recipe = ["--from-scratch"] * from_scratch + [f"--seed={seed}"] * bool(seed)
    check_folds(bool(folds), model, recipe)
    fold_models.check_fold_folder(fold_folder, bool(folds), output.force)
    report = output.report_path("context")
    loaded = load_model(model, CONTEXT)
    recordings = read_unless_features(paths, options, label)
    table, notes, overlap = loaded.tables[CONTEXT], loaded.notes.get("context", {}), ""
    validation = None
    if recordings is None:
        from companion.parts.context.rows import read_rows
        from companion.training.context.rows import fit_folds

        if fold_folder:
            raise CompanionError("--save-folds is for replaying recordings, and this is a table. Leave it out.")
        rows = read_rows(paths, label, ignore or [])
        row_folds = fit_folds(rows, folds, seed=seed) if folds else [(rows, table)]
        assessment = Assessment.of_row_folds(row_folds)
        validation = Validation(len(row_folds), recipe, "person" if rows.has_people else PERIOD) if folds else None
    elif folds:
        from companion.training.context import ContextLearner

        if not from_scratch and training_overlap(recordings, notes):
            tell("The shipped model learnt from these people, so each fold is trained from scratch.")
            from_scratch, recipe = True, ["--from-scratch", *recipe]
        learner = ContextLearner(from_scratch=from_scratch, folds=folds, seed=seed, on_step=tell)
        trained = learner.cross_validate(recordings)
        assessment = replace(Assessment.of_folds(trained, settle_s), recordings=recordings)
        left_out = [person for group, _ in trained for person in set(map(person_of, group))]
        validation = Validation(len(trained), recipe, "person" if len(left_out) == len(set(left_out)) else PERIOD)
        if fold_folder:
            tables = [(() if validation.by == PERIOD else set(map(person_of, group)), own) for group, own in trained]
            fold_models.save_folds(fold_folder, CONTEXT, tables, recordings, {} if from_scratch else notes)
    else:
        recordings = with_contexts_spelled_alike(recordings, names_in(table))
        assessment = Assessment.of_folds([(recordings, table)], settle_s, loaded)
        overlap = training_overlap([each for each, _ in assessment.timelines], notes)
    typed = as_typed(options) + [f"--label={label}"] * bool(label) + [f"--ignore={each}" for each in ignore or []]
    answer = answer_for(assessment, Question(paths, model, validation, overlap, typed))
    tell_cautions(answer)
    if output.as_json:
        about = {"model": "cross-validated" if folds else str(model or "shipped")}
        print_json(about | assessment.as_json() | answer.as_json())
    else:
        days = f" {assessment.describe_days()}" if assessment.days else ""
        print_evaluation(answer, assessment.describe() + days, [assessment.contexts_table()], assessment.mistakes)
    if report:
        from companion.evaluation.context.report import build_report

        title = str(validation or (model.name if model else "The shipped model"))
        save_report(build_report(assessment, title, answer, list(map(str, paths))), report)
