"""Turn text into vectors with a small ONNX model. Only this module needs the `semantic` extra."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from terra_mem.errors import Refused
from terra_mem.text.words import one_line

Vectors = NDArray[numpy.float32]

MAX_TOKENS = 256
_CHARS_PER_TOKEN = 8  # generous: longer text would be cut anyway


class Embedder:
    def __init__(self, weights: str, tokenizer: str) -> None:
        with _as_refusal(f"cannot load the model in {os.path.dirname(tokenizer)}"):
            settings = Tokenizer.from_file(tokenizer)
            settings.truncation, settings.padding = Truncation(max_length=MAX_TOKENS), None
            self._tokenizer = settings.compile()
            options = onnxruntime.SessionOptions()
            options.log_severity_level = 4
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
            providers = ["CPUExecutionProvider"]
            self._session = onnxruntime.InferenceSession(weights, options, providers=providers)
        self._inputs = [given.name for given in self._session.get_inputs()]

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A row of unit length for each text."""
        with _as_refusal("the model failed"):
            rows: Vectors = numpy.stack([self._embed(text) for text in texts])
        rows /= numpy.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9)
        return rows

    def _embed(self, text: str) -> Vectors:
        # One text at a time: on a CPU, padding a batch costs more than batching saves.
        safe = text[: MAX_TOKENS * _CHARS_PER_TOKEN].encode(errors="replace").decode()
        ids = numpy.array([self._tokenizer.encode(safe).ids], dtype=numpy.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        output = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        pooled: Vectors = numpy.atleast_2d(output).mean(axis=0)
        return pooled


def download_model(model: str, files: Sequence[str], folder: str) -> None:
    from huggingface_hub import hf_hub_download

    with _as_refusal(f"{model!r} is no folder, and cannot be fetched from Hugging Face"):
        for name in files:
            hf_hub_download(model, name, local_dir=folder)


@contextmanager
def _as_refusal(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # these libraries' errors have no narrower base
        raise Refused(f"{what}: {one_line(str(error))}") from None
