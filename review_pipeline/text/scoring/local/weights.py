"""The small weights that ship with the product, and what their outputs mean. The scripts in scripts/ make them."""

from pathlib import Path

DATA = Path(__file__).parents[2] / "data"
MULTILINGUAL_WEIGHTS = DATA / "multilingual_clauses.safetensors"
ENGLISH_WEIGHTS = DATA / "english_clauses.safetensors"
SENTIMENT_WEIGHTS = DATA / "sentiment_head.safetensors"

POLARITIES = ("negative", "neutral", "positive")
# In the order of the models' outputs, with what each means.
TOPICS = {
    "staff": "How the people who work there treat customers",
    "quality": "How good the work, treatment or product is",
    "price": "Prices, bills, charges and value for money",
    "waiting": "How long customers wait to be seen or served",
    "scheduling": "Getting, changing or cancelling an appointment",
    "cleanliness": "How clean and hygienic the place is",
    "facilities": "The building, rooms, equipment and parking",
    "communication": "Explaining, listening, and answering calls or messages",
    "comfort": "Pain, anxiety and feeling at ease",
    "food": "The food and drinks",
    "service": "The staff, and how well and quickly they serve",
    "ambience": "The atmosphere, decor, noise and seating",
}
