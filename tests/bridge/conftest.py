"""A real mosquitto on loopback, and a subscriber that keeps what it hears."""

import getpass
import os
import shutil
import socket
import subprocess
import time

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

USER, PASSWORD = "watch", "pass word#1"


def until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Broker:
    """Wants a password on `port`, TLS as well on `tls_port`, and a client's certificate on `mutual_port`."""

    def __init__(self, program, folder, keys):
        self.port, self.tls_port, self.mutual_port = free_port(), free_port(), free_port()
        subprocess.run(["mosquitto_passwd", "-b", "-c", folder / "passwords", USER, PASSWORD], check=True)
        tls = f"certfile {keys}/cert.pem\nkeyfile {keys}/key.pem\n"
        (folder / "mosquitto.conf").write_text(
            f"user {getpass.getuser()}\npassword_file {folder}/passwords\nlistener {self.port} 127.0.0.1\n"
            f"listener {self.tls_port} 127.0.0.1\n{tls}"
            f"listener {self.mutual_port} 127.0.0.1\n{tls}cafile {keys}/cert.pem\nrequire_certificate true\n"
        )
        self._command = [program, "-c", folder / "mosquitto.conf"]
        self._clients = []

    def start(self):
        self._process = subprocess.Popen(self._command, stderr=subprocess.DEVNULL)
        until(self._is_listening)

    def stop(self):
        while self._clients:
            client = self._clients.pop()
            client.disconnect()
            client.loop_stop()
        self._process.kill()
        self._process.wait()

    def listen(self):
        """A client whose `heard` lists the payloads by topic."""
        client = Client(CallbackAPIVersion.VERSION2)
        client.heard, subscribed = {}, []
        client.username_pw_set(USER, PASSWORD)
        client.on_message = lambda _, __, got: client.heard.setdefault(got.topic, []).append(got.payload.decode())
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.connect("127.0.0.1", self.port)
        client.subscribe("#")
        client.loop_start()
        self._clients.append(client)
        until(lambda: subscribed)
        return client

    def _is_listening(self):
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", self.mutual_port))


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    subject = "-days 2 -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), *subject.split()], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def broker(tmp_path, keys):
    program = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
    if not program:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Needs mosquitto.")
    broker = Broker(program, tmp_path, keys)
    broker.start()
    yield broker
    broker.stop()
