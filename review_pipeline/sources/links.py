"""What Google's links say of a place. A short link is followed, among Google's own hosts only."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import SplitResult, parse_qs, urljoin, urlsplit

import requests

from review_pipeline.common.errors import UserError
from review_pipeline.common.problems import Problem
from review_pipeline.reviews.place_ids import cid_in
from review_pipeline.sources.decoding.documents import as_place_id

ORIGIN = "https://{host}"
TIMEOUT_SECONDS = 10.0
MAX_HOPS = 5
ADVICE = (
    "Open it in a browser and copy the full address of the place's Google Maps page, or use "
    + Problem.FIND(words='"name, town"')
    + "."
)
_SHORT_HOSTS = ("maps.app.goo.gl", "goo.gl", "g.page", "g.co", "share.google")
# Google's national hosts are never called: no pattern tells them from lookalikes.
_CALLED_HOSTS = (*_SHORT_HOSTS, "google.com", "www.google.com", "maps.google.com", "search.google.com")
_LINK = re.compile(r"https?://|([\w-]+\.)+[a-z]{2,}/\S*$", re.IGNORECASE)
_WRAPPED_IN = ("continue", "link", "url", "q")  # By the consent page, the app's landing page and google.com/url.


class Unreachable(UserError):
    """Google did not answer, so the next link would fare no better."""


@dataclass(frozen=True)
class Clue:
    """What a link says of a place. A Share link gives only a kgmid and a name, and a review's link only the cid."""

    place_id: str | None = None
    cid: int | None = None
    kgmid: str | None = None
    name: str | None = None

    def __bool__(self) -> bool:
        return bool(self.place_id or self.cid or self.kgmid)


def is_link(text: str) -> bool:
    """Whether the text is a link, or a cid, which is resolved like one."""
    return bool(_LINK.match(text.strip()) or cid_in(text))


def clues_in(text: str) -> Iterator[Clue]:
    """What the link says itself, then what each redirect does. Nothing is called until the next one is asked for."""
    text = text.strip()
    if not _LINK.match(text):
        yield Clue(as_place_id(text), cid_in(text))
        return
    url = _split(text if re.match("https?://", text, re.IGNORECASE) else f"https://{text}")
    for hop in range(MAX_HOPS + 1):
        url = _unwrapped(url)
        if clue := _read(url):
            yield clue
        is_short = url.hostname in _SHORT_HOSTS or url.path == "/share.google"
        if not is_short and (clue or not hop):
            return
        if hop == MAX_HOPS:
            raise UserError(f"The link redirects more than {MAX_HOPS} times. " + ADVICE)
        if not (location := _redirect_of(url)):
            return
        url = _split(location, base=url)


def _split(address: str, base: SplitResult | None = None) -> SplitResult:
    try:
        return urlsplit(urljoin(base.geturl(), address) if base else address)
    except ValueError:
        raise UserError(f"{address[:80]!r} is not a web address. " + ADVICE) from None


def _unwrapped(url: SplitResult) -> SplitResult:
    query = parse_qs(url.query)
    inner = (value for name in _WRAPPED_IN for value in query.get(name, ()) if re.match("https?://", value))
    return next(map(_split, inner), url)


def _read(url: SplitResult) -> Clue:
    query = {name: values[0] for name, values in parse_qs(url.query).items()}
    kgmid = re.fullmatch(r"/[gm]/\w+", query.get("kgmid", ""))
    address = url.geturl()
    return Clue(as_place_id(address), cid_in(address) or cid_in_code(url), kgmid[0] if kgmid else None, query.get("q"))


def cid_in_code(url: SplitResult) -> int | None:
    """The cid in an "Ask for reviews" link, whose code is a protobuf message that starts with it."""
    if url.hostname == "g.page" and (code := re.match(r"/r/([\w-]{15})(/|$)", url.path, re.ASCII)):
        message = base64.urlsafe_b64decode(code[1] + "=")
        if (message[0], message[9]) == (0x09, 0x10):
            return int.from_bytes(message[1:9], "little")
    return None


def _redirect_of(url: SplitResult) -> str | None:
    host = url.netloc.lower()
    if host not in _CALLED_HOSTS or url.scheme not in ("http", "https"):
        raise UserError(
            f"The link leads to {str(url.hostname)[:80]} and names no place, so it was not followed. " + ADVICE
        )
    # Put together again, so that the host which was checked is the one which is called.
    address = ORIGIN.format(host=host) + (url.path or "/") + (f"?{url.query}" if url.query else "")
    try:
        # An `auth` that does nothing keeps a login in ~/.netrc from being sent.
        with requests.get(
            address, allow_redirects=False, stream=True, timeout=TIMEOUT_SECONDS, auth=lambda request: request
        ) as response:
            if response.status_code >= 400:
                raise UserError(f"{host} answered the link with HTTP {response.status_code}. " + ADVICE)
            return response.headers["Location"] if response.is_redirect else None
    except ValueError:
        raise UserError(f"{host} redirected the link to something that is not a web address. " + ADVICE) from None
    except requests.RequestException:
        raise Unreachable(f"{host} did not answer, so the link could not be followed. " + ADVICE) from None
