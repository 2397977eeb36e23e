"""Stand-ins for AI_SENTIMENT and AI_COMPLETE that keep to the documented shapes and limits. They count words."""

import json
import re
from dataclasses import dataclass, field

MODELS = ("llama3.3-70b", "claude-haiku-4-5")
POSITIVE = ("great", "friendly", "clean", "wonderful", "love", "excellent", "freundlich", "很好")
NEGATIVE = ("rude", "dirty", "terrible", "outrageous", "rough", "awful", "schmutzig", "很差")
_REFUSED_KEYWORDS = re.compile(r'"(minimum|maximum|multipleof|minlength|maxlength|format|minitems|maxitems)":')


@dataclass
class FakeCortex:
    # (function, text or prompt), once for each billed row.
    calls: list[tuple[str, str]] = field(default_factory=list)
    # (function, words in the input) -> the row's error, or its whole value where that is not text.
    overrides: dict[tuple[str, str], object] = field(default_factory=dict)

    def inputs(self, function):
        return [text for name, text in self.calls if name == function]

    def sentiment(self, text, categories_json):
        categories = json.loads(categories_json)
        if len(categories) > 10 or any(len(name) > 30 for name in categories):
            return _row(error="at most 10 categories of 30 characters are allowed")
        if len(text.encode()) / 4 > 2048:
            return _row(error="input exceeds the context window of 2048 tokens")
        records = [{"name": name, "sentiment": _label(_clause_on(name, text))} for name in sorted(categories)]
        return self._answer(
            "AI_SENTIMENT", text, {"categories": [*records, {"name": "overall", "sentiment": _label(text)}]}
        )

    def complete(self, model, prompt, parameters_json, format_json):
        # fakesnow puts the keys of an object constant in upper case.
        parameters, response_format = json.loads(parameters_json.lower()), json.loads(format_json.lower())
        if model not in MODELS:
            return _row(error=f'unknown model "{model}"')
        if parameters["temperature"] != 0 or response_format["type"] != "json":
            return _row(error="the stand-in gives structured output at temperature 0 only")
        if _REFUSED_KEYWORDS.search(format_json.lower()):
            return _row(error="input schema validation error: unsupported keyword")
        data = json.loads(prompt.rpartition("\n")[2])
        wanted = response_format["schema"]["properties"]
        if "score" in wanted:
            value = _reading(data["review"], re.findall(r'"aspect": ?"([^"]+)"', prompt.rpartition("\n")[0]))
        elif "text" in wanted:
            value = {"text": f"Written from {len(data['review'])} characters."}
        elif "summary" in wanted:
            value = {"summary": f"{len(data['quotes'])} reviews speak of {data['aspect']}.", "remedy": "Look into it."}
        else:
            pairs = re.findall(rf"(?:{'|'.join(POSITIVE + NEGATIVE)}) \w+", " . ".join(data["reviews"]).lower())
            value = {"phrases": pairs[:40]}
        return self._answer("AI_COMPLETE", prompt, value)

    def _answer(self, function, text, value):
        self.calls.append((function, text))
        for (name, words), override in self.overrides.items():
            if name == function and words in text:
                return _row(error=override) if isinstance(override, str) else _row(override)
        return _row(value)


def _row(value=None, error=None):
    return json.dumps({"value": value, "error": error})


def _counts(text):
    return [sum(word in text.lower() for word in words) for words in (POSITIVE, NEGATIVE)]


def _label(text):
    if text is None:
        return "unknown"
    good, bad = _counts(text)
    return "mixed" if good and bad else "positive" if good else "negative" if bad else "neutral"


def _clause_on(aspect, text):
    return next((part.strip() for part in re.split(r"[.,!。]", text) if aspect.lower() in part.lower()), None)


def _reading(text, aspects):
    good, bad = _counts(text)
    quotes = {aspect: _clause_on(aspect, text) for aspect in aspects}
    return {
        "score": round(0.9 * (good - bad) / max(good + bad, 1), 2),
        "aspects": [
            {"aspect": name, "label": _label(quote), "quote": quote} for name, quote in quotes.items() if quote
        ],
    }
