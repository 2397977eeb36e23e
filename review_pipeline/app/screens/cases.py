"""The list of cases, and one case from sending it to its end."""

import base64
import hashlib
import re

from starlette.convertors import StringConvertor, register_url_convertor
from starlette.responses import Response

from review_pipeline.actions.cases import undo_move, update_case
from review_pipeline.app.asking import own_names, typed_day
from review_pipeline.app.routing import get, post
from review_pipeline.app.visit import NotFound, Visit
from review_pipeline.errors import FieldErrors, UserError
from review_pipeline.outputs.covers import Listing, cover_text
from review_pipeline.outputs.evidence import Packet, make_packet
from review_pipeline.outputs.timeline import timeline
from review_pipeline.queries.cases import UnknownCase, find_case, most_pressing_first, read_cases
from review_pipeline.queries.google import google
from review_pipeline.replies.checking import PublicReply, check_public
from review_pipeline.replies.privacy import is_private
from review_pipeline.reviews.cases.docket import Docket
from review_pipeline.reviews.cases.models import Case, Kind, Stage

_PACKET_POLICY = (
    "default-src 'none'; style-src 'sha256-{}'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
)
_SAID = {
    Stage.SENT: "Recorded as sent. We will remind you if no answer comes.",
    Stage.APPEALED: "The appeal is recorded.",
    Stage.LOST: "Recorded that Google said no.",
    Stage.WON: "Recorded as won.",
    Stage.DROPPED: "Dropped.",
}


class _CaseId(StringConvertor):
    regex = "[0-9a-f]{8}"  # So that /cases/new is not taken for a case, whichever route comes first.


register_url_convertor("case", _CaseId())


def listing(visit: Visit) -> Response:
    names = own_names(visit)
    cases = most_pressing_first(read_cases(visit.archive, names), visit.home.clock())
    return visit.page("cases/list.html", cases=cases, names=names, now=visit.home.clock())


def show(visit: Visit) -> Response:
    (docket, case), home = _find(visit), visit.home
    place, items = Listing.of(home.settings, docket.history), case.to_show_google
    returning = items if case.kind is Kind.RESTORE and is_private(home.settings.preset) else []
    name, answers = visit.directory.name(case.place_id), (item.held.owner_answer for item in returning if item.held)
    replies = check_public(visit.reader, [PublicReply(answer, name) for answer in answers if answer])
    return visit.page(
        "cases/case.html",
        case=case,
        place=place,
        name=name,
        now=home.clock(),
        cover=cover_text(place, items, case) if items else None,
        google=google(),
        route=google().route_of(case),
        timeline=timeline(case),
        risky_replies=[reply.text for reply, checked in replies.items() if checked.disclosures],
    )


def update(visit: Visit) -> Response:
    _, before = _find(visit)
    status, seen = _stage(visit.text("status")), _stage(visit.text("seen"))
    if visit.text("needs") and not visit.text(visit.text("needs")):
        raise FieldErrors({visit.text("needs"): "Choose at least one." if status else "Fill this in first."})
    case = update_case(
        visit.home,
        visit.mirror,
        before.case_id,
        status=status,
        review_ids=visit.texts("review"),
        day=typed_day(visit) if visit.text("day") else None,
        google_case_number=visit.text("number"),
        reason=visit.text("reason"),
        note=visit.text("note"),
        is_chase=bool(visit.text("chase")),
        seen_status=seen,
    )
    path = f"/cases/{case.case_id}"
    if status and case.moves:
        return visit.redirect(path, _SAID[status], (f"{path}/undo", {"step": case.moves[-1].step_id}))
    return visit.redirect(path, "Recorded. The wait starts again today." if visit.text("chase") else "Saved.")


def undo(visit: Visit) -> Response:
    case = undo_move(visit.home, visit.mirror, _find(visit)[1].case_id, visit.text("step"))
    return visit.redirect(f"/cases/{case.case_id}", "Taken back.")


def download(visit: Visit) -> Response:
    disposition = f'attachment; filename="evidence-{_find(visit)[1].case_id}.zip"'
    return Response(_packet(visit).zipped(), media_type="application/zip", headers={"Content-Disposition": disposition})


def packet_file(visit: Visit) -> Response:
    name = visit.path["name"]
    if (content := _packet(visit).files.get(name)) is None:
        raise NotFound("The packet has no such file.")
    if name.startswith("screenshots/"):
        return Response(content, media_type=f"image/{name.rpartition('.')[2]}")
    if name != "index.html":
        return Response(content, media_type="text/plain", headers={"Content-Disposition": "attachment"})
    style = re.findall(rb"<style>(.*?)</style>", content, re.DOTALL)[0]
    digest = base64.b64encode(hashlib.sha256(style).digest()).decode()
    policy = _PACKET_POLICY.format(digest)
    return Response(content, media_type="text/html", headers={"Content-Security-Policy": policy})


def _packet(visit: Visit) -> Packet:
    docket, case = _find(visit)
    if not case.to_show_google:
        raise NotFound("Nothing in this case is left to show Google.")
    place = Listing.of(visit.home.settings, docket.history)
    return make_packet(visit.archive, docket, place, case.to_show_google, visit.home.clock(), case)


def _find(visit: Visit) -> tuple[Docket, Case]:
    try:
        return find_case(visit.archive, visit.path["case_id"])
    except UnknownCase:
        raise NotFound("There is no such case in this home.") from None


def _stage(name: str) -> Stage | None:
    if name and name not in set(Stage):
        raise UserError("A case has no such status.")
    return Stage(name) if name else None


ROUTES = [
    get("/cases", listing),
    get("/cases/{case_id:case}", show),
    post("/cases/{case_id:case}", update, show),
    post("/cases/{case_id:case}/undo", undo, show),
    get("/cases/{case_id:case}/packet.zip", download),
    get("/cases/{case_id:case}/packet/{name:path}", packet_file),
]
