"""The cards and the wording with which a business asks for reviews.

The wording is fixed, since Google forbids asking only the satisfied, any reward, and asking for particular content.
"""

import io
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import segno

from review_pipeline.common.files import write_atomically
from review_pipeline.outputs.formats import counted, day
from review_pipeline.outputs.pages import environment
from review_pipeline.queries.asking import Asking
from review_pipeline.queries.brand import brand_of
from review_pipeline.queries.fixes import Change
from review_pipeline.queries.rating import GoogleRating
from review_pipeline.queries.view import View


@dataclass(frozen=True)
class Wording:
    language: str
    heading: str
    invitation: str
    how: str
    text: str
    subject: str
    email: str

    def messages(self, asking: Asking) -> dict[str, str]:
        """What to paste, by its label."""
        labelled = {"Text message": self.text, "Email subject": self.subject, "Email": self.email}
        return {label: each.format(name=asking.name, link=asking.link).strip() for label, each in labelled.items()}


WORDINGS = {
    "en": Wording(
        "English",
        heading="Review us on Google",
        invitation="Your honest opinion helps others choose, and helps us improve.",
        how="Scan with your phone’s camera",
        text="Thank you for choosing us. If you have a minute, please leave an honest review on Google: {link}\n{name}",
        subject="Would you review us on Google?",
        email="Hello,\n\nThank you for choosing us. If you have a minute, please leave a review on Google. Your honest "
        "opinion helps others choose, and helps us improve.\n\n{link}\n\nThank you,\n{name}",
    ),
    "es": Wording(
        "Spanish",
        heading="Déjenos una reseña en Google",
        invitation="Su opinión sincera ayuda a otros a elegir, y a nosotros a mejorar.",
        how="Escanee con la cámara de su teléfono",
        text="Gracias por elegirnos. Si tiene un minuto, déjenos una reseña sincera en Google: {link}\n{name}",
        subject="¿Nos dejaría una reseña en Google?",
        email="Hola:\n\nGracias por elegirnos. Si tiene un minuto, déjenos una reseña en Google. Su opinión sincera "
        "ayuda a otros a elegir, y a nosotros a mejorar.\n\n{link}\n\nMuchas gracias,\n{name}",
    ),
}
SHEETS = {"counter": "Counter card", "small": "Sheet of small cards"}
RULES = (
    "Ask everyone the same way, pleased or not. Offer nothing in return, press nobody, and do not say what to write or "
    "whom to name. Google can hide the reviews of a business that does."
)
PRINT_SCRIPT = 'document.querySelector("button").onclick = () => print();'


def next_tenth(rating: GoogleRating | None) -> str:
    if not rating:
        return ""
    now = f"Google showed {rating.rating:.1f} from {counted(rating.review_count, 'review')} on {day(rating.as_of)}."
    if not (needed := rating.five_stars_to_next_tenth):
        return now
    more = counted(needed, "more five-star review")
    return f"{now} With {more}, and no lower ones, it would show {rating.rating + 0.1:.1f}."


def awaiting_check(start: Change) -> str:
    return f"You began to ask on {day(start.fixed_on)}. The comparison follows the next check."


def qr_png(link: str) -> bytes:
    _qr(link).save(file := io.BytesIO(), kind="png", scale=24)
    return file.getvalue()


def cards_page(
    view: View, asking: Asking, languages: Collection[str], sheets: Collection[str], *, has_wording: bool = False
) -> str:
    """A page that prints one sheet of paper for each language and kind of card, on Letter or A4."""
    assert asking.link
    return (
        environment()
        .get_template("request/cards.html")
        .render(
            asking=asking,
            brand=brand_of(view, asking.place_id),
            qr=_qr(asking.link).svg_inline(omitsize=True, light="#fff"),
            wordings={key: WORDINGS[key] for key in languages},
            sheets=sheets,
            has_wording=has_wording,
            rules=RULES,
            script=PRINT_SCRIPT,
        )
    )


def write_request(view: View, asking: Asking) -> Path:
    """Writes the page with all the cards and the wording, and the QR code as a picture. Returns the page."""
    assert asking.link
    folder = view.home.reports / "requests" / asking.place_id
    write_atomically(folder / "qr.png", qr_png(asking.link))
    write_atomically(folder / "index.html", cards_page(view, asking, WORDINGS, SHEETS, has_wording=True).encode())
    return folder / "index.html"


def _qr(link: str) -> segno.QRCode:
    return segno.make_qr(link, error="m")
