"""The local scorer's accuracy, speed and memory on text that it was not trained on, beside VADER and transformers.

python -m benchmarks.text_accuracy [reviews] [aspects] [languages] [own_topics] [names] [speed] [baselines]

Needs the extra `train`, and the labelled files that scripts/training_data/README.md lists,
in the folder that LABELLED_FOLDER names.

Positive or negative goes by the score's sign, and 0 counts as wrong, which puts VADER below 50. In three classes,
`mixed` and `neutral` stand for three stars, which only 21 of the English reviews have. The clause models were trained
on part of those reviews; only the head that reads doubtful ones whole is cross-validated, five-fold.

For aspects, each sentence is read as a review. Polarity is of the aspects found, and `neutral` or `mixed` counts as
wrong. Many of the hotel sentences without a label do speak of an aspect, so the truth lies between the two figures.
The targets are 95 for English and 88 for other languages, 72 for macro-F1, and an aspect F1 of 85 on SemEval, 80 on
M-ABSA's English and 65 on hotels. Polarity's is 92 on SemEval and 90 elsewhere.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from functools import cache

import numpy as np
from sklearn.metrics import f1_score, precision_recall_fscore_support
from sklearn.model_selection import RepeatedStratifiedKFold

from review_pipeline.text.clauses import split_clauses
from review_pipeline.text.language import detect_language
from review_pipeline.text.lists.aspects import load_aspects
from review_pipeline.text.lists.presets import PRESETS
from review_pipeline.text.scoring.local.checkpoints import MULTILINGUAL
from review_pipeline.text.scoring.local.encoder import load_encoder
from review_pipeline.text.scoring.local.heads import MIDDLE_BAND
from review_pipeline.text.scoring.local.scorer import LocalScorer
from review_pipeline.text.scoring.local.tones import ClauseTone, is_in_doubt
from review_pipeline.text.scoring.local.weights import MULTILINGUAL_WEIGHTS
from review_pipeline.text.scoring.models import Aspect
from scripts import train_sentiment_head as head
from scripts.labelled import FOLDER, MARKED_NAME, clause_examples, points, read_categories, read_csv, unmarked

SIGNS = {"positive": 1, "negative": -1, "neutral": 0, "mixed": 0}
SPEED_SAMPLE = 100
BASELINE, BASELINE_REVISION = (
    "nlptown/bert-base-multilingual-uncased-sentiment",
    "8f6f4e3a8f70be4b65d3a4a8762b6d781cda240d",
)
# By a part of the public category's name; the first that fits counts.
RESTAURANT = {"price": "price", "food": "food", "drinks": "food", "service": "service", "ambience": "ambience"}
HOTEL = {
    "price": Aspect("Worth it", "What the stay costs, and whether it is good value"),
    "cleanliness": Aspect("Housekeeping", "How clean or dirty things are"),
    "room": Aspect("Guest quarters", "The room: its size, bed, bathroom, furniture and view"),
    "location": Aspect("Surroundings", "Where the hotel is, and how near to sights, shops and transport"),
    "service": Aspect("Our people", "How the staff treat guests and help them"),
    "food": Aspect("Dining", "Breakfast, meals and drinks"),
}

# Run in a process of its own with an empty cache of graphs, so that the peak includes converting the models.
MEMORY_PROBE = """
from review_pipeline.text.lists.aspects import load_aspects
from review_pipeline.text.scoring.local.scorer import LocalScorer
from review_pipeline.text.lists.presets import PRESETS
scorer = LocalScorer(load_aspects(PRESETS / "general/aspects.csv"))
texts = open(0, encoding="utf-8").read().split("\\0")
scorer.score(texts), scorer.read_aspects(texts)
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
"""


def show(measure, value, target=""):
    print(f"{measure:<84}{value:>7.1f}  {target}", flush=True)


def reviews_of(name, language=None):
    rows = [row for row in read_csv(FOLDER / name) if row.get("language") == language]
    return [row["text"] for row in rows], np.sign([int(row["stars"]) - 3 for row in rows])


def by_sign(truth, scores):
    """A score of exactly 0 is wrong for either side."""
    return 100 * np.mean([np.mean(np.sign(scores[truth == side]) == side) for side in (-1, 1)])


def macro_f1(truth, classes):
    return 100 * f1_score(truth, classes, average="macro")


def scores_of(texts):
    results = LocalScorer(()).score(texts)
    return np.array([results[text].score for text in texts])


def classes_of(scores):
    return np.sign(scores) * (abs(scores) >= MIDDLE_BAND)


def semeval():
    sentences = read_categories(FOLDER / "semeval2014_restaurants_train.xml")
    return [(text, {name: label for name, label in gold.items() if "/" not in name}) for text, gold in sentences]


def reviews():
    """Only the English model's head can be cross-validated. It scores the reviews that their clauses leave in doubt."""
    texts, truth = reviews_of("google_us_medical.csv")
    rows, sentences, shipped = head.review_rows(), head.sentence_rows(), scores_of(texts)
    encoder = load_encoder(MULTILINGUAL, None, MULTILINGUAL_WEIGHTS)
    clauses = (encoder.read([text[slice(*span)] for span in split_clauses(text)], ClauseTone.of) for text in texts)
    is_read_whole = [
        is_in_doubt(each) and detect_language(text) == "en" for text, each in zip(texts, clauses, strict=True)
    ]
    repeats, folds = 3, 5
    scores = np.zeros((repeats, len(truth)))
    splits = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=1).split(truth, truth)
    for number, (train, test) in enumerate(splits):
        fitted = head.fit(head.Rows(rows.vectors[train], rows.weights[train]), sentences)
        odds = np.exp(rows.vectors[test] @ fitted["overall.weight"].T + fitted["overall.bias"])
        scores[number // folds, test] = (odds[:, 2] - odds[:, 0]) / odds.sum(1)
    scores = np.where(is_read_whole, scores, shipped)
    classes = classes_of(scores)
    show("English, medical: positive/negative", np.mean([by_sign(truth, run) for run in scores]), ">= 95")
    show("English, medical: macro-F1", np.mean([macro_f1(truth, run) for run in classes]), ">= 72")
    stars = np.array([row["stars"] for row in read_csv(FOLDER / "google_us_medical.csv")])
    print("Mean score by stars:", *(f"{scores[:, stars == count].mean():+.2f}" for count in "12345"))

    for language in ("de", "fr", "zh", "no"):
        texts, truth = reviews_of("google_multilingual.csv", language)
        accuracy = by_sign(truth, scores_of(texts))
        show(f"{language}: positive/negative", accuracy, "" if language == "no" else ">= 88")


def measure_aspects(title, sentences, listed, targets=("", "")):
    """Each sentence is read as a review of its own. A neutral or mixed label counts as wrong."""
    opinions = LocalScorer(listed).read_aspects(list({text for text, _ in sentences}))
    pairs = [(gold, {opinion.aspect: opinion.label for opinion in opinions[text]}) for text, gold in sentences]
    truth, found = (np.array([[each.name in pair[side] for each in listed] for pair in pairs]) for side in (0, 1))
    precision, recall, f1, _ = precision_recall_fscore_support(truth, found, average="micro")
    show(f"{title}: F1 (precision {precision:.1%}, recall {recall:.1%})", 100 * f1, targets[0])
    labels = [(gold[name], ours[name]) for gold, ours in pairs for name in ours if SIGNS.get(gold.get(name))]
    show(f"{title}: positive/negative on {len(labels)} found", 100 * np.mean([a == b for a, b in labels]), targets[1])


def m_absa(name, aspect_of):
    for line in (FOLDER / "aspects" / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        text, triples = line.split("####")
        gold = {}
        for category, label in (triples := re.findall(r"'([a-z_ ]+)', '([a-z]+)'\]", triples)):
            if aspect := next((aspect for part, aspect in aspect_of.items() if part in category), None):
                gold[aspect] = label if gold.get(aspect, label) == label else "mixed"
        yield text, gold, bool(triples)


def aspects():
    measure_aspects("SemEval", semeval(), load_aspects(PRESETS / "restaurant/aspects.csv"), (">= 85", ">= 92"))
    held_out = [example for example in clause_examples() if example.is_held_out and example.source == "medical"]
    listed = [Aspect(each.name.split()[0]) for each in load_aspects(PRESETS / "general/aspects.csv")]
    sentences = [(example.text, dict.fromkeys(example.topics, example.label)) for example in held_out]
    measure_aspects(f"{len(held_out)} held-out, model-labelled medical clauses", sentences, listed)


def languages():
    for language in ("en", "fr", "es", "de", "zh", "ja"):
        sentences = [(text, gold) for text, gold, _ in m_absa(f"restaurant_{language}", RESTAURANT)]
        listed = load_aspects(PRESETS / "restaurant/aspects.csv")
        measure_aspects(f"M-ABSA restaurants, {language}", sentences, listed, (">= 80", ">= 90"))


def own_topics():
    sentences = list(m_absa("hotel_en", {part: aspect.name for part, aspect in HOTEL.items()}))
    targets, listed = (">= 65", ">= 90"), list(HOTEL.values())
    measure_aspects("M-ABSA hotels, by description", [(text, gold) for text, gold, _ in sentences], listed, targets)
    labelled = [(text, gold) for text, gold, has_labels in sentences if has_labels]
    measure_aspects("The same, without the sentences that have no label at all", labelled, listed)


def held_out_points():
    return [point for point in points() if point.gist.is_held_out]


def names():
    marked = [text for point in held_out_points() for _, text in point.wordings]
    passages = LocalScorer(()).read_passages([*map(unmarked, marked)])
    truth = {(text, name) for text in marked for name in MARKED_NAME.findall(text)}
    found = {(text, name) for text in marked for each in passages[unmarked(text)] for name in each.names}
    show(f"{len(truth)} names in held-out, model-written clauses: found exactly", 100 * len(truth & found) / len(truth))
    show("The same: of the names found, right", 100 * len(truth & found) / len(found))


@cache
def transformers_pipeline():
    import torch
    from transformers import pipeline

    torch.set_num_threads(1)
    return pipeline("sentiment-analysis", model=BASELINE, revision=BASELINE_REVISION, truncation=True)


def with_transformers(texts):
    """Scores by the expected stars, and classes by the likeliest."""
    answers = transformers_pipeline()(texts, top_k=None)
    scores = [sum((int(star["label"][0]) - 3) * star["score"] for star in answer) for answer in answers]
    return np.array(scores), np.sign([int(answer[0]["label"][0]) - 3 for answer in answers])


def with_vader(texts):
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    analyser = SentimentIntensityAnalyzer()
    scores = np.array([analyser.polarity_scores(text)["compound"] for text in texts])
    return scores, np.sign(scores) * (abs(scores) >= 0.05)


def baselines():
    for name, score in (("VADER", with_vader), ("transformers", with_transformers)):
        texts, truth = reviews_of("google_us_medical.csv")
        scores, classes = score(texts)
        show(f"{name}, English: positive/negative", by_sign(truth, scores))
        show(f"{name}, English: macro-F1", macro_f1(truth, classes))
        for language in ("de", "fr", "zh", "no"):
            texts, truth = reviews_of("google_multilingual.csv", language)
            show(f"{name}, {language}: positive/negative", by_sign(truth, score(texts)[0]))
        # Neither finds aspects, so each known aspect is given its sentence's sign.
        sample = [(text, gold) for text, gold in semeval() if gold][::4]
        signs = np.sign(score([text for text, _ in sample])[0])
        labels = [
            (SIGNS.get(label), sign) for (_, gold), sign in zip(sample, signs, strict=True) for label in gold.values()
        ]
        show(
            f"{name}, every fourth SemEval sentence: positive/negative", 100 * np.mean([a == b for a, b in labels if a])
        )


def speed():
    texts = list(dict.fromkeys(reviews_of("google_us_medical.csv")[0]))
    sample = texts[:: len(texts) // SPEED_SAMPLE]
    scorer = LocalScorer(load_aspects(PRESETS / "general/aspects.csv"))
    scorer.try_models()
    for name, work in (("ours, with the clauses", scorer.score), ("transformers", with_transformers)):
        work(["Good food, bad service.", "Rude staff"])
        started = time.process_time()
        work(sample)
        show(f"Reviews per CPU second: {name}", len(sample) / (time.process_time() - started))

    english = [text for text in [*sample, *sorted(texts, key=len)[-20:]] if detect_language(text) == "en"]
    with tempfile.TemporaryDirectory() as empty:
        probe = subprocess.run(
            [sys.executable, "-c", MEMORY_PROBE],
            input="\0".join(english).encode(),
            env=os.environ | {"HF_ASSETS_CACHE": empty},
            stdout=subprocess.PIPE,
            check=True,
        )
    show("Peak MB while converting the models and reading English", int(probe.stdout) / 1024)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, reviews, aspects, languages, own_topics, names, baselines)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
