"""A sample message, which shows that an address works. Nothing is recorded, and no error quotes an address."""

from collections.abc import Iterator
from dataclasses import replace

from review_pipeline.archive.opening import open_archive, open_mirror
from review_pipeline.archive.pulls import archived_places, known_places
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.outputs.messages.addresses import URLS_VARIABLE, Channel, parse_addresses
from review_pipeline.outputs.messages.audiences import read_audiences
from review_pipeline.outputs.messages.edition import Edition
from review_pipeline.outputs.messages.message import Message
from review_pipeline.outputs.messages.news import GOOD_NEWS_FOR, News
from review_pipeline.queries.brand import group_brand
from review_pipeline.queries.health import read_health
from review_pipeline.queries.scope import WHOLE_HOME, Scope

_BEFORE_ANY_CHECK = (
    "This address works. Once your reviews have been checked, their news will arrive here: what needs action first, "
    "then the new reviews with their links."
)


def send_sample(home: Home, address: str, group: str | None = None) -> None:
    """Sends the group's or the whole home's latest week to an Apprise address, which need not be saved yet."""
    addresses = parse_addresses(address)
    if addresses.unusable or not addresses.channels:
        raise UserError("That is not an address that messages can be sent to. Check it for a slip.")
    message = _sample(_read_news(home), Scope.of_group(home.settings, group) if group else WHOLE_HOME)
    if failed := [
        channel for channel in addresses.channels if not channel.send(message, group_brand(home, message.group))
    ]:
        raise UserError(_failure(failed[0]))


def send_samples(home: Home) -> Iterator[tuple[bool, str]]:
    """Sends a sample to every address that is set. Yields whether each went, and a sentence on it."""
    audiences = read_audiences(home.settings, home.environment, open_archive(home))
    yield from ((False, complaint) for complaint in audiences.complaints)
    if not audiences.usable and not audiences.complaints:
        raise UserError(f"No address is set. Put {URLS_VARIABLE}=ADDRESS in {home.root / '.env'}; see docs/alerts.md.")
    news = _read_news(home)
    for audience in audiences.usable:
        message = _sample(news, audience.scope)
        for channel in audience.channels:
            which = f"{audience.variable}, number {channel.position}"
            is_sent = channel.send(message, group_brand(home, audience.scope.group))
            yield is_sent, f"{which}: " + (f"A sample was sent by {channel.service}." if is_sent else _failure(channel))


def _read_news(home: Home) -> News | None:
    if not archived_places(archive := open_archive(home)):
        return None
    return News(home, open_mirror(home), read_health(home, archive, known_places(home.settings, archive)))


def _sample(news: News | None, scope: Scope) -> Message:
    message = news and Edition(news, scope, news.now - GOOD_NEWS_FOR).sample()
    message = message or Message("Your reviews", group=scope.group, lead=_BEFORE_ANY_CHECK)
    return replace(message, title=f"A sample. {message.title}")


def _failure(channel: Channel) -> str:
    why = channel.why_failed or "Check the address, its password and the network."
    return f"The sample could not be sent by {channel.service}. {why}"
