"""Logos. Each is decoded and drawn again as a small PNG, so only the pixels of a user's file reach a reader."""

import hashlib
import re
import struct
from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from review_pipeline.common.errors import UserError
from review_pipeline.common.files import write_atomically
from review_pipeline.config.home import Home

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_LOGO_BYTES = 5_000_000
MAX_LOGO_PIXELS = 25_000_000
LOGO_SIZE = (600, 240)  # The most that is kept: two inches wide in print.
LOGO_FOLDER = "logos"
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_UPLOADED = re.compile(rf"{LOGO_FOLDER}/[0-9a-f]{{16}}\.png")
_OTHER_FORMATS = {  # By what their first bytes hold.
    rb"(?i)<svg": "an SVG drawing, which can carry a script. Export it as a PNG, or take a screenshot of it",
    rb"%PDF": "a PDF. Export the logo as a PNG, or take a screenshot of it",
    rb"ftyp(hei|hev|mif1)": "a HEIC photo. Export it as a JPEG, or take a screenshot of it",
}
_NEARLY_WHITE = 225  # Of 255.
_DARK_BACKING = "#141c2b"


def clean_logo(content: bytes) -> bytes:
    """The picture as an opaque PNG within `LOGO_SIZE`, without metadata. Raises UserError if it is no usable one."""
    from PIL import Image, ImageOps  # Slow to import, and most commands draw no logo.

    if len(content) > MAX_LOGO_BYTES:
        raise UserError(f"The logo is larger than {MAX_LOGO_BYTES / 1e6:g} MB. Save a smaller copy.")
    try:
        with Image.open(BytesIO(content), formats=_FORMATS) as opened:
            if opened.width * opened.height > MAX_LOGO_PIXELS:
                raise Image.DecompressionBombError
            picture = ImageOps.exif_transpose(opened)
            if picture.mode == "I;16":  # Converting would clip its greys to white.
                picture = picture.point(lambda grey: grey / 256)
            picture = picture.convert("RGBA")
    except Image.DecompressionBombError:
        raise UserError("The logo has too many pixels. Save a copy that is about 1,000 pixels wide.") from None
    except Exception:  # Damaged bytes make the decoders raise errors of many kinds.
        known = (words for mark, words in _OTHER_FORMATS.items() if re.search(mark, content[:2000]))
        what = next(known, "damaged, or is no PNG, JPEG, GIF or WebP picture. Save it again as a PNG")
        raise UserError(f"The logo is {what}.") from None
    if not (visible := picture.getbbox()):
        raise UserError("The logo is wholly transparent. Choose another picture.")
    _opaque(picture.crop(visible)).save(cleaned := BytesIO(), "PNG")
    return cleaned.getvalue()


def _opaque(picture: "Image") -> "Image":
    """Shrinks it onto white, or onto dark if its outline is white, so that it shows on a light or a dark page."""
    from PIL import Image, ImageChops, ImageFilter, ImageOps

    margin = 12 if picture.getchannel("A").histogram()[0] else 0
    picture.thumbnail((LOGO_SIZE[0] - 2 * margin, LOGO_SIZE[1] - 2 * margin))
    picture = ImageOps.expand(picture, margin)
    shape = picture.getchannel("A").point(lambda alpha: 255 * (alpha > 127))
    outline = picture.convert("L").histogram(ImageChops.subtract(shape, shape.filter(ImageFilter.MinFilter(3))))
    is_white = sum(outline[_NEARLY_WHITE:]) > sum(outline[:_NEARLY_WHITE])
    backing = Image.new("RGB", picture.size, _DARK_BACKING if is_white else "white")  # New, so it has no metadata.
    backing.paste(picture, mask=picture)
    return backing


def fitted_size(logo: bytes, width: int, height: int) -> tuple[int, int]:
    """The size at which a cleaned logo fits a box. Outlook obeys only a size in pixels."""
    wide, high = struct.unpack_from(">II", logo, 16)  # From the PNG's header.
    scale = min(width / wide, height / high, 1)
    return max(round(wide * scale), 1), max(round(high * scale), 1)


def logo_file(home: Home, name: str) -> Path:
    """The file that a `logo` setting names. Raises UserError if that, or a link on the way, leads out of the home."""
    with suppress(OSError, ValueError, RuntimeError):
        path = (home.root / name.replace("\\", "/")).resolve()
        if "://" not in name and path.is_relative_to(home.root.resolve()):
            return path
    raise UserError(
        f"The logo {name} is not in the home's folder. Upload it in the app, or copy it there and name it "
        f"as in {LOGO_FOLDER}/acme.png."
    )


def read_logo(home: Home, name: str) -> bytes:
    """The cleaned PNG of the file that a `logo` setting names. Raises UserError if there is none."""
    path = logo_file(home, name)
    try:
        if not path.is_file():
            raise UserError(
                f"The logo {name} is missing from the home's folder. Put it there, or upload it in the app."
            )
        return _cleaned_file(path, (stat := path.stat()).st_mtime_ns, stat.st_size)
    except OSError as error:
        raise UserError(f"The logo {name} cannot be read: {error.strerror}.") from None


@lru_cache(maxsize=256)  # Every page of the app shows one.
def _cleaned_file(path: Path, *_stamp: int) -> bytes:
    with path.open("rb") as file:
        return clean_logo(file.read(MAX_LOGO_BYTES + 1))


def store_logo(home: Home, content: bytes) -> str:
    """Cleans and saves an upload, and returns its `logo` setting. The name is a hash, so it replaces nobody's logo."""
    cleaned = clean_logo(content)
    name = f"{LOGO_FOLDER}/{hashlib.sha256(cleaned).hexdigest()[:16]}.png"
    write_atomically(home.root / name, cleaned)
    return name


def restore_logo(home: Home, name: str, content: bytes) -> None:
    """Puts a backup's logo back. A backup may be a stranger's, so it writes only a picture, and replaces no file."""
    with suppress(UserError):
        if (path := logo_file(home, name)).suffix.lower() in _SUFFIXES and not path.exists():
            write_atomically(path, clean_logo(content))


def discard_upload(home: Home, name: str) -> None:
    """Deletes a file that `store_logo` wrote. One that the user put there stays."""
    if _UPLOADED.fullmatch(name):
        (home.root / name).unlink(missing_ok=True)
