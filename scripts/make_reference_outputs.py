"""Record what torch computes for a few texts, for the test of the graphs that we assemble ourselves.

python -m scripts.make_reference_outputs

Needs torch and transformers. Run it again after training the clause model.
"""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from review_pipeline.text.scoring.local.checkpoints import ENGLISH, MULTILINGUAL, Checkpoint
from review_pipeline.text.scoring.local.weights import CLAUSE_WEIGHTS

TARGET = Path(__file__).parents[1] / "review_pipeline_tests" / "text" / "reference_outputs.safetensors"
TEXTS = (
    "Dr. Müller's café was lovely!",
    "We waited 50 minutes, nobody said why, and then the bill was twice the estimate. " * 4,
    "Très déçu : 服務很差",
)


def run(model: torch.nn.Module, checkpoint: Checkpoint) -> list[torch.Tensor]:
    tokenizer = AutoTokenizer.from_pretrained(checkpoint.repository, revision=checkpoint.revision)
    return [model(**tokenizer(checkpoint.prefix + text, return_tensors="pt"))[0][0] for text in TEXTS]


@torch.no_grad()
def main() -> None:
    classifier = AutoModelForSequenceClassification.from_pretrained(
        MULTILINGUAL.repository, revision=MULTILINGUAL.revision
    )
    outputs = {"multilingual": torch.stack(run(classifier, MULTILINGUAL))}

    encoder = AutoModel.from_pretrained(ENGLISH.repository, revision=ENGLISH.revision)
    outputs["english"] = torch.stack([tokens.mean(0) for tokens in run(encoder, ENGLISH)])
    adapter = load_file(CLAUSE_WEIGHTS)
    for name, module in encoder.named_modules():
        if f"{name}.up" in adapter:
            module.weight += adapter[f"{name}.up"].float() @ adapter[f"{name}.down"].float()
    outputs["clauses"] = torch.stack([tokens.mean(0) for tokens in run(encoder, ENGLISH)])
    save_file(outputs, TARGET, metadata={"texts": "\n".join(TEXTS)})


if __name__ == "__main__":
    main()
