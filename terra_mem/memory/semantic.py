"""Whether meaning search is on, and with which model. The user chooses, never a project."""

import os
from contextlib import suppress
from importlib.util import find_spec
from typing import NamedTuple

from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.memory.vectors import VectorFile
from terra_mem.store.files import read_records, remove_file, size_of, write_records
from terra_mem.store.project import checksum, safe_name, user_folder
from terra_mem.text.words import pluralise

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
TURN_ON_HINT = "run `terra-mem semantic on`"
INSTALL_HINT = "install terra-mem again with its extra: `pip install '.[semantic]'` in its clone"

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model.onnx", "model.onnx", "onnx/model_quantized.onnx", "model_quantized.onnx")


class EmbeddingModel(NamedTuple):
    name: str  # on Hugging Face, or a folder
    weights: str
    tokenizer: str
    sizes: list[int]

    @property
    def key(self) -> str:
        """Vectors of one model mean nothing to another."""
        return checksum(f"{self.name} {self.sizes}")[:8]


def chosen_model() -> EmbeddingModel | None:
    for record in read_records(_settings_path())[0]:
        with suppress(TypeError):
            return EmbeddingModel(**record)
    return None


def turn_on(name: str) -> EmbeddingModel:
    """Fetch the model unless it is a folder, try it, and only then remember it."""
    if _lacks_extra():
        raise Refused(f"meaning search needs packages that are not there; {INSTALL_HINT}")
    from terra_mem.memory.embedding import download_model

    if os.path.isdir(name):
        name = folder = os.path.abspath(name)
    else:
        folder = os.path.join(user_folder(), "models", safe_name(name))
        with suppress(Refused):
            return _test_and_save(name, folder)
        for file in (_TOKENIZER, _WEIGHTS[0]):  # the hub would take a damaged copy for current
            remove_file(os.path.join(folder, file))
        download_model(name, (_TOKENIZER, _WEIGHTS[0]), folder)
    return _test_and_save(name, folder)


def turn_off() -> None:
    remove_file(_settings_path())


def why_unusable(model: EmbeddingModel) -> tuple[str, str] | None:
    """Why a model cannot be loaded, as far as that shows without trying, and the way out."""
    if _lacks_extra():
        return "the packages of the semantic extra are missing", INSTALL_HINT
    if [size_of(model.weights), size_of(model.tokenizer)] != model.sizes:
        return f"the files of the model {model.name} are missing or have changed", TURN_ON_HINT
    return None


def search_status(memory: Memory | None) -> tuple[str, str, str]:
    """Supported, degraded or unsupported; why; and how to recover. It loads no model."""
    model = chosen_model()
    if model is None:
        way = f"{INSTALL_HINT}, then {TURN_ON_HINT}" if _lacks_extra() else TURN_ON_HINT
        return "unsupported", "off: recall goes by words alone", way
    if trouble := why_unusable(model):
        return "degraded", *trouble
    try:
        behind = VectorFile(memory.project, model.key).count_missing(memory) if memory else 0
    except Refused as error:
        return "degraded", str(error), TURN_ON_HINT
    if behind:
        return "degraded", f"{pluralise(behind, 'card')} without vectors yet", TURN_ON_HINT
    return "supported", f"on, with {model.name}", ""


def _test_and_save(name: str, folder: str) -> EmbeddingModel:
    from terra_mem.memory.embedding import Embedder

    paths = (os.path.join(folder, file) for file in _WEIGHTS)
    weights, tokenizer = next(filter(os.path.isfile, paths), ""), os.path.join(folder, _TOKENIZER)
    if not (weights and os.path.isfile(tokenizer)):
        raise Refused(f"{folder} must hold {_TOKENIZER}, and model.onnx or onnx/model.onnx")
    Embedder(weights, tokenizer).embed(["a trial"])
    model = EmbeddingModel(name, weights, tokenizer, [size_of(weights), size_of(tokenizer)])
    write_records(_settings_path(), [model._asdict()])
    return model


def _lacks_extra() -> bool:
    return not all(map(find_spec, ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")))


def _settings_path() -> str:
    return os.path.join(user_folder(), "semantic.json")
