"""Makes the general clips that the bundled model carries for fine-tuning. None of them is a real clip."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from abivirnet.models.rehearsal import RehearsalSet
from abivirnet.search import SearchOptions

if TYPE_CHECKING:
    from abivirnet.models import Captioner

_CLIPS_BY_STYLE = {None: 2000, "msrvtt": 300, "detailed": 300}
_CLIPS = sum(_CLIPS_BY_STYLE.values())
_FRAMES = 2
_DRAWS = 9
_CLIPS_A_TOPIC = 6
_ROUNDS = 8


def make_rehearsal_set(
    captioner: "Captioner", videos: Sequence[np.ndarray], pictures: Sequence[np.ndarray]
) -> RehearsalSet:
    random = np.random.default_rng(0)
    features = np.concatenate([_like(videos, _CLIPS // 2, random), _like(pictures, _CLIPS // 2, random)])
    features = random.permutation(features).astype("float16")
    captions: list[list[str]] = []
    styles: list[str] = []
    for style, count in _CLIPS_BY_STYLE.items():
        clips = features[len(styles) :][:count]
        best = captioner.caption(list(clips), replace(captioner.description.search, style=style))
        # Drawn as the model is, so that learning them changes nothing.
        drawing = SearchOptions(
            sampling="multinomial",
            n_best=_DRAWS,
            top_k=50,
            max_length=captioner.description.search.max_length,
            style=style,
        )
        for caption, drawn in zip(best, captioner.search(list(clips), drawing), strict=True):
            captions.append([caption, *(captioner.vocabulary.decode(one.words) for one in drawn)])
        styles += [style or ""] * len(clips)
    return RehearsalSet(features, np.array(captions), np.array(styles))


def _like(clips: Sequence[np.ndarray], count: int, random: np.random.Generator) -> np.ndarray:
    """Draws from a mixture of Gaussians: a topic's centre, a clip's offset from it, and each frame's from the clip."""
    frames = [clip / np.linalg.norm(clip.astype("float32"), axis=1, keepdims=True) for clip in clips]
    means = np.stack([clip.mean(axis=0) for clip in frames])
    topics = min(len(means) // _CLIPS_A_TOPIC, count)
    centres = means[random.choice(len(means), topics, replace=False)]
    for _ in range(_ROUNDS):  # k-means
        nearest = (means @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
        kept, nearest, sizes = np.unique(nearest, return_inverse=True, return_counts=True)
        centres = np.stack([means[nearest == topic].mean(axis=0) for topic in range(len(kept))])
    offsets = means - centres[nearest]
    wobbles = np.concatenate([clip - mean for clip, mean in zip(frames, means, strict=True)])

    def noise(examples: np.ndarray, *shape: int) -> np.ndarray:
        return random.standard_normal((*shape, len(examples)), "float32") @ examples / len(examples) ** 0.5

    is_blend = sizes > 1  # the centre of one clip is that clip
    chosen = random.choice(np.flatnonzero(is_blend), count, p=sizes[is_blend] / sizes[is_blend].sum())
    return centres[chosen, None] + noise(offsets, count, 1) + noise(wobbles, count, _FRAMES)
