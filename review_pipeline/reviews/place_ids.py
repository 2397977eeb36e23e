"""One spelling for each place, whichever of Google's ids the user has at hand."""

import base64
import re
import struct
from urllib.parse import unquote

_GOOGLE_ID = re.compile(r"0x([0-9a-f]{1,16}):0x([0-9a-f]{1,16})\b", re.IGNORECASE)
_IN_ADDRESS = re.compile(r"place_?id[=:]([\w-]+)", re.ASCII)
_PLACE_ID = re.compile(r"(?!\d+$|__)\w[\w-]{0,199}", re.ASCII)


def to_place_id(text: str) -> str:
    """The place id in a place id, a `google_id` or a Google Maps address. Raises ValueError for anything else."""
    text = unquote(text.strip())
    if named := _IN_ADDRESS.search(text):
        text = named[1]
    elif halves := _GOOGLE_ID.findall(text):
        # A place id is the two halves of the google_id in a protobuf message, in Base64.
        cell, feature = (int(half, 16) for half in halves[-1])
        message = struct.pack("<3sQcQ", b"\x0a\x12\x09", cell, b"\x11", feature)
        return base64.urlsafe_b64encode(message).decode().rstrip("=")
    if not _PLACE_ID.fullmatch(text):
        raise ValueError(
            f"{text[:80]!r} is not a place id. Give the id that starts with ChIJ, or the place's full Google Maps "
            "address in quotes"
        )
    return text
