import gc

from companion.virtual.firmware.modules import install
from companion.virtual.hardware.assembly import Hardware


# What a guest that is fed its samples allocates in 20 s, once it has run for 70.
def allocation():
    hardware = Hardware("generic", pixels=False)
    install(hardware)
    from wristwake.guest import Guest

    guest = Guest(axes="+x+y+z")

    def run(samples):
        for number in range(samples):
            guest.feed(number % 20 * 30, 0, 1000)
            guest.step()
            hardware.wait(40)
        return gc.mem_alloc()

    before = run(1750)
    return run(500) - before, guest.faults, guest.sample_count
