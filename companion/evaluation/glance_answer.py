"""What a glance comparison comes to: whether it beats a peer, what to do next, and each mistake."""

from bisect import bisect_right
from dataclasses import replace

from companion.evaluation.answers import TOO_SHORT, Answer, Question, assumed_background, duration, how_sure, interval
from companion.evaluation.dismissals import still_woken
from companion.evaluation.glance import TITLES, Comparison
from companion.evaluation.intervals import Estimate, too_short
from companion.evaluation.mistakes import Mistake
from companion.evaluation.scoring import (
    CATCH_WITHIN_S,
    TIMEOUT_S,
    Summary,
    counts_by_person,
    scenarios_at,
    scenarios_of,
    unscorable_looks,
)
from companion.parts.glance.detect import Detection
from companion.parts.glance.reasons import DARK
from companion.recordings.recording import Look
from companion.wording import counted

RIVAL = "infinitime"  # the quiet one, which most makers know

_GOOD_SHARE = 0.85
_VERDICTS = {  # by whether it surely catches more (1) or fewer (-1), and surely wakes less (1) or more (-1)
    (1, 1): "is better than {rival} here: it catches more looks and wakes less",
    (1, 0): "catches more looks than {rival}",
    (1, -1): "catches more looks than {rival}, but wakes more",
    (0, 1): "wakes less than {rival}",
    (0, 0): "cannot be told from {rival} on these recordings",
    (0, -1): "wakes more than {rival}",
    (-1, 1): "wakes less than {rival}, but catches fewer looks",
    (-1, 0): "catches fewer looks than {rival}",
    (-1, -1): "is worse than {rival} here: it catches fewer looks and wakes more",
}


def answer(comparison: Comparison, question: Question) -> Answer:
    ours, theirs = comparison.ours, comparison.detectors[RIVAL]
    more_caught, more_wakes = comparison.against(RIVAL)
    if too_short(max(ours.waking.unasked_wakes, theirs.waking.unasked_wakes), ours.waking.hours):
        more_wakes = None
    signs = _sign(more_caught), -_sign(more_wakes)
    said = [f"Wristwake {_VERDICTS[signs].format(rival=TITLES[RIVAL])}."]
    if ours.overall.caught and theirs.overall.caught and more_caught:
        said.append(
            f"It caught {ours.overall.caught.value:.0%} of {counted(ours.overall.looks, 'look')} against"
            f" {theirs.overall.caught.value:.0%}, a difference of {100 * more_caught.value:+z.0f} points"
            f" ({interval(more_caught, 100)})."
        )
    else:
        said.append("No look is labelled, so the share caught was not measured.")
    said.append(_about_wakes(ours.waking, theirs.waking, more_wakes, " while awake" * bool(ours.asleep)))
    if ours.asleep and ours.asleep.wakes_per_hour and not too_short(ours.asleep.unasked_wakes, ours.asleep.hours):
        said.append(
            f"In {duration(ours.asleep.hours)} of sleep it lit {ours.asleep.wakes_per_hour.value:.1f} times an hour."
        )
    if ours.dismissed[0]:
        said.append(
            f"Of {counted(ours.dismissed[0], 'moment')} in which a review found no look, it lights at"
            f" {ours.dismissed[1]}, and {TITLES[RIVAL]} at {theirs.dismissed[1]}."
        )
    _, looks, _, hours = counts_by_person(ours.by_sleep[0]).tolist()
    said.append(how_sure(looks=looks, wakes=hours))
    unlabelled = "No look is labelled, so every wake counts as unasked." * bool(ours.overall.hours and not more_caught)
    unlabelled = assumed_background(comparison.recordings) or unlabelled
    cautions = question.cautions(comparison.recordings, unlabelled, _unscorable(comparison), of_looks=True)
    return Answer(" ".join(filter(None, said)), *_next_step(comparison, question, -1 in signs), cautions)


def _unscorable(comparison: Comparison) -> str:
    if not (counts := {each.file: count for each in comparison.recordings if (count := unscorable_looks(each))}):
        return ""
    labels = counted(sum(counts.values()), "label")
    return f"Looks that repeat another or lie in a gap are not scored: {labels}, first in {next(iter(counts))}."


def _sign(difference: Estimate | None) -> int:
    return (difference.low > 0) - (difference.high < 0) if difference else 0


def _about_wakes(ours: Summary, theirs: Summary, more: Estimate | None, when: str) -> str:
    if not (ours.wakes_per_hour and theirs.wakes_per_hour):
        return "No recording has all its looks labelled, so unasked wakes were not measured."
    if not more:
        return (
            f"For unasked wakes, {duration(ours.hours)}{when} is {TOO_SHORT}: it had {ours.unasked_wakes}, which allows"
            f" {interval(ours.wakes_per_hour)} an hour."
        )
    return (
        f"In {duration(ours.hours)}{when} it lit unasked {ours.wakes_per_hour.value:.1f} times an hour against"
        f" {theirs.wakes_per_hour.value:.1f}, a difference of {more.value:+z.1f} ({interval(more, decimals=1)})."
    )


def _next_step(comparison: Comparison, question: Question, beaten: bool) -> tuple[str, list[str]]:
    caught, waking = comparison.ours.overall.caught, comparison.ours.waking
    if not caught:
        return "Label the looks in these files, or record some.", ["companion label FILE", "companion record looks.csv"]
    if too_short(waking.unasked_wakes, waking.hours):
        text = "Record an hour or more, or import a day with no looks in it, and score that with these."
        return text, ["companion record more.csv --minutes 60"]
    setting = f"sensitivity={comparison.sensitivity}"
    setting += f" timeout_s={comparison.timeout_s:g}" * (comparison.timeout_s != TIMEOUT_S)
    if question.validation:
        return question.after_folds("glance", setting)
    if beaten or caught.value < _GOOD_SHARE:
        return "Teach it these wearers' looks and motion.", [question.command("train", "glance")]
    return question.when_good("glance", setting)


def misses(comparison: Comparison) -> list[Mistake]:
    """First those that most peers caught, then the longest looks."""
    found = []
    scores = (detector.scores for detector in comparison.detectors.values())
    for detection, ours, *peers in zip(comparison.detections, *scores, strict=True):
        scenarios = scenarios_of(ours.recording, [outcome.look for outcome in ours.outcomes])
        for number, (outcome, scenario) in enumerate(zip(ours.outcomes, scenarios, strict=True)):
            if not outcome.caught:
                look, catchers = outcome.look, sum(peer.outcomes[number].caught for peer in peers)
                lasted_s = round(look.until_s - look.in_view_s, 2)
                why = _why_missed(look, detection)
                detail = _in(scenario, f"{why}; {catchers} of {len(peers)} peers caught it")
                facts = {"lasted_s": lasted_s, "scenario": scenario, "peers_caught": catchers, "why": why}
                kind = "look cut short" if outcome.cut_short else "missed look"
                found.append(Mistake(kind, ours.recording, look.in_view_s, detail, facts))
    return sorted(found, key=lambda each: (-each.facts["peers_caught"], -each.facts["lasted_s"]))


def _why_missed(look: Look, detection: Detection) -> str:
    """What the screen did instead, or else the reason that `replay` gives for the nearest that it came to lighting."""
    wakes, attempts = detection.wakes, detection.attempts
    following = bisect_right(wakes, look.in_view_s, key=lambda wake: wake[1])
    if following < len(wakes) and wakes[following, 0] < look.until_s:
        on_s, off_s = wakes[following] - look.in_view_s
        if abs(on_s) > CATCH_WITHIN_S:
            return f"lit {abs(on_s):.1f} s {'late' if on_s > 0 else 'early'}"
        return f"dark again {off_s:.1f} s into it"
    near = slice(*attempts.times_s.searchsorted([look.in_view_s - CATCH_WITHIN_S, look.until_s + CATCH_WITHIN_S]))
    attempts = replace(attempts, rows=attempts.rows[near], times_s=attempts.times_s[near])
    reasons = (each.reason for outcome in DARK for each in attempts.dark(outcome, 1, ())[0])
    return next(reasons, "no raise seen")


def false_wakes(comparison: Comparison) -> list[Mistake]:
    """The longest lit first. Ties go to each recording in turn, since many wakes last the whole time-out."""
    found = []
    for each in comparison.ours.scores:
        wakes = sorted(each.unasked.tolist() + still_woken(each).tolist(), key=lambda wake: wake[0] - wake[1])
        scenarios = scenarios_at(each.recording, [on_s for on_s, _ in wakes])
        for rank, ((on_s, off_s), scenario) in enumerate(zip(wakes, scenarios, strict=True)):
            detail = _in(scenario, f"dark again after {off_s - on_s:.1f} s")
            facts = {"lasted_s": round(off_s - on_s, 2), "scenario": scenario}
            found.append((round(on_s - off_s, 1), rank, Mistake("false wake", each.recording, on_s, detail, facts)))
    return [mistake for *_, mistake in sorted(found, key=lambda each: each[:2])]


def _in(scenario: str, detail: str) -> str:
    return f"{scenario}; {detail}" if scenario else detail
