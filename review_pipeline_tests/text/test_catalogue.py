"""The catalogue's data, which contributors extend."""

import re
from collections import Counter
from typing import get_args

import pytest

from review_pipeline.config.presets import Preset
from review_pipeline.text.catalogue.classifier import examples_digest, load_classifier, terms_of, words_of
from review_pipeline.text.catalogue.entries import load_catalogue

ENTRIES = list(load_catalogue().values())
NAMED = [entry for entry in ENTRIES if entry.kind != "none"]
ENTRY = "[phone]\nname = 'Hard to reach'\nexamples = 'No answer'\n"


def test_the_weights_were_trained_on_these_examples():
    assert load_classifier().trained_on == examples_digest(ENTRIES), "Run: python -m scripts.train_catalogue"


def test_ids_and_names_are_plain_and_distinct():
    assert [entry.id for entry in ENTRIES if not re.fullmatch("[a-z_]+", entry.id)] == []
    assert [entry.id for entry in NAMED if not re.fullmatch("[A-Z][A-Za-z, '-]{3,48}", entry.name)] == []
    assert len({entry.name for entry in ENTRIES}) == len(ENTRIES)


def test_each_problem_has_a_short_remedy_and_nothing_else_has_one():
    assert [entry.id for entry in ENTRIES if bool(entry.remedy) != (entry.kind == "complaint")] == []
    assert [entry.id for entry in ENTRIES if len(entry.remedy or "") > 120] == []


def test_each_entry_has_a_dozen_examples_and_several_scripts():
    assert [entry.id for entry in ENTRIES if len(entry.examples) < 12] == []
    assert [entry.id for entry in ENTRIES if sum(not each.isascii() for each in entry.examples) < 3] == []


def test_an_entry_gives_way_only_to_one_that_exists_and_does_not_give_way_back():
    pairs = {(entry.id, other) for entry in ENTRIES for other in entry.gives_way_to}
    assert [pair for pair in pairs if pair[1] not in load_catalogue() or pair[::-1] in pairs] == []


def test_no_example_stands_twice():
    counts = Counter(" ".join(words_of(text)) or text for entry in ENTRIES for text in entry.examples)
    assert [text for text, count in counts.items() if count > 1] == []


@pytest.mark.parametrize("preset", sorted(set(get_args(Preset)) - {"general"}))
def test_each_trade_has_entries_of_its_own_which_the_general_preset_shares(preset):
    own = [entry for entry in NAMED if preset in entry.presets]
    assert {entry.kind for entry in own} == {"complaint", "praise"}
    assert all(entry.applies_to("general") for entry in own)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"complaint/a.toml": ENTRY, "praise/b.toml": ENTRY}, "repeats the id phone"),
        ({"complaint/a.toml": ENTRY + "presets = ['dentist']"}, "presets"),
        ({"complaint/a.toml": ENTRY + "remedies = 'Answer'"}, "remedies"),
        ({"complaints/a.toml": ENTRY}, "kind"),
    ],
)
def test_a_contributors_slip_is_named(tmp_path, files, message):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=message):
        load_catalogue(tmp_path)


def test_terms_ignore_case_endings_quotes_and_the_size_of_a_number():
    assert terms_of("DIDN’T answer 12") == terms_of("didn't answer 7")
    assert {"answe", "answe 0", "answ-"} <= {*terms_of("answer 12")} & {*terms_of("answered 7")}
    assert terms_of("很脏ok") == ["很", "脏", "ok", "很 脏", "脏 ok"]
