"""The RV32IMC of the ESP32-C3. The C6 runs the same code."""

import struct

from rigs.targets.emulated import (
    ARGUMENTS,
    CONVERSION_HELPERS,
    HELPER_EXIT_STATUS,
    HELPERS,
    RESULT,
    SHARED_AT,
    SHARED_BYTES,
    SPARE,
    Emulated,
    Image,
)

_READ, _WRITE, _MMAP, _EXIT = 63, 64, 222, 93
_RA, _T0, _T1, _A0, _A7 = 1, 5, 6, 10, 17
_ECALL = 0x73
_RETURN = 0x8067
_RISC_V, _COMPRESSED = 243, 1  # in an ELF header


class _Assembler(Image):
    """The few instructions that the server needs."""

    def emit(self, *instructions):
        self.image += struct.pack(f"<{len(instructions)}I", *instructions)

    def immediate(self, opcode, target, source, value):
        self.emit((value & 0xFFF) << 20 | source << 15 | target << 7 | opcode)

    def set(self, register, value):
        self.emit((value + 0x800) & 0xFFFFF000 | register << 7 | 0x37)  # lui
        self.immediate(0x13, register, register, value)  # addi

    def load(self, register, address):
        self.set(register, address)
        self.immediate(0x2003, register, register, 0)  # lw

    def jump(self, register, link=0):
        self.immediate(0x67, link, register, 0)  # jalr

    def system_call(self, number, *arguments):
        for register, value in ((_A7, number), *enumerate(arguments, _A0)):
            self.set(register, value)
        self.emit(_ECALL)


def _server(shared_descriptor, kernel_code):
    program = _Assembler()
    helpers = []
    for number in range(HELPERS):
        helpers.append(program.here())
        if number in CONVERSION_HELPERS:  # arguments and results are already machine words
            program.emit(_RETURN)
        else:
            program.system_call(_EXIT, HELPER_EXIT_STATUS + number)
    function = program.function_object(helpers)

    start = program.here()
    program.system_call(_MMAP, SHARED_AT, SHARED_BYTES, 3, 0x11, shared_descriptor, 0)  # read, write; shared, fixed
    loop = program.here()
    program.system_call(_READ, 0, SHARED_AT + SPARE, 1)
    program.emit(0x00051863)  # bnez a0 over the next three, an exit for when the host has gone
    program.system_call(_EXIT)
    program.set(_A0, function)
    program.load(_A0 + 1, SHARED_AT + 4)
    program.set(_A0 + 2, 0)
    program.set(_A0 + 3, SHARED_AT + ARGUMENTS)
    program.load(_T0, SHARED_AT)
    program.jump(_T0, _RA)
    program.set(_T1, SHARED_AT + RESULT)
    program.emit(_A0 << 20 | _T1 << 15 | 0x2023)  # sw a0, 0(t1)
    program.system_call(_WRITE, 1, SHARED_AT + SPARE, 1)
    program.set(_T0, loop)
    program.jump(_T0)
    return program.executable(_RISC_V, _COMPRESSED, start, kernel_code)


class Processor(Emulated):
    architecture = "rv32imc"
    qemu = ("qemu-riscv32", "-cpu", "lowrisc-ibex")  # RV32IMC too, so that any other instruction is a crash
    server = staticmethod(_server)
