"""Choosing the home's language model. Its name is a setting; its address and key are secrets, and go in `.env`."""

import re
from contextlib import suppress

from review_pipeline.actions.configuring import change_settings, change_variables, refuse_if_inherited
from review_pipeline.common.errors import FieldErrors
from review_pipeline.config.home import Home
from review_pipeline.config.language_model import CORTEX, KEY_VARIABLE, URL_VARIABLE, chosen_model, parse_endpoint

_NAME = re.compile(r"(?!sk-|.*://)[\w.:/@+-]{1,200}")  # Neither a key nor an address, since the name is shown.


def save_model(home: Home, name: str, url: str, key: str) -> Home:
    """An empty address or key keeps the saved one, except that a key never goes to another host than it was for."""
    if not _NAME.fullmatch(name):
        raise FieldErrors({"language_model": "Give the model’s name as its server lists it, such as llama3.2."})
    if name.lower() == CORTEX:
        chosen_model(home.with_settings(language_model=CORTEX))
        return change_settings(home, language_model=CORTEX)
    saved = {variable: home.environment.get(variable, "") for variable in (URL_VARIABLE, KEY_VARIABLE)}
    url = url or saved[URL_VARIABLE]
    with suppress(FieldErrors):
        if not key and parse_endpoint(url, "").host == parse_endpoint(saved[URL_VARIABLE], "").host:
            key = saved[KEY_VARIABLE]
    parse_endpoint(url, key)
    changes = {each: value for each, value in {URL_VARIABLE: url, KEY_VARIABLE: key}.items() if value != saved[each]}
    refuse_if_inherited(changes)
    return change_variables(change_settings(home, language_model=name), changes)


def remove_model(home: Home) -> Home:
    """Turns the model off, and deletes its address and key from `.env`."""
    home = change_settings(home, language_model="")
    return change_variables(home, dict.fromkeys((URL_VARIABLE, KEY_VARIABLE), ""))
