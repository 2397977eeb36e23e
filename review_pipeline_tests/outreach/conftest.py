import io
import shutil
from copy import copy, deepcopy

import pytest
from PIL import Image

from review_pipeline.reviews.place_ids import to_place_id
from review_pipeline_tests.outputs.stories import told_in
from review_pipeline_tests.support.homes import refresh_tables

OURS, RIVAL = (to_place_id(f"0x1234567890abcdef:{cid:#x}") for cid in (0x8FED_0000_0000_0001, 0x8FED_0000_0000_0002))
REVIEWS = {
    "Maria Garcia": "Kind & quick.<br>No <script>alert(1)</script> pain at all, and they explained everything.",
    "ليلى حسن": "Dr. Lee طبيب ممتاز والموظفون لطفاء جدا، أنصح الجميع بهذه العيادة",
    "Edith Editor": "Lovely people, and a short wait.",
    "Vance Vanisher": "The best cleaning that I have had.",
    "Tomas Translated": "(Translated by Google) Very good service.",
}


@pytest.fixture(scope="package")
def first_check(tmp_path_factory):
    """A place in a branded group, one known by no id of Google's, and a competitor."""
    folder = tmp_path_factory.mktemp("outreach")
    places = [{"place_id": OURS, "groups": ["Acme"]}, "plain", {"place_id": RIVAL, "competitor": True}]
    with told_in(folder, places, groups=[{"name": "Acme", "color": "#0a7d5a", "logo": "logo.png"}]) as story:
        Image.new("RGB", (300, 100), "#0a7d5a").save(logo := io.BytesIO(), "PNG")
        (folder / "logo.png").write_bytes(logo.getvalue())
        story.posted = {name: story.post(OURS, 5, text, 3, author_title=name) for name, text in REVIEWS.items()}
        for month in range(1, 9):
            story.post(OURS, 4, None, 30 * month)
        story.post("plain", 5, "Words of another place.")
        story.post(RIVAL, 5, "Words of a competitor.")
        story.check()
        refresh_tables(story.opened)
        yield story, deepcopy(story.outscraper.places)


@pytest.fixture
def story(first_check, tmp_path):
    """A copy of that home."""
    story = copy(first_check[0])
    story.outscraper.places, story.clock = deepcopy(first_check[1]), copy(story.clock)
    story.folder = shutil.copytree(story.folder, tmp_path / "home")
    return story
