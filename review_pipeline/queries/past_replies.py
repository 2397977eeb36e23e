"""A few of a place's own posted replies, which show a language model its tone."""

import re
from collections.abc import Iterator
from itertools import islice

from review_pipeline.queries.view import View
from review_pipeline.text.language import detect_language
from review_pipeline.text.language_model.guard import sentences, unsupplied
from review_pipeline.text.replies.checking import check_reply
from review_pipeline.text.replies.drafts import Business
from review_pipeline.text.replies.privacy import is_private

MOST_SENT = 3
_MOST_CHARACTERS = 600
_LATEST = """
SELECT owner_answer, author_title FROM reviews_local
WHERE place_id = ? AND owner_answer <> '' AND status <> 'removed' AND review_rating BETWEEN ? AND ?
ORDER BY owner_answered_at DESC NULLS LAST, review_id LIMIT 20"""


def read_past_replies(view: View, place_id: str, business: Business, language: str, *, is_happy: bool) -> list[str]:
    """The latest replies to reviews of the same mood, those in `language` first. None fails the privacy check.

    Each is without its reviewer's name, its signature, and any sentence that a draft could not hold: an offer that
    was made to one customer is not meant for the next.
    """
    rows = view.warehouse.select(_LATEST, [view.require(place_id), *((4, 5) if is_happy else (1, 3))])
    rows.sort(key=lambda row: detect_language(row["owner_answer"]) != language)
    is_checked = is_private(view.home.settings.preset_of(place_id))

    def usable() -> Iterator[str]:
        seen = {""}
        for row in rows:
            reply = row["owner_answer"].replace("<br>", "\n")
            if len(reply) > _MOST_CHARACTERS:
                continue
            bare = _without_name(reply.replace(business.contact.signature or "\0", ""), row["author_title"] or "")
            text = " ".join(each for each in sentences(bare) if not unsupplied(each, business))
            if text not in seen and not (is_checked and check_reply(view.reader, reply, business.name).disclosures):
                seen.add(text)
                yield text

    return list(islice(usable(), MOST_SENT))


def _without_name(reply: str, author: str) -> str:
    for word in re.findall(r"[^\W\d_]{2,}", author):
        spellings = "|".join({word.capitalize(), word.upper(), *[word] * (not word.islower())})
        reply = re.sub(rf",? ?(?<![A-Za-zÀ-ɏ])(?:{spellings})(?![A-Za-zÀ-ɏ])", "", reply)
    return reply.lstrip(", ")
