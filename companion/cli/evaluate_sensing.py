"""`companion evaluate sensing`."""

import typer

from companion.cli.app import evaluate
from companion.cli.options import (
    Costs,
    Force,
    Json,
    ReportPath,
    Seed,
    SensingFiles,
    TimeColumn,
    choose_report_path,
    with_read_options,
)
from companion.cli.terminal import print_json, tell
from companion.recordings.options import ReadOptions


@evaluate.command("sensing")
@with_read_options
def evaluate_sensing(
    paths: SensingFiles,
    cost: Costs = None,
    time: TimeColumn = None,
    seed: Seed = 0,
    report: ReportPath = None,
    force: Force = False,
    as_json: Json = False,
    *,
    options: ReadOptions,
) -> None:
    """Train on the first 60% of each person's records, and compare eight ways of sampling the rest."""
    from companion.recordings.sensor_records import parse_costs
    from companion.training.sensing.each_person import evaluate_each
    from companion.training.sensing.sources import gather_records

    report = choose_report_path(report, "sensing", as_json, force)
    people = list(gather_records(paths, parse_costs(cost or []), time, options))
    evaluations = []
    for records, evaluation in zip(people, evaluate_each(people, seed), strict=True):
        tell(records.describe())
        evaluations.append(evaluation)
        if as_json:
            print_json(evaluation.as_json())
    if report:
        from companion.evaluation.sensing import report as sensing_report

        if not as_json:
            typer.echo("At equal information loss:")
            for table in sensing_report.summary_tables(evaluations):
                table.print()
        sensing_report.build_report(evaluations).save(report)
        tell(f"Wrote {report}")
