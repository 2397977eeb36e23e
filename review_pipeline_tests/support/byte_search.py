"""Searches every byte of some folders for words, in every form in which the product or a user's file stores them."""

import base64
import gzip
import html
import io
import json
import re
import shutil
import sqlite3
import tempfile
import zipfile
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from urllib.parse import quote

import duckdb
import pyarrow.parquet as pq

_BASE64 = re.compile(rb"(?:H4sI|eyJ)[A-Za-z0-9+/]{40,}={0,2}")  # Of gzip, and of a record's header.
_ZEROS = re.compile(b"\0\0\0\0\0+")


@cache
def spellings(word):
    texts = {word, json.dumps(word)[1:-1], json.dumps(json.dumps(word)[1:-1])[1:-1], html.escape(word), quote(word)}
    encodings = ("utf-8", "utf-16-le", "utf-16-be", "cp1252", "ascii")
    return {text.encode(encoding, errors="xmlcharrefreplace") for text in texts for encoding in encodings}


def words_in(content, words):
    """Runs of zeros are shortened first: they are most of a database's file, and no spelling holds four."""
    parts = {_ZEROS.sub(b"\0" * 4, part) for part in unpacked(content)}
    return {word for part in parts for word in words if any(form in part for form in spellings(word))}


def files_holding(words, *folders):
    """The words that each file holds, in its name or its content."""
    files = (path for folder in folders for path in sorted(folder.rglob("*")) if path.is_file())
    found = ((path, words_in(path.read_bytes(), words) | words_in(str(path).encode(), words)) for path in files)
    return {path: held for path, held in found if held}


def unpacked(content):
    yield content
    if content.startswith(b"PK"):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as packed:
            for member in packed.infolist():
                yield from unpacked(packed.read(member))
    elif content.startswith(b"\x1f\x8b"):
        with suppress(OSError, EOFError):
            yield from unpacked(gzip.decompress(content))
    elif content.startswith(b"PAR1"):
        yield from unpacked(repr(pq.read_table(io.BytesIO(content)).to_pylist()).encode())
    elif content[8:12] == b"DUCK":
        yield from unpacked(_read_copy(content, _duckdb_rows))
    elif content.startswith(b"SQLite format 3"):
        yield _read_copy(content, _sqlite_rows)  # A long row is split over pages.
    elif content.startswith(b'{"') and b'"checksum"' in (parts := content.partition(b"\n"))[0]:
        yield from unpacked(parts[2])
    else:
        for encoded in _BASE64.findall(content):
            with suppress(ValueError):
                yield from unpacked(base64.b64decode(encoded))


def _read_copy(content, read):
    folder = Path(tempfile.mkdtemp())
    try:
        (folder / "copy").write_bytes(content)
        return repr(read(folder / "copy")).encode()
    finally:
        shutil.rmtree(folder)


def _duckdb_rows(path):
    with duckdb.connect(path, read_only=True) as database:
        names = database.execute("SELECT table_name FROM duckdb_tables()").fetchall()
        return [database.execute(f'FROM "{name}"').fetchall() for (name,) in names]


def _sqlite_rows(path):
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())
