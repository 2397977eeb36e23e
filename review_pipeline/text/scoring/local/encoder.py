"""Runs a pretrained model on texts of any length, each on its own."""

import hashlib
import os
import re
import shutil
import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from huggingface_hub import cached_assets_path
from numpy.typing import NDArray
from safetensors import SafetensorError
from tokenizers import BertWordPieceTokenizer

from review_pipeline.errors import ScorerUnavailable
from review_pipeline.text.scoring.local.bert_graph import write_graph
from review_pipeline.text.scoring.local.checkpoints import Checkpoint
from review_pipeline.text.words import plain

Vectors = NDArray[np.float32]

# Raise when bert_graph would write another graph, so that cached ones are made again.
_GRAPH_VERSION = 1
_WINDOW_TOKENS = 500
_MAX_THREADS = 4
# Clauses are read for aspects and then for keyword labels. This many vectors take about 30 MB.
_REMEMBERED_TEXTS = 16_384
_SYMBOL_RUN = re.compile(r"([\u2600-\u2bff\U0001f300-\U0001faff])\1*")
_UNSEEN = re.compile(r"<br ?/?>|[\ufe0f\U0001f3fb-\U0001f3ff\ud800-\udfff]", re.IGNORECASE)


class Encoder:
    """Gives a classifier's logits, or else a text's embedding.

    Texts are never batched: 8-bit arithmetic scales by the largest value in the batch, so a text's result would depend
    on its neighbours. Threads run separate texts instead.
    """

    def __init__(self, session: Any, vocabulary: Path, prefix: str) -> None:
        self._session = session
        self._output = session.get_outputs()[-1].name
        self._tokenizer = BertWordPieceTokenizer(str(vocabulary))
        *self._opening, self._closing = self._tokenizer.encode(prefix).ids
        self._read_one = lru_cache(_REMEMBERED_TEXTS)(self._run)

    def read(self, texts: Sequence[str]) -> Vectors:
        """One row per text; there must be at least one."""
        with ThreadPoolExecutor(min(_MAX_THREADS, os.cpu_count() or 1)) as threads:
            return np.stack(list(threads.map(self._read_one, texts)))

    def _run(self, text: str) -> Vectors:
        ids = np.array(self._tokenizer.encode(readable(text), add_special_tokens=False).ids, np.int64)
        windows = np.array_split(ids, max(1, -(-len(ids) // _WINDOW_TOKENS)))
        inputs = (np.concatenate([self._opening, window, [self._closing]])[None] for window in windows)
        return np.asarray(np.mean([self._session.run([self._output], {"ids": ids})[0] for ids in inputs], axis=0))


def readable(text: str) -> str:
    """The models' vocabularies have no emoji, so each is spelled out: "thumbs up sign"."""
    return _SYMBOL_RUN.sub(lambda run: f" {unicodedata.name(run[1], '').lower()} ", _UNSEEN.sub(" ", plain(text)))


@cache
def load_encoder(checkpoint: Checkpoint, model_folder: Path | None, adapter: Path | None = None) -> Encoder:
    """Shared within the process; converted once per machine."""
    source = checkpoint.locate(model_folder)
    variant = hashlib.sha256(adapter.read_bytes()).hexdigest()[:12] if adapter else "plain"
    try:
        name = f"{checkpoint.revision[:12]}-{variant}-v{_GRAPH_VERSION}"
        folder = cached_assets_path("review-pipeline", checkpoint.folder_name) / name
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                _convert(source, folder, adapter)
    except (OSError, SafetensorError) as error:
        raise ScorerUnavailable(
            f"{checkpoint.repository} could not be prepared ({error}). Free some disk space, or set the HF_HOME "
            f"variable to a folder that you can write to. If its files are damaged, delete {source} and run again."
        ) from error
    try:
        return Encoder(_open_session(folder / "model.onnx"), source / "vocab.txt", checkpoint.prefix)
    except Exception as error:  # ONNX Runtime's errors share no other base class.
        raise ScorerUnavailable(
            f"{checkpoint.repository} could not be loaded ({error}). Delete {folder} and run again."
        ) from error


def _convert(source: Path, folder: Path, adapter: Path | None) -> None:
    partial = folder.with_suffix(".partial")
    try:
        partial.mkdir(exist_ok=True)
        write_graph(source, partial / "model.onnx", adapter)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _open_session(graph_file: Path) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, as the library loads.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # An arena keeps its peak, and grows with each new text length.
    return onnxruntime.InferenceSession(graph_file, options, providers=["CPUExecutionProvider"])
