"""`companion evaluate sensing`."""

from companion.cli.app import evaluate
from companion.cli.options import (
    Costs,
    Output,
    Seed,
    SensingFiles,
    TimeColumn,
    as_typed,
    save_report,
    with_read_options,
)
from companion.cli.terminal import print_evaluation, print_json, tell, tell_cautions
from companion.recordings.options import ReadOptions


@evaluate.command("sensing")
@with_read_options
def evaluate_sensing(
    paths: SensingFiles,
    cost: Costs = None,
    time: TimeColumn = None,
    seed: Seed = 0,
    *,
    output: Output,
    options: ReadOptions,
) -> None:
    """Train on the first 60% of each person's records, and compare eight ways of sampling the rest."""
    from companion.evaluation.answers import Question
    from companion.evaluation.sensing.answer import answer as answer_for
    from companion.evaluation.sensing.answer import people_table, rivals_table
    from companion.recordings.sensor_records import parse_costs
    from companion.training.sensing.each_person import evaluate_each
    from companion.training.sensing.sources import gather_records

    report = output.report_path("sensing")
    people = list(gather_records(paths, parse_costs(cost or []), time, options))
    typed = as_typed(options) + [f"--cost={each}" for each in cost or []] + [f"--time={time}"] * bool(time)
    question, evaluations = Question(paths, options=typed), []
    for records, evaluation in zip(people, evaluate_each(people, seed), strict=True):
        tell(records.describe())
        evaluations.append(evaluation)
        if output.as_json:
            print_json(evaluation.as_json() | answer_for([evaluation], question).as_json())
    answer = answer_for(evaluations, question)
    tell_cautions(answer)
    if not output.as_json:
        tables = [rivals_table(evaluations), people_table(evaluations)]
        print_evaluation(answer, "At equal loss of information; below 1, the default is the cheaper.", tables)
    if report:
        from companion.evaluation.sensing.report import build_report

        save_report(build_report(evaluations, answer), report)
