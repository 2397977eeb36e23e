import pytest

from review_pipeline.text.language import detect_language


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("The hygienist was gentle and we were out in half an hour.", "en"),
        ("Rude staff", "en"),
        ("DR. NGUYEN ROCKS!!!", "en"),
        ("We had the carne asada and the pollo con mole, both great", "en"),
        ("Wir mussten zwei Stunden warten.", "de"),
        ("Lecker", "de"),
        ("Mauvais service", "fr"),
        ("Muy bien 👍", "es"),
        ("Çok kötü", "tr"),
        ("Отлично", "ru"),
        ("服務很好", "zh"),
        ("おいしい", "ja"),
        ("Super!", None),
        ("👍 10/10", None),
        ("", None),
    ],
)
def test_language(text, language):
    assert detect_language(text) == language
