"""Correcting a place's themes."""

from typing import Any
from urllib.parse import urlencode

from starlette.responses import Response

from review_pipeline.actions import themes as actions
from review_pipeline.app.asking import asked
from review_pipeline.app.context import RequestContext
from review_pipeline.app.editing import Values, edited, shown
from review_pipeline.app.forms import Form
from review_pipeline.app.paging import paged
from review_pipeline.app.routing import get, post
from review_pipeline.common.errors import UserError
from review_pipeline.config.roles import Role
from review_pipeline.queries.corrections import AddedProblem
from review_pipeline.queries.themes import read_theme, read_themes
from review_pipeline.reviews.user_actions import ActionKind, UserAction

_PER_PAGE = 20


def themes(context: RequestContext) -> Response:
    """All of a place's themes, or the reviews of the one that is asked for."""
    place_id = _place(context)
    if not (theme_id := asked(context, "theme")):
        return _page(context, "list", themes=read_themes(context.view, place_id))
    theme = read_theme(context.view, place_id, theme_id)
    return _page(context, "theme", theme=theme, page=paged(context, theme.newest_first, _PER_PAGE))


def mark(context: RequestContext) -> Response:
    place_id, is_back = _place(context), bool(context.text("undo"))
    about = {"theme": context.text("theme"), "review": context.text("review")}
    review = actions.mark_review(
        context.view, place_id, *about.values(), is_excluded=not is_back, version_id=context.text("version")
    )
    whose, back = f"The review by {review.author_title or 'a Google user'}", context.text("back")
    back = back or _address(place_id, about["theme"])
    if is_back:
        return context.redirect(back, f"{whose} is no longer marked.")
    undo = f"/themes/{place_id}/mark", about | {"back": back, "undo": "1"}
    return context.redirect(back, f"{whose} no longer counts here, unless it is edited.", undo)


def editor(context: RequestContext) -> Response:
    """The form for a problem of one's own. It is sent to search and to preview too, so that nothing typed is lost."""
    editing = actions.ProblemEditor(context.view, _place(context), "" if _removal(context) else asked(context, "theme"))
    is_sent, saved = context.request.method == "POST", editing.saved
    keys = context.texts("example") if is_sent else [*map(actions.example_key, saved.examples if saved else ())]
    words, offered, chosen = context.text("words"), [], editing.chosen(keys)
    try:
        offered = editing.offered(words)
    except UserError as error:
        text = str(error) if context.is_operator else "That search did not work. Try other words."
        context.problems = {**context.problems, "words": text}
    return _page(
        context,
        "editor",
        saved=saved,
        shown=shown(context, _values(saved)) if saved else {},
        typed=lambda form: Form(context.form, context.unshown, form.id) if is_sent else form,
        words=words,
        choices={actions.example_key(quote): quote for quote in (*chosen, *offered)},
        keys=keys,
        is_found=bool(offered),
        matches=editing.preview(keys),
        step=context.text("step"),
        most={"name": actions.MAX_NAME_CHARS, "remedy": actions.MAX_REMEDY_CHARS},
    )


def save(context: RequestContext) -> Response:
    place_id = _place(context)
    if context.text("step") != "save":
        return editor(context)
    with context.site.editing:
        if removal := _removal(context):
            raise UserError(f"This problem was removed {context.work.by(removal)}. Save again to add it anew.")
        editing = actions.ProblemEditor(context.view, place_id, context.text("theme"))
        values: dict[str, Any] = {**_values(editing.saved), **edited(context, _values(editing.saved))}
        problem = editing.save(values["name"], values["remedy"], values["example"])
    return context.redirect(_address(place_id, problem.theme_id), "Saved. These reviews count for it.")


def remove(context: RequestContext) -> Response:
    place_id, is_back = _place(context), bool(context.text("undo"))
    problem = actions.remove_problem(context.view, place_id, context.text("theme"), is_removed=not is_back)
    if is_back:
        return context.redirect(_address(place_id, problem.theme_id), "The problem is back.")
    undo = f"/themes/{place_id}/remove", {"theme": problem.theme_id, "undo": "1"}
    return context.redirect(f"/themes/{place_id}", f"Removed the problem: {problem.name}.", undo)


def _values(problem: AddedProblem | None) -> Values:
    if not problem:
        return {"name": "", "remedy": "", "example": []}
    keys = [*map(actions.example_key, problem.examples)]
    return {"name": problem.name, "remedy": problem.remedy or "", "example": keys}


def _removal(context: RequestContext) -> UserAction | None:
    """The action that removed the form's problem while the form was open."""
    last = context.work.last(_place(context), ActionKind.PROBLEM, theme_id=context.text("theme"))
    return last if last and last.facts["is_removed"] else None


def _place(context: RequestContext) -> str:
    return context.view.own_place(context.path["place_id"])


def _address(place_id: str, theme_id: str) -> str:
    return f"/themes/{place_id}?{urlencode({'theme': theme_id})}"


def _page(context: RequestContext, name: str, **values: object) -> Response:
    place_id = _place(context)
    of_place = {"place_id": place_id, "here": f"/themes/{place_id}", "place_name": context.view.directory.own[place_id]}
    return context.page(f"themes/{name}.html", **of_place, is_scorer_on=context.view.reader.is_scoring, **values)


ROUTES = [
    get("/themes/{place_id}", themes, role=Role.VIEWER),
    post("/themes/{place_id}/mark", mark, role=Role.MANAGER),
    get("/themes/{place_id}/own", editor, role=Role.MANAGER),
    post("/themes/{place_id}/own", save, editor, role=Role.MANAGER),
    post("/themes/{place_id}/remove", remove, role=Role.MANAGER),
]
