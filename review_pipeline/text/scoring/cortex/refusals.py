"""Errors that concern the account rather than a text, and how to put each right."""

import re

_GRANTS = (
    "The role may not use Cortex. As ACCOUNTADMIN, run GRANT DATABASE ROLE SNOWFLAKE.AI_FUNCTIONS_USER TO ROLE <role> "
    "(the wider SNOWFLAKE.CORTEX_USER also works), and GRANT USE AI FUNCTION for AI_SENTIMENT and AI_COMPLETE, as in "
    "docs/snowflake.md."
)
_REGION = (
    "This region lacks the function or the model. As ACCOUNTADMIN, run ALTER ACCOUNT SET "
    "CORTEX_ENABLED_CROSS_REGION = 'ANY_REGION' (or a narrower value), or choose another cortex_model."
)
_MODEL = (
    "The model is retired, misspelt or not allowed. Set cortex_model to one that SHOW CORTEX BASE MODELS IN SCHEMA "
    "SNOWFLAKE.MODELS lists for the role, or grant it the model's application role. AI_SENTIMENT needs one too; "
    "see docs/snowflake.md."
)
# Snowflake does not document the wording, so these are broad. The first that matches wins.
_FIXES = {
    r"\btrial\b|\b399258\b": "A trial account has Cortex switched off until you add a credit card in Snowsight.",
    r"not eligible": "The model's provider does not admit this account. Choose another cortex_model.",
    r"\bregion|cross.?region": _REGION,
    r"(unknown|invalid|unsupported|legacy) model|\bmodel\b.{0,60}(unavailable|not (available|allowed|found|supported|"
    r"authorized)|does not exist|deprecated|retired|legacy|end.of.life)|access to (this|the) model": _MODEL,
    r"privilege|not authorized|unauthorized|access denied|permission|cortex_user|unknown (user-defined )?function|"
    r"function.{0,40}does not exist": _GRANTS,
}
SCORE_LOCALLY = 'To score on this machine instead, set scorer = "local".'


def is_about_the_account(error: str) -> bool:
    return _fix(error) is not None


def is_about_length(error: str) -> bool:
    return bool(re.search(r"context window|too long|(exceed|max|too many).{0,40}token|token limit", error, re.I))


def explain(error: str) -> str:
    return f"Cortex cannot be used: {error.rstrip('.')}. {_fix(error) or 'Try again later.'} {SCORE_LOCALLY}"


def _fix(error: str) -> str | None:
    return next((fix for sign, fix in _FIXES.items() if re.search(sign, error, re.IGNORECASE)), None)
