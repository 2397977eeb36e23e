"""Snowflake has no read-only session, so a user's query is examined before it is sent."""

from sqlglot import Dialect, TokenType, exp
from sqlglot.errors import SqlglotError

from review_pipeline.errors import UserError

_READING_WORDS = ("SELECT", "WITH", "(", "SHOW", "DESC", "DESCRIBE")
_WRITING = (exp.DML, exp.DDL, exp.Drop, exp.Command, exp.Into, exp.Lock)
_REFUSAL = "Give exactly one read-only statement, such as a SELECT."


def refuse_unless_read_only(sql: str) -> None:
    dialect = Dialect.get_or_raise("snowflake")
    try:
        tokens = dialect.tokenize(sql)
        if not tokens or tokens[0].text.upper() not in _READING_WORDS:
            raise UserError(_REFUSAL)
        for token in tokens:
            name = "" if token.token_type is TokenType.STRING else token.text.upper()
            # `->>` chains statements, SYSTEM$ functions act on the account, and NEXTVAL moves a sequence.
            if name in ("->>", "NEXTVAL", "GETNEXTVAL") or name.startswith("SYSTEM$"):
                raise UserError(f"{_REFUSAL} It may not use {name}.")
        parsed = dialect.parser().parse(tokens, sql)
    except (SqlglotError, RecursionError) as error:
        raise UserError(f"The query failed: {str(error).splitlines()[0]} {_REFUSAL}") from None
    statements = [statement for statement in parsed if statement and not isinstance(statement, exp.Semicolon)]
    if len(statements) != 1 or statements[0].find(*_WRITING):
        raise UserError(_REFUSAL)
