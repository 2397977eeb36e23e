"""Text and tables as people save them."""

from charset_normalizer import from_bytes


def decode_text(data: bytes) -> str:
    return str(from_bytes(data).best() or "")
