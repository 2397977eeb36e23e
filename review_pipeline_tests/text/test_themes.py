from hypothesis import given, settings
from hypothesis import strategies as st

from review_pipeline.text.scoring.local.passages import meanings_of
from review_pipeline.text.themes import find_themes, general_verdicts
from review_pipeline_tests.support.statements import said

PHONE = [
    "Nobody answers the phone.",
    "I tried all morning, but no one picked up the phone.",
    "Personne ne répond au téléphone.",
    "Nunca contestan el teléfono.",
]
PARKING = ["There is nowhere to park.", "Parking is impossible here.", "Man findet hier keinen Parkplatz."]
FILLER = [
    "Great place!",
    "Highly recommend.",
    "Love this place.",
    "Best in town!",
    "Never again.",
    "Terrible.",
    "Awful!",
]


def themes(texts, **options):
    return list(find_themes(said(texts, **options), meanings_of(general_verdicts("Maple Dental"), None)))


def members(theme):
    return sorted(int(quote.review_id) for quote in theme.reviews)


def test_one_point_in_several_wordings_and_languages_is_one_theme():
    phone, parking = themes([*PHONE, *PARKING, "The chairs are ugly."])
    assert (members(phone), members(parking)) == ([0, 1, 2, 3], [4, 5, 6])
    assert (phone.kind, phone.position, phone.label) == ("complaint", 1, "Nobody answers the phone")


def test_general_verdicts_and_pairs_are_no_theme():
    assert themes([*FILLER * 3, *PARKING[:2]]) == []


def test_a_complaint_from_happy_reviews_alone_needs_more_of_them():
    assert [len(themes(texts, stars=5)) for texts in (PARKING, PARKING * 2)] == [0, 1]


def test_praise_and_complaints_of_one_thing_stay_apart():
    found = themes([*PARKING, "Parking is easy.", "Lots of parking.", "Easy to find a parking spot."])
    assert [(theme.kind, members(theme)) for theme in found] == [("complaint", [0, 1, 2]), ("praise", [3, 4, 5])]


def test_a_removed_review_is_not_counted_and_the_theme_keeps_its_id():
    (before,), (after,) = themes(PHONE), themes(PHONE, removed=[0])
    assert (after.theme_id, members(after)) == (before.theme_id, [1, 2, 3])
    assert after.label != before.label


def test_a_theme_is_new_for_four_weeks():
    assert [theme.is_new for theme in themes([*FILLER, *PARKING, *FILLER[:3]])] == [True]
    assert [theme.is_new for theme in themes([*FILLER, *PARKING, *FILLER[:5]])] == [False]


def test_a_trend():
    (theme,) = themes([*FILLER * 8, *PARKING * 4, *FILLER * 2])
    assert theme.trend == "rising"


@settings(max_examples=20)
@given(st.permutations([*PHONE, *PARKING, *FILLER]), st.integers(3, 13))
def test_later_reviews_keep_each_theme_and_its_reviews(texts, count):
    later = {theme.theme_id: members(theme) for theme in themes(texts)}
    assert len(later) == 2
    assert all(set(members(theme)) <= set(later[theme.theme_id]) for theme in themes(texts[:count]))
