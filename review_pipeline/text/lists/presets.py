"""The keyword and aspect lists that ship with the product, and which list a place of each preset uses."""

from contextlib import suppress
from pathlib import Path

from review_pipeline.common.files import write_atomically
from review_pipeline.config.home import Home
from review_pipeline.config.presets import ALL_PRESETS, Preset

PRESETS = Path(__file__).parents[1] / "data" / "presets"


def install_lists(keywords_file: Path, aspects_file: Path, preset: str) -> None:
    """Write each list that is missing or is still another preset's. An edited list is never touched.

    Needs no lock: processes that run at once write the same bytes, atomically.
    """
    for target, name in ((keywords_file, "keywords.csv"), (aspects_file, "aspects.csv")):
        wanted = PRESETS / preset / name
        if not target.exists() or (target.is_file() and is_unedited(target) and _lines(target) != _lines(wanted)):
            write_atomically(target, wanted.read_bytes())


def list_in_use(home: Home, file: Path, preset: Preset) -> Path:
    """What stands for the home's `file` at a place of this preset.

    That is the user's list for the preset, or else the home's if it was edited, or else the preset's as shipped.
    """
    if (own := preset_list(file, preset)).exists():
        return own
    is_for_it = is_edited(file) or (preset == home.settings.preset and file.exists())
    return file if is_for_it else PRESETS / preset / file.name


def list_to_edit(home: Home, file: Path, preset: Preset) -> Path:
    """Where an edit goes. In a mixed home a first edit of `file` itself would give every place that one list."""
    own = preset_list(file, preset)
    return own if own.exists() or (home.settings.presets[1:] and not is_edited(file)) else file


def preset_list(file: Path, preset: Preset) -> Path:
    """The user's list for one preset, such as keywords.hotel.csv."""
    return file.with_stem(f"{file.stem}.{preset}")


def with_preset_lists(*files: Path) -> list[Path]:
    """Every name that the user's versions of these lists can have."""
    return [each for file in files for each in (file, *(preset_list(file, preset) for preset in ALL_PRESETS))]


def is_edited(file: Path) -> bool:
    with suppress(OSError):  # One that cannot be read counts as edited, so that its reader says what is wrong.
        return file.exists() and not is_unedited(file)
    return True


def is_unedited(file: Path) -> bool:
    """Whether the list is still some preset's."""
    return _lines(file) in map(_lines, PRESETS.glob(f"*/{file.name}"))


def _lines(file: Path) -> list[bytes]:
    """The file's lines, by which lists are compared, because git and editors change line endings."""
    return file.read_bytes().splitlines()
