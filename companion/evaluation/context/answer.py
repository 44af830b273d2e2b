"""What a context model's results come to, and what to do next."""

from companion.evaluation.answers import TOO_SHORT, Answer, Question, interval
from companion.evaluation.context import Assessment
from companion.wording import counted

_GOOD_SHARE = 0.85
_LEAST_SCORED = 120  # seconds or rows, of each context on average


def answer(assessment: Assessment, question: Question) -> Answer:
    overall, people, right = assessment.overall, len(assessment.by_person), assessment.right()
    finding = f"It named the context rightly in {overall.accuracy:.1%} of {assessment.amount(overall.total_s)}"
    if right:
        over = counted(people, "person", "people") if people > 1 else "rows, taken as independent"
        finding += f" (95% interval {interval(right, 100, 1)}, over {over})."
    else:
        finding += ". That is one person's, so it has no interval, and says nothing about others."
    is_short = overall.total_s < _LEAST_SCORED * len(overall.labels)
    finding += f" It is also {TOO_SHORT}." * is_short
    if top := assessment.commonest_mistake():
        share = overall.seconds[top] / overall.of(top[0]).total_s
        finding += f" Its commonest mistake is to show {top[0]} as {top[1]}, in {share:.1%} of that context."
    lacking = ", ".join(assessment.labels_not_in_model())
    unknown = f"The model has no context called {lacking}; that time counts as wrong." * bool(lacking)
    return Answer(
        finding, *_next_step(assessment, question, is_short), question.cautions(assessment.recordings, unknown)
    )


def _next_step(assessment: Assessment, question: Question, is_short: bool) -> tuple[str, list[str]]:
    overall, train = assessment.overall, question.command("train", "context")
    weakest = min(overall.labels, key=lambda name: overall.of(name).accuracy)
    if assessment.labels_not_in_model():
        return "Teach it the contexts that it lacks.", [train]
    if is_short and not assessment.timelines:
        return "Add more rows of each context, and score it again.", []
    if is_short:
        return "Record a few minutes more of each context.", ["companion record more.csv --context NAME --minutes 5"]
    if question.validation:
        return question.after_folds("context")
    if (recall := overall.of(weakest).accuracy) < _GOOD_SHARE:
        return f"It gets only {recall:.0%} of {weakest} right. Teach it with these files.", [train]
    return question.when_good("context", "context=on")
