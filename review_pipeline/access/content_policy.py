"""The Content-Security-Policy of a page that holds its own styles, and so cannot have the app's."""

import base64
import hashlib
import re


def policy_for(page: str, *, style_count: int = 1, script: str = "", framed_by: str = "'none'") -> dict[str, str]:
    """The header that allows the page's first `style_count` style elements, and no script but the one given."""
    styles = re.findall(r"<style>(.*?)</style>", page, re.DOTALL)[:style_count]
    rules = [
        "default-src 'none'",
        f"style-src {' '.join(map(_hash, styles))}",
        *([f"script-src {_hash(script)}"] if script else []),
        "img-src 'self' data:; form-action 'self'; base-uri 'none'",
        f"frame-ancestors {framed_by}",
    ]
    return {"Content-Security-Policy": "; ".join(rules)}


def _hash(code: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"
