"""The guide: from an empty home to the first pull. Later it adds a place or competitors, in fewer steps."""

from collections.abc import Callable
from functools import wraps
from math import ceil
from typing import Any

from starlette.responses import Response

from review_pipeline.actions.configuring import has_key, save_key
from review_pipeline.actions.finding import BY_NAME_LIMIT, NEARBY_LIMIT, Finder
from review_pipeline.actions.recipients import list_recipients
from review_pipeline.actions.setting_up import Draft, drafting, estimate, first_load_usd, read_draft, track_chosen
from review_pipeline.app import choices
from review_pipeline.app.editing import edited, shown
from review_pipeline.app.forms import blaming
from review_pipeline.app.routing import Screen, get, post
from review_pipeline.app.visit import Visit
from review_pipeline.app.wording import KINDS, in_the_app, likely_kind
from review_pipeline.archive.budget import Budget
from review_pipeline.errors import FieldErrors, UserError

_STEPS = {
    "key": "Your key",
    "business": "Your business",
    "competitors": "Competitors",
    "kind": "Kind of business",
    "cost": "Cost and cap",
    "messages": "Friday message",
}
_ONLY_AT_FIRST = ("key", "kind", "messages")
_OF_COST = ("monthly_budget_usd", "daily_watch")


def _steps(visit: Visit) -> dict[str, str]:
    if not visit.home.settings.places:
        return _STEPS
    wanted = () if has_key(visit.home) else ("key",)
    return {step: name for step, name in _STEPS.items() if step in wanted or step not in _ONLY_AT_FIRST}


def _page(visit: Visit, step: str, draft: Draft, **values: Any) -> Response:
    if visit.home.settings.offline:
        return visit.page("setup/offline.html")
    if step not in _steps(visit):  # Reached by the Back button, once the guide is done.
        return visit.redirect("/setup", " ".join(visit.problems.values()))
    usd_per_place = visit.home.settings.usd_per_place
    prices = {"search_usd": BY_NAME_LIMIT * usd_per_place, "nearby_usd": NEARBY_LIMIT * usd_per_place}
    return visit.page(f"setup/{step}.html", step=step, steps=_steps(visit), draft=draft, **prices, **values)


def _after_the_business(screen: Callable[[Visit, Draft], Response]) -> Screen:
    @wraps(screen)
    def checked(visit: Visit) -> Response:
        draft = read_draft(visit.home)
        return screen(visit, draft) if draft.own else visit.redirect("/setup")

    return checked


def resume(visit: Visit) -> Response:
    if not has_key(visit.home):
        return visit.redirect("/setup/key")
    is_half_done = read_draft(visit.home).own and not visit.home.settings.places
    return visit.redirect("/setup/competitors" if is_half_done else "/setup/business")


def key(visit: Visit) -> Response:
    return _page(visit, "key", read_draft(visit.home), has_key=has_key(visit.home))


def take_key(visit: Visit) -> Response:
    if visit.text("key") or not has_key(visit.home):
        with blaming("key"):
            save_key(visit.home, visit.text("key"))
    return visit.redirect("/setup/business", "The key works, and is saved." if visit.text("key") else "")


def business(visit: Visit) -> Response:
    return _page(visit, "business", read_draft(visit.home))


def search(visit: Visit) -> Response:
    if not visit.text("words"):
        raise FieldErrors({"words": "Type the name of your business, and its town."})
    with blaming("words"), drafting(visit.home) as draft:
        draft.search(Finder(visit.home), visit.text("words"))
    return visit.redirect("/setup/business")


def choose(visit: Visit) -> Response:
    with drafting(visit.home) as draft:
        listings = {each.place_id: each for found in draft.searches.values() for each in found}
        if visit.text("place") not in listings:
            raise FieldErrors({"place": "Choose your business from the list."})
        draft.choose(listings[visit.text("place")])
        if visit.text("then") == "skip":
            draft.rival_ids = []
            return _after_competitors(visit)
        return _offer_nearby(visit, draft)


def add_competitors(visit: Visit) -> Response:
    """For a place that is tracked already."""
    if not has_key(visit.home):
        return visit.redirect("/setup/key")
    with drafting(visit.home) as draft:
        draft.choose(Finder(visit.home).locate(visit.directory.find(visit.text("place"))))
        return _offer_nearby(visit, draft)


def _offer_nearby(visit: Visit, draft: Draft) -> Response:
    try:
        draft.search_nearby(Finder(visit.home))
    except UserError as error:
        return visit.redirect("/setup/competitors", in_the_app(str(error)))
    return visit.redirect("/setup/competitors")


@_after_the_business
def competitors(visit: Visit, draft: Draft) -> Response:
    return _page(visit, "competitors", draft)


@_after_the_business
def tick_competitors(visit: Visit, _: Draft) -> Response:
    """The ticks and the search share a form, so that searching loses no tick."""
    with drafting(visit.home) as draft:
        draft.rival_ids = visit.texts("rival")
        if not (visit.text("then") == "search" or (visit.text("then") == "enter" and visit.text("words"))):
            return _after_competitors(visit)
        with blaming("words"):
            if not visit.text("words"):
                raise UserError("Type a name or a trade.")
            if not draft.search_nearby(Finder(visit.home), visit.text("words")):
                raise UserError("Nothing nearby was found for that. Try the name as Google spells it, or its link.")
    return visit.redirect("/setup/competitors")


def _after_competitors(visit: Visit) -> Response:
    return visit.redirect("/setup/kind" if "kind" in _steps(visit) else "/setup/cost")


@_after_the_business
def kind(visit: Visit, draft: Draft) -> Response:
    settings, types = visit.home.settings, " ".join(draft.own.types[:1] if draft.own else ())
    chosen = settings.preset if "preset" in settings.model_fields_set else likely_kind(types)
    return _page(visit, "kind", draft, kinds=KINDS, chosen=chosen)


def take_kind(visit: Visit) -> Response:
    choices.save_settings(visit, {"preset": visit.text("preset")})
    return visit.redirect("/setup/cost")


@_after_the_business
def cost(visit: Visit, draft: Draft) -> Response:
    home = visit.home
    new = [each for each in draft.chosen if each.place_id not in home.settings.tracked]
    month, spent = estimate(home.settings, new), Budget(home, visit.archive).spent_usd()
    current = choices.current_settings(home, *_OF_COST)
    return _page(
        visit,
        "cost",
        draft,
        new=new,
        month=month,
        first_usd=first_load_usd(home.settings, new),
        spent=spent,
        advised=ceil(max(spent + month.first_loads_usd + month.usual_usd, month.advised_usd)),
        current=current,
        shown=shown(visit, current),
        daily_usd=choices.daily_watch_usd(home),
    )


def take_cost(visit: Visit) -> Response:
    with visit.site.editing:
        choices.save_settings(visit, edited(visit, choices.current_settings(visit.home.reread(), *_OF_COST)))
    return visit.redirect("/setup/messages") if "messages" in _steps(visit) else start(visit)


@_after_the_business
def messages(visit: Visit, draft: Draft) -> Response:
    first_usd = first_load_usd(visit.home.settings, draft.chosen)
    return _page(visit, "messages", draft, recipients=list_recipients(visit.home), first_usd=first_usd)


def take_address(visit: Visit) -> Response:
    choices.add_tested_address(visit)
    return visit.redirect("/setup/messages", "A sample is on its way, and the address is saved.")


def start(visit: Visit) -> Response:
    if new_ids := track_chosen(visit.home, visit.text("places").split()):
        visit.site.follow_time_zone()
        visit.site.jobs.start("pull", visit.home, "run", *new_ids)
    elif not any(not job.is_over for job in visit.jobs):
        visit.refresh_tables()
    return visit.redirect("/activity")


ROUTES = [
    get("/setup", resume),
    get("/setup/key", key),
    post("/setup/key", take_key, key),
    get("/setup/business", business),
    post("/setup/business", search, business),
    post("/setup/choose", choose, business),
    post("/setup/nearby", add_competitors),
    get("/setup/competitors", competitors),
    post("/setup/competitors", tick_competitors, competitors),
    get("/setup/kind", kind),
    post("/setup/kind", take_kind, kind),
    get("/setup/cost", cost),
    post("/setup/cost", take_cost, cost),
    get("/setup/messages", messages),
    post("/setup/messages", take_address, messages),
    post("/setup/start", start, messages),
]
