"""`evidence`: what to show Google about reviews that vanished."""

from typing import TYPE_CHECKING

import click

from review_pipeline.cli.options import home_option

if TYPE_CHECKING:
    from review_pipeline.home import Home


@click.command()
@click.argument("place")
@home_option
def evidence(home: "Home", place: str) -> None:
    """Write a packet for Google's support about a place's vanished reviews. PLACE is its id or name."""
    from review_pipeline.cli.terminal import say
    from review_pipeline.outputs.evidence import write_evidence
    from review_pipeline.outputs.formats import counted
    from review_pipeline.queries.directory import Directory
    from review_pipeline.services import open_warehouse

    warehouse = open_warehouse(home.existing())
    warehouse.prepare()
    packet = write_evidence(home, warehouse, Directory.read(home.settings, warehouse).find(place))
    if packet is None:
        say("No review of this place is missing or removed, so there is nothing to show.")
    else:
        say(f"{counted(packet.removed_count, 'review')} no longer shown, and {packet.missing_count} not yet confirmed.")
        say("Open each review's link before you send this: the source can leave out one that Google still shows.")
        say(f"Evidence: {packet.folder / 'index.html'}")
