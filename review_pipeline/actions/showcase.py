"""Picking reviews for a place's website, and giving them a public address. Each rewrites the files at once."""

import secrets

from review_pipeline.actions.recording import recording
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.config.app_address import public_url
from review_pipeline.outputs.showcase.files import write_showcase
from review_pipeline.queries.asking import own_google_place
from review_pipeline.queries.showcase import Pick, Showcase, feed_key, read_candidates, read_showcase
from review_pipeline.queries.view import View
from review_pipeline.reviews.user_actions import ActionKind

NO_RATING = "Google’s overall rating must stand beside a selection, and no check of this place has given one yet."


def pick(view: View, place_id: str, *codes: str, has_consent: bool = False, has_full_name: bool = False) -> Showcase:
    """Picks all of the reviews or none, each in the version that its code stands for."""
    candidates = {each.code: each for each in read_candidates(view, place_id)}
    if strange := [code for code in codes if code not in candidates]:
        raise UserError(
            f"No review that can be picked has the code {strange[0][:20]!r}. It may have been edited or have vanished "
            "since you saw it. Look at the list again."
        )
    with recording(view) as actions:
        before = read_showcase(view, place_id, actions)
        if not before.rating:
            raise UserError(NO_RATING)
        if before.needs_consent and not has_consent:
            raise FieldErrors(
                {"consent": "Confirm that the patient has agreed in writing to this use of their review."}
            )
        for chosen in (candidates[code] for code in dict.fromkeys(codes)):
            facts = {"review_id": chosen.review.review_id, "digest": chosen.digest, "is_picked": True}
            facts |= {"has_consent": has_consent, "has_full_name": has_full_name}
            earlier = [each for each in before.picks if each.review and each.review.review_id == facts["review_id"]]
            for each in earlier:
                if each.action.facts["review_id"] != facts["review_id"]:  # Its id has changed since.
                    _unpick(view, before.place_id, actions, each)
            if facts not in (each.action.facts for each in earlier):
                actions.add(before.place_id, ActionKind.PICK, view.home.clock(), facts)
    return write_showcase(view, place_id)


def unpick(view: View, place_id: str, *codes: str) -> Showcase:
    with recording(view) as actions:
        before = read_showcase(view, place_id, actions)
        picks = {each.code: each for each in before.picks}
        if strange := [code for code in codes if code not in picks]:
            raise UserError(f"No picked review has the code {strange[0][:20]!r}.")
        for code in dict.fromkeys(codes):
            _unpick(view, before.place_id, actions, picks[code])
    return write_showcase(view, place_id)


def publish(view: View, place_id: str, *, is_public: bool = True) -> Showcase:
    """Gives the place a public address, or revokes it. An address that was revoked is never used again."""
    place_id = own_google_place(view, place_id)
    if is_public and not public_url(view.home):
        raise UserError("Only an app that runs on a server, with a public address of its own, can give out a feed.")
    with recording(view) as actions:
        if is_public != bool(feed_key(actions, place_id)):
            key = secrets.token_hex(16) if is_public else None
            actions.add(place_id, ActionKind.FEED, view.home.clock(), {"key": key})
    return write_showcase(view, place_id)


def _unpick(view: View, place_id: str, actions: UserActions, picked: Pick) -> None:
    facts = {"review_id": picked.action.facts["review_id"], "is_picked": False}
    actions.add(place_id, ActionKind.PICK, view.home.clock(), facts)
