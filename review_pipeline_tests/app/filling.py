"""Forms as a browser would send them, without the cost of one."""

from dataclasses import dataclass

from bs4 import BeautifulSoup


def soup(response):
    return BeautifulSoup(response.text, "html.parser")


def errors(response):
    """By the name of the field that each stands beside."""
    found = soup(response).select(".field-error")
    return {each.find_parent(class_="field").select_one("[name]")["name"]: each.get_text() for each in found}


@dataclass
class Form:
    app: object
    action: str
    fields: dict

    def send(self, action=None, files=None, **changes):
        """A list is ticks, and None is an empty box."""
        return self.app.session.post(self.app.url + (action or self.action), self.fields | changes, files=files)


def form_in(app, page, action=None):
    """`page` is a path, or the answer to an earlier form."""
    page = app.get(page) if isinstance(page, str) else page
    form = soup(page).select_one(f'form[action="{action}"]' if action else "main form.fields")
    fields = {}
    for control in form.select("input[name]:not([type=file]), textarea, select"):
        if control.get("type") in ("checkbox", "radio") and not control.has_attr("checked"):
            continue
        chosen = control.select_one("[selected]") or control.select_one("option") or control
        fields.setdefault(control["name"], []).append(chosen.get("value", chosen.get_text()))
    return Form(app, form["action"], fields)


def files_of(folder):
    """Without locks and caches, and the database that reading may create."""
    paths = (each for each in folder.rglob("*") if each.is_file() and each.suffix not in (".lock", ".queue", ".duckdb"))
    return {path: path.read_bytes() for path in paths if not path.is_relative_to(folder / "data" / "cache")}
