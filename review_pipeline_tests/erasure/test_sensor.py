import pytest

from review_pipeline.queries.erasures import erasure_note
from review_pipeline_tests.support.byte_search import files_holding
from review_pipeline_tests.support.deployment import Deployment
from review_pipeline_tests.support.erased_person import NOW, REVIEW_ID, SECRETS, START, erase, hers
from review_pipeline_tests.support.homes import Clock, open_home, pull, query, write_home


@pytest.mark.round_of
def test_the_sensor_finishes_an_erasure_and_derives_the_tables_again(tmp_path, outscraper):
    outscraper.add_place("A", 3, NOW).append(hers())
    pull(opened := open_home(write_home(tmp_path, "A", outscraper, start_date=START), Clock()))
    (deployment := Deployment(opened)).settle()
    erase(opened, ("A", REVIEW_ID))
    assert "the tables" in erasure_note(opened.home, opened.archive)
    assert opened.home.database_file in files_holding(SECRETS, tmp_path)
    deployment.settle()
    assert not erasure_note(opened.home, opened.archive)
    assert not files_holding(SECRETS, tmp_path)
    assert query(tmp_path, "select count(*) from reviews_local") == [(4,)]
