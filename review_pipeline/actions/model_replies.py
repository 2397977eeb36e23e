"""Having the home's language model draft a reply or translate a review. Nothing that it writes is stored."""

from collections.abc import Iterable
from dataclasses import dataclass
from threading import BoundedSemaphore

from review_pipeline.common.errors import FieldErrors, ModelFailure
from review_pipeline.config.language_model import LanguageModel, chosen_model
from review_pipeline.config.roles import Role
from review_pipeline.queries.drafts import read_replies
from review_pipeline.queries.past_replies import read_past_replies
from review_pipeline.queries.view import View
from review_pipeline.text.language import detect_language
from review_pipeline.text.language_model import guard, prompts
from review_pipeline.text.language_model.languages import languages
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.text.replies.checking import check_reply
from review_pipeline.text.replies.drafts import Business
from review_pipeline.text.replies.privacy import is_private
from review_pipeline.text.replies.subject import subject_of

MOST_AT_ONCE = 4  # Each call keeps one of the threads that serve everybody's pages.
_calls = BoundedSemaphore(MOST_AT_ONCE)


@dataclass(frozen=True)
class Terms:
    """What the reader is told before a press: who gets the texts, and at what price."""

    model: LanguageModel
    most_usd: float | None  # Known only for Cortex.

    @property
    def key(self) -> str:
        """A press sends this back, so that a page from before a change of the model calls nothing."""
        return f"{self.model.name} {self.model.recipient} {self.model.is_free} {self.most_usd}"


@dataclass(frozen=True)
class Answer:
    text: str
    note: str  # Says that a model wrote it, and what to look out for.


def terms_for(view: View, role: Role) -> Terms | None:
    """The terms of the home's model, or None unless it is set up and the role may call it."""
    try:
        model = chosen_model(view.home)
    except FieldErrors:  # Settings says what is missing.
        return None
    if not model or role < model.least_role:
        return None
    if model.endpoint:
        return Terms(model, None)
    from review_pipeline.text.language_model.cortex import most_usd

    return Terms(model, most_usd(view.home.settings))


def write_draft(view: View, model: LanguageModel, review: LatestReview) -> Answer:
    """A draft that has passed the guard and, for a health practice, the privacy check. Raises ModelFailure."""
    settings, subject, (reply,) = view.home.settings, subject_of(review), read_replies(view, [review])
    business = Business(reply.business, settings.contact_of(review.place_id))
    language = next(each for each in (subject.language or "", reply.offered[0].language, "en") if each in languages())
    is_checked, text = is_private(settings.preset_of(review.place_id)), _words_of(review)
    past = read_past_replies(view, review.place_id, business, language, is_happy=subject.is_happy)
    draft = _ask(view, model, prompts.draft_prompt(text, subject, business, past, language, is_private=is_checked))
    _refuse("draft", guard.draft_faults(draft, business, text))

    notes = [f"Written by {model.name}, a language model. Read it before you post it."]
    if subject.language not in (None, *languages()):
        notes.append("It is not in the reviewer’s language, in which a draft cannot be checked for offers.")
    elif detect_language(draft) not in (None, language):
        notes.append(f"It does not seem to be in {languages()[language].name}, as was asked.")
    if is_checked:
        checked = check_reply(view.reader, draft, business.name)
        _refuse("draft", [f"failed the privacy check: {each.removesuffix('.')}" for each in checked.warnings[:1]])
        notes += filter(None, [checked.shortfall])
    if (signature := business.contact.signature) and not draft.endswith(signature):
        draft += f"\n\n{signature}"
    return Answer(draft, " ".join(notes))


def translate(view: View, model: LanguageModel, review: LatestReview, language: str) -> Answer:
    """The review in `language`, or in English if that is not one of ours. Raises ModelFailure."""
    if not (text := _words_of(review)):
        raise ModelFailure("This review has no words to translate.")
    language = language if language in languages() else "en"
    translation = _ask(view, model, prompts.translation_prompt(text, language))
    _refuse("translation", guard.translation_faults(translation, text, language))
    return Answer(translation, f"Translated by {model.name}, a language model. It may be wrong.")


def _words_of(review: LatestReview) -> str:
    return (review.review_text or "").replace("<br>", "\n")


def _refuse(what: str, faults: Iterable[str]) -> None:
    if reasons := ", and ".join(faults):
        raise ModelFailure(f"The model’s {what} is not shown. It {reasons}.")


def _ask(view: View, model: LanguageModel, prompt: prompts.Prompt) -> str:
    if not _calls.acquire(blocking=False):
        raise ModelFailure("The model is busy with other reviews. Try again in a minute.")
    try:
        if model.endpoint:
            from review_pipeline.text.language_model.endpoint import ask_endpoint

            answer = ask_endpoint(model.endpoint, model.name, prompt, prompts.DEADLINE_SECONDS)
        else:
            from review_pipeline.text.language_model.cortex import ask_cortex

            answer = ask_cortex(view.home, view.archive, view.warehouse, prompt, prompts.DEADLINE_SECONDS)
    finally:
        _calls.release()
    return guard.as_text(answer, prompt)
