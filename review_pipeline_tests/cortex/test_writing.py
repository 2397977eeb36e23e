"""Drafts and translations by Cortex: priced, within the cap, and not stored."""

import threading
from datetime import datetime
from unittest import mock

import pytest

from review_pipeline.actions.model_replies import terms_for, translate
from review_pipeline.common.errors import ModelFailure
from review_pipeline.config.roles import Role
from review_pipeline.text.language_model import prompts
from review_pipeline.text.latest_review import LatestReview
from review_pipeline.warehouse.snowflake import session

_AT = datetime(2026, 3, 1)
REVIEW = LatestReview("a", "r", "v", _AT, _AT, 2, "Kalt.", None, None, "Zelda", None, None, None, False, "present")


def press(runs, **settings):
    view = runs.opened(language_model="cortex", **settings).view
    return translate(view, terms_for(view, Role.OPERATOR).model, REVIEW, "en")


def test_a_press_is_the_operators_costs_at_most_its_price_and_stores_no_answer(runs, snowflake):
    opened = runs.opened(language_model="cortex")
    assert terms_for(opened.view, Role.OWNER) is None
    assert press(runs).text == "Written from 5 characters."
    assert 0 < runs.spent_usd < terms_for(opened.view, Role.OPERATOR).most_usd < 0.02
    assert not opened.archive.names("cortex")
    with pytest.raises(ModelFailure, match="monthly cap has no room"):
        press(runs, monthly_budget_usd=runs.spent_usd)
    assert len(snowflake.cortex.calls) == 1


def test_a_refusal_is_explained_and_a_lost_answer_is_not_bought_again(runs, snowflake):
    with pytest.raises(ModelFailure, match=r"retired, misspelt.*snowflake\.md\.$"):
        press(runs, cortex_model="gone")
    assert runs.spent_usd == 0
    snowflake.lose_answer("AI_COMPLETE")
    with pytest.raises(ModelFailure, match="connection to Snowflake failed"):
        press(runs)
    assert len(snowflake.cortex.calls) == 1 and runs.spent_usd > 0


def test_a_call_that_hangs_ends_at_the_deadline_and_leaves_the_pages_session_free(runs, snowflake, monkeypatch):
    attempt, is_hung, may_go_on, before = session.Session._attempt, threading.Event(), threading.Event(), []

    def hanging(*arguments):
        if threading.current_thread() is not threading.main_thread():
            before.append(threading.current_thread())
            is_hung.set()
            may_go_on.wait(30)
        return attempt(*arguments)

    monkeypatch.setattr(prompts, "DEADLINE_SECONDS", 0.05)
    with mock.patch.object(session.Session, "_attempt", hanging):
        with pytest.raises(ModelFailure, match="did not answer within"):
            press(runs)
        assert is_hung.wait(30)
        assert runs.opened().warehouse.select("SELECT 1 AS one") == [{"one": 1}] and not snowflake.cortex.calls
        may_go_on.set()
        before[0].join()
    assert snowflake.logins[-1]["SESSION_PARAMETERS"]["STATEMENT_TIMEOUT_IN_SECONDS"] == 1
    assert runs.spent_usd > 0 and not runs.opened().budget.open_keys()
