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
from companion.recordings.options import ReadOptions


@evaluate.command("context")
@with_read_options
def evaluate_context(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Labelled recordings, folders, or tables.")],
    model: ModelPath = None,
    settle_s: Annotated[float, typer.Option("--settle", min=0, help="Unscored seconds after each change.")] = 20,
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

    report = choose_report_path(report, "context", as_json, force)
    loaded = load_model(model, CONTEXT)
    recordings = read_unless_features(paths, options, label)
    warning = ""
    if recordings is None:
        from companion.parts.context.rows import read_rows

        assessment = Assessment.of_rows(read_rows(paths, label, ignore or []), loaded.tables[CONTEXT])
    else:
        assessment = Assessment.of_recordings(recordings, loaded.tables[CONTEXT], settle_s)
        warning = training_overlap([each for each, _ in assessment.timelines], loaded.notes.get("context", {}))
    if unknown := assessment.labels_not_in_model():
        warning += f" The model has no context called {', '.join(unknown)}; that time counts as wrong."
    if warning := warning.strip():
        tell(f"Warning: {warning}")
    if as_json:
        print_json({"model": str(model or "shipped")} | assessment.as_json())
    else:
        typer.echo(assessment.describe())
        assessment.contexts_table().print()
    if report:
        from companion.evaluation.context.report import build_report

        build_report(assessment, model.name if model else "The shipped model", warning).save(report)
        tell(f"Wrote {report}")
