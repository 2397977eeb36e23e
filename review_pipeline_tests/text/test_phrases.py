import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from review_pipeline.text.phrases import count_phrases, key_phrases

ENGLISH = [
    "The front desk was helpful, and Dr. Moss was very gentle at Birch Dental.",
    "I really liked the Front Desk. We saw Dr Moss in Springfield on Monday.",
    "Thanks to Priya for a painless cleaning! We drove over on Monday.",
    "We love Birch Dental in Springfield, and Priya's cleaning was painless. Very good.",
]


def found(texts, language, place_name=""):
    return {p.phrase: (p.review_count, p.is_name) for p in key_phrases(texts, [language] * len(texts), place_name)}


def test_phrases_and_names_without_filler_or_the_places_own_name():
    assert found(ENGLISH, "en", "Birch Dental") == {
        "front desk": (2, False),
        "Dr. Moss": (2, True),
        "Priya": (2, True),
        "painless": (2, False),
        "cleaning": (2, False),
        "springfield": (2, False),
    }


@pytest.mark.parametrize(
    ("language", "texts", "expected"),
    [
        ("de", ["Das Personal ist sehr nett.", "Wir mögen das Personal und die Preise."], {"personal": (2, False)}),
        ("fr", ["L’accueil est très bien.", "Nous avons aimé cet accueil, très bien."], {"accueil": (2, False)}),
        ("zh", ["這裡的服務態度很好", "我覺得服務態度不錯，很好"], {"服務態度": (2, False)}),
        ("ja", ["駐車場が広いです", "ここには駐車場があります"], {"駐車場": (2, False)}),
        ("th", ["พนักงานสุภาพมาก", "ที่นี่มีพนักงานเยอะ"], {"พนักงาน": (2, False)}),
    ],
)
def test_other_languages(language, texts, expected):
    assert found(texts, language) == expected


def test_one_review_has_no_frequent_phrase():
    assert found(["Painless, painless, painless."], None) == found([], "en") == {}


def test_counts_are_of_reviews_and_whole_words():
    texts = ["Long wait! Long  wait!", "LONG WAIT", "long waiter", "long. Wait", "服務很好", "好服務"]
    assert count_phrases(["long wait", "Long Wait", "服務", "never said", " "], texts) == {"long wait": 2, "服務": 2}


WORDS = st.sampled_from(["clean", "Clean", "cleaning", "waiting room", "the", "x-ray", "staff's", "staff", "😀", "."])


@given(st.lists(st.lists(WORDS, max_size=8).map(" ".join), max_size=12))
def test_every_count_is_true_whatever_the_order(texts):
    phrases = found(texts, "en")
    assert phrases == found(texts[::-1], "en")
    for phrase, (count, _) in phrases.items():
        assert count == sum(bool(re.search(rf"\b{re.escape(phrase)}\b", text, re.IGNORECASE)) for text in texts)
