"""An erasure in a bucket. The tests' server keeps no versions, so it is only made to list one."""

from datetime import timedelta
from unittest import mock

import pytest

from review_pipeline.actions.erasing import finish_erasures
from review_pipeline.queries.erasures import read_receipts
from review_pipeline_tests.support.byte_search import words_in
from review_pipeline_tests.support.erased_person import NOW, REVIEW_ID, SECRETS, START, erase, hers
from review_pipeline_tests.support.homes import Clock, open_home, pull, write_home


@pytest.mark.parametrize("may_delete", [True, False])
def test_older_versions_are_deleted_or_named_in_the_receipt(s3, outscraper, tmp_path, may_delete):
    bucket, deleted = s3.new_bucket(), []

    def with_an_old_version(method, **request):
        if method == "list_object_versions":
            return {"Versions": [{"Key": request["Prefix"], "VersionId": n, "IsLatest": n == "2"} for n in "21"]}
        assert method == "delete_object"
        if not may_delete:
            raise PermissionError("Access Denied")
        return deleted.append((request["Key"].rpartition(".")[2], request["VersionId"]))

    def found():
        return set().union(*(words_in(each, SECRETS) for each in s3.files.cat(s3.files.find(bucket)).values()))

    outscraper.add_place("A", 3, NOW - timedelta(hours=5)).append(hers())
    write_home(tmp_path, "A", outscraper, start_date=START, archive_url=f"s3://{bucket}/reviews")
    with (tmp_path / ".env").open("a") as variables:
        variables.writelines(f"{name}={value}\n" for name, value in s3.environment.items())
    pull(opened := open_home(tmp_path, Clock()))
    assert found()
    erase(opened, ("A", REVIEW_ID))
    with mock.patch.object(opened.archive._storage._fs, "call_s3", with_an_old_version):
        assert not finish_erasures(opened.home, opened.mirror).errors
    assert not found()
    assert deleted == [("pull", "1")] * may_delete
    (receipt,) = read_receipts(opened.home, opened.archive)
    assert (receipt.state, "Older versions" in str(receipt.beyond_reach)) == ("erased", not may_delete)
