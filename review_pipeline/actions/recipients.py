"""The addresses that messages go to. One can hold a password, so none is ever given back."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import parse_qs, quote, urlencode

from review_pipeline.actions.configuring import change_variable
from review_pipeline.errors import FieldErrors, UserError
from review_pipeline.home import Home
from review_pipeline.outputs.messages.addresses import parse_addresses, split_addresses
from review_pipeline.outputs.messages.audiences import address_variables, variable_of

_EMAIL = re.compile(r"[^\s@,;<>]+@([\w-]+(?:\.[\w-]+)+)")
_SERVER = re.compile(r"([\w.-]+)(?::(\d{1,5}))?")


@dataclass(frozen=True)
class Recipient:
    id: str
    variable: str
    service: str | None  # None if Apprise cannot use the address.
    mailboxes: str


def list_recipients(home: Home) -> list[Recipient]:
    recipients = []
    for recipient_id, variable, address in _stored(home):
        channels = parse_addresses(address).channels
        mailboxes = parse_qs(address.partition("?")[2]).get("to", []) if address.startswith("mailto") else []
        service = channels[0].service if channels else None
        recipients.append(Recipient(recipient_id, variable, service, ", ".join(mailboxes).replace(",", ", ")))
    return recipients


def find_recipient(home: Home, recipient_id: str) -> tuple[str, str]:
    """Its variable and its address."""
    for each, variable, address in _stored(home):
        if each == recipient_id:
            return variable, address
    raise UserError("That address is no longer in the list.")


def add_recipient(home: Home, address: str, group: str | None = None) -> Home:
    def change(value: str) -> str:
        return ", ".join(dict.fromkeys([*split_addresses(value), *split_addresses(address)]))

    return change_variable(home, variable_of(group), change)


def remove_recipient(home: Home, recipient_id: str) -> Home:
    variable, address = find_recipient(home, recipient_id)
    return change_variable(home, variable, lambda value: ", ".join(a for a in split_addresses(value) if a != address))


def move_recipients(home: Home, old_group: str, new_group: str | None) -> Home:
    """When a group is renamed, or ended."""
    old_variable = variable_of(old_group)
    if old_variable not in home.environment or (new_group and variable_of(new_group) == old_variable):
        return home
    addresses, home = home.environment[old_variable], change_variable(home, old_variable, lambda _: "")
    return add_recipient(home, addresses, new_group) if new_group else home


def email_address(account: str, password: str, server: str = "", to: str = "") -> str:
    """For Apprise, which knows the servers of the large providers. It always encrypts."""
    sender, host = _EMAIL.fullmatch(account), _SERVER.fullmatch(server)
    mailboxes = re.findall(r"[^\s,;]+", to) or [account]
    problems = {
        "account": not sender and "Give an email address, such as office@example.com.",
        "password": not password and "Give the password that this account uses to send mail.",
        "server": server and not host and "Give a name such as smtp.example.com, or smtp.example.com:465.",
        "to": to and not all(map(_EMAIL.fullmatch, mailboxes)) and "Give email addresses, with commas between them.",
    }
    if not sender or any(problems.values()):
        raise FieldErrors({name: problem for name, problem in problems.items() if problem})
    values = {"user": account, "pass": password, "from": account, "to": ",".join(mailboxes)}
    port = host[2] if host else None
    values |= ({"smtp": host[1]} if host else {}) | ({"mode": "ssl"} if port == "465" else {})
    return f"mailtos://{sender[1]}{f':{port}' if port else ''}?{urlencode(values, quote_via=quote)}"


def _stored(home: Home) -> Iterator[tuple[str, str, str]]:
    for variable in address_variables(home.environment):
        for address in dict.fromkeys(split_addresses(home.environment[variable])):
            yield hashlib.sha256(f"{variable} {address}".encode()).hexdigest()[:6], variable, address
