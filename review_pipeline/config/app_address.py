"""The address at which people reach a home's app. Every process asks here, so that all links agree."""

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from review_pipeline.common.errors import UserError
from review_pipeline.common.files import write_atomically
from review_pipeline.config.home import Home
from review_pipeline.config.settings import ENV_PREFIX

# A variable and not a setting, so that a backup which is restored on another machine does not bring it along.
PUBLIC_URL_VARIABLE = f"{ENV_PREFIX}PUBLIC_URL"
DEFAULT_PORT = 8300
_HOST_NAME = re.compile(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?")
_HTTPS_PORT = 443


def public_url(home: Home) -> str | None:
    """The app's public address, or None if only this computer reaches it.

    A mistyped one counts as none, so that it holds up no message. `ui` refuses to start with it.
    """
    with suppress(UserError):
        return parse_public_url(home.environment.get(PUBLIC_URL_VARIABLE, ""))
    return None


def served_url(home: Home) -> str | None:
    """The public address, else the one on this computer that `ui` last served. None if it never has."""
    with suppress(OSError):
        return public_url(home) or _local_url_file(home).read_text("utf-8")
    return None


def app_url(home: Home) -> str:
    """The start of any link into the app, without a closing slash."""
    return served_url(home) or f"http://127.0.0.1:{DEFAULT_PORT}"


def record_local_url(home: Home, url: str) -> None:
    write_atomically(_local_url_file(home), url.encode())


def parse_public_url(text: str) -> str | None:
    """The address as a browser gives it in `Origin`, or None for an empty text.

    No error repeats the text, which may hold a password.
    """
    if not (text := text.strip()):
        return None
    try:
        parts = urlsplit(text)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        raise _refusal("has no valid host name or port") from None
    if parts.scheme != "https":
        raise _refusal("must start with https://")
    if "@" in parts.netloc:
        raise _refusal("must hold no user name or password")
    if parts.path.strip("/") or parts.query or parts.fragment:
        raise _refusal("must have nothing after its host name, since the app needs a name of its own")
    if not host.isascii():
        raise _refusal("must be in plain letters, so give this name's xn-- form")
    if port == 0 or not _HOST_NAME.fullmatch(host):
        raise _refusal("has no valid host name or port")
    return f"https://{host}" if port in (None, _HTTPS_PORT) else f"https://{host}:{port}"


def _refusal(problem: str) -> UserError:
    return UserError(
        f"The public address (--public-url, or {PUBLIC_URL_VARIABLE}) {problem}. "
        "Write it like https://reviews.example.com"
    )


def _local_url_file(home: Home) -> Path:
    return home.data / "app-url"
