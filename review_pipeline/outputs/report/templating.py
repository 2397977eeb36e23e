"""The report's templates, and what each can reach while one page is drawn."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import jinja2

from review_pipeline.outputs import fixes
from review_pipeline.outputs.formats import FILTERS
from review_pipeline.outputs.pages import environment
from review_pipeline.outputs.report import anchors, bundle
from review_pipeline.outputs.report.anchors import current_links
from review_pipeline.outputs.report.links import Links, Marking, list_address, page_of
from review_pipeline.outputs.report.month.paths import month_path
from review_pipeline.outputs.report.news import TITLES
from review_pipeline.outputs.report.sections.compared_themes import compare_problems, pool_themes
from review_pipeline.outputs.report.sections.comparison import RANKED_FROM_REVIEWS, common_aspects, compared_title
from review_pipeline.queries.answering import is_edited_since_reply
from review_pipeline.queries.brand import PLAIN, brand_of

_DEFAULTS = {
    "brand": PLAIN,
    "place": None,
    "assets": None,
    "built_at": None,
    "period": None,
    "leads_back": False,
    "chosen_count": 0,
    "has_other_sites": False,
}


class _CurrentLinks:
    def __getattr__(self, name: str) -> Any:
        return getattr(current_links.get(), name)


@cache
def report_templates() -> jinja2.Environment:
    """The report's templates. They are compiled once for all groups, so must hold nothing of any one report."""
    return configure(environment())


def configure(pages: jinja2.Environment) -> jinja2.Environment:
    pages.filters.update(FILTERS)
    pages.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    pages.globals.update(
        links=_CurrentLinks(),
        anchors=anchors,
        brand_of=brand_of,
        in_app=False,
        page_of=page_of,
        month_path=month_path,
        marking=Marking,
        compared_title=compared_title,
        overview_titles=TITLES,
        list_address=list_address,
        ranked_from=RANKED_FROM_REVIEWS,
        style_sheet=bundle.style_sheet(),
        script=bundle.script(),
        common_aspects=common_aspects,
        compare_problems=compare_problems,
        fix_words=fixes,
        pool_themes=pool_themes,
        is_edited_since_reply=is_edited_since_reply,
    )
    return pages


def render(template: jinja2.Template, values: Mapping[str, Any], links: Links | None = None) -> str:
    """Draws a template that extends report_base.html or makes links with parts.html."""
    token = current_links.set(links or Links())
    try:
        return template.render({**_DEFAULTS, **values})
    finally:
        current_links.reset(token)
