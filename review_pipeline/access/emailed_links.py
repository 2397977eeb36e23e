"""Emailing a user a new link, through the mail account that sends the whole home's messages.

A group's account is never used: its client could read other people's links in its sent mail.
"""

import logging
from datetime import timedelta
from typing import Any

from review_pipeline.access.accounts import Accounts
from review_pipeline.access.limits import RateLimit
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.outputs.messages import mail
from review_pipeline.outputs.messages.addresses import URLS_VARIABLE, split_addresses

LIFETIME = timedelta(hours=1)
_MOST_AN_HOUR = 3  # To one address. They all work, so a stranger who asks for them keeps nobody out.
_TITLE = "Your link to the reviews"
_CLOSING = "A link works once, within an hour. If you did not ask for it, you need do nothing."


class LinkMailer:
    def __init__(self, home: Home, accounts: Accounts) -> None:
        self._home, self._accounts = home, accounts
        self._sent = RateLimit(_MOST_AN_HOUR, LIFETIME, home.clock)
        self._failure: str | None = None

    @property
    def problem(self) -> str | None:
        """Why people cannot get a link by email, for the operator."""
        if not self._account():
            return "Nobody can get a new link by email until the messages about every place go to an email address."
        return self._failure

    def send(self, address: str, leads_to: str) -> None:
        """Mails a link for each user who has that address. Whoever asked is never told the outcome."""
        address = address.strip().lower()
        try:
            users = [user for user in self._accounts.users.all() if address and user.email.lower() == address]
            if users and (account := self._account()) and self._sent.allows(address):
                links = [f"Sign in as {u.name}:\n{self._accounts.one_time_link(u, LIFETIME, leads_to)}" for u in users]
                self._failure = _deliver(account, users[0].email, "\n\n".join([*links, _CLOSING]))
        except (UserError, OSError) as error:
            logging.getLogger(__name__).error("A link could not be emailed: %s", error)

    def _account(self) -> Any:
        """Apprise's plugin for the first email address among the home's, or None."""
        from apprise import Apprise
        from apprise.plugins.email import NotifyEmail

        mail.silence_apprise()
        for url in split_addresses(self._home.reread().environment.get(URLS_VARIABLE, "")):
            if isinstance(account := Apprise.instantiate(url), NotifyEmail):
                mail.correct(account, url)
                return account
        return None


def _deliver(account: Any, address: str, text: str) -> str | None:
    """Sends to that address alone, and not to the account's usual readers. Returns why it failed, if it did."""
    from apprise import Apprise, NotifyFormat

    account.targets, account.cc, account.bcc, account.notify_format = (
        [(False, address)],
        set(),
        set(),
        NotifyFormat.TEXT,
    )
    errors: list[BaseException] = []
    with mail.noting_errors(errors):
        if Apprise(account).notify(body=text, title=_TITLE, body_format="text"):
            return None
    why = next(filter(None, map(mail.explain, reversed(errors))), "Check the address, its password and the network.")
    return f"The last link that someone asked for could not be emailed. {why}"
