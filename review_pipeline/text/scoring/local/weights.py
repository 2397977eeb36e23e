"""The small weights that ship with the product, and what their outputs mean. The scripts in scripts/ make them."""

from pathlib import Path

DATA = Path(__file__).parents[2] / "data"
MULTILINGUAL_WEIGHTS = DATA / "multilingual_clauses.safetensors"
ENGLISH_WEIGHTS = DATA / "english_clauses.safetensors"
SENTIMENT_WEIGHTS = DATA / "sentiment_head.safetensors"

POLARITIES = ("negative", "neutral", "positive")
TOPICS = (
    *("staff", "quality", "price", "waiting", "scheduling", "cleanliness", "facilities", "communication", "comfort"),
    *("food", "service", "ambience"),
)
