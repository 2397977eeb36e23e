"""Fine-tune the English model to tell a clause's topics and polarity.

python -m scripts.train_clause_model

Needs torch, transformers and scikit-learn, and about 25 minutes of one core. A larger model first labels the clauses
that have no label; a low-rank adapter then learns from those, then from the labelled clauses alone, and last from
sentences about patients' fears and pain, of which the public texts have few.
"""

import random
import re
from collections.abc import Iterator

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from sklearn.linear_model import LogisticRegression
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from review_pipeline.text.clauses import split_clauses
from review_pipeline.text.scoring.local.checkpoints import ENGLISH, Checkpoint
from review_pipeline.text.scoring.local.encoder import load_encoder, readable
from review_pipeline.text.scoring.local.weights import CLAUSE_WEIGHTS, POLARITIES, TOPICS
from scripts.labelled import Example, clause_examples, is_held_out, source_texts, written

TEACHER = Checkpoint(
    "intfloat/e5-base-v2",
    "f52bf8ec8c7124536f0efb74aca902b2995e5bcd",
    "d0d559c47d5f71b1d280b13b62a2657f3e3bc70c0786f9ab91a36545e6a8f693",
    438,
    "labelling clauses",
    ENGLISH.prefix,
)
RANK = 8
BATCH = 16
LABELLED_PASSES = 3
PATIENT_REPEATS = 4
REHEARSED = 1600
MAX_CLAUSE_CHARS = 170
UNKNOWN = float("nan")

ABOUT_TIME = re.compile(r"\b(wait(s|ed|ing)?\b(?! ?staff)|slow|minutes|hours?\b|quick|prompt|fast|forever|ages)", re.I)
ABOUT_BOOKING = re.compile(r"reserv|call", re.I)
ABOUT_DIRT = re.compile(r"clean|dirt|filth|grim|spotless|sticky|flies|smell|stench", re.I)


def targets_of(example: Example) -> list[float]:
    """Each kind of business was labelled with its own topics. The other kind's follow from them, or are unknown."""
    has = example.topics
    known = {topic: float(topic in has) for topic in TOPICS}
    if not example.is_restaurant:
        unclear = has & {"scheduling", "communication", "quality"}
        known["service"] = 1 if has & {"staff", "waiting"} else UNKNOWN if unclear else 0
        known["ambience"] = UNKNOWN if has & {"facilities", "cleanliness"} else 0
    if "food" in has:
        known["quality"] = UNKNOWN if example.label == "neutral" else 1
    if "service" in has:
        known["waiting"] = float(bool(ABOUT_TIME.search(example.text)))
        known["staff"] = UNKNOWN if known["waiting"] else 1
        known["scheduling"] = UNKNOWN if ABOUT_BOOKING.search(example.text) else 0
        known["communication"] = UNKNOWN
    if "ambience" in has:
        known["cleanliness"] = float(bool(ABOUT_DIRT.search(example.text)))
        known["facilities"] = UNKNOWN if known["cleanliness"] else 1
    return [*(float(example.label == polarity) for polarity in POLARITIES), *known.values()]


def teach(texts: list[str], targets: np.ndarray, unlabelled: list[str]) -> np.ndarray:
    vectors = load_encoder(TEACHER, None).read(texts + unlabelled)
    vectors = (vectors - vectors.mean(0)) / vectors.std(0).mean()
    known, unknown = vectors[: len(texts)], vectors[len(texts) :]

    def predict(rows: np.ndarray, classes: np.ndarray, strength: float) -> np.ndarray:
        return LogisticRegression(C=strength, max_iter=1000).fit(known[rows], classes[rows]).predict_proba(unknown)

    polarity = predict(np.ones(len(texts), bool), targets[:, : len(POLARITIES)].argmax(1), 0.006)
    topics = [predict(~np.isnan(column), column, 0.02)[:, 1] for column in targets[:, len(POLARITIES) :].T]
    return np.column_stack([polarity, *topics])


class Adapted(torch.nn.Module):
    def __init__(self, frozen: torch.nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = torch.nn.Parameter(torch.randn(RANK, frozen.in_features) / frozen.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(frozen.out_features, RANK))

    def forward(self, value: torch.Tensor) -> torch.Tensor:
        return self.frozen(value) + value @ self.down.T @ self.up.T


class Student(torch.nn.Module):
    def __init__(self, sample: list[str]) -> None:
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(ENGLISH.repository, revision=ENGLISH.revision)
        self.bert = AutoModel.from_pretrained(ENGLISH.repository, revision=ENGLISH.revision).requires_grad_(False)
        for name, module in list(self.bert.named_modules()):
            if isinstance(module, torch.nn.Linear) and name.startswith("encoder"):
                self.bert.set_submodule(name, Adapted(module))
        with torch.no_grad():
            vectors = self.embed(sample)
        self.centre, self.spread = vectors.mean(0), vectors.std(0).mean() * 4
        self.head = torch.nn.Linear(vectors.shape[1], len(POLARITIES) + len(TOPICS))
        torch.nn.init.constant_(self.head.bias, -2)

    def embed(self, texts: list[str]) -> torch.Tensor:
        tokens = self.tokenizer([ENGLISH.prefix + readable(text) for text in texts], padding=True, return_tensors="pt")
        mask = tokens.attention_mask[..., None]
        return (self.bert(**tokens).last_hidden_state * mask).sum(1) / mask.sum(1)

    def loss(self, texts: list[str], targets: torch.Tensor) -> torch.Tensor:
        logits = self.head((self.embed(texts) - self.centre) / self.spread)
        split = len(POLARITIES)
        polarity = functional.cross_entropy(logits[:, :split], targets[:, :split], label_smoothing=0.03)
        known = ~targets[:, split:].isnan()
        topics = functional.binary_cross_entropy_with_logits(logits[:, split:][known], targets[:, split:][known])
        return polarity + 8 * topics

    @torch.no_grad()
    def load(self) -> None:
        tensors = load_file(CLAUSE_WEIGHTS)
        self.bert.load_state_dict(tensors, strict=False)
        self.head.weight.copy_(tensors["weight"] * self.spread)
        self.head.bias.copy_(tensors["bias"] + tensors["weight"] @ self.centre)

    def save(self) -> None:
        weight = self.head.weight / self.spread
        tensors = {name: value.half() for name, value in self.bert.named_parameters() if value.requires_grad}
        tensors |= {"weight": weight, "bias": self.head.bias - weight @ self.centre}
        save_file({name: value.detach().contiguous() for name, value in tensors.items()}, CLAUSE_WEIGHTS)


def batches(texts: list[str], count: int) -> list[list[int]]:
    """One shuffled pass over the first `count` texts, with texts of a length together so that little is padding."""
    order = sorted(range(count), key=lambda index: len(texts[index]) + random.uniform(0, 20))
    groups = [order[start : start + BATCH] for start in range(0, count, BATCH)]
    return random.sample(groups, len(groups))


def restyled(text: str) -> str:
    """A final stop says only where in its sentence a clause stood."""
    return random.choice([text, text.rstrip(".!") or text, text if text[-1] in ".!?" else f"{text}."])


def unlabelled_clauses() -> Iterator[str]:
    for texts in source_texts().values():
        for row, text in enumerate(texts):
            if not is_held_out(row):
                yield from (text[start:end] for start, end in split_clauses(text) if end - start <= MAX_CLAUSE_CHARS)


def train(student: Student, texts: list[str], targets: torch.Tensor, plan: list[list[int]], rate: float) -> None:
    optimizer = torch.optim.AdamW([value for value in student.parameters() if value.requires_grad], lr=rate)
    schedule = get_linear_schedule_with_warmup(optimizer, 40, len(plan))
    losses = []
    for step, rows in enumerate(plan, 1):
        loss = student.loss([restyled(texts[row]) for row in rows], targets[rows])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(student.parameters(), 1)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        if step % 50 == 0:
            print(f"step {step} of {len(plan)}: loss {np.mean(losses[-50:]):.3f}", flush=True)
    student.save()


def learn_clauses() -> None:
    random.seed(0)
    torch.manual_seed(0)
    everything = clause_examples()
    examples = [example for example in everything if not example.is_held_out]
    texts = [example.text for example in examples]
    targets = np.array([targets_of(example) for example in examples])
    unlabelled = sorted(set(unlabelled_clauses()) - {example.text for example in everything})
    targets = torch.tensor(np.vstack([targets, teach(texts, targets, unlabelled)]), dtype=torch.float32)
    texts += unlabelled

    student = Student(random.sample(texts, 128)).train()
    plan = batches(texts, len(texts))
    for _ in range(LABELLED_PASSES):
        plan += batches(texts, len(examples))
    train(student, texts, targets, plan, rate=1.5e-3)


def learn_patients() -> None:
    """Earlier clauses are rehearsed alongside, so that they are not forgotten."""
    random.seed(0)
    torch.manual_seed(0)
    earlier = [example for example in clause_examples() if not example.is_held_out]
    examples = written("patients") * PATIENT_REPEATS + random.sample(earlier, REHEARSED)
    texts = [example.text for example in examples]
    student = Student(random.sample(texts, 128)).train()
    student.load()
    targets = torch.tensor([targets_of(example) for example in examples], dtype=torch.float32)
    train(student, texts, targets, batches(texts, len(texts)), rate=5e-4)


if __name__ == "__main__":
    learn_clauses()
    learn_patients()
