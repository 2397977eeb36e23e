"""`python -m benchmarks.any_order` tries more seeds."""

from review_pipeline_tests.support.orders import Happenings


def test_once_the_sensor_has_settled_the_tables_equal_a_rebuild_whatever_came_before(tmp_path, outscraper):
    happenings = Happenings(tmp_path / "home", outscraper, seed=0)
    for _ in range(2):
        happenings.compare_after(7)
