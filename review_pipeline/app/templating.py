"""The report's templates, with the app's own in front of them."""

from contextvars import ContextVar
from functools import cache

import jinja2

from review_pipeline.app import assets, ranking, wording
from review_pipeline.app.context import RequestContext
from review_pipeline.config.roles import Role
from review_pipeline.outputs.messages.mail_providers import PROVIDERS
from review_pipeline.outputs.pages import environment
from review_pipeline.outputs.report.templating import configure
from review_pipeline.queries.backup import backup_note

current_context: ContextVar[RequestContext] = ContextVar("current_context")  # For macros, which see no page's values.


@cache
def templates() -> jinja2.Environment:
    pages = configure(environment())
    assert pages.loader
    of_report = jinja2.PrefixLoader({"report": pages.loader})
    pages.loader = jinja2.ChoiceLoader([jinja2.PackageLoader("review_pipeline.app"), pages.loader, of_report])
    pages.filters.update(wording.FILTERS)
    pages.globals.update(
        current_context=current_context.get,
        asset_url=assets.url,
        in_app=True,
        Role=Role,
        page_of_ranking=ranking.page_of_ranking,
        ranking_orders=ranking.ORDERS,
        backup_note=backup_note,
        mail_providers=PROVIDERS,
    )
    return pages
