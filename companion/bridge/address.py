"""Where the broker is and how to be let in."""

import ssl
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from companion.errors import CompanionError

_PORTS = {"mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True)
class BrokerAddress:
    host: str
    port: int
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: ssl.SSLContext | None = None

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def parse_address(
    text: str,
    username: str | None = None,
    password: str | None = None,
    ca_file: Path | None = None,
    cert_file: Path | None = None,
    key_file: Path | None = None,
) -> BrokerAddress:
    """`text` is HOST, HOST:PORT or a URL. Any certificate file turns TLS on, and TLS always verifies the broker."""
    has_files = bool(ca_file or cert_file or key_file)
    advice = "Give the broker as HOST, HOST:PORT, mqtt://HOST or mqtts://HOST."
    try:
        url = urlsplit(text if "://" in text else f"{'mqtts' if has_files else 'mqtt'}://{text}")
        port, host = url.port, (url.hostname or "").encode("idna").decode()
    except ValueError as error:
        raise CompanionError(f"The broker's address has a bad host or port. {advice}") from error
    if url.password is not None:
        raise CompanionError(
            "Other users of this computer could read a password in the address. "
            "Put it in a file for --password-file, or in WRISTWAKE_MQTT_PASSWORD."
        )
    if url.scheme not in _PORTS or not host or port == 0 or url.path.strip("/") or url.query or url.fragment:
        raise CompanionError(f"{text!r} is not a broker's address. {advice}")
    if has_files and url.scheme == "mqtt":
        raise CompanionError("mqtt:// is unencrypted, so certificates have no use with it. Write mqtts:// instead.")
    username = username or (url.username and unquote(url.username))
    if password and not username:
        raise CompanionError("A password needs a user name. Add --username.")
    tls = _tls_context(ca_file, cert_file, key_file) if url.scheme == "mqtts" else None
    return BrokerAddress(host, port or _PORTS[url.scheme], username, password, tls)


def read_password(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig").rstrip("\r\n")
    except UnicodeError as error:
        raise CompanionError(f"{path} is not UTF-8 text. Save the password in it as that.") from error


def _tls_context(ca_file: Path | None, cert_file: Path | None, key_file: Path | None) -> ssl.SSLContext:
    if key_file and not cert_file:
        raise CompanionError("--key-file needs its certificate. Add --cert-file.")
    try:
        context = ssl.create_default_context(cafile=ca_file)
        if cert_file:
            context.load_cert_chain(cert_file, key_file)
    except OSError as error:
        files = ", ".join(str(path) for path in (ca_file, cert_file, key_file) if path)
        raise CompanionError(
            f"Cannot load {files}: {error.strerror}. Give certificates and keys as PEM files."
        ) from error
    return context
