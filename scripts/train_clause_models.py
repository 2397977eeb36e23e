"""Fine-tune the two encoders to read a clause, each through a low-rank adapter.

python -m scripts.train_clause_models

Needs torch and transformers. Both learn a clause's polarity and topics. The multilingual one also learns its meaning,
the names in it and a whole review's tone, and from the English one's reading of clauses that have no label.
On ARM, DNNL_DEFAULT_FPMATH_MODE=BF16 halves the time.
"""

import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch.nn import functional
from transformers import AutoModel, get_linear_schedule_with_warmup

from review_pipeline.text.scoring.local.checkpoints import ENGLISH, MULTILINGUAL, Checkpoint
from review_pipeline.text.scoring.local.tokens import load_tokenizer, readable
from review_pipeline.text.scoring.local.weights import ENGLISH_WEIGHTS, MULTILINGUAL_WEIGHTS, POLARITIES, TOPICS
from review_pipeline.text.words import is_unspaced
from scripts.labelled import MARKED_NAME, points, unmarked
from scripts.lessons import UNKNOWN, Lesson, all_lessons, taught_by_english_model

RANK = 16
BATCH_TOKENS = 480
PASSES = 3
RATE = 1.2e-3
# How much each kind of mistake counts, beside one of polarity.
TOPIC_WEIGHT, MEANING_WEIGHT, NAME_WEIGHT, OVERALL_WEIGHT = 8, 5, 5, 1.5
CLAUSE_AS_REVIEW = 0.15
QUICK_GELU = "gelu_pytorch_tanh"  # Within 0.0005 of the exact one, whose gradient torch works out slowly on ARM.
WHITENING_FLOOR = 3  # In mean variances. It keeps faint directions from being blown up.


class _Frozen(torch.autograd.Function):
    """A fixed linear layer. torch's quick matrix product wants the weights transposed, in both directions."""

    @staticmethod
    def forward(context, value, layer):
        context.layer = layer
        return layer.frozen(value)

    @staticmethod
    def backward(context, gradient):
        layer = context.layer
        return functional.linear(gradient.contiguous(), layer.transposed, layer.no_bias), None


class Adapted(torch.nn.Module):
    def __init__(self, frozen: torch.nn.Linear) -> None:
        super().__init__()
        self.frozen, self.transposed = frozen, frozen.weight.T.contiguous()
        self.no_bias = torch.zeros(frozen.in_features)
        self.down = torch.nn.Parameter(torch.randn(RANK, frozen.in_features) / frozen.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(frozen.out_features, RANK))

    def forward(self, value: torch.Tensor) -> torch.Tensor:
        return _Frozen.apply(value, self) + value @ self.down.T @ self.up.T


class Head(torch.nn.Linear):
    """Learns on standardised states, and is saved for raw ones."""

    def __init__(self, sample: torch.Tensor, outputs: int, bias: float) -> None:
        super().__init__(sample.shape[1], outputs)
        self.centre, self.spread = sample.mean(0), sample.std(0).mean() * sample.shape[1] ** 0.5 / 5
        torch.nn.init.constant_(self.bias, bias)

    def forward(self, value: torch.Tensor) -> torch.Tensor:
        return super().forward((value - self.centre) / self.spread)

    def tensors(self, name: str) -> dict[str, torch.Tensor]:
        weight = self.weight / self.spread
        return {f"{name}.weight": weight, f"{name}.bias": self.bias - weight @ self.centre}


class Student(torch.nn.Module):
    def __init__(self, checkpoint: Checkpoint, sample: list[str]) -> None:
        super().__init__()
        self.tokenizer = load_tokenizer(checkpoint, checkpoint.locate(None))
        self.bert = AutoModel.from_pretrained(
            checkpoint.locate(None), hidden_act=QUICK_GELU, attention_probs_dropout_prob=0
        ).requires_grad_(False)
        for name, module in list(self.bert.named_modules()):
            if isinstance(module, torch.nn.Linear) and name.startswith("encoder"):
                self.bert.set_submodule(name, Adapted(module))
        with torch.no_grad():
            summaries, states = self.read(sample)
        heads = {"clause": Head(summaries, len(POLARITIES) + len(TOPICS), -2)}
        if checkpoint is MULTILINGUAL:
            heads |= {"overall": Head(summaries, len(POLARITIES), 0), "name": Head(states[:, 1], 1, -3)}
        self.heads = torch.nn.ModuleDict(heads)

    def read(self, texts: list[str]) -> tuple[torch.Tensor, torch.Tensor]:
        rows = [[*self.tokenizer.opening, *self.tokenizer.split(text).ids, self.tokenizer.closing] for text in texts]
        mask = _padded([[1] * len(row) for row in rows], 0)
        states = self.bert(_padded(rows, 1), mask).last_hidden_state
        return torch.cat([states[:, 0], (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)], 1), states

    def losses(self, lessons: list[Lesson], marked: list[str]) -> Iterator[tuple[str, torch.Tensor]]:
        """Sums over the lessons that teach each thing."""
        summaries, states = self.read([unmarked(text) for text in marked])

        def taught(target: str) -> tuple[torch.Tensor, torch.Tensor]:
            rows = [row for row, lesson in enumerate(lessons) if getattr(lesson, target) is not None]
            return summaries[rows], torch.tensor(np.array([getattr(lessons[row], target) for row in rows])).float()

        clauses, targets = taught("clause")
        if len(clauses):
            logits, split = self.heads["clause"](clauses), len(POLARITIES)
            polarities, topics = targets[:, :split], targets[:, split:]
            yield "polarity", _choice_loss(logits[:, :split], polarities)
            yield "topics", TOPIC_WEIGHT * _yes_no_loss(logits[:, split:], topics) / len(TOPICS)
            if "overall" in self.heads:
                yield "overall", CLAUSE_AS_REVIEW * _choice_loss(self.heads["overall"](clauses), polarities)
        if "overall" not in self.heads:
            return
        reviews, shares = taught("overall")
        if len(reviews):
            yield "overall", OVERALL_WEIGHT * _choice_loss(self.heads["overall"](reviews), shares)
        texts, meanings = taught("meaning")
        if len(texts):
            yield "meaning", MEANING_WEIGHT * (1 - functional.cosine_similarity(texts.chunk(2, 1)[1], meanings)).sum()
        tags = _padded([self._name_tags(*pair) for pair in zip(lessons, marked, strict=True)], UNKNOWN)
        yield "names", NAME_WEIGHT * _yes_no_loss(self.heads["name"](states)[..., 0], tags) / 16

    def _name_tags(self, lesson: Lesson, marked: str) -> list[float]:
        marked = readable(marked)
        tokens = self.tokenizer.split(unmarked(marked))
        by_character = [
            float(number % 2) for number, part in enumerate(MARKED_NAME.split(marked)) for _ in range(len(part))
        ]
        if not lesson.marks_every_name:
            for word in re.finditer(r"[^\W\d]+", tokens.text):
                if not word[0].islower() and not by_character[word.start()]:
                    by_character[slice(*word.span())] = [UNKNOWN] * len(word[0])
        return [UNKNOWN, *(by_character[min(end, len(by_character)) - 1] for _, end in tokens.spans), UNKNOWN]

    @torch.no_grad()
    def meaning_head(self) -> dict[str, torch.Tensor]:
        """Takes away what all reviews share, and shrinks the directions in which wordings of one point differ."""
        taught = [point for point in points() if not point.gist.is_held_out][::2]
        texts = (
            [point.gist.text, *point.searches, *(unmarked(text) for _, text in point.wordings)] for point in taught
        )
        groups = [functional.normalize(self.read(group)[0].chunk(2, 1)[1]).double().numpy() for group in texts]
        variances, axes = np.linalg.eigh(np.cov(np.vstack([group - group.mean(0) for group in groups]).T))
        weight = (axes / np.sqrt(variances + WHITENING_FLOOR * variances.mean())) @ axes.T
        head = {"meaning.weight": weight, "meaning.bias": -weight @ np.vstack(groups).mean(0)}
        return {name: torch.tensor(value).float() for name, value in head.items()}

    def save(self, target: Path) -> None:
        tensors = {name: value.half() for name, value in self.bert.named_parameters() if value.requires_grad}
        for name, head in self.heads.items():
            tensors |= head.tensors(name)
        if "overall" in self.heads:
            tensors |= self.meaning_head()
        save_file({name: value.detach().contiguous() for name, value in tensors.items()}, target)


def _padded(rows: list[list], filler: float) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [filler] * (width - len(row)) for row in rows])


def _choice_loss(logits: torch.Tensor, shares: torch.Tensor) -> torch.Tensor:
    return functional.cross_entropy(logits, shares, label_smoothing=0.03, reduction="sum")


def _yes_no_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    known = ~targets.isnan()
    return functional.binary_cross_entropy_with_logits(logits[known], targets[known], reduction="sum")


def restyled(text: str, names: dict[bool, list[str]]) -> str:
    """Neither whom a clause names nor where in its sentence it stood may change its reading."""
    if random.random() < 0.6:
        text = MARKED_NAME.sub(lambda name: f"[{random.choice(names[is_unspaced(name[1][0])])}]", text)
    if random.random() < 0.55:
        text = text[0].upper() + text[1:]
    stop = random.choice("。！" if is_unspaced(text[-1]) else "...!")
    return random.choice([text.rstrip(".!。") or text, text if text[-1] in ".!?。！？" else text + stop])


def _of_pass(sizes: list[int], count: int, number: int) -> dict[int, int]:
    """The first `count` rows, and this pass's share of the rest."""
    return {row: sizes[row] for row in (*range(count), *range(count + number, len(sizes), PASSES))}


def batches(sizes: dict[int, int]) -> list[list[int]]:
    """One shuffled pass, with texts of a length together so that little is padding."""
    groups: list[list[int]] = [[]]
    for row in sorted(sizes, key=lambda row: sizes[row] + random.uniform(0, 2)):
        if (len(groups[-1]) + 1) * sizes[row] > BATCH_TOKENS:
            groups.append([])
        groups[-1].append(row)
    return random.sample(groups, len(groups))


def train(checkpoint: Checkpoint, lessons: list[Lesson], target: Path, seen_once: Sequence[Lesson] = ()) -> None:
    random.seed(0)
    torch.manual_seed(0)
    found = sorted({name for lesson in lessons for name in MARKED_NAME.findall(lesson.text)})
    names = {kind: [name for name in found if is_unspaced(name[0]) == kind] or found for kind in (False, True)}
    student = Student(checkpoint, [unmarked(lesson.text)[:80] for lesson in random.sample(lessons, 128)])
    count, lessons = len(lessons), [*lessons, *seen_once]
    sizes = [len(student.tokenizer.split(unmarked(lesson.text)).ids) + 3 for lesson in lessons]
    plan = [rows for number in range(PASSES) for rows in batches(_of_pass(sizes, count, number))]
    student.train()
    learnt = [value for value in student.parameters() if value.requires_grad]
    optimizer = torch.optim.AdamW(learnt, lr=RATE, foreach=True)
    schedule = get_linear_schedule_with_warmup(optimizer, 40, len(plan))
    totals: dict[str, float] = {}
    for step, rows in enumerate(plan, 1):
        chosen = [lessons[row] for row in rows]
        losses = list(student.losses(chosen, [restyled(lesson.text, names) for lesson in chosen]))
        (sum(loss for _, loss in losses) * len(plan) / sum(map(len, plan))).backward()
        torch.nn.utils.clip_grad_norm_(learnt, 1, foreach=True)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        for name, loss in losses:
            totals[name] = totals.get(name, 0) + loss.item()
        if step % 100 == 0:
            print(f"step {step} of {len(plan)}:", *(f"{name} {totals.pop(name):.0f}" for name in sorted(totals)))
    student.eval().save(target)


if __name__ == "__main__":
    torch.set_num_threads(1)
    everything = all_lessons()
    train(ENGLISH, [lesson for lesson in everything if lesson.language == "en" and lesson.clause], ENGLISH_WEIGHTS)
    train(MULTILINGUAL, everything, MULTILINGUAL_WEIGHTS, taught_by_english_model())
