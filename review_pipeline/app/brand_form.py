"""The logo field that the group's editor and the brand's editor share."""

from contextlib import AbstractContextManager

from review_pipeline.actions.brands import replacing_logo
from review_pipeline.app.context import RequestContext
from review_pipeline.config.home import Home


def sent_logo(context: RequestContext, home: Home) -> AbstractContextManager[dict[str, str]]:
    upload = next((each.content for each in context.uploads("logo")), None)
    return replacing_logo(home, upload, remove=bool(context.text("no_logo")))
