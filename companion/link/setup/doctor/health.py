"""Checking a watch's health, with a fix for each thing that is wrong."""

import math
import statistics
import time
from collections.abc import Iterator
from typing import Any

from companion.link.remote import RemoteWatch
from companion.link.session import Refused
from companion.link.setup.doctor.bench import Bench
from companion.link.setup.doctor.memory import check_heaps, read_heap
from companion.link.setup.doctor.report import Check, judge
from companion.link.setup.doctor.stages import check_stages
from companion.link.setup.doctor.upkeep import check_upkeep
from companion.link.setup.firmware import MICROPYTHON_VERSION, dotted
from shared_spec import protocol
from shared_spec.frame import ONE_G_MG, RATE_HZ, SAMPLE_MS

_MEASURE_S = 3
_MEASURE_PATIENCE_S = 15
_RATE_TOLERANCE = 0.1
_GRAVITY_TOLERANCE = 0.2
_LEAST_FLASH_BYTES = 2 * protocol.MAX_UPLOAD_BYTES
_FULL_FLASH_BYTES = 16_384  # too few blocks to rewrite a file
_OPTIONAL_PARTS = ("context", "sensing", "journal")
_HARMLESS_FAULTS = {"tick_wrap"}


def examine(bench: Bench) -> Iterator[Check]:
    """Takes about three seconds, in which the watch should lie still."""
    watch = bench.watch
    measured = _measure(watch)
    status, settings = watch.status(), watch.settings()
    yield from _check_software(watch, status)
    yield from check_stages(bench.details("left out"))
    yield _check_axes(status, settings)
    yield from _check_sensor(status, measured)
    yield _check_parts(settings)
    yield from check_heaps(status["heap_free_bytes"], read_heap(bench))
    yield from _check_storage(status, watch.model_state())
    yield from check_upkeep(watch, status, settings)
    yield from _check_faults(status)


def _measure(watch: RemoteWatch) -> dict[str, Any]:
    measured = watch.session.request_json(protocol.MEASURE, bytes([_MEASURE_S]))
    deadline = time.monotonic() + _MEASURE_PATIENCE_S
    pause_s = _MEASURE_S + 0.1  # long, since answering would count as the loop's own time
    while measured["running"] and time.monotonic() < deadline:
        (watch.virtual.advance if watch.virtual else time.sleep)(pause_s)
        try:
            measured = watch.session.request_json(protocol.MEASURE)
        except Refused:  # a virtual watch that runs fast has taken us for gone
            pause_s /= 10
            measured = watch.session.request_json(protocol.MEASURE, bytes([_MEASURE_S]))
    return measured


def _check_software(watch: RemoteWatch, status: dict[str, Any]) -> Iterator[Check]:
    name, version, machine = status["firmware"]
    yield judge(
        "firmware",
        tuple(version) >= MICROPYTHON_VERSION,
        f"{name} {dotted(version)}, {machine}",
        f"Wristwake needs MicroPython {dotted(MICROPYTHON_VERSION)}. Run `companion flash`.",
    )
    yield judge(
        "wristwake",
        watch.info.release == protocol.RELEASE,
        f"release {watch.info.release}, protocol {protocol.VERSION}",
        f"The companion is release {protocol.RELEASE}. Run `companion install`.",
        "warn",
    )
    yield judge(
        "chips",
        not status["problem"],
        status["problem"] or f"{', '.join(status['chips'])} on {watch.info.board}",
        "Check that the board is named correctly (`companion install --board NAME`), then switch it off and on.",
    )


def _check_axes(status: dict[str, Any], settings: dict[str, Any]) -> Check:
    if not status["calibrated"]:
        return Check("axes", "fail", "unknown, so glances are off", "Run `companion calibrate`.")
    if not settings["axes"]:
        fix = "Check them with `companion doctor --full` or `companion calibrate`."
        return Check("axes", "warn", f"{status['axes']}, built in and not checked on this watch", fix)
    return Check("axes", "ok", status["axes"])


def _check_parts(settings: dict[str, Any]) -> Check:
    off = [part for part in _OPTIONAL_PARTS if settings.get(part) == "off"]
    return Check("parts", "ok", f"switched off: {', '.join(off)}" if off else "none is switched off")


def _check_sensor(status: dict[str, Any], measured: dict[str, Any]) -> Iterator[Check]:
    if not measured["span_ms"]:
        fix = "Switch the watch off and on. A main.py of your own must call watch.run() or watch.step()."
        yield Check("sample rate", "fail", "no samples", fix)
        return
    rate_hz = 1000 * measured["span_samples"] / measured["span_ms"]
    yield judge(
        "sample rate",
        abs(rate_hz / RATE_HZ - 1) <= _RATE_TOLERANCE,
        f"{rate_hz:.1f} Hz, {status['imu_mode']}",
        f"The models need {RATE_HZ} Hz. Switch the watch off and on; if the rate stays, report this.",
    )
    gravity_mg = statistics.median(math.hypot(*reading) for reading in measured["readings"])
    yield judge(
        "gravity",
        abs(gravity_mg / ONE_G_MG - 1) <= _GRAVITY_TOLERANCE,
        f"{gravity_mg:.0f} mg",
        "It should be near 1000 mg. Lay the watch down and run this again; if it stays, the sensor is faulty.",
    )
    sample_us = measured["busy_us"] / measured["samples"]
    yield judge(
        "time a sample",
        sample_us < 1000 * SAMPLE_MS / 10,
        f"{sample_us:.0f} us, {sample_us / (1000 * SAMPLE_MS):.1%} of the CPU",
        "Over a tenth of the CPU drains the battery. Look for a slow callback or face, or a lowered machine.freq().",
        "warn",
    )


def _check_storage(status: dict[str, Any], model: dict[str, Any]) -> Iterator[Check]:
    yield judge(
        "free flash",
        status["flash_free_bytes"] >= _LEAST_FLASH_BYTES,
        f"{status['flash_free_bytes'] // 1000} kB" + ", full" * (status["flash_free_bytes"] < _FULL_FLASH_BYTES),
        "Models, settings and the journal may not be saved. Run `companion sync`, or remove files with mpremote.",
        "warn",
    )
    parts = [
        f"{name} {'uploaded' if part['uploaded'] else 'shipped'} {part['bytes']} B {part['crc32']:08x}"
        for name, part in sorted(model["parts"].items())
    ]
    yield judge(
        "model",
        "glance" in model["parts"] and not model["problem"],
        "; ".join(parts + ([f"passed over {model['problem']}"] if model["problem"] else [])) or "none",
        "Upload your model again, or run `companion install` to renew the shipped one.",
    )


def _check_faults(status: dict[str, Any]) -> Iterator[Check]:
    counts = ", ".join(f"{name} {count}" for name, count in sorted(status["faults"].items()))
    yield judge(
        "faults",
        status["faults"].keys() <= _HARMLESS_FAULTS,
        (counts or "none") + (f"; last: {status['last_error']}" if status["last_error"] else ""),
        "The watch rode these out. If they keep rising, look each name up in docs/troubleshooting.md.",
        "warn",
    )
