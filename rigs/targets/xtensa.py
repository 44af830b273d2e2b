"""Runs viper kernels as the Xtensa machine code that an ESP32 would, under qemu, and counts their instructions.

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

_PROGRAM_AT = 0x400000
_CODE_AT = 0x410000
_SHARED_AT = 0x500000
_SHARED_BYTES = 1 << 20
# The shared memory starts with the kernel's address, the argument count, the result, a spare word and the arguments.
_RESULT, _SPARE, _ARGUMENTS, _BUFFERS = 8, 12, 16, 256
_FENCE = b"\xa5" * 64

_READ, _WRITE, _MMAP, _EXIT = 12, 13, 80, 118
_HELPERS = 80  # in the firmware's mp_fun_table
_CONVERSION_HELPERS = (3, 4)
_HELPER_EXIT_STATUS = 100


class Processor:
    """After the `with` block, if `count` was set, `instructions[n]` is the cost of the call named in `calls[n]`."""

    def __init__(self, sources=None, count=False):
        if sources is None:
            sources = {name: path.read_text() for name, path in compiled.device_sources().items()}
        self.calls, self.instructions = [], []
        self._count = count
        self._code = bytearray()
        self._addresses = {}
        for module, source in sources.items():
            for name, code in compiled.xtensa_kernels(source).items() if "@micropython.viper" in source else ():
                self._addresses[module, name] = _CODE_AT + len(self._code)
                self._code += code + bytes(-len(code) % 4)

    def __enter__(self):
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            shared = stack.enter_context(open(folder / "shared", "w+b"))
            shared.truncate(_SHARED_BYTES)
            self._memory = stack.enter_context(mmap.mmap(shared.fileno(), _SHARED_BYTES))
            (folder / "server").write_bytes(_server(shared.fileno(), self._code))
            (folder / "server").chmod(0o755)
            trace = ["-d", "in_asm,exec,nochain"] if self._count else []
            command = ["qemu-xtensa", "-cpu", "de233_fpu", *trace, folder / "server"]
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
            words.append(argument & 0xFFFFFFFF if isinstance(argument, int) else _SHARED_AT + placed[id(argument)][1])
        struct.pack_into(f"<II8x{len(words)}I", memory, 0, self._addresses[module, name], len(words), *words)
        self._qemu.stdin.raw.write(b"?")
        if not self._qemu.stdout.raw.read(1):
            helper = self._qemu.wait() - _HELPER_EXIT_STATUS
            why = f"is not a leaf: it calls firmware helper {helper}" if 0 <= helper < _HELPERS else "crashed"
            raise AssertionError(f"{module}.{name} {why}")
        for view, at in placed.values():
            end = at + len(view)
            fences = memory[at - len(_FENCE) : at], memory[end : end + len(_FENCE)]
            assert fences == (_FENCE, _FENCE), f"{module}.{name} wrote outside a buffer"
            if not view.readonly:
                view[:] = memory[at:end]
        self.calls.append(f"{module}.{name}")
        return struct.unpack_from("<i", memory, _RESULT)[0]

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
                    block = line[2:10]
                    lengths[block] = 0
                lengths[block] += int(block, 16) >= _CODE_AT


class _Assembler:
    """The few instructions that the server needs, in a flat image."""

    def __init__(self):
        self.image = bytearray(128)  # room for the ELF headers

    def here(self):
        self.image += bytes(-len(self.image) % 4)
        return _PROGRAM_AT + len(self.image)

    def words(self, *values):
        address = self.here()
        self.image += struct.pack(f"<{len(values)}I", *values)
        return address

    def emit(self, *instructions):
        self.image += b"".join(instruction.to_bytes(3, "little") for instruction in instructions)

    def jump(self, address):
        self.emit(6 | ((address - _PROGRAM_AT - len(self.image) - 4) & 0x3FFFF) << 6)

    def set(self, register, value):
        """L32R reaches only backwards, so jump over a literal and load that."""
        self.jump(_PROGRAM_AT + ((len(self.image) + 6) & ~3) + 4)
        self.words(value)
        self.emit(0xFFFF01 | register << 4)

    def system_call(self, number, *arguments):
        for register, value in zip((2, 6, 3, 4, 5, 8, 9), (number, *arguments), strict=False):
            self.set(register, value)
        self.emit(0x5000)


def _server(shared_descriptor, kernel_code):
    entry, return_windowed, call_a8 = 0x4136, 0x90, 0x8E0
    program = _Assembler()
    helpers = []
    for number in range(_HELPERS):
        helpers.append(program.here())
        program.emit(entry)
        if number in _CONVERSION_HELPERS:  # arguments and results are already machine words
            program.emit(return_windowed)
        else:
            program.system_call(_EXIT, _HELPER_EXIT_STATUS + number)
    # A kernel finds the helpers through its function object, its module's context and that module's constants.
    constants = program.words(*[program.words(*helpers)] * 256)
    function = program.words(0, program.words(0, 0, 0, constants))

    start = program.here()
    program.system_call(_MMAP, _SHARED_AT, _SHARED_BYTES, 3, 0x11, shared_descriptor, 0)  # read, write; shared, fixed
    loop = _PROGRAM_AT + len(program.image)
    program.system_call(_READ, 0, _SHARED_AT + _SPARE, 1)
    program.emit(0x5256, 0xA022 | _EXIT << 16, 0x5000)  # bnez a2 over an exit, which is for when the host has gone
    for register, value in ((7, _SHARED_AT), (10, function), (12, 0), (13, _SHARED_AT + _ARGUMENTS)):
        program.set(register, value)
    program.emit(0x2782, 0x127B2)  # l32i a8, a7, 0; l32i a11, a7, 4
    program.emit(call_a8, 0x67A2 | _RESULT // 4 << 16)  # s32i a10, a7, _RESULT
    program.system_call(_WRITE, 1, _SHARED_AT + _SPARE, 1)
    program.jump(loop)

    image = program.image.ljust(_CODE_AT - _PROGRAM_AT, b"\0") + kernel_code
    header = struct.pack("<7s9xHHIIIIIHHH6x", b"\x7fELF\1\1\1", 2, 94, 1, start, 52, 0, 0x300, 52, 32, 1)
    segment = struct.pack("<8I", 1, 0, _PROGRAM_AT, _PROGRAM_AT, len(image), len(image), 5, 4096)
    image[: len(header + segment)] = header + segment
    return bytes(image)
