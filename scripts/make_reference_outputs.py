"""Record what torch computes for a few texts, for the test of the graphs that we assemble ourselves.

python -m scripts.make_reference_outputs

Needs torch and transformers. Run it again after training the clause models.
"""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer

from review_pipeline.text.scoring.local.checkpoints import ENGLISH, MULTILINGUAL, Checkpoint
from review_pipeline.text.scoring.local.weights import ENGLISH_WEIGHTS, MULTILINGUAL_WEIGHTS

TARGET = Path(__file__).parents[1] / "review_pipeline_tests" / "text" / "reference_outputs.safetensors"
TEXTS = (
    "Dr. Müller's café was lovely!",
    "We waited 50 minutes, nobody said why, and then the bill was twice the estimate. " * 4,
    "Très déçu : 服務很差",
)


def mean_states(checkpoint: Checkpoint, adapter_file: Path | None = None) -> torch.Tensor:
    tokenizer = AutoTokenizer.from_pretrained(checkpoint.repository, revision=checkpoint.revision)
    encoder = AutoModel.from_pretrained(checkpoint.repository, revision=checkpoint.revision)
    adapter = load_file(adapter_file) if adapter_file else {}
    for name, module in encoder.named_modules():
        if f"{name}.up" in adapter:
            module.weight += adapter[f"{name}.up"].float() @ adapter[f"{name}.down"].float()
    return torch.stack(
        [encoder(**tokenizer(checkpoint.prefix + text, return_tensors="pt"))[0][0].mean(0) for text in TEXTS]
    )


@torch.no_grad()
def main() -> None:
    outputs = {
        "english": mean_states(ENGLISH),
        "clauses": mean_states(ENGLISH, ENGLISH_WEIGHTS),
        "multilingual": mean_states(MULTILINGUAL, MULTILINGUAL_WEIGHTS),
    }
    save_file(outputs, TARGET, metadata={"texts": "\n".join(TEXTS)})


if __name__ == "__main__":
    main()
