"""The diary: a few bytes about each minute, written four times an hour. diary_files.py does all that is rarer."""

from array import array
from time import ticks_diff, ticks_ms  # type: ignore[attr-defined]

from shared_spec import diary_file as spec
from shared_spec.frame import SAMPLE_MS
from shared_spec.portable import TYPE_CHECKING, const
from shared_spec.protocol import WANT_SAMPLES
from wristwake.kernels.glance import GATE_AGE, HEAD, RING, STILL_SAMPLES
from wristwake.unload import unload

if TYPE_CHECKING:
    from typing import BinaryIO

    from wristwake.diary_sensors import SensorKeeper
    from wristwake.watch import Watch

_JERK = const(3)  # its word in a sample of the ring: a running sum, modulo 2^20
_LONGEST_STEP_MS = const(8000)  # any longer between two calls, and the loop was not running
_WHOLE_MINUTE_MS = const(55_000)  # the end of a minute is noticed up to 4 s late
_MINUTE_SAMPLES = const(1500)
_HOUR_SAMPLES = const(90_000)
_ASLEEP = const(-1)
_OUTDATED = const(-1 << 20)


def _coarse(number: int) -> int:
    shift = 0
    while number >> shift > 15:
        shift += 1
    return 8 * shift + (number >> shift)


class Diary:
    # Set by diary_files.begin, with each START
    check: int
    chunk: bytearray
    context_names: "list[str]"
    context_tallies: "array[int]"
    full_bits: int  # of a chunk, past which another minute may not fit
    full_bytes: int  # and of the file, another chunk
    minutes_since_start: int

    def __init__(self, watch: "Watch") -> None:
        self.watch = watch
        self.file: BinaryIO | None = None
        self.minute = self._minute_now()
        self.minutes_kept = self.unwritten_min = self.held_min = self.bit = self._jerk = self._steps = 0
        self.made_way = self._guest = False
        self.layout, self._due_min = _OUTDATED, spec.WRITE_EVERY_MIN
        self.keeper: SensorKeeper | None = None
        self._tallies = array("i", bytes(8 * spec.FIELDS))  # of this minute, then the levels of the last
        self._byte = bytearray(1)
        self._doing = _ASLEEP
        self._at_ms = ticks_ms()
        self._new_steps()

    def on_glance(self) -> None:
        self._tallies[spec.LOOKS] += 1

    def on_button(self, _: int) -> None:
        self._tallies[spec.PRESSES] += 1

    def on_screen(self, lit: bool) -> None:
        self._tally()
        if lit and self.made_way and not self.watch.screen.message:
            self.made_way = False
            self.watch.show_message("Diary full\ncompanion sync", 2)

    def on_second(self) -> None:
        self._tally()
        minute = self._minute_now()
        if minute != self.minute:
            follows = minute == self.minute + 1 or (minute < 0 and self.minute < 0)
            self.end_minute()
            self.minute = minute
            if not follows or self.changed():
                self._begin()
        # A program adds its sensors just after start-up.
        elif (self.layout == _OUTDATED or not (self.held_min or self.minutes_kept)) and self.changed():
            self._begin()
        # A write holds up the loop for a tenth of a second, which a look must not wait for.
        full = self.bit > self.full_bits
        if full or (self.held_min >= self._due_min and not self.watch.glance.state[GATE_AGE]):
            self.write_held(spec.MINUTES, not full)
            if not (self.held_min or (self.file and self.file.tell() <= self.full_bytes)):
                self._begin()

    def on_sleep(self) -> None:
        if self.held_min or self.chunk[0] != spec.MINUTES_THEN_SLEEP:  # a sleep that is refused is tried again
            self.write_held(spec.MINUTES_THEN_SLEEP)

    # Whether the last START no longer describes the watch.
    def changed(self) -> bool:
        watch, before = self.watch, self.layout
        sensors = watch.scheduler.context.additions & 255 if watch.scheduler else 0
        self.layout = watch.clock.offset_min(self.minute) << 9 | sensors << 1 | (watch.pedometer is None)
        return self.layout != before

    def _begin(self) -> None:
        from wristwake.diary_files import begin

        unload("diary_files")
        begin(self)

    # Since 1970 in UTC. While the clock is unset, some negative number that changes each minute.
    def _minute_now(self) -> int:
        clock = self.watch.clock
        return clock.utc_minute if clock.utc_minute >= 0 else -1 - clock.minute_at_ms

    def _new_steps(self) -> int:
        before, pedometer = self._steps, self.watch.pedometer
        self._steps = pedometer.total if pedometer else 0
        return max(self._steps - before, 0)

    # Until the minute ends, times are in ms, WAKES is in sixteenths, and MISSING_S holds the time that is not missing.
    def _tally(self) -> None:
        watch, tallies, now_ms = self.watch, self._tallies, ticks_ms()
        elapsed_ms = min(ticks_diff(now_ms, self._at_ms), _LONGEST_STEP_MS)
        self._at_ms = now_ms
        tallies[spec.MISSING_S] += elapsed_ms
        imu, link, state = watch.imu, watch.link, watch.glance.state
        if self._doing == _ASLEEP:  # a wired sensor's sleep is given a quarter and a sample to spare
            batch_ms = 4 * (imu.sleep_ms - SAMPLE_MS) // 5 if imu.wired else imu.sleep_ms
            tallies[spec.WAKES] += 16 * elapsed_ms // batch_ms
        else:
            tallies[self._doing] += elapsed_ms
        if imu.gyro_on:
            tallies[spec.GYRO_S] += elapsed_ms
        jerk = state[RING + state[HEAD] + _JERK]
        if self._jerk:  # the very first sample has no other to differ from
            tallies[spec.MOTION] += (jerk - self._jerk) & 0xFFFFF
        self._jerk = jerk
        if watch.scheduler:
            name = watch.scheduler.context.name
            if name in self.context_names:
                self.context_tallies[self.context_names.index(name) + 1] += elapsed_ms >> 6
            else:  # a new model's
                self.layout = _OUTDATED
        if link.stream and link.stream.wanted & WANT_SAMPLES:
            self._guest = True  # whoever is being recorded over the link need not be the wearer
        if watch.screen.lit:
            self._doing = spec.LIT_S
        else:
            self._doing = spec.RADIO_S if link.radio else _ASLEEP if watch.is_idle() else spec.AWAKE_S

    def end_minute(self) -> None:
        watch, tallies, contexts = self.watch, self._tallies, self.context_tallies
        covered_ms = tallies[spec.MISSING_S] + 1
        tallies[spec.MOTION] = _coarse(tallies[spec.MOTION] // (covered_ms // SAMPLE_MS + 1))
        if self.keeper:
            tallies[spec.READINGS_COST] = _coarse(self.keeper.cost())
        tallies[spec.MISSING_S] = 0 if covered_ms > _WHOLE_MINUTE_MS else 59 - covered_ms // 1000
        tallies[spec.STEPS] = self._new_steps()
        tallies[spec.WAKES] = (tallies[spec.WAKES] // (8 * spec.WAKES_UNIT) + 1) >> 1
        tallies[spec.BATTERY] = watch.battery_percent + 1
        longest = 0
        for number in range(len(contexts)):
            if contexts[number] > longest:
                longest, tallies[spec.CONTEXT] = contexts[number], number
            contexts[number] = 0
        still = watch.glance.state[STILL_SAMPLES]
        if watch.scheduler:
            put_down = still >= _MINUTE_SAMPLES and watch.scheduler.context.seems_put_down()
        else:
            put_down = still >= _HOUR_SAMPLES
        tallies[spec.STATE] = (spec.PUT_DOWN if put_down else 0) | (spec.ON_USB if watch.usb_powered else 0)
        for field in range(spec.FIELDS):
            value, tallies[field] = tallies[field], 0
            if field < spec.LOOKS:
                value, tallies[field] = value // 1000, value % 1000
            if self._guest:
                value = 60 if field == spec.MISSING_S else 0
            if field < spec.COUNTS:
                self.put(value)
            else:
                step = value - (tallies[spec.FIELDS + field] if self.held_min else 0)
                tallies[spec.FIELDS + field] = value
                self.put(2 * step if step >= 0 else -2 * step - 1)
        if self.keeper:
            self.keeper.put_readings(self, self._guest)
        self._guest = False
        self.held_min += 1

    def put(self, number: int, order: int = 0) -> None:
        number += 1 << order
        shift = 0
        while number >> shift > 1:
            shift += 1
        self.bit += 2 * shift + 1 - order
        bit = 8 * spec.HEAD_BYTES + self.bit - 1
        while number:
            self.chunk[bit >> 3] |= (number & 1) << (~bit & 7)
            number >>= 1
            bit -= 1

    # Minutes that cannot be written wait another minute, if they may. Otherwise they are counted as lost.
    def write_held(self, kind: int = spec.MINUTES, may_wait: bool = False) -> None:
        chunk, size, begun = self.chunk, (self.bit + 7) >> 3, self.file is not None
        chunk[0], chunk[1] = kind, self.held_min
        chunk[2], chunk[3] = size & 255, size >> 8
        chunk[4], chunk[5] = self.minutes_since_start & 255, self.minutes_since_start >> 8 & 255
        if self.write(chunk, spec.HEAD_BYTES + size, self.check) < 0:
            if may_wait and begun:
                from wristwake.diary_files import reopen

                unload("diary_files")
                reopen(self)
                self._due_min = self.held_min + 1
                return
            self.unwritten_min += self.held_min
        self._due_min = spec.WRITE_EVERY_MIN
        for at in range(1, len(chunk)):
            chunk[at] = 0
        self.minutes_since_start += self.held_min
        self.minutes_kept += self.held_min
        self.held_min = self.bit = 0

    # Writes a chunk and its check, which it returns; -1 if that fails. A byte at a time, since a slice would allocate.
    def write(self, chunk: "bytes | bytearray", size: int, check: int) -> int:
        if self.file:
            try:
                for at in range(size + spec.CHECK_BYTES):
                    if at < size:
                        self._byte[0] = chunk[at]
                        check = (check * spec.CHECK_FACTOR + chunk[at]) % spec.CHECK_MODULUS
                    else:
                        self._byte[0] = check >> 8 * (at - size) & 255
                    self.file.write(self._byte)
                self.file.flush()
                return check
            except OSError as error:
                self.watch.fault("storage", error)
                self.close()
        return -1

    def close(self) -> None:
        file, self.file = self.file, None
        try:
            if file:
                file.close()
        except OSError:
            pass  # each chunk was flushed, or counted as unwritten
