import pytest

from benchmarks.simulated_place import END, FIRST_RUN, WEEK, WEEKS, SimulatedPlace
from review_pipeline.reviews.models import Request


@pytest.mark.parametrize(("size", "growth"), [(5, 0), (300, 15), (2000, 100)])
def test_a_place_has_the_chosen_size_and_growth(size, growth):
    place = SimulatedPlace("sized", size=size, growth_a_week=growth)
    place.advance(FIRST_RUN)
    assert len(place.shown) == pytest.approx(size, rel=0.01)
    place.advance(END)
    assert len(place.shown) == pytest.approx(size + growth * WEEKS, rel=0.05, abs=5)
    assert place.shown == sorted(place.shown, key=lambda each: each.reviewed_at, reverse=True)


def test_an_emptied_spell_states_a_total_of_0_and_ends():
    place, totals = SimulatedPlace("emptied", size=50, emptied_weeks=range(2, 4)), []
    for week in range(5):
        place.advance(FIRST_RUN + week * WEEK)
        answers = [place.answer(Request("", "", 10)) for _ in range(9)]
        totals.append(max(each.facts.review_count or 0 for each in answers if each.facts))
    assert [total > 0 for total in totals] == [True, True, False, False, True]
