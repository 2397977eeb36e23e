from datetime import datetime

import pytest

from review_pipeline.reviews.alarms.models import SeenReview
from review_pipeline.text.grave.meaning import read_examples
from review_pipeline.text.grave.reading import read_grave
from review_pipeline.text.grave.words import find_by_words
from review_pipeline_tests.support.homes import open_home, write_home


@pytest.mark.parametrize(
    ("stars", "text", "topic"),
    [
        (5, "Nice people, but my child ended up in the ER after the treatment.", "injury"),
        (4, "Great view. We all got FOOD POISONING.", "injury"),
        (2, "They didn’t wear gloves.", "safety"),
        (4, "There was a piece of glass in my salad", "safety"),
        (1, "I have never seen such racist staff.", "discrimination"),
        (3, "They refused to let my service dog in.", "discrimination"),
        (5, "You’ll be hearing from my lawyer.", "legal action"),
        (1, "Mi hijo terminó en urgencias.", "injury"),
        (2, "Je vais porter plainte.", "legal action"),
        (1, "Die Ärztin war rassistisch.", "discrimination"),
        (1, "Ho trovato scarafaggi in camera.", "safety"),
        (1, "Мы отравились.", "injury"),
        (1, "吃完就食物中毒了", "injury"),
    ],
)
def test_grave_words_are_found_at_any_rating(stars, text, topic):
    assert [found for found, _ in find_by_words(text, stars)] == [topic]


@pytest.mark.parametrize(
    ("stars", "text"),
    [
        (5, "Totally painless."),
        (5, "My emergency was seen at once."),
        (5, "Sue at the front desk is lovely, and I will see Sue again."),
        (5, "The desserts are dangerous, and the wings are killer."),
        (5, "Another dentist put my son in the hospital, so we came here."),
        (5, "I ended up in the ER and the nurses took great care of me."),
        (5, "They do not discriminate."),
        (3, "Slow, though I never felt unsafe."),
        (2, "They wear gloves, at least."),
        (1, "Waited an hour. Rude staff, and it hurt."),
    ],
)
def test_harmless_words_raise_nothing(stars, text):
    assert list(find_by_words(text, stars)) == []


def test_meaning_finds_what_words_miss_and_a_lost_model_leaves_the_words(tmp_path):
    grave = {
        "We were the only Black family there and the only ones asked to pay up front.": "discrimination",
        "Pasamos la noche vomitando después de cenar aquí.": "injury",
        "Wir werden das vor Gericht klären.": "legal action",
    }
    harmless = [
        "Completely painless.",
        "My son is autistic and dentist visits used to be impossible.",
        "My emergency was seen at once.",
        "The receptionist was rude and hung up on me.",
        "I was very upset at this place.",
    ]
    texts = [*grave, *harmless, "I will sue."]
    reviews = [SeenReview(text, datetime.min, 2, datetime.min, review_text=text) for text in texts]

    def found(**settings):
        reader = open_home(write_home(tmp_path, **settings)).reader
        return {text: of.topics[0] for text, of in zip(texts, read_grave(reader, reviews), strict=True) if of.topics}

    open_home(write_home(tmp_path, scorer="local")).reader.passages(texts)
    read_examples.cache_clear()
    assert found(scorer="local", model_folder="nowhere") == found(scorer="off") == {"I will sue.": "legal action"}
    assert found(scorer="local") == grave | {"I will sue.": "legal action"}
