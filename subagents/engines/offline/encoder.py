"""Turns text into vectors: with a small sentence encoder or, where that cannot be had, by counting words."""

import itertools
import logging
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

logger = logging.getLogger("casework")

Vector = NDArray[np.float32]

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"  # The stored weights fit this one.
FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
BUCKETS = 8192
MOST_CHARACTERS = 600
"""Of one text. The model reads no more than 128 tokens."""


class Encoder:
    def __init__(self, folder: Path | None) -> None:
        """With no folder, it counts words."""
        self.has_model = folder is not None
        self._model = _Model(folder) if folder else None
        # Several callers ask about one text, and the same pages and item names come up in turn after turn.
        self.tokens = lru_cache(maxsize=64)(self._tokens)
        self.encode = lru_cache(maxsize=2048)(self._encode)

    def _tokens(self, text: str) -> Vector:
        """A row for each token, which says what it means in this text."""
        return self._model.run(text) if self._model else np.zeros((1, 0), np.float32)

    def _encode(self, text: str) -> Vector:
        return _unit(self.tokens(text).mean(axis=0)) if self._model else _counted(_runs(words_of(text), 3))

    def similarity(self, queries: Sequence[str], candidates: Sequence[str]) -> Vector:
        if not queries or not candidates:
            return np.zeros((len(queries), len(candidates)), np.float32)
        rows, columns = (np.stack([self.encode(text) for text in texts]) for texts in (queries, candidates))
        cosines: Vector = np.einsum("qd,cd->qc", rows, columns)  # `@` would start a thread on every core.
        return cosines


class _Model:
    def __init__(self, folder: Path) -> None:
        # These are slow to import, and a process that reads no message does not need them.
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._tokenizer = Tokenizer.from_file(str(folder / FILES[0])).compile()
        self._session = onnxruntime.InferenceSession(folder / FILES[1], options, ["CPUExecutionProvider"])

    def run(self, text: str) -> Vector:
        """One text at a time: a quantized model scales a batch as a whole, so its texts would affect each other."""
        text = text[:MOST_CHARACTERS].replace("\u2019", "'").encode(errors="replace").decode()
        ids = np.array([self._tokenizer.encode(text, padding=None).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states: Vector = self._session.run(None, inputs)[0][0]
        return states


def words_of(text: str) -> list[str]:
    """In lower case and without apostrophes. Question marks and at signs count as words."""
    return re.findall(r"[^\W_]+|[?@$]", re.sub("['\u2019]", "", text[:MOST_CHARACTERS].casefold()))


def buckets(features: Iterable[str], count: int = BUCKETS) -> list[int]:
    return [zlib.crc32(each.encode(errors="replace")) % count for each in features]


def word_counts(text: str) -> Vector:
    """Words, pairs of words, and runs of letters, which survive a typing mistake. All numbers count as one word."""
    words = [re.sub(r"\d+", "0", word) for word in words_of(text)]
    pairs = map(" ".join, itertools.pairwise(["^", *words, "."]))
    return _unit(_counted([*words, *pairs]) + _counted(_runs(words, 4)))


def _runs(words: Iterable[str], length: int) -> list[str]:
    return [f"<{word}>"[at : at + length] for word in words for at in range(len(word) + 3 - length)]


def _counted(features: Iterable[str]) -> Vector:
    vector = np.zeros(BUCKETS, np.float32)
    vector[buckets(features)] = 1
    return _unit(vector)


def _unit(vector: Vector) -> Vector:
    return vector / max(float(np.linalg.norm(vector)), 1e-9)


def load(model: str | os.PathLike[str] | None = None) -> Encoder:
    """From a folder, else from `CASEWORK_ENCODER`, else from the hub's cache. It never downloads."""
    return _load(os.fspath(model or os.environ.get("CASEWORK_ENCODER", "")))


@cache
def _load(given: str) -> Encoder:
    if given.lower() != "none":
        folder = Path(given).expanduser() if given else _cached_folder()
        missing = [name for name in FILES if not (folder / name).is_file()]
        if not missing:
            return Encoder(folder)
        if given:
            raise ValueError(f"{folder} has no `{missing[0]}`; give a folder with the files of {MODEL}, or `none`")
    logger.warning(
        "The offline engine has no sentence encoder, so it counts words and misreads more. To fetch one: python -m %s",
        __package__,
    )
    return Encoder(None)


def _cached_folder() -> Path:
    """The hub's own look-up takes longer to import than the model takes to load."""
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE, f"models--{MODEL.replace('/', '--')}", "snapshots", REVISION)


def fetch() -> Path:
    """Downloads whichever of the model's files the hub's cache lacks."""
    from huggingface_hub import hf_hub_download

    for name in FILES:
        hf_hub_download(MODEL, name, revision=REVISION, token=False)
    return _cached_folder()


# Not a global, so that two engines in one process can have different models.
_in_use: ContextVar[Encoder | None] = ContextVar("encoder", default=None)


@contextmanager
def using(encoder: Encoder) -> Iterator[None]:
    token = _in_use.set(encoder)
    try:
        yield
    finally:
        _in_use.reset(token)


def has_model() -> bool:
    return (_in_use.get() or load()).has_model


def similarity(queries: Sequence[str], candidates: Sequence[str]) -> Vector:
    """Cosines, with a row for each query and a column for each candidate."""
    return (_in_use.get() or load()).similarity(queries, candidates)
