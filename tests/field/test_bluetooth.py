"""Real bleak, over bumble's virtual controllers, to the watch's own code under MicroPython."""

import asyncio
from contextlib import ExitStack

import numpy as np
import pytest
from bleak import BleakClient
from bleak.exc import BleakBluetoothNotAvailableError, BleakBluetoothNotAvailableReason, BleakGATTProtocolError

from companion.errors import CompanionError
from companion.link import LinkLost
from companion.link import ble as link_ble
from companion.link.ble import NotPaired, over_adapter
from companion.virtual.desktop_radio import VirtualAdapter
from companion.virtual.wearer import Wearer
from rigs.line import glance_model
from rigs.streaming import stream_for
from shared_spec import ble, protocol


@pytest.fixture
def near(virtual_watch):
    """A computer, and the radio of a watch on its battery whose wearer has opened a window."""
    with ExitStack() as stack:

        def make(mtu=247, paired=True, computer=None, **options):
            computer = computer or stack.enter_context(VirtualAdapter(mtu))
            radio = computer.bring_near(virtual_watch(speed=0, pixels=False, usb_power=False, **options))
            radio.press_for_window()
            if paired:
                computer.pair(radio)
            return computer, radio

        yield make


def test_doctor_passes(companion, micropython):
    code, out, _ = companion("doctor", "--port", "virtual:t-watch-s3", "--ble")
    assert code == 0 and "Bluetooth" in out and "MicroPython 1.29" in out


@pytest.mark.parametrize("mtu", [23, 100, 247])
def test_transfers_carry_on_after_the_connection_drops(near, mtu):
    computer, radio = near(mtu)
    model = glance_model(5)
    packets = len(model.tables[1]) // (mtu - 3)
    with over_adapter(computer, None, 5) as watch:
        watch.session.reply_timeout_s = 0.7
        before = radio.packets
        radio.cut_at_packet = before + packets * 3 // 4
        watch.upload(model)
        assert radio.cut_at_packet < radio.packets
        radio.cut_at_packet = radio.packets + packets // 2
        assert watch.read_model().tables[1] == model.tables[1] and radio.cut_at_packet < radio.packets


@pytest.mark.parametrize("system", ["darwin", "linux"])
def test_writes_are_paced_where_the_system_would_drop_them(near, monkeypatch, system):
    with monkeypatch.context() as patch:
        patch.setattr(link_ble.sys, "platform", system)
        paced = link_ble.Adapter()
    paced.loop.close()
    computer, _ = near(23)
    computer.queued_writes, dropped = paced.queued_writes, []

    class CoreBluetooth(computer.client_options["backend"]):
        """As bleak's PeripheralDelegate.write_characteristic: an unacknowledged write returns at once, sent or not."""

        waiting = ()

        async def write_gatt_char(self, characteristic, data, response):
            self.waiting = [task for task in self.waiting if not task.done()]
            if len(self.waiting) >= 10 and not response:
                return dropped.append(data)
            self.waiting.append(asyncio.ensure_future(self.in_turn(self.waiting[-1:], characteristic, data, response)))
            if response:
                await self.waiting[-1]

        async def in_turn(self, earlier, *write):
            await asyncio.gather(*earlier)
            await super().write_gatt_char(*write)

    computer.client_options["backend"] = CoreBluetooth
    with over_adapter(computer, None, 5) as watch:
        if system == "darwin":
            watch.save_file("logs/a", bytes(1500))
            assert not dropped and watch.list_files("logs") == {"a": 1500}
        else:  # which shows that this client does drop
            watch.session.carrier.write(bytes(1000))
            assert len(dropped) >= 40


def test_a_computer_that_has_lost_its_key_pairs_again(near):
    computer, radio = near()
    computer.run(computer.keys.delete_all())
    computer.pair(radio)
    with over_adapter(computer, None, 5) as watch:
        assert watch.act()["bonded"]


def test_streaming_at_the_smallest_mtu_loses_nothing(near):
    computer, radio = near(23, board="m5stickc-plus")
    with over_adapter(computer, None, 5) as watch:
        received, lost = stream_for(watch, radio.watch, 130)
    assert received >= 129 * 25 and lost == 0


@pytest.mark.parametrize("typing", [lambda shown: (shown + 1) % 1_000_000, None], ids=["wrong passkey", "no passkey"])
def test_only_the_right_passkey_gives_access(near, typing):
    computer, radio = near(paired=False)
    if typing:
        with pytest.raises(CompanionError, match="CONFIRM_VALUE_FAILED"):
            computer.pair(radio, typing)
    else:
        computer.pair(radio, None)
    with pytest.raises(NotPaired, match="passkey"), over_adapter(computer, None, 5):
        pass
    with pytest.raises(CompanionError):
        radio.watch.read_file("/wristwake-data/bonds.json")
    computer.pair(radio)
    with over_adapter(computer, None, 5) as watch:
        assert watch.act()["bonded"]


def test_an_unpaired_peer_reads_and_changes_nothing(near):
    computer, radio = near(paired=False)
    heard = []
    requests = [(protocol.SETTINGS, b'{"brightness": 1}'), (protocol.STREAM, b"\x01\0\0")]

    async def try_unpaired():
        async with BleakClient(radio.address, **computer.client_options) as client:
            await client.start_notify(ble.FROM_WATCH, lambda _, data: heard.append(data))
            for kind, payload in requests:
                await client.write_gatt_char(ble.TO_WATCH, protocol.encode(kind, kind, payload), False)
                with pytest.raises(BleakGATTProtocolError, match="Authentication"):
                    await client.write_gatt_char(ble.TO_WATCH, protocol.encode(kind, kind, payload), True)
            for characteristic in ble.TO_WATCH, ble.FROM_WATCH:
                with pytest.raises(BleakGATTProtocolError):
                    await client.read_gatt_char(characteristic)
            await asyncio.to_thread(radio.watch.play, Wearer(0).activity("walking", 3))

    computer.run(try_unpaired())
    computer.pair(radio)
    with over_adapter(computer, None, 5) as watch:
        assert watch.settings()["brightness"] == 60 and not heard


def test_a_bond_outlives_a_power_cut_until_it_is_cleared(near):
    computer, radio = near()
    radio.watch.advance(1)
    radio.watch.reset("power")
    with pytest.raises(LinkLost, match="three times"), over_adapter(computer, None, 0.3):
        pass
    radio.press_for_window()
    with over_adapter(computer, None, 5) as watch:
        assert not watch.act("forget bonds")["bonded"]
    with pytest.raises(NotPaired), over_adapter(computer, None, 5):
        pass


def test_events_wait_for_the_next_periodic_window(near):
    computer, radio = near(settings={"radio_every_min": 1})
    computer.reconnect_s = 0.2
    virtual = radio.watch
    radio.press_for_window()
    virtual.play(np.concatenate([Wearer(1).perform("standing", 30, 10).accel_mg]))
    virtual.advance(62.5 - virtual.time_s)
    while not radio.advertising.wait(0.05):
        virtual.advance(1)
    events = []
    with pytest.raises(LinkLost), over_adapter(computer, None, 5) as watch, watch.stream(False, events=True) as stream:
        opened_s = virtual.time_s
        while True:
            events += stream.read(0.05)
            virtual.advance(0.5)
    ages_s = [event.age_s for event in events if event.name == "glance"]
    assert len(ages_s) == 3 and np.diff(ages_s) == pytest.approx([-10, -10], abs=1) and 20 < ages_s[-1] < 40
    assert virtual.time_s - opened_s < 6
    asleep_s = virtual.status()["asleep_s"]
    virtual.advance(10)
    assert virtual.status()["asleep_s"] > asleep_s + 4


def test_two_watches_are_told_apart_by_name(near):
    computer, _ = near(serial_number=1)
    near(computer=computer, serial_number=2)
    computer.settle_s = 0.3
    with pytest.raises(CompanionError, match="WW-00001, WW-00002"), over_adapter(computer, None, 5):
        pass
    with over_adapter(computer, "ww-00002", 5) as watch:
        assert ble.name_of(watch.info.id) == "WW-00002"


def test_a_computer_without_bluetooth_is_told_what_to_do(companion, monkeypatch):
    def refuse(*_, **__):
        raise BleakBluetoothNotAvailableError("It is off.", BleakBluetoothNotAvailableReason.POWERED_OFF)

    monkeypatch.setattr(link_ble, "BleakScanner", refuse)
    code, _, err = companion("settings", "--ble")
    assert code == 1 and "(It is off). Switch it on" in err
    for system, step in ("win32", "Add device"), ("darwin", "box that macOS opens"), ("linux", "`pair AA:BB`"):
        with monkeypatch.context() as patch:
            patch.setattr(link_ble.sys, "platform", system)
            assert step in link_ble.pairing_steps("WW-00001", "AA:BB")
    assert "is a serial port" in companion("settings", "--ble", "--port", "COM3")[2]
