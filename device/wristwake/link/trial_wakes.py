"""Light sleeps that only one thing should end, with the wake pins as the board set them up.

These hold the loop up, for less than the watchdog allows. The samples that they take reach the rest as a gap.
"""

from time import sleep_ms, ticks_diff, ticks_ms  # type: ignore[attr-defined]

import machine

from shared_spec.portable import TYPE_CHECKING, const

if TYPE_CHECKING:
    from collections.abc import Iterator

    from machine import Pin

    from wristwake.link.trial import Trial
    from wristwake.watch import Watch

_PATIENCE_MS = const(10_000)
_TRIES = const(3)
_NAP_MS = const(400)
_QUIET_BATCH = const(32)  # reading leaves at most 16 behind, so it is not reached within a nap
_SHORT_BATCH = const(7)
_SHORT_BATCH_NAP_MS = const(1000)
_DOZE_BATCH = const(70)
_DOZE_NAP_MS = const(1200)


# Returns how long a nap of 400 ms took, and whether the timer ended it.
def by_timer(trial: "Trial") -> "tuple[int, bool]":
    nap = 0, False
    for count, nap in enumerate(_naps(trial, _NAP_MS, _QUIET_BATCH)):
        if nap[1] or count == _TRIES:
            break
        _clear_key(trial)
    return nap


# Returns how many of three naps the sensor ended, with its batch ready.
def by_watermark(trial: "Trial") -> int:
    _clear_key(trial)
    woken = 0
    for _, (_, timed_out) in zip(range(_TRIES), _naps(trial, _SHORT_BATCH_NAP_MS, _SHORT_BATCH)):
        woken += _drain(trial.watch) > 0 and not timed_out
    return woken


# Returns whether a nap was cut short, or else whether one was not.
def by_motion(trial: "Trial", cut_short: bool) -> bool:
    _clear_key(trial)
    for _, timed_out in _naps(trial, _DOZE_NAP_MS, _DOZE_BATCH, True):
        if not _clear_key(trial) and timed_out != cut_short:
            return True
    return False


def by_button(trial: "Trial", line: "Pin") -> bool:
    _clear_key(trial)
    for _, timed_out in _naps(trial, _NAP_MS, _QUIET_BATCH):
        if not timed_out:
            if not line.value() and trial.watch.board.is_press(line):
                return True
            _clear_key(trial)
            sleep_ms(20)  # another button may be held
    return False


# Sleeps again and again until patience runs out. Yields how long each took, and whether the timer ended it.
def _naps(trial: "Trial", nap_ms: int, batch: int, doze: bool = False) -> "Iterator[tuple[int, bool]]":
    watch = trial.watch
    if watch.board.panel and watch.screen.lit:
        watch.screen.set_brightness(100)  # a dimmer may stop in light sleep
    started_ms = ticks_ms()
    while ticks_diff(ticks_ms(), started_ms) < _PATIENCE_MS and trial.may_sleep():
        if doze:
            watch.imu.set_batch(_QUIET_BATCH)  # arming it afresh forgets the last motion
        watch.imu.set_batch(batch, doze)
        _drain(watch)
        asleep_at_ms = ticks_ms()
        machine.lightsleep(nap_ms)
        yield ticks_diff(ticks_ms(), asleep_at_ms), machine.wake_reason() == machine.TIMER_WAKE


def _drain(watch: "Watch") -> int:
    total = 0
    while (count := watch.imu.read()) > 0:
        total += count
        if count < watch.imu.full_read_samples:
            break
    if total:
        watch.skip(total)
    return total


# The power chip holds its line low until its news is read. Returns whether any button is pressed.
def _clear_key(trial: "Trial") -> bool:
    board = trial.watch.board
    return any([board.is_press(line) for line in board.buttons if not line.value()])
