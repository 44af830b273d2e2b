"""A watch to wear: seconds, two pages, an alarm, and a screen that is harder to wake while you sleep.

A press turns the page or stops the alarm, and a long one switches the alarm on or off.
Set its time with `companion settings alarm=06:45`.
"""

from wristwake.alarms import minute_of
from wristwake.canvas import LARGE
from wristwake.watch import Watch

WHITE, GREY, AMBER = 0xFFFFFF, 0xA8B0B8, 0xFFB030
BUZZES = 30

buzzes_left = 0
drawn_page = None


def face(watch, canvas, blank):
    global drawn_page
    page, top = watch.memory.get("page", 0), canvas.panel.height // 2 - 66
    if page != drawn_page and not blank:
        canvas.clear()
    drawn_page = page
    minute = watch.clock.local_minute()
    if page == 1:
        canvas.line("Alarm " + ("on" if watch.settings["alarm_on"] else "off"), top + 28, GREY)
        canvas.line(watch.settings["alarm"], top + 54, AMBER)
        canvas.line(watch.context.name, top + 80, GREY)
    elif minute < 0:
        canvas.line("time not set", top + 54, AMBER)
    else:
        canvas.line(f"{minute // 60 % 24:02d}:{minute % 60:02d}", top + 16, WHITE)
        canvas.line(f"{watch.clock.second():02d}", top + 44, GREY, LARGE)


watch = Watch(face=face)
watch.add_setting("alarm", "07:00", minute_of)
watch.add_setting("alarm_on", True)
# All that matters is in watch.memory and the settings, so it may sleep deeply off the wrist.
watch.settings.override({"deep_sleep": "always"})


@watch.on_settings
def set_alarm():
    if watch.settings["alarm_on"]:
        watch.alarms.set("wake", at=watch.settings["alarm"])
    else:
        watch.alarms.cancel("wake")


@watch.on_alarm
def ring(name):
    global buzzes_left
    buzzes_left = BUZZES


@watch.on_second
def buzz():
    global buzzes_left
    if buzzes_left:
        buzzes_left -= 1
        watch.stay_awake(3000)
        watch.show_message("Wake up", 2)
        watch.vibrate(300)


@watch.on_press
def pressed(button, presses, long):
    global buzzes_left
    if buzzes_left:
        buzzes_left = 0
    elif button or not watch.screen.lit:
        return False  # the watch's own: it lights the screen, and three in a row open the radio
    elif long:
        watch.settings.update({"alarm_on": not watch.settings["alarm_on"]})
    else:
        watch.memory["page"] = 1 - watch.memory.get("page", 0)
    watch.light()
    return True


@watch.on_context
def changed(name):
    watch.glance.set_strictness(60 if name == "asleep" else 0)  # 32 points need a look to be e times as likely


set_alarm()
watch.run()
