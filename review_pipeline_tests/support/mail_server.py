"""A real SMTP server on loopback."""

import email.policy
from contextlib import contextmanager
from email import message_from_bytes

from aiosmtpd.controller import Controller

from review_pipeline_tests.support.daemon import free_port


class Mailbox:
    def __init__(self, port):
        self.port, self.mails, self.recipients = port, [], []
        self.refuses = lambda mail: False

    def url(self, to="owner@example.com"):
        return f"mailto://127.0.0.1:{self.port}?from=reviews@example.com&to={to}"

    async def handle_DATA(self, server, session, envelope):
        mail = message_from_bytes(envelope.content, policy=email.policy.default)
        self.recipients += envelope.rcpt_tos
        if self.refuses(mail):
            return "550 Refused"
        self.mails.append(mail)
        return "250 OK"


@contextmanager
def mail_server():
    mailbox = Mailbox(free_port())
    controller = Controller(mailbox, hostname="127.0.0.1", port=mailbox.port, server_hostname="localhost")
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()


def part(mail, kind):
    return mail.get_body((kind,)).get_content()
