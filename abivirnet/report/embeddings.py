"""A cue's embedding: the mean direction of what the published SigLIP makes of its frames."""

from collections.abc import Sequence

import numpy as np

WIDTH = 768

_STORED = "<f2"


def clip_embedding(frames: np.ndarray) -> np.ndarray:
    mean = (frames / np.linalg.norm(frames.astype("float32"), axis=1, keepdims=True)).mean(axis=0)
    return mean / np.linalg.norm(mean)


def packed(embedding: np.ndarray) -> bytes:
    return embedding.astype(_STORED).tobytes()


def unpacked(embeddings: Sequence[bytes]) -> np.ndarray:
    """`(cues, 768)`."""
    return np.frombuffer(b"".join(embeddings), _STORED).reshape(-1, WIDTH).astype("float32")
