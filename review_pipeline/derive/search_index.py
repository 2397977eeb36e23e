"""Each place's clauses and their meanings, in a file that a search can map into memory.

It is a cache of `text_results`: deleting it changes no result.
"""

import zlib
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import pyarrow as pa
from filelock import FileLock

from review_pipeline.common.errors import UserError
from review_pipeline.common.files import write_atomically
from review_pipeline.config.home import Home
from review_pipeline.derive.fingerprints import fingerprint
from review_pipeline.text.meanings import DIMENSIONS, as_bytes
from review_pipeline.text.reader import LOCAL_BATCH, PASSAGES, TextReader
from review_pipeline.text.statements import Statement, statements_of
from review_pipeline.warehouse.base import Warehouse
from review_pipeline.warehouse.contents import Part, read_contents
from review_pipeline.warehouse.tables import PARSED_REVIEWS

_FOLDER = "search"
_CHECKSUM_BYTES = 4
_TEXTS = Part(PARSED_REVIEWS, ["review_id", "version_id", "version_number", "reviewed_at", "review_text"])


def open_index(
    home: Home, warehouse: Warehouse, reader: TextReader, place_ids: Collection[str], *, is_awaited: bool = False
) -> dict[str, pa.Table]:
    """Each place's review_id, version_id, quote and meaning. A file whose reviews changed is rewritten first.

    With `is_awaited`, it raises instead of keeping someone waiting while the models read many reviews.
    """
    folder = home.cache.folder / _FOLDER
    with ExitStack() as turn:
        with suppress(OSError):  # A cache that cannot be written costs only the work.
            folder.mkdir(parents=True, exist_ok=True)
            turn.enter_context(FileLock(folder / "lock"))
        files = _files(home, warehouse, reader, place_ids)
        index = {place_id: _read(file) for place_id, file in files.items()}
        if lacking := [place_id for place_id, table in index.items() if table is None]:
            from review_pipeline.derive.statements import place_statements

            if is_awaited:
                _require_read(warehouse, reader, lacking)
            for place, statements in place_statements(warehouse, reader, lacking):
                place_id = place["place_id"]
                index[place_id] = table = _table_of(statements)
                with suppress(OSError):
                    _write(files[place_id], table)
                    index[place_id] = _read(files[place_id])  # Mapped, it takes no memory.
        return {place_id: table for place_id, table in index.items() if table is not None}


def read_index(home: Home, warehouse: Warehouse, reader: TextReader, place_ids: Collection[str]) -> dict[str, pa.Table]:
    """Like `open_index`, but it writes nothing and takes no lock. It lacks the reviews that no run has read yet."""
    from review_pipeline.derive.changed_places import places_with_reviews

    index = {place_id: _read(file) for place_id, file in _files(home, warehouse, reader, place_ids).items()}
    for place, reviews in places_with_reviews(warehouse, [key for key, table in index.items() if table is None]):
        index[place["place_id"]] = _table_of(statements_of(reviews, partial(reader.recall, PASSAGES)))
    return {place_id: table for place_id, table in index.items() if table is not None}


def _files(home: Home, warehouse: Warehouse, reader: TextReader, place_ids: Collection[str]) -> dict[str, Path]:
    """Each place's file. Its name changes with the place's reviews."""
    (texts,), method = read_contents(warehouse, [_TEXTS], place_ids), reader.cache_key(PASSAGES)
    return {
        key: home.cache.folder / _FOLDER / f"{fingerprint(key)}-{fingerprint(texts.get(key), method)}.arrow"
        for key in place_ids
    }


def _require_read(warehouse: Warehouse, reader: TextReader, place_ids: Collection[str]) -> None:
    from review_pipeline.derive.changed_places import places_with_reviews

    unread = 0
    for _, reviews in places_with_reviews(warehouse, place_ids):
        texts = list({review.review_text for review in reviews if review.review_text})
        if (unread := unread + len(texts) - len(reader.recall(PASSAGES, texts))) > LOCAL_BATCH:
            raise UserError("Many reviews are not read yet. Search by meaning works once a run has read them.")


def _read(file: Path) -> pa.Table | None:
    """Maps the file's table into memory. None if it is absent or damaged."""
    try:
        content = memoryview(pa.memory_map(str(file)).read_buffer())
    except OSError:
        return None
    body, checksum = content[:-_CHECKSUM_BYTES], bytes(content[-_CHECKSUM_BYTES:])
    return pa.ipc.open_file(pa.py_buffer(body)).read_all() if body and checksum == _checksum(body) else None


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


def _table_of(statements: Sequence[Statement]) -> pa.Table:
    meanings = as_bytes(statement.passage.meaning for statement in statements)
    return pa.table(
        {
            "review_id": pa.array([statement.review.review_id for statement in statements], pa.string()),
            "version_id": pa.array([statement.review.version_id for statement in statements], pa.string()),
            "quote": pa.array([statement.text for statement in statements], pa.string()),
            "meaning": pa.FixedSizeListArray.from_arrays(pa.array(meanings.ravel()), DIMENSIONS),
        }
    )


def _write(file: Path, table: pa.Table) -> None:
    content = pa.BufferOutputStream()
    with pa.ipc.new_file(content, table.schema) as writer:
        writer.write_table(table)
    for older in file.parent.glob(f"{file.name.split('-')[0]}-*.arrow"):
        with suppress(PermissionError):  # On Windows, while a search has it open. The next write removes it.
            older.unlink()
    body = content.getvalue().to_pybytes()
    write_atomically(file, body + _checksum(body))
