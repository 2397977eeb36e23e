"""Matching reviews to the catalogue, with the real models. No sentence here is one of its examples."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from review_pipeline.text.catalogue.classifier import words_of
from review_pipeline.text.catalogue.entries import load_catalogue
from review_pipeline.text.catalogue.matching import Example, OwnProblem, find_matches
from review_pipeline_tests.support.statements import find_themes, said

PHONE = [
    "Nobody answers the phone.",
    "I tried all morning, but no one picked up the phone.",
    "Personne ne répond au téléphone.",
    "Nunca contestan el teléfono.",
    "They left me on hold until I gave up.",
    "Sadly my calls only ever reach their voicemail.",
    "Два дня не могу дозвониться.",
]
PARKING = ["There is nowhere to park.", "Parking is impossible here.", "Man findet hier keinen Parkplatz."]
LISTENS = ["He listens and is patient", "She listens and responds well", "My doctor takes the time to hear me out."]
VERDICTS = [
    *("Worst hospital", "Fraud company", "Excellent 👍", "👍👍", "Dr. Anand Kulkarni", "Dr. Kulkarni is a gem."),
    *("Bluebird Primary Care is very comprehensive!", "I love bluebird medical.", "Best gyros in town."),
    *("Ужасный отель", "Leider nicht gut", "This place has lost my business.", "Best dental office in the county!"),
]
AQUARIUM = [
    "The aquarium in the lobby is full of dead fish.",
    "Sadly the aquarium was full of dead fish.",
    "Dead fish in the lobby aquarium, how awful.",
]
LAP = ["They let my daughter sit on my lap.", "They kindly let my son sit on my lap."]
NEAR_LAP = ["They let my daughter pick a toy.", "They let my son watch cartoons.", "They let me stay with my daughter."]
LOANER = [
    "The loaner car had an empty tank.",
    "They gave me a loaner with no fuel in the tank.",
    "My loaner was handed over almost out of gas.",
]


def themes(texts, preset="medical", own=(), excluded=(), **options):
    return list(find_themes(said(texts, **options), preset, own, excluded))


def members(theme):
    return sorted(int(quote.review_id) for quote in theme.reviews)


def named(text, preset="general", **options):
    return {match.theme_id for match in find_matches(said([text], **options), preset)}


def test_none_of_these_sentences_was_trained_on():
    taught = {tuple(words_of(text)) for entry in load_catalogue().values() for text in entry.examples} - {()}
    tested = [*PHONE, *PARKING, *LISTENS, *VERDICTS, *AQUARIUM, *LAP, *NEAR_LAP, *LOANER]
    assert [text for text in tested if tuple(words_of(text)) in taught] == []


@pytest.mark.parametrize("preset", ["medical", "general"])
def test_one_problem_in_any_wording_and_language_leads_under_its_english_name(preset):
    phone, parking = themes([*PARKING, *PHONE, *VERDICTS], preset, stars=2)
    assert (members(phone), members(parking)) == ([*range(3, 10)], [0, 1, 2])
    assert (phone.theme_id, phone.position, phone.problem) == ("phone", 1, "Hard to reach by phone")
    assert phone.remedy == load_catalogue()["phone"].remedy


def test_four_complaints_about_the_phone_are_a_theme_and_two_are_not():
    assert [len(themes(PHONE[:count])) for count in (4, 2)] == [1, 0]


@pytest.mark.parametrize("stars", [1, 5])
def test_verdicts_names_emoji_and_fragments_are_no_theme(stars):
    assert themes(VERDICTS * 4, "general", stars=stars) == []


def test_two_wordings_of_one_strength_are_one_theme():
    (theme,) = themes(LISTENS * 3, stars=5)
    assert (theme.kind, theme.label, theme.remedy, len(theme.reviews)) == ("praise", "Listens and takes time", None, 9)


def test_praise_and_complaints_of_one_thing_stay_apart():
    found = themes([*PARKING, "Parking is easy.", "Lots of parking.", "Easy to find a parking spot."])
    assert [(theme.kind, members(theme)) for theme in found] == [("complaint", [0, 1, 2]), ("praise", [3, 4, 5])]


def test_a_review_names_each_of_its_problems_once():
    text = "The toilets were filthy and stank of sewage. They charged my card twice. The floor was dirty too."
    matches = find_matches(said([text], stars=1), "general")
    assert sorted(match.theme_id for match in matches) == ["billing", "dirty", "smell"]


def test_one_complaint_is_not_split_between_two_entries():
    anyone, doctor = "Such a rude and unpleasant person.", "The doctor brushed my worries aside and would not listen."
    assert [named(text, stars=1) for text in (anyone, f"{doctor} {anyone}")] == [{"rude_staff"}, {"dismissive"}]


def test_rudeness_at_the_desk_and_elsewhere_is_one_theme():
    texts = ["The receptionist glared at me and was very short with me.", "A very rude nurse.", "Impolite employees."]
    assert [(theme.theme_id, members(theme)) for theme in themes(texts, stars=1)] == [("rude_staff", [0, 1, 2])]


def test_an_unhappy_review_needs_no_angry_word_and_its_praise_is_no_complaint():
    assert named("Straight to voicemail, every single time", stars=1) == {"phone"}
    assert "rude_staff" not in named("The front desk staff were all very friendly. My bill was wrong.", stars=1)


def test_a_list_of_faults_names_each():
    assert named("A noisy, smelly room.", "hotel", stars=2) == {"noise", "smell"}


@pytest.mark.parametrize(
    "text",
    [
        "So much easier to reach by phone than last year.",
        "I left a message and they called me back within ten minutes.",
    ],
)
def test_a_problem_that_has_gone_is_a_strength(text):
    assert named(text, "dental", stars=5) == {"responsive"}


def test_the_story_behind_a_visit_is_no_complaint():
    assert named("I woke up with an awful earache. I phoned at nine and spoke to the receptionist.", stars=2) == set()


@pytest.mark.parametrize(
    "text",
    [
        *("All three of my kids go here!", "I grew up with this place, and now my kids enjoy it too."),
        *("Great visit 😁", "Just got back from our six month checkup!"),
    ],
)
def test_a_mention_of_children_a_smile_or_a_routine_visit_is_no_strength(text):
    assert themes([text] * 3, "dental", stars=5) == []


def test_a_drawback_that_a_happy_review_states_as_a_fact_is_counted():
    texts = ["Superb falafel, we loved every bite! Note that it is cash only.", "Superb falafel! They take cards."]
    assert ["cash_only" in named(text, stars=5) for text in texts] == [True, False]
    assert "cash_only" in named("Wonderful dumplings at this lovely cash only spot!", stars=5)


def test_a_preset_leaves_out_the_problems_of_other_trades():
    found = [named("My soup was served cold.", preset) for preset in ("restaurant", "general", "auto_services")]
    assert found == [{"cold_food"}, {"cold_food"}, set()]


def test_a_removed_or_excluded_review_is_not_counted():
    (theme,) = themes(PHONE, removed=[0], excluded={("1", "phone"), ("2", "parking")})
    assert (theme.theme_id, members(theme)) == ("phone", [2, 3, 4, 5, 6])


def test_an_own_problem_finds_other_wordings_and_not_its_neighbours():
    own = OwnProblem("own-1", "Loaners", [Example(each.text, each.passage.meaning) for each in said(LOANER[:2])])
    others = ["The loaner was a lovely car.", "My car was not ready on time.", "They scratched my car."]
    (theme,) = themes([*LOANER, *others], "auto_services", [own])
    assert (theme.theme_id, theme.label, theme.problem, members(theme)) == ("own-1", "Loaners", None, [0, 1, 2])


def test_a_word_that_many_reviews_share_does_not_draw_them_into_an_own_problem():
    chosen = ["The doctor typed on a laptop for the whole visit.", "My doctor never looked up from the laptop."]
    own = OwnProblem("own-1", "Laptop", [Example(each.text, each.passage.meaning) for each in said(chosen)])
    others = ["My doctor never looked at my knee.", "The doctor was late for the visit.", "The doctor is useless."]
    matches = find_matches(said([*chosen, *others], stars=1), "medical", [own])
    assert {match.statement.text for match in matches if match.theme_id == "own-1"} == set(chosen)


def test_what_the_catalogue_lacks_is_discovered_and_stands_last():
    parking, found = themes([*AQUARIUM * 2, *PARKING], stars=2)
    assert (parking.origin, found.origin, found.problem, found.remedy) == ("catalogue", "discovered", None, None)
    assert (found.label, members(found)) == (AQUARIUM[0], [*range(6)])


def test_a_discovered_theme_keeps_its_id_and_is_named_by_a_review_that_it_counts():
    (before,), (after,) = themes(AQUARIUM * 2), themes(AQUARIUM * 2, removed=[0])
    (marked,) = themes(AQUARIUM * 2, excluded={("0", before.theme_id), ("3", before.theme_id)})
    assert before.theme_id == after.theme_id == marked.theme_id
    assert (members(after), members(marked)) == ([1, 2, 3, 4, 5], [1, 2, 4, 5])
    assert marked.label in AQUARIUM[1:]


def test_what_the_owner_has_named_is_not_discovered_again():
    own = OwnProblem("own-1", "Fish", [Example(each.text, each.passage.meaning) for each in said(AQUARIUM[:2])])
    assert [theme.theme_id for theme in themes(AQUARIUM * 2, own=[own])] == ["own-1"]


def test_a_reviews_own_words_name_only_the_reviews_that_say_so():
    texts = [*LAP * 2, *NEAR_LAP * 2]
    found = themes(texts, "dental", stars=5)
    assert [members(theme) for theme in found if "lap" in theme.label] in ([], [[0, 1, 2, 3]])
    assert {theme.label for theme in found if theme.origin == "catalogue"} <= {"Good with children"}


@settings(max_examples=15, deadline=None)
@given(st.permutations([*PHONE[:4], *PARKING, *AQUARIUM, *VERDICTS[:3]]), st.integers(3, 12))
def test_later_reviews_keep_each_theme_and_its_reviews(texts, count):
    later = {theme.theme_id: members(theme) for theme in themes(texts)}
    assert {"phone", "parking"} <= later.keys()
    assert all(set(members(theme)) <= set(later[theme.theme_id]) for theme in themes(texts[:count]))
