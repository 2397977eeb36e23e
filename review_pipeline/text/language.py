"""The language that a text is written in."""

from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier


def detect_language(text: str) -> str | None:
    """An ISO 639-1 code, or None where the text does not tell."""
    language, probability = _identifier().classify(text)
    return str(language) if probability > 0.5 and len(language) == 2 else None


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
