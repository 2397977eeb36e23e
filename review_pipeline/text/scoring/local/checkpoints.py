"""The pretrained models: where they come from, and their converted copies in the user's cache."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from review_pipeline.errors import ScorerUnavailable

FILES = ("config.json", "vocab.txt", "model.safetensors")


@dataclass(frozen=True)
class Checkpoint:
    repository: str
    revision: str
    weights_sha256: str
    megabytes: int
    purpose: str
    prefix: str = ""  # What the model was trained to see before each text.

    @property
    def folder_name(self) -> str:
        return self.repository.split("/")[1]

    def locate(self, model_folder: Path | None) -> Path:
        """The folder that holds its files. Reaches the network only for a model that was never downloaded."""
        return self._in_folder(model_folder) if model_folder else self._in_hub_cache()

    def _in_folder(self, model_folder: Path) -> Path:
        for folder in (model_folder / self.folder_name, model_folder / self.repository, model_folder):
            if all((folder / name).is_file() for name in FILES):
                with (folder / "model.safetensors").open("rb") as weights:
                    # Our own weights fit these and no others.
                    if hashlib.file_digest(weights, "sha256").hexdigest() == self.weights_sha256:
                        return folder
        raise ScorerUnavailable(
            f"model_folder ({model_folder}) has no intact copy of {self.repository}, the model for {self.purpose}. "
            f"Get it with `{self._download_command(model_folder)}`, or remove the model_folder setting."
        )

    def _in_hub_cache(self) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        try:
            paths = [
                cached
                if isinstance(cached := try_to_load_from_cache(self.repository, name, revision=self.revision), str)
                else hf_hub_download(self.repository, name, revision=self.revision)
                for name in FILES
            ]
        except Exception as error:  # The hub's client passes on the errors of whichever HTTP library it uses.
            raise ScorerUnavailable(
                f"{self.repository} ({self.megabytes} MB), the model for {self.purpose}, could not be downloaded from "
                f"Hugging Face ({type(error).__name__}). Check the connection and the free disk space, and run again. "
                f"Or run `{self._download_command(Path('models'))}` on another machine, copy that folder here and "
                'set model_folder to it. To go without sentiment, set scorer = "off".'
            ) from error
        return Path(paths[0]).parent

    def _download_command(self, model_folder: Path) -> str:
        return (
            f"hf download {self.repository} {' '.join(FILES)} --revision {self.revision} "
            f'--local-dir "{model_folder / self.folder_name}"'
        )


ENGLISH = Checkpoint(
    "intfloat/e5-small-v2",
    "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1",
    megabytes=134,
    purpose="English",
    prefix="query: ",
)
MULTILINGUAL = Checkpoint(
    "nlptown/bert-base-multilingual-uncased-sentiment",
    "8f6f4e3a8f70be4b65d3a4a8762b6d781cda240d",
    "0435c6c12c80a0a2206137c9fa8f6478fce4f4de88ac3d43d0f0e0da3c8c767b",
    megabytes=670,
    purpose="languages other than English",
)
