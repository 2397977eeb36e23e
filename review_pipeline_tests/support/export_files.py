"""Small invented answers and exports."""

import csv
import io
import json
from datetime import UTC, datetime

from openpyxl import Workbook

from review_pipeline.reviews.place_ids import to_place_id

NOW = datetime(2025, 6, 1, tzinfo=UTC)
GOOGLE_ID, OTHER_GOOGLE_ID = "0x1a2b3c4d5e6f7081:0x9b27d27b5a5c0001", "0x1a2b3c4d5e6f7081:0x2"
PLACE, OTHER_PLACE = to_place_id(GOOGLE_ID), to_place_id(OTHER_GOOGLE_ID)
REVIEWS_ID = str(0x9B27D27B5A5C0001 - 2**64)
TEXTS = ('Très bien, "merci"; à bientôt', "Line one\nline two<br>three, €5", None)


def record(number=1, **changes):
    posted = datetime(2025, 3, 10 - number, 23, 7, 38, tzinfo=UTC)
    author_id = f"10765432109876543212{number}"
    return {
        "review_id": f"Review-{number}",
        "author_id": author_id,
        "author_link": f"https://maps.example.com/contrib/{author_id}?hl=en",
        "author_title": f"Author {number}",
        "review_text": TEXTS[(number - 1) % 3],
        "review_rating": 5 - number % 5,
        "review_timestamp": int(posted.timestamp()),
        "review_datetime_utc": f"{posted:%m/%d/%Y %H:%M:%S}",
        "google_id": GOOGLE_ID,
        "reviews_id": REVIEWS_ID,
    } | changes


def place_fields(**changes):
    fields = {"query": PLACE, "name": "Café Example", "place_id": PLACE, "google_id": GOOGLE_ID}
    return fields | {"rating": 4.4, "reviews": 1234} | changes


def nested(records=None, **changes):
    return place_fields(**changes) | {"reviews_data": [record(n) for n in (1, 2, 3)] if records is None else records}


def flat(**changes):
    return [place_fields() | record(number) | changes for number in (1, 2, 3)]


def envelope(data):
    return {"id": "a-1", "status": "Success", "data": data}


def google_record(number=1, **changes):
    return {
        "name": f"accounts/1/locations/2/reviews/Takeout-{number}",
        "reviewer": {"displayName": f"Author {number}"},
        "starRating": "FOUR",
        "comment": "Nice",
        "createTime": "2024-01-02T03:04:05.678901Z",
        "updateTime": "2025-02-03T04:05:06.999999Z",
    } | changes


def as_json(document):
    return json.dumps(document).encode()


def as_table(rows):
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def as_csv(rows, *, above="", encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(as_table(rows))
    return (above + text.getvalue()).encode(encoding)


def as_xlsx(*sheets):
    book = Workbook()
    book.remove(book.active)
    for table in sheets:
        sheet = book.create_sheet()
        for cells in table:
            sheet.append(cells)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
