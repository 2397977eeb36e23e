"""Fit the linear head that turns an English review's embedding into its overall sentiment.

python -m scripts.train_sentiment_head

Needs scikit-learn, and about two minutes. Medical reviews teach it with their stars. Restaurant and written clauses
widen it beyond medicine, and MAMS sentences that both praise and complain show it the middle of the scale.
"""

from typing import NamedTuple

import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from review_pipeline.text.scoring.local.checkpoints import ENGLISH
from review_pipeline.text.scoring.local.encoder import load_encoder
from review_pipeline.text.scoring.local.weights import POLARITIES, SENTIMENT_WEIGHTS
from scripts.labelled import FOLDER, clause_examples, read_categories, read_csv
from scripts.lessons import STAR_SHARES

# Four in five reviews have five stars; unweighted, the head would lean positive.
STAR_WEIGHTS = np.array([2.5, 3, 4, 2, 0.5])
SENTENCE_WEIGHT = 0.2
STRENGTH = 0.003


class Rows(NamedTuple):
    vectors: np.ndarray
    weights: np.ndarray  # How much each row counts for each polarity.


def review_rows() -> Rows:
    reviews = read_csv(FOLDER / "google_us_medical.csv")
    stars = np.array([int(review["stars"]) - 1 for review in reviews])
    vectors = load_encoder(ENGLISH, None).means([review["text"] for review in reviews])
    return Rows(vectors, STAR_SHARES[stars] * STAR_WEIGHTS[stars, None])


def sentence_rows() -> Rows:
    """Holds no part of a medical review, so that those can be cross-validated."""
    shares = {
        example.text: np.eye(3)[POLARITIES.index(example.label)]
        for example in clause_examples()
        if example.source != "medical"
    }
    for text, categories in read_categories(FOLDER / "mams_train.xml"):
        if {"positive", "negative"} <= set(categories.values()):
            shares[text] = STAR_SHARES[2]
    return Rows(load_encoder(ENGLISH, None).means(list(shares)), np.array(list(shares.values())) * SENTENCE_WEIGHT)


def fit(reviews: Rows, sentences: Rows) -> dict[str, np.ndarray]:
    centre, spread = reviews.vectors.mean(0), reviews.vectors.std(0).mean()
    vectors, weights = (np.vstack(pair) for pair in zip(reviews, sentences, strict=True))
    rows, classes = np.nonzero(weights)
    model = LogisticRegression(C=STRENGTH, max_iter=1000)
    model.fit((vectors[rows] - centre) / spread, classes, sample_weight=weights[rows, classes])
    weight = model.coef_ / spread
    head = {"overall.weight": weight, "overall.bias": model.intercept_ - weight @ centre}
    return {name: np.ascontiguousarray(value, np.float32) for name, value in head.items()}


if __name__ == "__main__":
    save_file(fit(review_rows(), sentence_rows()), SENTIMENT_WEIGHTS)
