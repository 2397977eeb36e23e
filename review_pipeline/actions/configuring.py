"""Changing a home's settings and secrets, around the user's comments."""

import os
from collections.abc import Callable, Iterable, Mapping

from pydantic import ValidationError

from review_pipeline.actions.new_home import prepare_home
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.common.files import write_privately
from review_pipeline.config.home import Home
from review_pipeline.config.place_entries import with_settings
from review_pipeline.config.settings import ENV_PREFIX, Settings, read_settings_text
from review_pipeline.config.variables import with_variable
from review_pipeline.sources.outscraper.client import KEY_VARIABLE, OutscraperClient


def change_settings(home: Home, **values: object) -> Home:
    """Saves all the values or none. One that a variable overrides is refused, since saving it would do nothing."""
    try:
        checked = Settings.model_validate(values)
    except ValidationError as error:
        messages = {str(each["loc"][0]): each["msg"].removeprefix("Value error, ") for each in error.errors()}
        raise FieldErrors({name: f"{message}." for name, message in messages.items()}) from None
    changed = {name: getattr(checked, name) for name in values}
    of_variables = [name for name in changed if ENV_PREFIX + name.upper() in home.environment]
    if overridden := [name for name in of_variables if changed[name] != getattr(home.settings, name)]:
        advice = "The variable {} sets this. Change or delete it there, in .env or wherever the app is started."
        raise FieldErrors({name: advice.format(ENV_PREFIX + name.upper()) for name in overridden})
    return prepare_home(home.edit_settings(lambda text: with_settings(text, changed)))


def has_key(home: Home) -> bool:
    return KEY_VARIABLE in home.environment


def save_key(home: Home, key: str) -> Home:
    """Saves the key once Outscraper has accepted it. That check costs nothing."""
    key = key.strip().removeprefix(f"{KEY_VARIABLE}=").strip("\"'“”")
    if not key:
        raise UserError("Paste the key first.")
    OutscraperClient.from_home(Home(home.root, overrides={KEY_VARIABLE: key})).balance()
    return change_variable(home, KEY_VARIABLE, lambda _: key)


def change_variable(home: Home, name: str, change: Callable[[str], str]) -> Home:
    """Changes a variable in `.env`, which only its owner can then read. An empty value drops the variable."""
    refuse_if_inherited([name])
    with home.settings_lock():
        _write_variables(home, {name: change(home.reread().environment.get(name, ""))})
    return home.reread()


def change_variables(home: Home, values: Mapping[str, str]) -> Home:
    """Sets variables that belong together, such as an address and its key, in one write."""
    with home.settings_lock():
        _write_variables(home, values)
    return home.reread()


def refuse_if_inherited(names: Iterable[str]) -> None:
    if name := next(filter(os.environ.get, names), None):
        raise UserError(f"{name} is set where the app was started, and that wins over .env. Change it there.")


def _write_variables(home: Home, values: Mapping[str, str]) -> None:
    path = (home.root / ".env").resolve()
    text = read_settings_text(path)
    for name, value in values.items():
        text = with_variable(text, name, value or None)
    write_privately(path, text.encode())
