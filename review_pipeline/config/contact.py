"""How a business can be reached, and how it signs: what its reply drafts carry."""

import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from review_pipeline.common.errors import FieldErrors

_MOST_CHARACTERS = 200


def _phone(text: str) -> str:
    text = " ".join(text.split())
    if sum(map(str.isdigit, text)) < 3 or len(text) > 60 or not text.isprintable():
        raise ValueError(f"{text[:60]!r} is no phone number; write it as callers should read it")
    return text


def _email(text: str) -> str:
    text = text.strip()
    if not re.fullmatch(r"[^\s@]{1,64}@[^\s@]{1,120}\.\w+", text) or not text.isprintable():
        raise ValueError(f"{text[:60]!r} is no email address")
    return text


def _signature(text: str) -> str:
    lines = [" ".join(line.split()) for line in text.encode(errors="replace").decode().strip().splitlines()]
    if not 0 < len(text := "\n".join(lines)) <= _MOST_CHARACTERS:
        raise ValueError(f"a signature has 1 to {_MOST_CHARACTERS} characters")
    return text


class Contact(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    phone: Annotated[str, AfterValidator(_phone)] | None = None
    email: Annotated[str, AfterValidator(_email)] | None = None
    signature: Annotated[str, AfterValidator(_signature)] | None = None

    @classmethod
    def checked(cls, typed: Mapping[str, str | None]) -> dict[str, str | None]:
        """The typed fields as they are stored, with None for each that is empty. Raises FieldErrors."""
        try:
            entry = cls.model_validate({name: value for name, value in typed.items() if value})
        except ValidationError as error:
            said = ((each["loc"][0], each["msg"].removeprefix("Value error, ")) for each in error.errors())
            raise FieldErrors({str(name): f"{text[0].upper()}{text[1:]}." for name, text in said}) from None
        return {name: getattr(entry, name) for name in typed}
