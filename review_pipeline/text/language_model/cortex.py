"""One call to Cortex, paid from the monthly cap. Its answer is not stored."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from review_pipeline.archive.budget import Budget
from review_pipeline.archive.store import Archive
from review_pipeline.common.errors import ModelFailure, UserError
from review_pipeline.config.home import Home
from review_pipeline.config.settings import Settings
from review_pipeline.text.language_model.prompts import MOST_ANSWER_TOKENS, MOST_PROMPT_BYTES, Prompt
from review_pipeline.text.scoring.cortex import refusals
from review_pipeline.text.scoring.cortex.answers import Written
from review_pipeline.text.scoring.cortex.buyer import Buyer
from review_pipeline.text.scoring.cortex.questions import Ask, writing_question
from review_pipeline.text.scoring.cortex.store import AnswerStore
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.snowflake.adapter import SnowflakeWarehouse


def most_usd(settings: Settings) -> float:
    """What no call can cost more than."""
    return Ask(writing_question("", MOST_ANSWER_TOKENS, settings), "x" * MOST_PROMPT_BYTES).most_usd


def ask_cortex(home: Home, archive: Archive, warehouse: Warehouse, prompt: Prompt, seconds: float) -> str:
    """Asks in a session of its own, since every page shares the usual one. Raises ModelFailure."""
    assert isinstance(warehouse, SnowflakeWarehouse)
    ask = Ask(writing_question(prompt.instructions, prompt.most_tokens, home.settings), prompt.data)

    def buy() -> dict[Ask, str] | None:
        with closing(warehouse.apart(seconds)) as own:
            return Buyer(own, AnswerStore(own, archive), Budget(home, archive), archive.locks).buy_once([ask])

    # Snowflake ends the statement at the deadline, but a connection can hang. The thread settles the cost either way.
    thread = ThreadPoolExecutor(1)
    try:
        answers = thread.submit(buy).result(seconds)
    except TimeoutError:
        raise ModelFailure(f"Cortex did not answer within {seconds:g} seconds.") from None
    except UserError as error:
        raise ModelFailure(str(error).removesuffix(refusals.SCORE_LOCALLY).strip()) from None
    finally:
        thread.shutdown(wait=False)
    if answers is None:
        raise ModelFailure("The monthly cap has no room for this, besides what is set aside for new reviews.")
    return Written.model_validate_json(answers[ask]).text
