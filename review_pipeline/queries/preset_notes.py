"""What to tell someone who has just given places another preset."""

from collections.abc import Iterator
from contextlib import closing, suppress

from review_pipeline.archive.opening import open_archive, open_warehouse
from review_pipeline.archive.pulls import known_places
from review_pipeline.archive.store import Archive
from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.config.settings import Settings
from review_pipeline.queries.forecast import cortex_usd
from review_pipeline.text.lists.presets import list_in_use
from review_pipeline.text.reader import TextReader


def preset_notes(before: Settings, home: Home) -> Iterator[str]:
    """Names an edited list that overrides a new preset's, and gives the price of reading the reviews again."""
    after, archive = home.settings, open_archive(home)
    changed = [key for key in known_places(after, archive) if after.preset_of(key) != before.preset_of(key)]
    for preset in sorted({*map(after.preset_of, changed)} - {after.preset}):
        for file in (home.keywords_file, home.aspects_file):
            if list_in_use(home, file, preset) == file:
                yield (
                    f"Your edited {file.name} applies to the {preset} places too. To give them their own list, open "
                    f"{file.stem.title()} in the app's settings, or write {file.stem}.{preset}.csv."
                )
    if changed and after.uses_cortex and (usd := _cortex_usd(home, archive, changed)):
        yield f"Cortex will read those places' reviews again, for about ${max(usd, 0.01):,.2f} of the monthly budget."


def _cortex_usd(home: Home, archive: Archive, place_ids: list[str]) -> float:
    with suppress(UserError), closing(open_warehouse(home)) as warehouse:  # Without it, nothing is bought either.
        return cortex_usd(archive, TextReader(home, archive, warehouse), dict.fromkeys(place_ids, 0))
    return 0
