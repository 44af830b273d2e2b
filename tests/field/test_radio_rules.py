"""The watch's Bluetooth code against the fake stack alone, where its screen and timing can be seen."""

import json
from pathlib import Path

import pytest

from companion.virtual.hardware.assembly import Stopped
from rigs.field_logs import press_in
from shared_spec import protocol

PEER = b"\x01\x02\x03\x04\x05\x06"
BONDS = "/wristwake-data/bonds.json"
FIXTURES = Path(__file__).parents[1] / "fixtures" / "field"
BONDED = {BONDS: (FIXTURES / "bonds-1-nimble.json").read_bytes()}  # with PEER, whose key is KEY
KEY, NEW_KEY, STRANGER = b"k" * 16, b"n" * 16, b"\x09" * 6
INBOUND = 16


@pytest.fixture
def start(simulation):
    def make(board="t-watch-s3", **options):
        made = simulation(board, **options)
        stack, told = made.firmware.modules["bluetooth"], []
        stack.tell = lambda name, value=None, payload=b"": told.append((name, value, payload))
        return made, made.load("wristwake.watch").Watch(), stack, told

    return make


@pytest.mark.parametrize("board", ["t-watch-s3", "waveshare-s3-1.28", "m5stickc-plus2"])
def test_three_presses_open_a_window_and_three_more_close_it(start, board):
    made, watch, _, _ = start(board)
    press_in(made, watch, 2)
    assert not made.cpu.radio_on
    press_in(made, watch, 3)
    assert made.cpu.radio_on and watch.screen.message.startswith("Bluetooth on\nWW-")
    press_in(made, watch, 3)
    assert not made.cpu.radio_on and not watch.faults


def test_a_window_closes_by_itself_whatever_a_stranger_does(start):
    made, watch, stack, told = start()
    press_in(made, watch, 3, then_s=0)
    opened_s = made.time_s
    while made.cpu.radio_on:
        stack.connect(PEER)
        stack.write(INBOUND, protocol.encode(protocol.SETTINGS, 1, b'{"brightness": 1}'))
        made.run_steps(watch, 3)
        stack.from_host(PEER, "disconnect")
    assert 119 < made.time_s - opened_s < 129
    assert watch.settings["brightness"] == 60 and "notify" not in [name for name, _, _ in told]
    made.run_steps(watch, 8)
    assert watch.is_idle()


@pytest.mark.parametrize("board", ["t-watch-s3", "generic"])
def test_each_pairing_shows_a_new_passkey(start, board):
    made, watch, stack, told = start(board, usb_power=True)
    press_in(made, watch, 3)
    stack.connect(PEER)
    for _ in range(3):
        stack.ask_passkey()
        made.run_steps(watch, 0.1)
        assert watch.screen.message == f"Passkey\n{told[-1][1]:06}"
    assert len({value for name, value, _ in told if name == "passkey"}) > 1
    assert (b"passkey %06d" % told[-1][1] in made.hardware.serial.take_output()) == (board == "generic")


def pair(stack, with_passkey):
    stack.request_pairing()
    if with_passkey:
        stack.ask_passkey()
    stack.bond(with_passkey, NEW_KEY)
    stack.encrypt(True, with_passkey)


def key_of(stack, peer):
    stack.connect(peer)
    key = stack.long_term_key()[1:]
    stack.disconnect(peer)
    return key


@pytest.fixture
def window(start):
    def make(kind):
        made, watch, stack, told = start(settings={"radio_every_min": int(kind == "periodic")}, files=BONDED)
        if kind == "button":
            press_in(made, watch, 3)
        while not made.cpu.radio_on:
            made.run_steps(watch, 1)
        return made, watch, stack, told

    return make


def test_a_bonded_computer_pairs_again(window):
    made, watch, stack, _ = window("button")
    assert key_of(stack, PEER) == KEY
    stack.connect(PEER)
    pair(stack, True)
    assert not made.hardware.rules.report()
    stack.disconnect(PEER)
    made.run_steps(watch, 0.1)
    assert watch.screen.message == "Paired" and not stack.slow_events
    press_in(made, watch, 3)
    press_in(made, watch, 3)
    assert key_of(stack, PEER) == NEW_KEY


@pytest.mark.parametrize("kind", ["button", "periodic"])
@pytest.mark.parametrize("address", [PEER, STRANGER])
@pytest.mark.parametrize("finishes", [False, True])
def test_pairing_without_the_passkey_neither_hangs_the_watch_nor_costs_a_bond(window, kind, address, finishes):
    made, watch, stack, _ = window(kind)
    stack.connect(address)
    pair(stack, False) if finishes else stack.request_pairing()
    assert not made.hardware.rules.report()
    made.run_steps(watch, 0.5)
    stack.disconnect(address)
    made.run_steps(watch, 0.5)
    assert (key_of(stack, PEER), key_of(stack, STRANGER)) == (KEY, b"")
    stack.connect(address)
    stack.request_pairing()
    watch.link.radio.close()
    assert made.storage.read(BONDS) == BONDED[BONDS]


def test_a_trusted_computer_that_fails_to_pair_again_keeps_its_bond(window):
    made, watch, stack, _ = window("button")
    stack.connect(PEER)
    stack.encrypt(True, True)
    stack.request_pairing()
    stack.encrypt(True, True)  # a failure is reported with the link's state as it was
    made.run_steps(watch, 0.5)
    stack.disconnect(PEER)
    assert key_of(stack, PEER) == KEY and made.storage.read(BONDS) == BONDED[BONDS]


def test_the_oldest_of_four_bonds_goes(window):
    made, watch, stack, _ = window("button")
    peers = [bytes([number]) * 6 for number in (7, 8, 9)]
    for peer in peers:
        stack.connect(peer)
        pair(stack, True)
        stack.disconnect(peer)
        made.run_steps(watch, 0.1)
    kept = [bytes.fromhex(key)[1:] for kind, key, _ in json.loads(made.storage.read(BONDS))["secrets"] if kind == 1]
    assert kept == peers


def test_the_first_release_s_bonds_are_read(start):
    made, *_ = start(files={BONDS: (FIXTURES / "bonds-1.json").read_bytes()})
    assert made.load("wristwake.link.bonds").load() == [(10, b"irk", bytes(range(16))), (1, b"peer", b"key")]


@pytest.mark.parametrize("free_bytes", [5000, 30_000])
def test_a_radio_that_has_no_room_says_so_and_the_watch_runs_on(start, free_bytes):
    made, watch, _, _ = start("m5stickc-plus")
    enough, made.cpu.system_free_bytes = made.cpu.system_free_bytes, free_bytes
    press_in(made, watch, 3)
    assert not made.cpu.radio_on and "memory" in watch.screen.message and watch.faults == {"radio": 1}
    made.cpu.system_free_bytes = enough
    press_in(made, watch, 3)
    assert made.cpu.radio_on


def test_a_radio_that_has_twice_reset_the_watch_is_left_out(simulation, monkeypatch):
    made = simulation("m5stickc-plus", settings={"radio_every_min": 1}, files=BONDED)
    monkeypatch.setattr(made.firmware.modules["bluetooth"], "_start", lambda: made.hardware.stop("panic"))
    watch = made.run_main(260)["watch"]
    assert made.cpu.resets.count("panic") == 2 and "radio" in watch.board.left_out and watch.sample_count > 3000


def test_the_handler_outlives_a_want_of_memory(window, monkeypatch):
    made, watch, stack, told = window("button")
    stack.connect(PEER)
    stack.encrypt(True, True)

    def fail(_):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(stack, "gatts_read", fail)
        stack.write(INBOUND, b"lost")
    stack.write(INBOUND, protocol.encode(protocol.HELLO, 1))
    made.run_steps(watch, 1)
    assert b'"protocol"' in b"".join(payload for name, _, payload in told if name == "notify")


@pytest.mark.parametrize(("minutes", "files", "expected_s"), [(0, BONDED, 0), (1, {}, 0), (1, BONDED, 11)])
def test_periodic_windows_need_the_setting_and_a_bond(start, minutes, files, expected_s):
    made, watch, _, _ = start(settings={"radio_every_min": minutes}, files=files)
    on_s = 0
    while made.time_s < 140:
        before_s, was_on = made.time_s, made.cpu.radio_on
        made.run_steps(watch, 0.1)
        on_s += (made.time_s - before_s) * (was_on and made.cpu.radio_on)
    assert on_s == pytest.approx(expected_s, rel=0.1) and not watch.faults


def test_a_periodic_window_pairs_with_nobody(start):
    made, watch, stack, told = start(settings={"radio_every_min": 1}, files=BONDED)
    while not made.cpu.radio_on:
        made.run_steps(watch, 1)
    stack.connect(PEER)
    stack.ask_passkey()
    made.run_steps(watch, 0.1)
    assert told[-1][0] == "disconnect" and not watch.screen.lit


def test_the_fake_stack_keeps_the_real_one_s_limits(simulation):
    made = simulation(strict=False)
    module = made.load("bluetooth")
    stack, uuid = module.BLE(), module.UUID("d3a70001-6b1c-4f0e-9a57-77c2e1b4a9f5")
    with pytest.raises(OSError, match="ENODEV"):
        stack.gap_advertise(100_000)
    stack.active(True)
    [[handle]] = stack.gatts_register_services([(uuid, [(uuid, 0x18)])])
    with pytest.raises(OSError, match="-18"):
        stack.gap_advertise(100_000, adv_data=bytes(32))
    stack.gap_advertise(100_000)
    with pytest.raises(OSError, match="EBUSY"):
        stack.gatts_register_services([])
    stack.connect(PEER)
    stack.write(handle, bytes(21))
    with pytest.raises(OSError, match="ENOMEM"):
        for _ in range(13):
            stack.gatts_notify(1, handle, bytes(21))
    made.load("machine").lightsleep(10)
    assert len(stack.gatts_read(handle)) == 20
    assert len([rule for rule in made.hardware.rules.report() if "Bluetooth" in rule]) == 3


@pytest.mark.parametrize(
    ("answer", "rule"),
    [(True, "until the handler says that it is not there"), (False, "until its old bond has gone"), (None, "raised")],
)
def test_the_fake_stack_s_loops_end_only_as_the_real_one_s_do(simulation, answer, rule):
    made = simulation(strict=False)
    stack = made.load("bluetooth").BLE()
    stack.active(True)
    stack.connect(PEER)
    stack.irq(lambda event, data: (data[2] and bytes(88)) if event == 29 else bool(answer + 0))
    stack.request_pairing()
    [broken] = made.hardware.rules.report()
    assert rule in broken


def test_the_fake_stack_fails_where_the_real_one_does(simulation):
    made = simulation(strict=False)
    stack = made.load("bluetooth").BLE()
    stack.config(gap_name="early", bond=True)
    with pytest.raises(OSError, match="ENODEV"):
        stack.config(mtu=100)
    stack.active(True)
    stack.irq(lambda event, _: stack.gap_advertise(100_000) if event == 2 else None)
    stack.connect(PEER)
    stack.active(False)
    assert "-30" in made.hardware.rules.report()[0]
    made.cpu.system_free_bytes = 30_000
    with pytest.raises(OSError, match="EIO"):
        stack.active(True)
    made.cpu.system_free_bytes = 5000
    with pytest.raises(Stopped, match="panic"):
        stack.active(True)
