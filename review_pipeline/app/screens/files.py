"""Reviews from a file."""

import re
import unicodedata

from starlette.responses import Response

from review_pipeline.actions import imports
from review_pipeline.app import choices
from review_pipeline.app.routing import MAX_FILES, get, post
from review_pipeline.app.visit import Visit
from review_pipeline.app.wording import KINDS
from review_pipeline.errors import FieldErrors, UserError
from review_pipeline.outputs.formats import counted
from review_pipeline.services import prepare_home
from review_pipeline.sources.files.exports import MAX_FILE_BYTES
from review_pipeline.sources.links import is_link


def form(visit: Visit) -> Response:
    names = [] if visit.is_empty else sorted(visit.directory.shown.values())
    return visit.page("import.html", names=names, kinds=KINDS, max_bytes=MAX_FILE_BYTES, max_files=MAX_FILES)


def take_files(visit: Visit) -> Response:
    if visit.is_demo:
        raise UserError("Leave the demo first, so that your reviews are not mixed with invented ones.")
    if not (uploads := visit.uploads("files")):
        raise FieldErrors({"files": "Choose a file first."})
    place_id, now = _place_id(visit), visit.home.clock()
    try:
        # Every file is read before any is stored, so that a bad one leaves no half-import.
        read = [imports.read_content(each.content, each.name, place_id=place_id, now=now) for each in uploads]
    except UserError as error:
        if "--place" not in str(error):
            raise FieldErrors({"files": str(error)}) from None
        problem = "The file is about another business. Leave this empty, and choose the file again."
        if not place_id:
            problem = "The file does not say which business it is about. Name it here, and choose the file again."
        raise FieldErrors({"business": problem}) from None
    if visit.text("preset"):
        choices.save_settings(visit, {"preset": visit.text("preset")})
    prepare_home(visit.home.reread())
    with visit.site.editing:
        results = imports.archive_files(visit.archive, read, now)
    job = visit.site.jobs.start("import", visit.home, "run", "--offline")
    job.output += (f"Warning: {warning}" for file in read for warning in file.export.warnings)
    count = sum(result.review_count for result in results if result.is_new)
    return visit.redirect(
        "/activity", f"{counted(count, 'review')} imported." if count else "That was imported already."
    )


def _place_id(visit: Visit) -> str | None:
    """A business that is known from a file alone has its name for an id."""
    if not (text := visit.text("business")):
        return None
    by_name = {name.casefold(): place_id for place_id, name in visit.directory.shown.items()}
    try:
        if is_link(text):
            return visit.directory.find(text, may_be_new=True)
    except UserError as error:
        raise FieldErrors({"business": str(error)}) from None
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().replace("'", "")
    place_id = by_name.get(text.casefold()) or "-".join(re.findall(r"[\w-]+", plain))[:100].lstrip("-_")
    if not re.search("[A-Za-z]", place_id):
        raise FieldErrors({"business": "Give it a name with some letters from A to Z."})
    return by_name.get(place_id.casefold(), place_id)


ROUTES = [
    *(get(path, form) for path in ("/setup/file", "/settings/import")),
    *(post(path, take_files, form, max_bytes=MAX_FILE_BYTES) for path in ("/setup/file", "/settings/import")),
]
