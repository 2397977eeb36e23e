"""`users`: who may sign in to the app."""

from typing import TYPE_CHECKING, get_args

import click

from review_pipeline.cli.options import home_option
from review_pipeline.cli.terminal import print_table, say, tell
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.config.roles import RoleName

if TYPE_CHECKING:
    from review_pipeline.access.accounts import Accounts
    from review_pipeline.config.home import Home
    from review_pipeline.config.users import User

_which_option = click.option("--group", metavar="NAME", help="Their group, if two users have this name.")


@click.group()
def users() -> None:
    """Invite people to the app, each with a role and groups."""


@users.command()
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(get_args(RoleName), case_sensitive=False),
    required=True,
    help="A viewer reads. A manager also replies. An owner also invites, and with no group does everything.",
)
@click.option("--group", "groups", multiple=True, metavar="NAME", help="May be repeated. Default: the whole home.")
@click.option("--email", default="", help="Where they can ask for a new link.")
@home_option
def add(home: "Home", name: str, role: RoleName, groups: tuple[str, ...], email: str) -> None:
    """Add a user, and print the link that signs them in once."""
    from review_pipeline.access.emailed_links import LinkMailer
    from review_pipeline.config.users import User

    accounts, names = _accounts(home), tuple(dict.fromkeys(map(home.settings.find_group, groups)))
    try:
        user = accounts.users.save(User(name, role, names or None, email))
    except FieldErrors as error:
        raise UserError(" ".join(error.problems.values())) from None
    _print_link(home, accounts, user)
    if email and (problem := LinkMailer(home, accounts).problem):
        tell(f"{problem} See docs/alerts.md.")


@users.command("list")
@home_option
def list_users(home: "Home") -> None:
    """List the users, and the browsers in which each is signed in."""
    accounts = _accounts(home)
    rows = [
        (user.name, user.role_name, _places(user), user.email, ", ".join(s.note for s in accounts.sessions.of(user.id)))
        for user in accounts.users.all()
    ]
    if rows:
        print_table(["Name", "Role", "Groups", "Email", "Signed in"], rows)
    else:
        say("Nobody has been invited. `review-pipeline users add NAME --role ROLE` invites someone.")


@users.command()
@click.argument("name")
@_which_option
@home_option
def link(home: "Home", name: str, group: str | None) -> None:
    """Print a new link for a user, and cancel any that is unused."""
    accounts = _accounts(home)
    _print_link(home, accounts, _find(accounts, name, group))


@users.command("sign-out")
@click.argument("name")
@_which_option
@home_option
def sign_out(home: "Home", name: str, group: str | None) -> None:
    """End a user's sessions, and cancel their unused links."""
    accounts = _accounts(home)
    accounts.sign_out(user := _find(accounts, name, group))
    say(f"{user.name} is signed out everywhere.")


@users.command()
@click.argument("name")
@_which_option
@home_option
def remove(home: "Home", name: str, group: str | None) -> None:
    """Remove a user, which signs them out at once. What they did stays."""
    accounts = _accounts(home)
    accounts.remove(user := _find(accounts, name, group))
    say(f"{user.name} is removed, and signed out everywhere.")


def _accounts(home: "Home") -> "Accounts":
    from review_pipeline.access.accounts import Accounts

    return Accounts(home.existing())


def _find(accounts: "Accounts", name: str, group: str | None) -> "User":
    from review_pipeline.config.users import name_key

    found = [u for u in accounts.users.all() if name_key(u.name) == name_key(name) and (not group or u.is_in(group))]
    if not found:
        raise UserError(f"There is no such user as {name!r}. `review-pipeline users list` shows them all.")
    if len(found) > 1:
        raise UserError(f"Several users have that name. Choose with --group: {'; '.join(map(_places, found))}.")
    return found[0]


def _places(user: "User") -> str:
    return "the whole home" if user.groups is None else ", ".join(user.groups) or "no group"


def _print_link(home: "Home", accounts: "Accounts", user: "User") -> None:
    from review_pipeline.access.accounts import INVITATION_LIFETIME
    from review_pipeline.config.app_address import public_url

    say(accounts.invitation(user))
    tell(f"Send that link to {user.name}, {user.role_name} of {_places(user)}.")
    where = "" if public_url(home) else ", and only on this computer until `ui --public-url` gives the app an address"
    tell(f"It works once, within {INVITATION_LIFETIME.days} days{where}.")
