"""Runs viper kernels as the machine code that an ESP32 would, under qemu, and counts their instructions.

A tiny program in the emulator waits for a byte, makes the call that is laid out in shared memory, and answers with a
byte. CPython runs whatever lies between kernels. Counts leave out the firmware's conversion of arguments.
"""

import importlib
import mmap
import re
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

from rigs.targets import compiled

PROGRAM_AT = 0x400000
_CODE_AT = 0x410000
SHARED_AT = 0x500000
SHARED_BYTES = 1 << 20
# The shared memory starts with the kernel's address, the argument count, the result, a spare word and the arguments.
RESULT, SPARE, ARGUMENTS, _BUFFERS = 8, 12, 16, 256
_FENCE = b"\xa5" * 64

HELPERS = 80  # in the firmware's mp_fun_table
CONVERSION_HELPERS = (3, 4)
HELPER_EXIT_STATUS = 100


class Emulated:
    """After the `with` block, if `count` was set, `instructions[n]` is the cost of the call named in `calls[n]`.

    A subclass gives `architecture` as mpy-cross names it, the `qemu` command, and `server(descriptor, kernel_code)`.
    """

    def __init__(self, sources=None, count=False):
        if sources is None:
            sources = {name: path.read_text() for name, path in compiled.device_sources().items()}
        self.calls, self.instructions = [], []
        self._count = count
        self._code = bytearray()
        self._addresses = {}
        for module, source in sources.items():
            for name, code in compiled.kernels(source, self.architecture).items():
                self._addresses[module, name] = _CODE_AT + len(self._code)
                self._code += code + bytes(-len(code) % 4)

    def __enter__(self):
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            shared = stack.enter_context(open(folder / "shared", "w+b"))
            shared.truncate(SHARED_BYTES)
            self._memory = stack.enter_context(mmap.mmap(shared.fileno(), SHARED_BYTES))
            (folder / "server").write_bytes(self.server(shared.fileno(), self._code))
            (folder / "server").chmod(0o755)
            trace = ["-d", "in_asm,exec,nochain"] if self._count else []
            command = [*self.qemu, *trace, folder / "server"]
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            self._qemu = stack.enter_context(subprocess.Popen(command, pass_fds=[shared.fileno()], **pipes))
            counting = stack.enter_context(ThreadPoolExecutor(1)).submit(self._read_trace)
            stack.callback(counting.result)
            stack.callback(self._qemu.kill)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def call(self, module, name, *arguments):
        """Buffers are copied in and out, with fences between them that the kernel must not write on."""
        memory, words, placed = self._memory, [], {}
        at = _BUFFERS
        for argument in arguments:
            if not isinstance(argument, int) and id(argument) not in placed:
                view = memoryview(argument).cast("B")
                memory[at : at + len(view) + 2 * len(_FENCE)] = _FENCE + view + _FENCE
                placed[id(argument)] = view, at + len(_FENCE)
                at += (len(view) + 2 * len(_FENCE) + 3) & ~3
            words.append(argument & 0xFFFFFFFF if isinstance(argument, int) else SHARED_AT + placed[id(argument)][1])
        struct.pack_into(f"<II8x{len(words)}I", memory, 0, self._addresses[module, name], len(words), *words)
        self._qemu.stdin.raw.write(b"?")
        if not self._qemu.stdout.raw.read(1):
            helper = self._qemu.wait() - HELPER_EXIT_STATUS
            why = f"is not a leaf: it calls firmware helper {helper}" if 0 <= helper < HELPERS else "crashed"
            raise AssertionError(f"{module}.{name} {why}")
        for view, at in placed.values():
            end = at + len(view)
            fences = memory[at - len(_FENCE) : at], memory[end : end + len(_FENCE)]
            assert fences == (_FENCE, _FENCE), f"{module}.{name} wrote outside a buffer"
            if not view.readonly:
                view[:] = memory[at:end]
        self.calls.append(f"{module}.{name}")
        return struct.unpack_from("<i", memory, RESULT)[0]

    @contextmanager
    def running_kernels(self):
        """Send every call of a viper function, from any imported device module, to this processor."""
        stand_ins = {}
        for module, name in self._addresses:
            if kernel := getattr(importlib.import_module(module), name, None):
                stand_ins[id(kernel)] = lambda *arguments, key=(module, name): self.call(*key, *arguments)
        with ExitStack() as stack:
            for name, module in list(sys.modules.items()):
                if name.startswith(("wristwake", "shared_spec", "rigs.probes")):
                    used = {key: stand_ins[id(value)] for key, value in vars(module).items() if id(value) in stand_ins}
                    for key, stand_in in used.items():
                        stack.enter_context(mock.patch.object(module, key, stand_in))
            yield self

    def _read_trace(self):
        """qemu lists each block's instructions when it first translates it, then names the block each time it runs."""
        entries = {b"%08x" % address for address in self._addresses.values()}
        lengths, block = {}, None
        executed = re.compile(rb"\[\w+/0*(\w{8})/").search
        for line in self._qemu.stderr:
            if line.startswith(b"Trace"):
                address = executed(line)[1]
                if address in entries:
                    self.instructions.append(0)
                if length := lengths[address]:
                    self.instructions[-1] += length
            elif line.startswith(b"IN:"):
                block = None
            elif line.startswith(b"0x"):
                if block is None:
                    block = line[: line.index(b":")][-8:]
                    lengths[block] = 0
                lengths[block] += int(block, 16) >= _CODE_AT


class Image:
    """A flat program, as an assembler lays it out."""

    def __init__(self):
        self.image = bytearray(128)  # room for the ELF headers

    def here(self):
        self.image += bytes(-len(self.image) % 4)
        return PROGRAM_AT + len(self.image)

    def words(self, *values):
        address = self.here()
        self.image += struct.pack(f"<{len(values)}I", *values)
        return address

    def function_object(self, helpers):
        """A kernel finds the helpers through its function object, its module's context and that module's constants."""
        constants = self.words(*[self.words(*helpers)] * 256)
        return self.words(0, self.words(0, 0, 0, constants))

    def executable(self, machine, flags, start, kernel_code):
        image = self.image.ljust(_CODE_AT - PROGRAM_AT, b"\0") + kernel_code
        header = struct.pack("<7s9xHHIIIIIHHH6x", b"\x7fELF\1\1\1", 2, machine, 1, start, 52, 0, flags, 52, 32, 1)
        segment = struct.pack("<8I", 1, 0, PROGRAM_AT, PROGRAM_AT, len(image), len(image), 5, 4096)
        image[: len(header + segment)] = header + segment
        return bytes(image)
