"""Commands that keep running, each timed until it is of use."""

import socket
import subprocess
import threading
import time
from contextlib import contextmanager

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.speed.harness import COMMAND_LINE, Cost, best, case
from benchmarks.speed.workload import COMPANION, READING
from rigs.chromium import new_page


@contextmanager
def running(folder, *command):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), cwd=folder, text=True, **streams) as process:
        try:
            yield process
        finally:
            process.terminate()


def until(work, is_of_use, *arguments):
    """`is_of_use(process)` waits."""

    def once():
        started = time.perf_counter()
        with running(work.folder, COMPANION, *arguments) as process:
            is_of_use(process)
            return Cost(time.perf_counter() - started)

    return best(once)


@case("label, until the page is drawn", COMMAND_LINE, baseline=READING)
def labelling(work):
    with new_page(1280, 800) as page:

        def drawn(process):
            page.goto(process.stdout.readline())
            page.locator("#pose-words:not(:empty)").wait_for()

        return until(work, drawn, "label", work.labelled_csv, "--no-browser"), work.reading


@case("virtual, until it has a port", COMMAND_LINE, sized=False)
def virtual(work):
    return until(work, lambda process: process.stdout.readline(), "virtual")


@case("bridge, until the broker hears of the watch", COMMAND_LINE, sized=False)
def bridging(work):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    online, listener = threading.Semaphore(0), Client(CallbackAPIVersion.VERSION2)
    listener.on_connect = lambda *_: listener.subscribe("wristwake/#")
    listener.on_message = lambda _client, _data, message: message.payload == b"online" and online.release()

    def heard(_process):
        assert online.acquire(timeout=30)

    with running(work.folder, "mosquitto", "-p", port):
        listener.connect_async("127.0.0.1", port)
        listener.loop_start()
        while not listener.is_connected():
            time.sleep(0.05)
        cost = until(work, heard, "bridge", f"127.0.0.1:{port}", "--port", "virtual:t-watch-s3")
        listener.loop_stop()
    return cost
