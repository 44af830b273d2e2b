"""The Xtensa of the ESP32 and ESP32-S3."""

from rigs.targets.emulated import (
    ARGUMENTS,
    CONVERSION_HELPERS,
    HELPER_EXIT_STATUS,
    HELPERS,
    PROGRAM_AT,
    RESULT,
    SHARED_AT,
    SHARED_BYTES,
    SPARE,
    Emulated,
    Image,
)

_READ, _WRITE, _MMAP, _EXIT = 12, 13, 80, 118


class _Assembler(Image):
    """The few instructions that the server needs."""

    def emit(self, *instructions):
        self.image += b"".join(instruction.to_bytes(3, "little") for instruction in instructions)

    def jump(self, address):
        self.emit(6 | ((address - PROGRAM_AT - len(self.image) - 4) & 0x3FFFF) << 6)

    def set(self, register, value):
        """L32R reaches only backwards, so jump over a literal and load that."""
        self.jump(PROGRAM_AT + ((len(self.image) + 6) & ~3) + 4)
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
    for number in range(HELPERS):
        helpers.append(program.here())
        program.emit(entry)
        if number in CONVERSION_HELPERS:  # arguments and results are already machine words
            program.emit(return_windowed)
        else:
            program.system_call(_EXIT, HELPER_EXIT_STATUS + number)
    function = program.function_object(helpers)

    start = program.here()
    program.system_call(_MMAP, SHARED_AT, SHARED_BYTES, 3, 0x11, shared_descriptor, 0)  # read, write; shared, fixed
    loop = PROGRAM_AT + len(program.image)
    program.system_call(_READ, 0, SHARED_AT + SPARE, 1)
    program.emit(0x5256, 0xA022 | _EXIT << 16, 0x5000)  # bnez a2 over an exit, which is for when the host has gone
    for register, value in ((7, SHARED_AT), (10, function), (12, 0), (13, SHARED_AT + ARGUMENTS)):
        program.set(register, value)
    program.emit(0x2782, 0x127B2)  # l32i a8, a7, 0; l32i a11, a7, 4
    program.emit(call_a8, 0x67A2 | RESULT // 4 << 16)  # s32i a10, a7, RESULT
    program.system_call(_WRITE, 1, SHARED_AT + SPARE, 1)
    program.jump(loop)

    return program.executable(94, 0x300, start, kernel_code)


class Processor(Emulated):
    architecture = "xtensawin"
    qemu = ("qemu-xtensa", "-cpu", "de233_fpu")
    server = staticmethod(_server)
