"""What the product reads in the records that reach no table. A format's fixture keeps the answers of its day."""

import hashlib
import json
from datetime import timedelta

from review_pipeline.archive.listed import once_listed
from review_pipeline.archive.merges import Merges
from review_pipeline.archive.probes import WatchDay
from review_pipeline.archive.user_actions import UserActions
from review_pipeline.outputs.messages.addresses import parse_addresses
from review_pipeline.outputs.messages.delivery_log import DeliveryLog
from review_pipeline.queries.cases import read_case_list
from review_pipeline.reviews.user_actions import ActionKind
from review_pipeline.text.scoring.cortex.store import AnswerStore
from review_pipeline_tests.support.homes import health_of, query

ADDRESS = "json://invented.invalid/hook"  # Never called.


def readings(opened):
    archive, now = opened.archive, opened.clock()
    health, actions = health_of(opened), UserActions(archive)
    (channel,) = parse_addresses(ADDRESS).channels
    told = DeliveryLog(opened.mirror, channel, None, now)
    days = [now.date() - timedelta(days=back) for back in range(35)]
    AnswerStore(opened.warehouse, archive).catch_up()
    found = {
        "health": {place_id: each.state for place_id, each in health.items()},
        "merged": {old_id: merge.new_id for old_id, merge in Merges(archive).by_old_id.items()},
        "once listed": sorted(once_listed(archive, health)),
        "acts": [(action.kind, action.facts) for action in actions.of("A", *ActionKind)],
        "screenshots": [
            archive.read(each.path).body.hex() for each in read_case_list(opened.view, "A").entries.values()
        ],
        "watched": [day for day in days if WatchDay(archive, "A", day).is_over],
        "told": [sorted(keys) for keys in (told.keys, told.refused, told.summarised)],
        "needs": sorted(opened.budget.recorded_demand()),
        "cortex": query(opened.home.root, "select question, text_sha256, answer_json from cortex_answers order by all"),
    }
    return as_json(found)


def checksums(home):
    root = home / "data" / "archive"
    files = {path.relative_to(root).as_posix(): path for path in sorted(root.rglob("*")) if path.is_file()}
    kept = (
        name for name in files if not name.startswith(("format.json", "verified/", "erased/", "."))
    )  # Those are no records.
    return {name: hashlib.sha256(files[name].read_bytes()).hexdigest() for name in kept}


def as_json(value):
    return json.loads(json.dumps(value, default=str))
