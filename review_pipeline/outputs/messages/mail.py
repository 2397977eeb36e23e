"""Where Apprise's email falls short: misread addresses, unknown servers, pictures, and why a message failed."""

import logging
import re
import smtplib
import ssl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from email import message_from_string
from email.mime.multipart import MIMEMultipart
from functools import cache
from typing import Any
from urllib.parse import unquote

from review_pipeline.outputs.messages.mail_providers import MICROSOFT, WHAT_WORKS, provider_of

Mailbox = tuple[str | bool, str]  # As Apprise holds one: a name or False, and the address.
_WITH_APOSTROPHE = re.compile(r"""[^\s<>:"'@]+'[^\s<>:"@]*@[^\s<>"']+""")
_errors: ContextVar[list[BaseException]] = ContextVar("errors")


def correct(server: Any, url: str) -> None:
    """Makes Apprise's email plugin send as the URL says. Its recipients keep their order."""
    if "'" in unquote(unquote(url)):
        _restore_apostrophes(server, url)
    provider = provider_of(server.host)
    if provider and server.smtp_host == server.host:  # Apprise knows no server, and would try the bare domain.
        if provider.server:
            server.smtp_host, server.port = provider.server, provider.port
        elif provider is MICROSOFT:  # Its refusal then names the cause.
            server.smtp_host, server.port = "smtp-mail.outlook.com", 587
        else:
            return
        server.secure, server.secure_mode = True, "ssl" if server.port == 465 else "starttls"
        if server.user and "@" not in server.user:
            server.user = f"{server.user}@{server.host}"


def _restore_apostrophes(server: Any, url: str) -> None:
    """Apprise reads o'brien@example.com as someone called o, at brien@example.com."""
    from apprise.utils.parse import is_email, parse_emails

    def mailboxes(field: str) -> Iterator[Mailbox]:
        for text in parse_emails(given.get(field)):  # type: ignore[no-untyped-call]
            if read := is_email(text):  # type: ignore[no-untyped-call]
                whole = _WITH_APOSTROPHE.search(text)
                yield (False, whole[0]) if whole else (read["name"] or False, read["full_email"])

    given = server.parse_url(url)
    for sender in mailboxes("from_addr"):
        if "'" in sender[1]:
            server.from_addr = sender
    server.targets = list(mailboxes("targets")) or [(False, server.from_addr[1]) for _ in server.targets]
    for field in ("cc", "bcc", "reply_to"):
        setattr(server, field, {address for _, address in mailboxes(field)})


def name_sender(server: Any, name: str | None) -> None:
    """Gives an email's sender this name, unless the address names one."""
    from apprise.plugins.email import NotifyEmail

    if name and isinstance(server, NotifyEmail) and server.from_addr[0] in (False, "", server.app_id):
        server.from_addr = [name, server.from_addr[1]]


def allow_inline_pictures(server: Any) -> bool:
    """Makes an attached picture show where the email's `cid:` names it. Of Apprise's services, only SMTP can."""
    from apprise.plugins.email import NotifyEmail

    if not isinstance(server, NotifyEmail):
        return False
    _lift_attachments()
    server.inline = True
    return True


@cache
def _lift_attachments() -> None:
    """Moves attached files out of the multipart/related in which Apprise puts them, where some readers hide them."""
    from apprise.plugins.email import NotifyEmail

    plugin: Any = NotifyEmail
    prepare = plugin.prepare_emails
    plugin.prepare_emails = staticmethod(
        lambda *args, **options: (replace(each, body=_regrouped(each.body)) for each in prepare(*args, **options))
    )


def _regrouped(text: str) -> str:
    whole = message_from_string(text)
    parts: Any = whole.get_payload() if whole.get_content_type() == "multipart/related" else []
    if not (files := [part for part in parts if part.get_content_disposition() == "attachment"]):
        return text
    shown = [part for part in parts if part not in files]
    whole.set_type("multipart/mixed")
    whole.set_payload([MIMEMultipart("related", _subparts=shown, type="multipart/alternative"), *files])
    return whole.as_string()


def silence_apprise() -> None:
    """Stops every line of Apprise's log, which can quote a password."""
    logger = logging.getLogger("apprise")
    logger.setLevel(logging.DEBUG)
    logger.addFilter(_note_error)
    logger.propagate = False


def _note_error(_: logging.LogRecord) -> bool:
    """Keeps the error that Apprise is logging, and drops the line. Apprise returns only False to its caller."""
    if error := sys.exception():
        _errors.get([]).append(error)
    return False


@contextmanager
def noting_errors(errors: list[BaseException]) -> Iterator[None]:
    token = _errors.set(errors)
    try:
        yield
    finally:
        _errors.reset(token)


def explain(error: BaseException) -> str | None:
    """Why an email failed, if that is known. The words are ours, since a server's can quote the address."""
    if isinstance(error, smtplib.SMTPResponseException):
        answer = str(error.smtp_error).lower()
        # Microsoft also answers 5.7.139 to a wrong password, where an administrator still allows them.
        if ("5.7.139" in answer and "incorrect" not in answer) or "5.7.30 basic" in answer:
            return f"{MICROSOFT.advice} {WHAT_WORKS}"
    if isinstance(error, smtplib.SMTPAuthenticationError):
        return "The mail server refused the password. Most want an app password, not your usual one."
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return "The mail server refused a reader’s address. Check it for a slip."
    if isinstance(error, smtplib.SMTPResponseException):
        return f"The mail server refused the message, with code {error.smtp_code}."
    if isinstance(error, ssl.SSLError | smtplib.SMTPNotSupportedError):
        return "No secure sign-in to the mail server could be made. Check its name and port."
    if isinstance(error, OSError):
        return "The mail server could not be reached. Check its name and the network."
    return None
