"""`companion evaluate glance`."""

from typing import Annotated, Any

import typer

from companion.cli import fold_models
from companion.cli.app import evaluate
from companion.cli.options import (
    Folds,
    FoldSeed,
    FromScratch,
    ModelPath,
    Output,
    Recordings,
    Sensitivity,
    Supply,
    Timeout,
    as_typed,
    check_folds,
    save_report,
    with_read_options,
)
from companion.cli.terminal import print_evaluation, print_json, tell, tell_cautions
from companion.errors import CompanionError
from companion.recordings.options import ReadOptions


@evaluate.command("glance")
@with_read_options
def evaluate_glance(
    paths: Recordings,
    model: ModelPath = None,
    sensitivity: Sensitivity = 50,
    timeout_s: Timeout = 5,
    folds: Folds = None,
    leave_out_sets: Annotated[
        bool, typer.Option("--leave-out-sets", help="Cross-validate with each public background set left out whole.")
    ] = False,
    from_scratch: FromScratch = False,
    seed: FoldSeed = 0,
    fold_folder: fold_models.SaveFolds = None,
    *,
    output: Output,
    supply: Supply,
    options: ReadOptions,
) -> None:
    """Score a glance model beside InfiniTime's, Bangle.js's and Bosch's rules, on labelled recordings."""
    from rich.console import Console

    from companion.evaluation import glance_answer
    from companion.evaluation.answers import Question, Validation
    from companion.evaluation.glance import Comparison
    from companion.evaluation.overlap import training_overlap
    from companion.models import load_model
    from companion.recordings.labels import without_inferred
    from companion.recordings.read import read_recordings
    from shared_spec.model_file import GLANCE

    trains = bool(folds or leave_out_sets)
    if folds and leave_out_sets:
        raise CompanionError("--leave-out-sets makes its own folds, one for each set. Leave out --folds.")
    from_scratch = from_scratch or leave_out_sets  # the shipped model has seen every set
    recipe = ["--from-scratch"] * from_scratch + [f"--seed={seed}"] * bool(seed)
    check_folds(trains, model, recipe)
    fold_models.check_fold_folder(fold_folder, trains, output.force)
    report = output.report_path("glance")
    loaded = load_model(model, GLANCE)
    currents, radio_s_a_day = supply.read()
    recordings = without_inferred(read_recordings(paths, options))
    table: Any = loaded
    notes = {} if from_scratch else loaded.notes.get("glance", {})
    validation, title = None, model.name if model else "The shipped model"
    about: dict[str, Any] = {"model": str(model or "shipped")}
    if trains:
        from companion.training.glance_folds import assign_folds, assign_sets, train_folds

        fold_of = assign_folds(recordings, folds) if folds else assign_sets(recordings)
        table = train_folds(recordings, fold_of, from_scratch, seed, tell)
        validation = Validation(len(set(fold_of.values())), recipe, "person" if folds else "data set")
        title, about = str(validation), {"model": "cross-validated", "folds": fold_of}
        if fold_folder:
            tables = fold_models.by_person(recordings, fold_of, table)
            fold_models.save_folds(fold_folder, GLANCE, tables, recordings, notes)
    with Console(stderr=True).status("Scoring five detectors"):
        comparison = Comparison(recordings, table, sensitivity, timeout_s)
    overlap = training_overlap(recordings, notes)
    answer = glance_answer.answer(comparison, Question(paths, model, validation, overlap, as_typed(options)))
    tell_cautions(answer)
    mistakes = glance_answer.misses(comparison) + glance_answer.false_wakes(comparison)
    if output.as_json:
        print_json(
            about | comparison.as_json() | answer.as_json() | {"mistakes": [each.as_json() for each in mistakes]}
        )
    else:
        about_tables = f"{title}. {comparison.describe()} Under each figure is its 95% interval."
        print_evaluation(answer, about_tables, comparison.tables(), mistakes)
    if report:
        from companion.evaluation.glance_report import build_report

        with Console(stderr=True).status("Drawing the report"):
            page = build_report(comparison, title, "", currents, radio_s_a_day, answer)
        save_report(page, report)
