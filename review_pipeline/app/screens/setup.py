"""The guide: from an empty home to the first pull. Later it adds a place or competitors, in fewer steps."""

from collections.abc import Callable
from functools import wraps
from math import ceil
from typing import Any

from starlette.responses import Response

from review_pipeline.actions.configuring import has_key, save_key
from review_pipeline.actions.finding import BY_NAME_LIMIT, NEARBY_LIMIT, Finder
from review_pipeline.actions.first_loads import FirstLoads, estimate, price_first_loads
from review_pipeline.actions.places import checked_place
from review_pipeline.actions.recipients import list_recipients
from review_pipeline.actions.setting_up import Draft, drafting, read_draft, track_chosen, unlinked_imports
from review_pipeline.app import choices
from review_pipeline.app.context import RequestContext
from review_pipeline.app.editing import edited, shown
from review_pipeline.app.forms import blaming
from review_pipeline.app.routing import Screen, get, post
from review_pipeline.app.wording import PRESET_LABELS, likely_preset
from review_pipeline.archive.budget import Budget
from review_pipeline.archive.pulls import archived_places
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.common.problems import for_owner
from review_pipeline.config.home import Home
from review_pipeline.config.roles import Role
from review_pipeline.ingest.place_search import Listing

_STEPS = {
    "key": "Your key",
    "business": "Your business",
    "competitors": "Competitors",
    "kind": "Kind of business",
    "cost": "Cost and cap",
    "messages": "Friday message",
}
_OF_COST = ("monthly_budget_usd", "daily_watch")


def _steps(context: RequestContext) -> dict[str, str]:
    if not context.home.settings.places:
        return _STEPS
    wanted = {"key": not has_key(context.home), "kind": _may_differ(context.home), "messages": False}
    return {step: name for step, name in _STEPS.items() if wanted.get(step, True)}


def _may_differ(home: Home) -> bool:
    """Whether the business that is being added may be of another kind than the home's."""
    draft, settings = read_draft(home), home.settings
    if not draft.own or draft.own.place_id in settings.tracked:
        return False
    return len(settings.presets) > 1 or _likely(draft) not in ("general", settings.preset)


def _likely(draft: Draft) -> str:
    return likely_preset(" ".join(draft.own.types[:1] if draft.own else ()))


def _page(context: RequestContext, step: str, draft: Draft, template: str = "", **values: Any) -> Response:
    if context.home.settings.offline:
        return context.page("setup/offline.html")
    if step not in _steps(context):  # Reached by the Back button, once the guide is done.
        return context.redirect("/setup", " ".join(context.problems.values()))
    usd_per_place = context.home.settings.usd_per_place
    prices = {"search_usd": BY_NAME_LIMIT * usd_per_place, "nearby_usd": NEARBY_LIMIT * usd_per_place}
    return context.page(
        f"setup/{template or step}.html",
        step=step,
        steps=_steps(context),
        draft=draft,
        role_of=lambda place_id: context.view.directory.role(place_id),
        **prices,
        **values,
    )


def _after_the_business(screen: Callable[[RequestContext, Draft], Response]) -> Screen:
    @wraps(screen)
    def checked(context: RequestContext) -> Response:
        draft = read_draft(context.home)
        return screen(context, draft) if draft.own else context.redirect("/setup")

    return checked


def resume(context: RequestContext) -> Response:
    if not has_key(context.home):
        return context.redirect("/setup/key")
    is_half_done = read_draft(context.home).own and not context.home.settings.places
    return context.redirect("/setup/competitors" if is_half_done else "/setup/business")


def key(context: RequestContext) -> Response:
    return _page(context, "key", read_draft(context.home), has_key=has_key(context.home))


def take_key(context: RequestContext) -> Response:
    if context.text("key") or not has_key(context.home):
        with blaming("key"):
            save_key(context.home, context.text("key"))
    return context.redirect("/setup/business", "The key works, and is saved." if context.text("key") else "")


def business(context: RequestContext) -> Response:
    draft, imported_ids = read_draft(context.home), unlinked_imports(context.view)
    # Someone who imported one business, and now looks for their first, most likely means that one.
    is_likely = (
        imported_ids == archived_places(context.view.archive)[:2] == imported_ids[:1]
        and not context.home.settings.places
    )
    likely_id = draft.imported_id if draft.own else next(iter(imported_ids), None) if is_likely else None
    return _page(context, "business", draft, imported_ids=imported_ids, likely_id=likely_id)


def search(context: RequestContext) -> Response:
    if not context.text("words"):
        raise FieldErrors({"words": "Type the name of your business, and its town."})
    with blaming("words"), drafting(context.home) as draft:
        draft.search(Finder(context.home), context.text("words"))
    return context.redirect("/setup/business")


def choose(context: RequestContext) -> Response:
    with drafting(context.home) as draft:
        listings = {each.place_id: each for found in draft.searches.values() for each in found}
        if context.text("place") not in listings:
            raise FieldErrors({"place": "Choose your business from the list."})
        own = listings[context.text("place")]
        role = context.view.directory.role(own.place_id)
        if role in ("competitor", "removed") and context.text("was") != role:
            return _page(context, "business", draft, "confirm", listing=own, role=role)
        draft.choose(own)
        draft.roles[own.place_id], draft.imported_id = role, context.text("imported") or None
        if context.text("then") != "skip":
            return _offer_nearby(context, draft)
        draft.rival_ids = []
    return _after_competitors(context)  # It reads the draft, which is saved by now.


def add_competitors(context: RequestContext) -> Response:
    """Opens the guide's competitors step for a place that is tracked already."""
    if not has_key(context.home):
        return context.redirect("/setup/key")
    place_id = context.view.directory.find(context.text("place"))
    if context.view.directory.role(place_id) != "own":
        raise UserError("Only your own places have competitors, and this one is not among them.")
    with drafting(context.home) as draft:
        draft.choose(Finder(context.home).locate(place_id))
        draft.roles[place_id], draft.imported_id = "own", None
        return _offer_nearby(context, draft)


def _offer_nearby(context: RequestContext, draft: Draft) -> Response:
    try:
        draft.search_nearby(Finder(context.home))
    except UserError as error:
        return context.redirect("/setup/competitors", for_owner(str(error)))
    return context.redirect("/setup/competitors")


@_after_the_business
def competitors(context: RequestContext, draft: Draft) -> Response:
    return _page(context, "competitors", draft)


@_after_the_business
def tick_competitors(context: RequestContext, _: Draft) -> Response:
    """Saves the ticks, then searches or goes on. One form does both, so that searching loses no tick."""
    with drafting(context.home) as draft:
        roles = {place_id: context.view.directory.role(place_id) for place_id in context.texts("rival")}
        if mine := next((place_id for place_id, role in roles.items() if role == "own"), None):
            name = context.view.directory.name(mine)
            raise FieldErrors({"rival": f"{name} is one of your own. Untick it, or first change that under Settings."})
        draft.rival_ids, draft.roles = list(roles), draft.roles | roles
        if not (context.text("then") == "search" or (context.text("then") == "enter" and context.text("words"))):
            return _after_competitors(context)
        with blaming("words"):
            if not context.text("words"):
                raise UserError("Type a name or a trade.")
            if not draft.search_nearby(Finder(context.home), context.text("words")):
                raise UserError("Nothing nearby was found for that. Try the name as Google spells it, or its link.")
    return context.redirect("/setup/competitors")


def _after_competitors(context: RequestContext) -> Response:
    return context.redirect("/setup/kind" if "kind" in _steps(context) else "/setup/cost")


@_after_the_business
def kind(context: RequestContext, draft: Draft) -> Response:
    settings, likely = context.home.settings, _likely(draft)
    if settings.places and draft.own:
        known = draft.preset or settings.own_preset(draft.imported_id or draft.own.place_id)
        chosen = known or (settings.preset_of(draft.own.place_id) if likely == "general" else likely)
    else:
        # Importing a file saves "general" unless another kind is picked, so that one is no choice of the owner's.
        chosen = settings.preset if settings.preset != "general" else draft.preset or likely
    return _page(context, "kind", draft, kinds=PRESET_LABELS, chosen=chosen)


def take_kind(context: RequestContext) -> Response:
    """The first business's kind is the home's. A later one's is its own, and is saved when it is tracked."""
    if not context.home.settings.places:
        choices.save_settings(context, {"preset": context.text("preset")})
    with blaming("preset"), drafting(context.home) as draft:
        draft.preset = checked_place(place_id="unknown", preset=context.text("preset")).preset
    return context.redirect("/setup/cost")


def _new_places(home: Home, draft: Draft) -> list[Listing]:
    return [each for each in draft.chosen if each.place_id not in home.settings.tracked]


def _first_loads(context: RequestContext, draft: Draft) -> FirstLoads:
    home = context.home.reread()
    return price_first_loads(
        home, context.view.archive, _new_places(home, draft), draft.own.place_id if draft.own else ""
    )


@_after_the_business
def cost(context: RequestContext, draft: Draft) -> Response:
    home = context.home
    new = _new_places(home, draft)
    month, spent = estimate(home.settings, new), Budget(home, context.view.archive).spent_usd()
    current = choices.current_settings(home, *_OF_COST)
    return _page(
        context,
        "cost",
        draft,
        new=new,
        month=month,
        first=_first_loads(context, draft),
        spent=spent,
        advised=ceil(max(spent + month.first_loads_usd + month.usual_usd, month.advised_usd)),
        current=current,
        shown=shown(context, current),
        daily_usd=choices.daily_watch_usd(home),
        watch_usd=estimate(home.settings, new, daily_watch=True).usual_usd - month.usual_usd,
    )


def take_cost(context: RequestContext) -> Response:
    with context.site.editing:
        changes = edited(context, choices.current_settings(context.home.reread(), *_OF_COST))
        choices.save_settings(context, changes)
    if "messages" in _steps(context):
        return context.redirect("/setup/messages")
    # Here this button also buys, and the page spoke of the cap as it was.
    first = _first_loads(context, read_draft(context.home))
    if changes and (first.waiting_count or first.unknown_count):
        return context.redirect(
            "/setup/cost", "That is saved, and nothing is bought yet. See what it means, then press again."
        )
    return start(context)


@_after_the_business
def messages(context: RequestContext, draft: Draft) -> Response:
    return _page(
        context, "messages", draft, recipients=list_recipients(context.home), first=_first_loads(context, draft)
    )


def take_address(context: RequestContext) -> Response:
    choices.add_tested_address(context)
    return context.redirect("/setup/messages", "A sample is on its way, and the address is saved.")


def start(context: RequestContext) -> Response:
    if new_ids := track_chosen(context.view, context.text("places").split()):
        context.site.jobs.start("pull", context.home, "run", *new_ids)
    elif all(job.is_over for job in context.jobs):
        context.refresh_tables()
    return context.redirect("/activity")


ROUTES = [
    get("/setup", resume, role=Role.OPERATOR),
    get("/setup/key", key, role=Role.OPERATOR),
    post("/setup/key", take_key, key, role=Role.OPERATOR),
    get("/setup/business", business, role=Role.OPERATOR),
    post("/setup/business", search, business, role=Role.OPERATOR),
    post("/setup/choose", choose, business, role=Role.OPERATOR),
    post("/setup/nearby", add_competitors, role=Role.OPERATOR),
    get("/setup/competitors", competitors, role=Role.OPERATOR),
    post("/setup/competitors", tick_competitors, competitors, role=Role.OPERATOR),
    get("/setup/kind", kind, role=Role.OPERATOR),
    post("/setup/kind", take_kind, kind, role=Role.OPERATOR),
    get("/setup/cost", cost, role=Role.OPERATOR),
    post("/setup/cost", take_cost, cost, role=Role.OPERATOR),
    get("/setup/messages", messages, role=Role.OPERATOR),
    post("/setup/messages", take_address, messages, role=Role.OPERATOR),
    post("/setup/start", start, messages, role=Role.OPERATOR),
]
