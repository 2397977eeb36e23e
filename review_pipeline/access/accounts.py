"""The ways into a home: its own lasting secret, its users' one-time links, and the sessions that both lead to."""

import hmac
import re
import secrets
from contextlib import suppress
from datetime import timedelta

from review_pipeline.access.tokens import Grant, Tokens, id_of
from review_pipeline.common.errors import UserError
from review_pipeline.common.files import write_privately
from review_pipeline.config.app_address import app_url
from review_pipeline.config.home import Home
from review_pipeline.config.users import User, Users

SECRET_PARAMETER = "token"
SIGN_IN_PATH, CODE_PARAMETER = "/sign-in", "code"
SESSION_LIFETIME = timedelta(days=30)
INVITATION_LIFETIME = timedelta(days=7)


class Accounts:
    def __init__(self, home: Home) -> None:
        """Makes the secret if there is none. It lasts, so that the home's link still works after a restart."""
        self._home, self.users = home, Users(home.data)
        self.sessions, self.links = Tokens(home.data / "sessions", home.clock), Tokens(home.data / "links", home.clock)
        path = home.data / "app-secret"
        if not path.exists() or not re.fullmatch(rb"[\w-]{43}", path.read_bytes()):
            for tokens in (self.sessions, self.links):
                tokens.revoke(*tokens.all())
            write_privately(path, secrets.token_urlsafe(32).encode())
        self._secret = path.read_text()
        # Browsers share cookies between ports, so each home's has a name of its own.
        self.cookie_name = f"review_pipeline_{id_of(self._secret)[:8]}"

    def home_link(self, url: str) -> str:
        return f"{url}/?{SECRET_PARAMETER}={self._secret}"

    def is_secret(self, given: str) -> bool:
        return hmac.compare_digest(id_of(given), id_of(self._secret))

    def invitation(self, user: User) -> str:
        """A link for an owner to pass on. The user's earlier links stop working."""
        self.links.revoke(*self.links.of(user.id))
        return self.one_time_link(user, INVITATION_LIFETIME)

    def one_time_link(self, user: User, lifetime: timedelta, leads_to: str = "/") -> str:
        code = self.links.issue(user.id, lifetime, leads_to)
        return f"{app_url(self._home.reread())}{SIGN_IN_PATH}?{CODE_PARAMETER}={code}"

    def holder(self, grant: Grant | None) -> User | None:
        """The user of a session or a link, as they are now. None if they were removed, or the list is unreadable."""
        with suppress(UserError, OSError):
            return self.users.get(grant.user_id) if grant else None
        return None

    def sign_out(self, user: User) -> None:
        """Ends the user's sessions, and cancels their unused links."""
        for tokens in (self.links, self.sessions):
            tokens.revoke(*tokens.of(user.id))

    def remove(self, user: User) -> None:
        self.users.remove(user)
        self.sign_out(user)
