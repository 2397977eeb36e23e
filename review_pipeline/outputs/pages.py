"""The template environment that every generated page shares."""

import re

import jinja2

from review_pipeline.common.problems import for_owner
from review_pipeline.outputs.palette import Palette

_WEB_ADDRESS = re.compile(r"https?://[^\s/\\]\S*", re.IGNORECASE)


def safe_url(address: object) -> str:
    """The address if it is http(s), else the empty string: escaping alone would let `javascript:` through."""
    return address.strip() if isinstance(address, str) and _WEB_ADDRESS.fullmatch(address.strip()) else ""


def environment() -> jinja2.Environment:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("review_pipeline.outputs"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    pages.filters.update(safe_url=safe_url, for_owner=for_owner)
    pages.globals.update(palette_of=Palette.of)
    return pages
