"""Your program keeps the screen, the bus and the loop. Wristwake says when to light up, and answers `companion`."""

import time

from machine import I2C, Pin

from wristwake.guest import Guest

i2c = I2C(0, sda=Pin(21), scl=Pin(22))
motion = Guest(i2c, axes="+x+y+z")
motion.on_screen(lambda lit: print("screen", "on" if lit else "off", motion.screen.message or ""))
motion.on_context(lambda name: print("now", name))

while True:
    motion.step()  # with LVGL: lv.timer_create(lambda _: motion.step(), 20, None)
    time.sleep_ms(20)  # your own work
