"""A guest in an asyncio program that reads its own sensor: here an MPU6050, 50 times a second."""

import asyncio
import struct
import time

from machine import I2C, Pin

from wristwake.guest import Guest

i2c = I2C(0, sda=Pin(21), scl=Pin(22))
i2c.writeto(0x68, b"\x6b\x00")  # wake it
i2c.writeto(0x68, b"\x1c\x08")  # 4 g
motion = Guest(axes="+x+y+z", rate_hz=50)
motion.on_screen(lambda lit: print("screen", "on" if lit else "off", motion.screen.message or ""))
motion.on_context(lambda name: print("now", name))


async def read_sensor():
    due_ms = time.ticks_ms()
    while True:
        due_ms = time.ticks_add(due_ms, 20)
        await asyncio.sleep_ms(max(time.ticks_diff(due_ms, time.ticks_ms()), 0))
        x, y, z = struct.unpack(">3h", i2c.readfrom_mem(0x68, 0x3B, 6))
        motion.feed(x * 1000 >> 13, y * 1000 >> 13, z * 1000 >> 13)


async def main():
    await asyncio.gather(read_sensor(), motion.run_async())


asyncio.run(main())
