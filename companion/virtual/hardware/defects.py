"""Ways in which a real board may differ from its schematic, for good. The guided test has to find each."""

from shared_spec.portable import TYPE_CHECKING

from .cpu import EXT1, GPIO, Cpu

if TYPE_CHECKING:
    from typing import Any

DEFECTS = (
    "dead_button",  # the one that a wearer would press
    "cut_imu_line",
    "turned_sensor",  # by half a turn on the board
    "dead_charger",
    "forgetful_clock",  # it loses the time at each reset
    "no_button_wake",  # from light sleep
    "no_deep_wake",  # by a button
    "no_timer_sleep",  # every light sleep ends at once
    "system_heap_bytes",  # so many are free with the radio off
)


def build_with(cpu: Cpu, defect: str, amount: int) -> None:
    hardware: "Any" = cpu.hardware
    if defect == "dead_button":
        press = hardware.press
        usual = "a" if "a" in hardware.board.buttons else "power" if "power" in hardware.board.buttons else "boot"
        hardware.press = lambda name=None, duration_ms=100: name not in (None, usual) and press(name, duration_ms)
    elif defect == "cut_imu_line":
        hardware.imu.interrupt_level = lambda line: None
    elif defect == "turned_sensor":
        _after(hardware.motion, "measure", lambda *_: _turn(hardware.motion.reading))
    elif defect == "dead_charger":
        hardware.pmu.charger_works = False
    elif defect == "forgetful_clock":
        _after(cpu, "restart", lambda _: hardware.rtc.reset() if hardware.rtc else cpu.set_seconds(0))
    elif defect in ("no_button_wake", "no_deep_wake"):
        _never_arm(cpu, GPIO if defect == "no_button_wake" else EXT1)
    elif defect == "no_timer_sleep":
        sleep = cpu.light_sleep
        cpu.light_sleep = lambda duration_ms: sleep(min(duration_ms, 10))  # type: ignore[method-assign]
    elif defect == "system_heap_bytes":
        cpu.system_free_bytes = amount


def _turn(reading: "list[int]") -> None:
    reading[0], reading[1] = -reading[0], -reading[1]


def _never_arm(cpu: Cpu, dead_kind: int) -> None:
    cpu.set_wake_source(dead_kind, [], 0)
    _after(cpu, "set_wake_source", lambda *_: type(cpu).set_wake_source(cpu, dead_kind, [], 0))


def _after(owner: object, name: str, action: "Any") -> None:
    method = getattr(owner, name)

    def both(*arguments: "Any") -> None:
        method(*arguments)
        action(*arguments)

    setattr(owner, name, both)
