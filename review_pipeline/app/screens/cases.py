"""The list of cases, and one case from sending it to its end."""

from starlette.convertors import StringConvertor, register_url_convertor
from starlette.responses import Response

from review_pipeline.access.content_policy import policy_for
from review_pipeline.actions.cases import undo_move, update_case
from review_pipeline.app.asking import typed_day
from review_pipeline.app.context import RequestContext
from review_pipeline.app.editing import edited, shown
from review_pipeline.app.routing import get, post
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.config.roles import Role
from review_pipeline.outputs.covers import Listing, cover_text
from review_pipeline.outputs.evidence import Packet, make_packet
from review_pipeline.outputs.timeline import timeline
from review_pipeline.queries.cases import find_case, list_cases, most_pressing_first
from review_pipeline.queries.google import google
from review_pipeline.queries.scope import NotFound
from review_pipeline.reviews.cases.case_list import CaseList
from review_pipeline.reviews.cases.models import Case, Kind, Stage
from review_pipeline.text.replies.checking import PublicReply, check_public
from review_pipeline.text.replies.privacy import is_private

_FLASH_MESSAGES = {
    Stage.SENT: "Recorded as sent. We will remind you if no answer comes.",
    Stage.APPEALED: "The appeal is recorded.",
    Stage.LOST: "Recorded that Google said no.",
    Stage.WON: "Recorded as won.",
    Stage.DROPPED: "Dropped.",
}


class _CaseId(StringConvertor):
    regex = "[0-9a-f]{8}"  # So that /cases/new is not taken for a case, whichever route comes first.


register_url_convertor("case", _CaseId())


def listing(context: RequestContext) -> Response:
    names = context.view.directory.own_on_google
    cases = most_pressing_first(list_cases(context.view, names), context.home.clock())
    return context.page("cases/list.html", cases=cases, names=names, now=context.home.clock())


def show(context: RequestContext) -> Response:
    (case_list, case), home = _find(context), context.home
    place, items = Listing.of(context.view, case_list), case.to_show_google
    returning = items if case.kind is Kind.RESTORE and is_private(home.settings.preset_of(case.place_id)) else []
    name, answers = (
        context.view.directory.name(case.place_id),
        (item.held.owner_answer for item in returning if item.held),
    )
    replies = check_public(context.view.reader, [PublicReply(answer, name) for answer in answers if answer])
    return context.page(
        "cases/case.html",
        case=case,
        place=place,
        name=name,
        now=home.clock(),
        cover=cover_text(place, items, case) if items else None,
        google=google(),
        route=google().route_of(case),
        timeline=timeline(case, context.work.team),
        shown=shown(context, _editable(case)),
        risky_replies=[reply.text for reply, checked in replies.items() if checked.disclosures],
    )


def update(context: RequestContext) -> Response:
    _, before = _find(context)
    status, seen = _stage(context.text("status")), _stage(context.text("seen"))
    changes = edited(context, {name: value for name, value in _editable(before).items() if name in context.form})
    if context.text("needs") and not context.text(context.text("needs")):
        raise FieldErrors({context.text("needs"): "Choose at least one." if status else "Fill this in first."})
    case = update_case(
        context.view,
        before.case_id,
        status=status,
        review_ids=context.texts("review"),
        day=typed_day(context) if context.text("day") else None,
        google_case_number=changes.get("number"),
        reason=changes.get("reason"),
        is_chase=bool(context.text("chase")),
        seen_status=seen,
    )
    path = f"/cases/{case.case_id}"
    if status and case.moves:
        return context.redirect(path, _FLASH_MESSAGES[status], (f"{path}/undo", {"step": case.moves[-1].step_id}))
    return context.redirect(path, "Recorded. The wait starts again today." if context.text("chase") else "Saved.")


def undo(context: RequestContext) -> Response:
    case = undo_move(context.view, _find(context)[1].case_id, context.text("step"))
    return context.redirect(f"/cases/{case.case_id}", "Taken back.")


def download(context: RequestContext) -> Response:
    disposition = f'attachment; filename="evidence-{_find(context)[1].case_id}.zip"'
    return Response(
        _packet(context).zipped(), media_type="application/zip", headers={"Content-Disposition": disposition}
    )


def packet_file(context: RequestContext) -> Response:
    name = context.path["name"]
    if (content := _packet(context).files.get(name)) is None:
        raise NotFound("The packet has no such file.")
    if name.startswith("screenshots/"):
        return Response(content, media_type=f"image/{name.rpartition('.')[2]}")
    if name != "index.html":
        return Response(content, media_type="text/plain", headers={"Content-Disposition": "attachment"})
    return Response(content, media_type="text/html", headers=policy_for(content.decode()))


def _editable(case: Case) -> dict[str, str]:
    return {"number": case.google_case_number or "", "reason": case.reason or ""}


def _packet(context: RequestContext) -> Packet:
    case_list, case = _find(context)
    if not case.in_packet:
        raise NotFound("What this case was about has been discarded.")
    return make_packet(context.view, case_list, case.in_packet, case)


def _find(context: RequestContext) -> tuple[CaseList, Case]:
    try:
        return find_case(context.view, context.path["case_id"])
    except NotFound:
        raise NotFound("There is no such case in this home.") from None


def _stage(name: str) -> Stage | None:
    if name and name not in set(Stage):
        raise UserError("A case has no such status.")
    return Stage(name) if name else None


ROUTES = [
    get("/cases", listing, role=Role.VIEWER),
    get("/cases/{case_id:case}", show, role=Role.VIEWER),
    post("/cases/{case_id:case}", update, show, role=Role.MANAGER),
    post("/cases/{case_id:case}/undo", undo, show, role=Role.MANAGER),
    get("/cases/{case_id:case}/packet.zip", download, role=Role.VIEWER),
    get("/cases/{case_id:case}/packet/{name:path}", packet_file, role=Role.VIEWER),
]
