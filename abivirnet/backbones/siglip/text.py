"""SigLIP's text tower, which puts words and sentences in the space of its image features."""

import string
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from abivirnet.backbones.base import fingerprint
from abivirnet.backbones.siglip.weights import (
    REPOSITORY,
    TOKENIZER_FILE,
    WEIGHTS_FILE,
    read_siglip_weights,
    siglip_file,
)
from abivirnet.base.files import PathLike, file_key
from abivirnet.base.messages import AbivirnetError
from abivirnet.base.runtime import choose_runtime
from abivirnet.lite.cache import cached
from abivirnet.lite.child import convert_in_child, falling_back
from abivirnet.lite.pipeline import Pipeline

_TOKENS = 64  # it was trained on exactly this many, padded with the end token, and pools the last
_END = 1


class TextTower:
    def __init__(self, weights: PathLike | None = None, dtype: str = "float32", jit: bool = False) -> None:
        self._weights = weights
        self.dtype = dtype
        self._jit = jit
        self._tensors = read_siglip_weights(weights, "text_model", blocks=dtype != "int8")
        if dtype == "int8":
            make = partial(convert_in_child, f"{__name__}:_convert", weights=weights)
            converted = cached("siglip_text", weights and file_key(siglip_file(WEIGHTS_FILE, weights)), make)
            self.fingerprint = converted.facts["fingerprint"]
            self._network = Pipeline(converted.folder)
        else:
            self.fingerprint = fingerprint(self._tensors)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Unit-length float16 embeddings. Only the first 62 pieces of a text count."""
        pooled = self._network(self._tokens(texts)) @ self._tensors["head.weight"].T + self._tensors["head.bias"]
        return (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).astype("float16")

    def _tokens(self, texts: Sequence[str]) -> np.ndarray:
        ids = np.full((len(texts), _TOKENS), _END)
        for row, text in enumerate(texts):
            plain = " ".join(text.lower().translate(str.maketrans("", "", string.punctuation)).split())
            pieces = self._tokenizer.encode(plain)[: _TOKENS - 2]
            ids[row, : len(pieces)] = pieces
        tokens = self._tensors["embeddings.token_embedding.weight"][ids]
        return tokens + self._tensors["embeddings.position_embedding.weight"]

    @cached_property
    def _tokenizer(self) -> Any:
        import sentencepiece

        path = siglip_file(TOKENIZER_FILE, self._weights)
        tokenizer = sentencepiece.SentencePieceProcessor()
        try:
            tokenizer.LoadFromSerializedProto(path.read_bytes())  # since it cannot open every name that Python can
        except (OSError, RuntimeError) as error:
            cause = getattr(error, "strerror", "it is not a SentencePiece model")
            raise AbivirnetError(
                f"Cannot read {path} ({cause}). Put spiece.model of {REPOSITORY} beside its weights."
            ) from None
        return tokenizer

    @cached_property
    def _network(self) -> Callable[[np.ndarray], np.ndarray]:
        from keras import ops

        from abivirnet.backbones.siglip.network import build_text_encoder
        from abivirnet.base.backend import compile_model

        compiled = compile_model(build_text_encoder(self._tensors, self.dtype), self._jit)
        return lambda tokens: ops.convert_to_numpy(compiled(tokens))


def make_text_tower(weights: PathLike | None, precision: str, jit: bool | str | None = None) -> TextTower:
    if precision == "int8":
        with falling_back():
            return TextTower(weights, "int8")
    runtime = choose_runtime(precision, jit)
    return TextTower(weights, runtime.inference_dtype, runtime.jit)


def _convert(folder: Path, weights: str | None) -> dict[str, Any]:
    from abivirnet.backbones.siglip.network import text_stages
    from abivirnet.lite.convert import convert_stages

    tower = TextTower(weights)
    (example,) = tower._tokens(["a dog is running"])
    convert_stages(text_stages(tower._tensors), example, folder, "int8")
    return {"fingerprint": tower.fingerprint}
