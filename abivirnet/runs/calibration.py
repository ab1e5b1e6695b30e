"""Fits a trained model's confidence on the validation split."""

from typing import TYPE_CHECKING

import numpy as np

from abivirnet.data import Dataset
from abivirnet.metrics.scorer import Scorer
from abivirnet.models.confidence import Calibration
from abivirnet.search.options import without_draws

if TYPE_CHECKING:
    from abivirnet.models import Captioner

_MOST_CLIPS = 500


def _signals_and_ciders(captioner: "Captioner", dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    clips = dataset.splits["val"]
    clips = clips[:: -(-len(clips) // _MOST_CLIPS)]
    features = list(map(dataset.features, clips))
    search = without_draws(captioner.description.search)
    found = captioner.search(features, search)
    captions = {clip: captioner.vocabulary.decode(best[0].words) for clip, best in zip(clips, found, strict=True)}
    counts = Scorer({clip: dataset.captions[clip] for clip in clips}, use_java=False).count(captions)
    signals = [captioner.confidence_signals(*pair, search.style) for pair in zip(features, found, strict=True)]
    return np.array([rows[0] for rows in signals]), counts.counts["CIDEr"][:, 0]


def calibrate(captioner: "Captioner", dataset: Dataset) -> None:
    if len(dataset.splits["val"]) > 1:  # one clip has no CIDEr
        calibration = Calibration.fit(*_signals_and_ciders(captioner, dataset))
        captioner.description = captioner.description.model_copy(update={"calibration": calibration})
