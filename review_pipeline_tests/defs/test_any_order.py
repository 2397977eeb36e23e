"""`python -m benchmarks.any_order` tries more seeds."""

import pytest

from review_pipeline_tests.support.orders import Happenings


@pytest.mark.parametrize("seed", range(2))
def test_once_the_sensor_has_settled_the_tables_equal_a_rebuild_whatever_came_before(tmp_path, outscraper, seed):
    happenings = Happenings(tmp_path / "home", outscraper, seed)
    for _ in range(2):
        happenings.compare_after(7)
