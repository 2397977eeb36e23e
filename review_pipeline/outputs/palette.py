"""The colours that a brand's one colour gives a page or an email. Each meets WCAG AA where it is used."""

import colorsys
from dataclasses import dataclass

_DEFAULT = "#3456c5"
_DARKEST_WASH = "#dde4fa"  # No background of a link is darker.
_LEAST_CONTRAST, _MOST_CONTRAST = 4.6, 7.5  # With that wash. Any darker, and a link looks like the text around it.
_CALM_HUES = (75 / 360, 325 / 360)  # From green to purple. The others darken to an alarm's red or a warning's amber.
_LEAST_CHROMA = 0.1


@dataclass(frozen=True)
class Palette:
    band: str  # The brand's colour as it is. Only for decoration, and behind `on_band`.
    on_band: str  # Black or white.
    accent: str  # For links and buttons: readable on every wash, and behind white text.
    wash: str

    @classmethod
    def of(cls, color: str | None) -> "Palette":
        """The palette for a brand's colour, or the default one.

        A red, orange, yellow or grey brand keeps the usual blue accent, so that no link looks like an alarm.
        """
        band = color or _DEFAULT
        hue, _, saturation = colorsys.rgb_to_hls(*(channels := _channels(band)))
        if not (_CALM_HUES[0] <= hue <= _CALM_HUES[1] and max(channels) - min(channels) >= _LEAST_CHROMA):
            hue, _, saturation = colorsys.rgb_to_hls(*(channels := _channels(_DEFAULT)))
        accent = _written(*channels)
        if not _LEAST_CONTRAST <= (found := contrast(accent, _DARKEST_WASH)) <= _MOST_CONTRAST:
            shades = (_written(*colorsys.hls_to_rgb(hue, step / 200, saturation)) for step in range(160, 0, -1))
            wanted = _LEAST_CONTRAST if found < _LEAST_CONTRAST else _MOST_CONTRAST
            accent = next(shade for shade in shades if contrast(shade, _DARKEST_WASH) >= wanted)
        on_band = max("#000000", "#ffffff", key=lambda ink: contrast(ink, band))
        return cls(band, on_band, accent, _written(*colorsys.hls_to_rgb(hue, 0.96, min(saturation, 0.7))))

    @property
    def css(self) -> str:
        return f":root{{--band:{self.band};--on-band:{self.on_band};--accent:{self.accent};--accent-wash:{self.wash}}}"


def contrast(one: str, other: str) -> float:
    """WCAG's contrast ratio, from 1 to 21."""
    darker, lighter = sorted((_luminance(one), _luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(color: str) -> float:
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in _channels(color))
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def _channels(color: str) -> tuple[float, float, float]:
    red, green, blue = bytes.fromhex(color.removeprefix("#"))
    return red / 255, green / 255, blue / 255


def _written(*channels: float) -> str:
    return "#" + bytes(round(each * 255) for each in channels).hex()
