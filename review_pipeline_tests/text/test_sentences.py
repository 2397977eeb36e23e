from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from review_pipeline.text.clauses import clause_at, split_clauses
from review_pipeline.text.sentences import MAX_SENTENCE_CHARS, split_sentences

PIECES = [
    "Dr.",
    "great",
    "I",
    "the food",
    "was",
    " ",
    " ",
    ".",
    "!",
    "...",
    ",",
    " and ",
    " but ",
    "\n",
    "<br>",
    "好。",
    "，",
    "ですが",
    " et ",
    ";",
]
texts = st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=25).map("".join))


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Moss was wonderful.| Dr. Lee was rough.",
        "😀 İyi clinic<br>|Great staff.|Terrible parking",
        "They helped me.| I said no.| they left.",
        "My appt. was at 9 a.m. sharp.| I liked the Dr.| He listens.",
        "It wasn't.| In and out, 10/10.| thanks",
        "La Dra. Ruiz es buena.| Gracias",
        "Ask for Dr.Lee or Sam P. Hale",
        "It cost $4.50 at www.example.com or hi.there@example.org today",
        "Great!!!| I loved it... mostly",
        'She said "wow!" and left.| Odd',
        "Quick\n|clean\r\n|kind",
        "1. Parking is bad.| 2. So is the coffee",
        "服務很好。|價格太貴！",
    ],
)
def test_sentences(marked):
    text = marked.replace("|", "")
    expected = [part.removesuffix("<br>").strip() for part in marked.split("|")]
    assert [text[start:end] for start, end in split_sentences(text)] == expected


@pytest.mark.parametrize("text", ["word " * 1000, "字" * 5000])
def test_an_endless_sentence_is_cut_and_loses_nothing(text):
    pieces = [text[start:end] for start, end in split_sentences(text)]
    assert max(map(len, pieces)) <= MAX_SENTENCE_CHARS
    assert "".join(pieces).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize(
    ("text", "clauses"),
    [
        ("Friendly staff, but the bill was outrageous.", ["Friendly staff", "the bill was outrageous."]),
        ("Great food, slow service", ["Great food", "slow service"]),
        ("The room was clean and the nurse was rude", ["The room was clean", "the nurse was rude"]),
        ("Das Essen war gut, aber der Service war lahm", ["Das Essen war gut", "der Service war lahm"]),
        ("Bonne bouffe, service rapide, prix corrects", ["Bonne bouffe", "service rapide", "prix corrects"]),
        ("La sopa estaba fría y el mesero fue grosero", ["La sopa estaba fría", "el mesero fue grosero"]),
        ("Cibo ottimo, servizio lento", ["Cibo ottimo", "servizio lento"]),
        ("料理は美味しく、店員も親切でした", ["料理は美味しく", "店員も親切でした"]),
        ("菜很好吃，但是服务太慢", ["菜很好吃", "服务太慢"]),
        ("음식은 맛있지만 직원이 불친절해요", ["음식은 맛있지만", "직원이 불친절해요"]),
        ("Le pain, le vin et le fromage étaient bons", None),
        ("Personnel très gentil et accueillant", None),
        ("Ich finde, dass das Essen gut war", None),
        ("Mi hija tenía miedo, pero no lloró", None),
        ("The food, wine and service were great", None),
        ("Very friendly and helpful staff", None),
        (
            "I was scared, but it went well, but the bill was high",
            ["I was scared, but it went well", "the bill was high"],
        ),
        ("The staff is great and so are the prices", None),
        ("Nothing but praise", None),
        ("If I could give zero stars, I would", None),
    ],
)
def test_clauses(text, clauses):
    assert [text[start:end] for start, end in split_clauses(text)] == (clauses or [text])


def test_a_mention_across_clauses_gets_them_all():
    text = "Hello. Small but mighty team. Bye."
    assert clause_at(text, 7, 23) == "Small but mighty team."


@given(texts)
def test_sentences_are_ordered_trimmed_and_hold_all_the_text(text):
    spans = split_sentences(text)
    assert all(text[start:end] == text[start:end].strip() != "" for start, end in spans)
    assert all(before[1] <= after[0] for before, after in pairwise(spans))
    assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(
        text.replace("<br>", "").split()
    )


@given(texts.filter(bool), st.data())
def test_a_clause_holds_its_mention(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    assert text[start:end] in clause_at(text, start, end) in text
    assert all(first < last for first, last in split_clauses(text))
