"""Where messages go, through Apprise. An address can hold a password, so none is ever quoted."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import jinja2

from review_pipeline.config.logos import fitted_size
from review_pipeline.outputs.messages import mail
from review_pipeline.outputs.messages.as_text import text_parts
from review_pipeline.outputs.messages.attachment import page_to_attach
from review_pipeline.outputs.messages.message import Detail, Message
from review_pipeline.outputs.pages import environment
from review_pipeline.queries.brand import PLAIN, Brand

URLS_VARIABLE = "REVIEW_PIPELINE_ALERT_URLS"
_MISTYPED = re.compile(r"(?:,\s+|[\s,]+(?=\w+(?::/|//)))")
_EMAIL_LENGTH = 32_768  # What Apprise states for every email service, none of which enforces it.
_LEEWAY = 16
_LOGO_BOX = (220, 56)
_NTFY_BYTES = 4096  # From there on, ntfy makes an attachment of a message. Apprise allows 7,800 characters.
_NTFY_OTHER_FIELDS = 300  # Bytes of the request for the topic and the like.


@dataclass(frozen=True)
class Channel:
    name: str  # The same for the same address, whatever its password.
    position: int  # In its variable, from 1.
    service: str
    _server: Any = field(repr=False)
    shared_name: str | None = None  # Of the address as a whole, for one of an email's several recipients.
    _errors: list[BaseException] = field(default_factory=list, repr=False, compare=False)

    @property
    def why_failed(self) -> str | None:
        """What kept the last email from going and what to do, if that is known."""
        return next(filter(None, map(mail.explain, reversed(self._errors))), None)

    @property
    def is_email(self) -> bool:
        server = self._server
        formats = server.notify_format if isinstance(server.notify_format, tuple) else (server.notify_format,)
        return bool(formats[0] == "html" and server.attachment_support and server.body_maxlen >= _EMAIL_LENGTH)

    @property
    def route(self) -> tuple[str, str, list[str]]:
        """The mail server, the sender and the recipients of an address that sends email."""
        return self._server.smtp_host, self._server.from_addr[1], [address for _, address in self._server.targets]

    def send(self, message: Message, brand: Brand = PLAIN) -> bool:
        if not self.is_email:
            # Only a part that was measured wrongly is split again.
            self._server.overflow_mode = "split"
            return all(self._notify(*part, "text") for part in text_parts(message, self._fits))
        return self._mail(message, brand) or bool(  # A server may refuse an email for its attachments alone.
            (message.report or brand.logo) and self._mail(replace(message, report=None), replace(brand, logo=None))
        )

    def _mail(self, message: Message, brand: Brand) -> bool:
        from apprise.attachment.memory import AttachMemory

        report = message.report and AttachMemory(page_to_attach(message.report), "review-report.html", "text/html")  # type: ignore[no-untyped-call]
        self._errors.clear()
        mail.name_sender(self._server, brand.name)
        with mail.noting_errors(self._errors):
            if self._server.resolve_format("html") != "html":
                ((title, body),) = text_parts(message, lambda *_: True)
                return self._notify(title, "\n\n".join(filter(None, [body, brand.signature])), "text", report)
            attachments, logo_size = [report] if report else [], None
            if brand.logo and mail.allow_inline_pictures(self._server):  # Gmail shows no data: address.
                attachments.append(AttachMemory(brand.logo, "logo.png", "image/png"))  # type: ignore[no-untyped-call]
                logo_size = fitted_size(brand.logo, *_LOGO_BOX)
            body = _email().render(message=message, detail=Detail(), brand=brand, logo_size=logo_size)
            return self._notify(message.title, body, "html", attachments or None)

    def _notify(self, title: str, body: str, body_format: str, attach: Any = None) -> bool:
        from apprise import Apprise

        return bool(Apprise(self._server).notify(body=body, title=title, body_format=body_format, attach=attach))

    def _fits(self, title: str, body: str) -> bool:
        """Whether the service takes this whole. It counts after escaping, in UTF-16, and for some with the title."""
        from apprise.conversion import convert_between

        server = self._server
        if server.service_name == "ntfy" and not _fits_ntfy(title, body, server.ntfy_json_upstream_size_limit):
            return False
        text = f"{title}\n{body}" if server.title_maxlen <= 0 or server.overflow_amalgamate_title else body
        sent = convert_between("text", server.resolve_format("text"), text)  # type: ignore[no-untyped-call]
        has_lines = not 0 < server.body_max_line_count <= text.count("\n")
        return has_lines and bool(len(sent.encode("utf-16-le", "replace")) // 2 + _LEEWAY <= server.body_maxlen)


def _fits_ntfy(title: str, body: str, request_bytes: int) -> bool:
    """Whether ntfy shows it as text. Apprise attaches a long request, where a non-ASCII letter takes six bytes."""
    is_short = len(body.encode(errors="replace")) + _LEEWAY < _NTFY_BYTES
    return is_short and len(json.dumps([title, body])) + _NTFY_OTHER_FIELDS <= request_bytes


@cache
def _email() -> jinja2.Template:
    return environment().get_template("email.html")


@dataclass
class Addresses:
    """A variable's addresses, each a channel of its own, so that one that fails neither stops nor repeats another."""

    channels: list[Channel] = field(default_factory=list)
    unusable: list[int] = field(default_factory=list)  # Positions, from 1.

    def complaint(self, variable: str) -> str | None:
        if not self.unusable:
            return None
        positions = ", ".join(map(str, self.unusable))
        return f"{variable} holds an address that Apprise cannot use (number {positions}). See docs/alerts.md."


def split_addresses(urls: str) -> list[str]:
    from apprise.utils.parse import parse_urls

    # Apprise splits only in front of a scheme, so an address with a mistyped one would spoil the one before it.
    parts = (url for part in _MISTYPED.split(urls) for url in parse_urls(part) or [part] if part.strip(", "))  # type: ignore[no-untyped-call]
    return [url.strip(",") for url in parts]


def parse_addresses(urls: str) -> Addresses:
    from apprise import Apprise
    from apprise.plugins.email import NotifyEmail

    mail.silence_apprise()
    addresses, seen = Addresses(), Counter[str]()
    for position, url in enumerate(split_addresses(urls), start=1):
        if not (server := Apprise.instantiate(url)):
            addresses.unusable.append(position)
            continue
        if isinstance(server, NotifyEmail) and server.invalid_targets:  # Apprise leaves them out in silence.
            addresses.unusable.append(position)
        masked = server.url(privacy=True).partition("?")[0]  # type: ignore[no-untyped-call]
        seen[masked] += 1
        addresses.channels += _channels(url, position, server, _short_hash(f"{masked} {seen[masked]}"))
    return addresses


def _channels(url: str, position: int, server: Any, name: str) -> Iterator[Channel]:
    """An address's channels: one for each recipient of an email, so that a closed mailbox causes no repeats.

    Names come from the address as Apprise reads it, before any correction, since a new name has no delivery log.
    """
    from apprise import Apprise
    from apprise.plugins.email import NotifyEmail

    as_read = []
    if isinstance(server, NotifyEmail):
        as_read = [address for _, address in server.targets]
        mail.correct(server, url)
    if len(as_read) < 2:
        yield Channel(name, position, str(server.service_name), server)
        return
    for misread, recipient in zip(as_read, server.targets, strict=True):
        alone: Any = Apprise.instantiate(url)
        mail.correct(alone, url)
        alone.targets = [recipient]
        label = misread if as_read.count(misread) == 1 else recipient[1]  # As for o'brien@ beside brien@.
        yield Channel(_short_hash(f"{name} {label}"), position, str(server.service_name), alone, name)


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
