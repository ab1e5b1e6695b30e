"""Remakes the model in the package. docs/model-card.md says what DATA and PICTURES must hold."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from bundled_dataset import BundledDataset
from bundled_features import Embedder
from bundled_sources import Source, Sources, gather
from bundled_stages import LOOKING, NAMING, Stage
from rehearsal_set import make_rehearsal_set
from shrink_model import shrink
from word_company import word_vectors
from word_directions import word_directions

import abivirnet
from abivirnet.base.runtime import choose_runtime
from abivirnet.cli.console import print_results
from abivirnet.inference.trained_models import BUNDLED_FOLDER, load_captioner
from abivirnet.runs.calibration import calibrate
from abivirnet.training.plan import TrainingPlan

if TYPE_CHECKING:
    from abivirnet.models import Captioner

_INPUT_LENGTH = 6
_OUTPUT_LENGTH = 3


def build(data: Path, pictures: Path, work: Path, target: Path) -> list[str]:
    """The same command goes on from the embeddings and the checkpoint in `work`."""
    embedder = Embedder(work)
    sources = gather(data, pictures, embedder)
    captioner = None
    for stage in (NAMING, LOOKING):
        captioner, dataset = train(sources, stage, embedder, captioner, work / stage.name)
    assert captioner
    finish(captioner, sources, dataset, work / "finished")
    return shrink(str(work / "finished"), str(target), published=True, by_need=True)


def train(
    sources: Sources, stage: Stage, embedder: Embedder, start: "Captioner | None", folder: Path
) -> tuple["Captioner", BundledDataset]:
    runtime = choose_runtime()
    import keras

    from abivirnet.models import Captioner
    from abivirnet.models.transfer import copy_weights, ground_words
    from abivirnet.training.fit import fit

    settings = abivirnet.load_settings(PRESET="general", VIDEOS=folder, **stage.settings)
    earlier = start.vocabulary if start else None
    dataset = BundledDataset(sources, stage, settings.NUM_FRAMES, settings.MAX_CAPTION_LENGTH, earlier)
    embeddings = embedder.texts(dataset.vocabulary.words)

    keras.utils.set_random_seed(settings.SEED)
    sizes = vars(settings.network_options())
    captioner = Captioner.create(dataset, settings.search_options(), runtime.training_dtype, runtime.jit, **sizes)
    network = captioner.network
    if start:
        copy_weights(start.network, network)
    ground_words(network, word_directions(sources, stage, dataset.vocabulary, embeddings), fit_basis=not start)
    if not start:
        vectors = word_vectors(dataset.vocabulary, sources.sentences, embeddings, settings.TARGET_TEXT_EMBEDDING_SIZE)
        network.get_layer("embedding").embeddings.assign(_INPUT_LENGTH * vectors)
        network.get_layer("logits").kernel.assign(_OUTPUT_LENGTH * vectors.T)

    folder.mkdir(parents=True, exist_ok=True)
    fit(captioner, dataset, settings.group(TrainingPlan), folder)
    return load_captioner(folder, "float32"), dataset


def finish(captioner: "Captioner", sources: Sources, dataset: BundledDataset, folder: Path) -> None:
    calibrate(captioner, dataset)
    videos = _real_features(sources.train["clips"])
    pictures = _real_features(sources.train["photos"])
    captioner.train_clips = None  # their hashes would add a megabyte
    captioner.rehearsal = make_rehearsal_set(captioner, videos, pictures)
    captioner.save(folder)


def _real_features(source: Source) -> list[np.ndarray]:
    return [source.features[clip] for clip in source.captions]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds msrvtt/, pictures/ and text/")
    parser.add_argument("pictures", type=Path, help="holds the three sets of pictures")
    parser.add_argument("--work", type=Path, default=Path("runs/bundled"), help="for the embeddings and the run")
    parser.add_argument("--target", type=Path, default=BUNDLED_FOLDER, help="the model's folder")
    parsed = parser.parse_args()
    sys.exit(print_results(lambda: build(**vars(parsed))))
