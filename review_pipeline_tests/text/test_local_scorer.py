import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from review_pipeline.text.clauses import clause_at
from review_pipeline.text.keywords.matcher import Keyword, KeywordMatcher
from review_pipeline.text.lists.aspects import load_aspects
from review_pipeline.text.lists.presets import PRESETS
from review_pipeline.text.scoring.local.checkpoints import ENGLISH
from review_pipeline.text.scoring.local.encoder import load_encoder
from review_pipeline.text.scoring.local.scorer import LocalScorer
from review_pipeline.text.scoring.models import Aspect, AspectOpinion, Clause

PRICE = "price and billing"


def scorer_for(preset):
    return LocalScorer(load_aspects(PRESETS / preset / "aspects.csv"))


def labels_of(text, scorer):
    return {opinion.aspect: opinion.label for opinion in scorer.read_aspects([text])[text]}


def score(text):
    return LocalScorer(()).score([text])[text]


def test_scores_are_graded():
    texts = (
        "Appalling. The worst clinic I have ever set foot in, and I will never go back.",
        "The doctor was very good, but the wait was far too long.",
        "Wonderful people, wonderful care. I recommend them to everyone!",
    )
    bad, mixed, good = map(score, texts)
    assert bad.score < -0.6 < mixed.score < 0.6 < good.score
    assert (bad.label, mixed.label, good.label) == ("negative", "mixed", "positive")


@pytest.mark.parametrize(
    ("text", "label", "language"),
    [
        ("Sehr freundliches Team, ich komme gerne wieder.", "positive", "de"),
        ("Accueil désagréable et nourriture infecte.", "negative", "fr"),
        ("服務態度很差，不會再來了", "negative", "zh"),
    ],
)
def test_other_languages_get_a_score_and_no_aspects(text, label, language):
    result = score(text)
    assert (result.label, result.language, result.aspects_read) == (label, language, False)
    assert scorer_for("general").read_aspects([text]) == {text: ()}


def test_emoji_are_read():
    assert score("👍👍").score > 0 > score("👎👎").score


def test_the_end_of_a_long_text_counts():
    opening = "We parked, went in and filled out the forms. " * 55
    bad, good = (score(opening + ending * 30) for ending in ("They were rude. Never again. ", "They were lovely! "))
    assert bad.score < good.score - 0.3


def test_a_result_does_not_depend_on_the_other_texts():
    text = "Nice people, though the chairs have seen better days."
    alone = score(text)
    load_encoder(ENGLISH, None)._read_one.cache_clear()
    assert LocalScorer(()).score(["Awful! " * 40, text, "Great"])[text] == alone


@pytest.mark.parametrize("preset", ["general", "dental", "medical"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Billy showed us the painting.", {}),
        ("We can't wait to come back!", {}),
        ("No wait at all, and no pain!", {"waiting": "positive", "comfort": "positive"}),
        ("We sat for 50 minutes and they charged us twice.", {"waiting": "negative", PRICE: "negative"}),
        ("Friendly staff, but the bill was outrageous.", {"staff": "positive", PRICE: "negative"}),
        # The same kinds in other words, none of them in the training data.
        ("My twins cannot wait for their next checkup.", {}),
        ("We never had to wait, and it didn't hurt one bit.", {"waiting": "positive", "comfort": "positive"}),
        ("I was stuck there for two hours and they billed me for nothing.", {"waiting": "negative", PRICE: "negative"}),
        ("The fees are fair, although the receptionist was snippy.", {PRICE: "positive", "staff": "negative"}),
        ("I was afraid the filling would hurt, but I felt nothing.", {"comfort": "positive"}),
        ("The nurse was lovely. The doctor was arrogant and rude.", {"staff": "mixed"}),
    ],
)
def test_aspects(preset, text, expected):
    assert labels_of(text, scorer_for(preset)) == expected


def test_each_aspect_quotes_its_own_clause():
    text = "The gnocchi were heavenly, but our waiter vanished. Far too noisy, too."
    assert scorer_for("restaurant").read_aspects([text])[text] == (
        AspectOpinion("food", "positive", "The gnocchi were heavenly"),
        AspectOpinion("service", "negative", "our waiter vanished."),
        AspectOpinion("ambience", "negative", "Far too noisy, too."),
    )


def test_a_users_own_aspects_need_no_training():
    scorer = LocalScorer(
        [Aspect("Toys"), Aspect("wifi", words=("internet", "wi.fi")), Aspect("Wait times"), Aspect("c++ (")]
    )
    text = "My son adored the toy. The Wi-Fi is useless. We sat there for over two hours."
    assert labels_of(text, scorer) == {"Toys": "positive", "wifi": "negative", "Wait times": "negative"}


def test_a_renamed_aspect_keeps_its_model():
    shipped = load_aspects(PRESETS / "general" / "aspects.csv")[2]
    scorer = LocalScorer([Aspect("money", shipped.description)])
    assert labels_of("They charged me $300 for nothing.", scorer) == {"money": "negative"}


@pytest.mark.parametrize(
    ("text", "keywords"),
    [
        ("Dr. Moss was wonderful. Dr. Lee was rough.", ("dr. moss", "dr. lee")),
        ("Great coffee, terrible parking", ("coffee", "parking")),
        ("Das Essen war ausgezeichnet, aber der Kellner war sehr unfreundlich.", ("essen", "kellner")),
    ],
)
def test_a_mention_gets_the_label_of_its_clause(text, keywords):
    mentions = KeywordMatcher(map(Keyword, keywords)).find(text)
    clauses = [Clause(clause_at(text, mention.start_offset, mention.end_offset), text) for mention in mentions]
    labels = LocalScorer(()).label_clauses(clauses)
    assert [labels[clause] for clause in clauses] == ["positive", "negative"]


def test_editing_the_aspects_keeps_the_other_results():
    before, after = LocalScorer([Aspect("kids")]), LocalScorer([Aspect("kids", words=("son",))])
    changed = [task for task in ("sentiment", "aspects", "clauses") if before.cache_key(task) != after.cache_key(task)]
    assert changed == ["aspects"]


@settings(max_examples=25)
@given(
    st.lists(st.one_of(st.text(max_size=8), st.sampled_from(["rude staff", ", but ", "no wait", ". "]))).map("".join)
)
def test_any_text_gets_a_consistent_result(text):
    result = score(text)
    assert -1 <= result.score <= 1
    assert {"positive": result.score > 0, "negative": result.score < 0}.get(result.label, abs(result.score) <= 0.4)
    assert all(opinion.quote and opinion.quote in text for opinion in scorer_for("general").read_aspects([text])[text])


@pytest.mark.parametrize("text", ["The pain was unbearable", "The pain was unbearable."])
def test_the_reviews_tone_tips_a_doubtful_clause(text):
    assert labels_of(text, scorer_for("dental")) == {"comfort": "negative"}
