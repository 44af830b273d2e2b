"""An ESP32's ROM loader and flasher stub on a loopback socket, as far as the real esptool needs them.

Follows esptool's loader.py, targets/esp32s3.py and its troubleshooting page, "Leaving Download Mode".
"""

import hashlib
import select
import socket
import struct
import threading
import zlib

from esptool.targets import CHIP_DEFS

_SYNC, _WRITE_REGISTER, _READ_REGISTER, _MEMORY_END, _SECURITY_INFO = 0x08, 0x09, 0x0A, 0x06, 0x14
_DEFLATE_BEGIN, _DEFLATE_DATA, _MD5, _ERASE_ALL = 0x10, 0x11, 0x13, 0xD0
_SYNC_START = b"\xc0\x00\x08\x24"
_OPTION1, _WATCHDOG_CONFIG, _WATCHDOG_LOCK, _WATCHDOG_KEY = 0x6000812C, 0x60008098, 0x600080B0, 0x50D83AA1  # an S3's
_FLASH_ID = 0x1640EF  # Winbond, 4 MB


def firmware_image(chip, filler=b"MicroPython " * 500):
    """Laid out as micropython.org's files are: bootloader, partition table, application."""
    rom = CHIP_DEFS[chip]
    header = struct.pack("<BBBBI", 0xE9, 1, 2, 0x20, 0x40080000)
    header += struct.pack("<B3xHBHH4xB", 0xEE, rom.IMAGE_CHIP_ID, 0, 0, 0xFFFF, 1)
    checksum = 0xEF
    for byte in filler:
        checksum ^= byte
    program = header + struct.pack("<II", 0x3FFB0000, len(filler)) + filler
    program += bytes(15 - len(program) % 16) + bytes([checksum])
    program += hashlib.sha256(program).digest()
    start = program.ljust(0x8000 - rom.BOOTLOADER_FLASH_OFFSET, b"\xff")
    return start + b"\xaa\x50".ljust(0x8000, b"\xff") + program


class RomLoader:
    """A host that does not speak to the loader is passed on to `application`, a socket:// port, if there is one."""

    def __init__(self, chip, application=None, native_usb=False, entered_by="RTS"):
        """`entered_by` is "RTS", "BOOT" or "machine.bootloader"."""
        self.in_loader = True
        self._native_usb, self._boot_latched = native_usb, entered_by == "BOOT"
        self._registers = {_OPTION1: int(entered_by == "machine.bootloader")}
        self.rom = CHIP_DEFS[chip]
        self.flash = bytearray(b"\x55" * 0x40000)
        self.erased = False
        self._application = application
        self._server = socket.create_server(("127.0.0.1", 0))
        self.port = f"socket://127.0.0.1:{self._server.getsockname()[1]}"
        self._closing = False
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closing = True
        self._thread.join(5)
        self._server.close()

    def pulse_rts(self):
        """A bridge pulls the chip's EN pin. Its own USB resets only the core, and BOOT is not sampled again."""
        self.in_loader = self._native_usb and (self._boot_latched or bool(self._registers[_OPTION1]))

    def _write_register(self, address, value, mask, _):
        self._registers[address] = self._registers.get(address, 0) & ~mask | value & mask
        if address == _WATCHDOG_CONFIG and value >> 31 and self._registers.get(_WATCHDOG_LOCK) == _WATCHDOG_KEY:
            self.in_loader = bool(self._registers[_OPTION1])

    def _serve(self):
        while not self._closing:
            if select.select([self._server], [], [], 0.05)[0]:
                with self._server.accept()[0] as host:
                    host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    try:
                        first = host.recv(4096)
                        (self._load if first.startswith(_SYNC_START) else self._relay)(host, first)
                    except ConnectionError:
                        pass

    def _relay(self, host, first):
        if not self._application:
            while host.recv(4096):
                pass
            return
        with socket.create_connection(("127.0.0.1", int(self._application.rpartition(":")[2]))) as watch:
            watch.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            watch.sendall(first)
            while data := (source := select.select([host, watch], [], [])[0][0]).recv(4096):
                (watch if source is host else host).sendall(data)

    def _load(self, host, data):
        self._stub = False
        pending = b""
        while data:
            *packets, pending = (pending + data).split(b"\xc0")
            for packet in filter(None, packets):
                packet = packet.replace(b"\xdb\xdc", b"\xc0").replace(b"\xdb\xdd", b"\xdb")
                for reply in self._replies(packet[1], packet[8:]):
                    host.sendall(b"\xc0" + reply.replace(b"\xdb", b"\xdb\xdd").replace(b"\xc0", b"\xdb\xdc") + b"\xc0")
            data = host.recv(65536)

    def _replies(self, command, body):
        def reply(value=0, data=b"", status=b"\0\0"):
            data += status if self._stub else status + b"\0\0"
            return struct.pack("<BBHI", 1, command, len(data), value) + data

        if command == _SYNC:
            return [reply(0x20120707)] * 8
        if command == _READ_REGISTER:
            return [reply(self._register(struct.unpack("<I", body)[0]))]
        if command == _SECURITY_INFO:
            if self.rom.USES_MAGIC_VALUE:
                return [reply(status=b"\x01\x05")]
            return [reply(data=struct.pack("<12xII", self.rom.IMAGE_CHIP_ID, 0))]
        if command == _MEMORY_END:
            replies, self._stub = [reply(), b"OHAI"], True
            return replies
        if command == _MD5:
            start, size = struct.unpack_from("<II", body)
            return [reply(data=hashlib.md5(self.flash[start : start + size]).digest())]
        if command == _WRITE_REGISTER:
            self._write_register(*struct.unpack_from("<IIII", body))
        elif command == _ERASE_ALL:
            self.flash[:], self.erased = b"\xff" * len(self.flash), True
        elif command == _DEFLATE_BEGIN:
            self._at, self._inflate = struct.unpack_from("<I", body, 12)[0], zlib.decompressobj()
        elif command == _DEFLATE_DATA:
            piece = self._inflate.decompress(body[16:])
            self.flash[self._at : self._at + len(piece)] = piece
            self._at += len(piece)
        return [reply()]

    def _register(self, address):
        if address == self.rom.CHIP_DETECT_MAGIC_REG_ADDR and self.rom.USES_MAGIC_VALUE:
            return self.rom.MAGIC_VALUE
        return _FLASH_ID if address == self.rom.SPI_REG_BASE + self.rom.SPI_W0_OFFS else 0
