"""`companion evaluate context`."""

from pathlib import Path
from typing import Annotated

import typer

from companion.cli.app import evaluate
from companion.cli.options import (
    Force,
    Ignore,
    Json,
    Label,
    ModelPath,
    ReportPath,
    choose_report_path,
    read_unless_features,
    with_read_options,
)
from companion.cli.terminal import print_json, tell
from companion.errors import CompanionError
from companion.recordings.options import ReadOptions


@evaluate.command("context")
@with_read_options
def evaluate_context(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Labelled recordings, folders, or tables.")],
    model: ModelPath = None,
    settle_s: Annotated[float, typer.Option("--settle", min=0, help="Unscored seconds after each change.")] = 20,
    folds: Annotated[
        int | None, typer.Option(min=2, max=100, help="Cross-validate `train context` in so many folds, by person.")
    ] = None,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="With --folds: train from scratch.")] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="With --folds: as for `train context`.")] = 0,
    label: Label = None,
    ignore: Ignore = None,
    report: ReportPath = None,
    force: Force = False,
    as_json: Json = False,
    *,
    options: ReadOptions,
) -> None:
    """Score a context model on labelled recordings or a table of features, with a confusion matrix and timelines."""
    from companion.evaluation.context import Assessment
    from companion.evaluation.overlap import training_overlap
    from companion.models import load_model
    from shared_spec.model_file import CONTEXT

    if folds and model:
        raise CompanionError("--folds trains its own models. Leave out --model or --folds.")
    if (from_scratch or seed) and not folds:
        raise CompanionError("--from-scratch and --seed are for cross-validation. Add --folds 5.")
    report = choose_report_path(report, "context", as_json, force)
    loaded = load_model(model, CONTEXT)
    recordings = read_unless_features(paths, options, label)
    table, notes, warning = loaded.tables[CONTEXT], loaded.notes.get("context", {}), ""
    title = f"Cross-validated in {folds} folds" if folds else model.name if model else "The shipped model"
    if recordings is None:
        from companion.parts.context.rows import read_rows
        from companion.training.context.rows import fit_folds

        rows = read_rows(paths, label, ignore or [])
        assessment = Assessment.of_row_folds(fit_folds(rows, folds, seed=seed) if folds else [(rows, table)])
    elif folds:
        from companion.training.context import ContextLearner

        if not from_scratch and training_overlap(recordings, notes):
            tell("The shipped model learnt from these people, so each fold is trained from scratch.")
            from_scratch = True
        learner = ContextLearner(from_scratch=from_scratch, folds=folds, seed=seed, on_step=tell)
        assessment = Assessment.of_folds(learner.cross_validate(recordings), settle_s)
    else:
        assessment = Assessment.of_recordings(recordings, table, settle_s)
        warning = training_overlap([each for each, _ in assessment.timelines], notes)
    if unknown := assessment.labels_not_in_model():
        warning += f" The model has no context called {', '.join(unknown)}; that time counts as wrong."
    if warning := warning.strip():
        tell(f"Warning: {warning}")
    if as_json:
        print_json({"model": "cross-validated" if folds else str(model or "shipped")} | assessment.as_json())
    else:
        typer.echo(assessment.describe())
        assessment.contexts_table().print()
        if assessment.days:
            typer.echo(assessment.describe_days())
    if report:
        from companion.evaluation.context.report import build_report

        build_report(assessment, title, warning).save(report)
        tell(f"Wrote {report}")
