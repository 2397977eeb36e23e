"""A second opinion on our SQL, since fakesnow accepts much that Snowflake does not. It shares no code with fakesnow."""

from functools import cache

from sqlfluff.core import FluffConfig, Linter

# Each has a page under docs.snowflake.com/en/sql-reference/functions/.
DOCUMENTED_FUNCTIONS = {
    *("AI_COMPLETE", "AI_SENTIMENT", "ARRAY_CONSTRUCT", "AVG", "CAST", "COALESCE", "CONVERT_TIMEZONE", "COUNT"),
    *("CURRENT_SCHEMA", "DATE_PART", "FLATTEN", "LISTAGG", "MAX", "MIN", "PARSE_JSON", "ROW_NUMBER", "SUM"),
    *("CONTAINS", "DATE_TRUNC", "HASH", "LAG", "LOWER", "TO_VARIANT", "TRY_PARSE_JSON"),
}
_TABLE_LITERAL = "TABLE"  # Syntax, which the parser reads as a function.
_DDL = ("CREATE", "ALTER", "DROP", "COMMENT")


def check_statements(statements):
    for sql in dict.fromkeys(statements):
        assert not problems(sql), f"{problems(sql)} in: {sql}"


def ddl_inside_transactions(statements):
    """On Snowflake, each would commit half a write. For the statements of one session."""
    found, is_open = [], False
    for sql in statements:
        if sql.startswith(("BEGIN", "COMMIT", "ROLLBACK")):
            is_open = sql.startswith("BEGIN")
        elif is_open and sql.startswith(_DDL):
            found.append(sql)
    return found


@cache
def problems(sql):
    # The driver's placeholder is no part of the dialect.
    parsed = _linter().parse_string(sql.replace("?", "'bound'"))
    if parsed.violations:
        return [violation.desc() for violation in parsed.violations]
    called = {segment.raw.upper() for segment in parsed.tree.recursive_crawl("function_name")}
    return [f"{name} is not documented" for name in sorted(called - DOCUMENTED_FUNCTIONS - {_TABLE_LITERAL})]


@cache
def _linter():
    return Linter(config=FluffConfig(overrides={"dialect": "snowflake", "templater": "raw"}))
