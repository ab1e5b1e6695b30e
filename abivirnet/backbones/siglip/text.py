"""SigLIP's text tower, which puts words and sentences in the space of its image features."""

import string
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from abivirnet._files import PathLike
from abivirnet._messages import AbivirnetError
from abivirnet.backbones.base import fingerprint
from abivirnet.backbones.siglip.weights import REPOSITORY, TOKENIZER_FILE, read_siglip_weights, siglip_file

_TOKENS = 64  # it was trained on exactly this many, padded with the end token, and pools the last
_END = 1


class TextTower:
    def __init__(self, weights: PathLike | None = None, dtype: str = "float32", jit: bool = False) -> None:
        self._weights = weights
        self._dtype = dtype
        self._jit = jit
        self._tensors = read_siglip_weights(weights, "text_model")
        self.fingerprint = fingerprint(self._tensors)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Unit-length float16 embeddings. Only the first 62 pieces of a text count."""
        from keras import ops

        ids = np.full((len(texts), _TOKENS), _END)
        for row, text in enumerate(texts):
            plain = " ".join(text.lower().translate(str.maketrans("", "", string.punctuation)).split())
            pieces = self._tokenizer.encode(plain)[: _TOKENS - 2]
            ids[row, : len(pieces)] = pieces
        tokens = self._tensors["embeddings.token_embedding.weight"][ids]
        pooled = ops.convert_to_numpy(self._network(tokens + self._tensors["embeddings.position_embedding.weight"]))
        pooled = pooled @ self._tensors["head.weight"].T + self._tensors["head.bias"]
        return (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).astype("float16")

    @cached_property
    def _tokenizer(self) -> Any:
        import sentencepiece

        path = siglip_file(TOKENIZER_FILE, self._weights)
        try:
            return sentencepiece.SentencePieceProcessor(model_file=str(path))
        except (OSError, RuntimeError):
            raise AbivirnetError(f"Cannot read {path}. Put spiece.model of {REPOSITORY} beside its weights.") from None

    @cached_property
    def _network(self) -> Any:
        from abivirnet._backend import compile_model
        from abivirnet.backbones.siglip.network import build_text_encoder

        return compile_model(build_text_encoder(self._tensors, self._dtype), self._jit)
