"""Whatever file or colour is given, what reaches a reader is harmless and readable."""

import io
import subprocess
import sys
from itertools import product

import pytest
from PIL import Image, ImageDraw, PngImagePlugin

from review_pipeline.common.errors import UserError
from review_pipeline.config.home import Home
from review_pipeline.config.logos import MAX_LOGO_BYTES, clean_logo, read_logo, restore_logo
from review_pipeline.outputs.palette import Palette, contrast

SCRIPT = b"<script>alert(1)</script>"


def saved(picture, kind="PNG", **options):
    picture.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def picture_in(color="teal", size=(120, 40)):
    return saved(Image.new("RGB", size, color))


def cleaned(content):
    return Image.open(io.BytesIO(clean_logo(content)))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_only_the_pixels_of_a_logo_are_kept(kind):
    (notes := PngImagePlugin.PngInfo()).add_text("Comment", SCRIPT)
    content = saved(Image.new("RGB", (1200, 300), "teal"), kind, pnginfo=notes, comment=SCRIPT, xmp=SCRIPT) + SCRIPT
    logo = cleaned(content)
    assert (logo.format, logo.size, logo.info) == ("PNG", (600, 150), {})
    assert b"script" not in (once := clean_logo(content))
    assert clean_logo(once) == once


def test_a_phones_photo_is_turned_upright_and_print_formats_keep_their_shade():
    (exif := Image.Exif())[0x0112] = 6
    assert cleaned(saved(Image.new("RGB", (80, 20)), "JPEG", exif=exif)).size == (20, 80)
    assert cleaned(saved(Image.new("CMYK", (8, 8), (255, 0, 0, 0)), "JPEG")).getpixel((4, 4)) == (0, 255, 255)
    assert cleaned(saved(Image.new("I;16", (8, 8), 0x4000))).getpixel((4, 4)) == (64, 64, 64)


@pytest.mark.parametrize("ink", ["white", "black"])
def test_a_transparent_logo_gets_a_backing_that_it_shows_on(ink):
    ImageDraw.Draw(drawn := Image.new("RGBA", (200, 200))).ellipse((50, 50, 150, 150), ink)
    logo = cleaned(saved(drawn))
    corner, middle = ("#" + bytes(logo.getpixel(at)).hex() for at in ((0, 0), (62, 62)))
    assert contrast(corner, middle) > 10


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b'<?xml version="1.0"?><svg onload="alert(1)"/>', "SVG.*Export it as a PNG"),
        (b"%PDF-1.7", "PDF.*Export"),
        (b"\0\0\0\x18ftypheic", "HEIC.*JPEG"),
        (b"", "Save it again"),
        (picture_in()[:60], "damaged"),
        (saved(Image.new("RGBA", (9, 9))), "transparent"),
        (saved(Image.new("1", (6000, 5000))), "too many pixels"),
        (picture_in() + bytes(MAX_LOGO_BYTES), "larger than 5 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_logo_is_refused_with_what_to_do(content, said):
    with pytest.raises(UserError, match=said):
        clean_logo(content)


def test_a_logos_name_leads_to_nothing_outside_the_home(tmp_path):
    (home := Home(tmp_path / "home")).root.mkdir()
    (tmp_path / "private.png").write_bytes(picture_in())
    (home.root / "link.png").symlink_to(tmp_path / "private.png")
    for name in ("../private.png", str(tmp_path / "private.png"), "link.png"):
        with pytest.raises(UserError, match="not in the home"):
            read_logo(home, name)
    for name in ("../new.png", ".env"):
        restore_logo(home, name, picture_in())
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["home", "link.png", "private.png"]


def test_commands_start_without_pillow():
    code = "import sys, review_pipeline.queries.brand, review_pipeline.cli.adding; sys.exit('PIL' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_every_colour_gives_readable_links_and_buttons_that_look_like_no_alarm():
    assert round(contrast("#767676", "#ffffff"), 2) == 4.54  # WCAG's well-known least grey.
    for channels in product(range(0, 256, 51), repeat=3):
        palette = Palette.of("#" + bytes(channels).hex())
        backgrounds = ("#ffffff", "#f5f6f8", "#f1f3f6", "#fdeae7", "#fdf3dc", "#e1f4ee", palette.wash)
        pairs = [(palette.on_band, palette.band), ("#626d7e", palette.wash)]
        assert min(contrast(*pair) for pair in (*pairs, *product([palette.accent], backgrounds))) >= 4.5, palette
        red, green, blue = bytes.fromhex(palette.accent[1:])
        assert green > red or blue > red / 2, palette
    assert Palette.of("#ffe600").accent == Palette.of("#d0021b").accent == Palette.of(None).accent
    assert Palette.of("#00695c").accent == "#00695c"
