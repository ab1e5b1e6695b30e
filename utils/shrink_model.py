"""Copies a model with its weights in float16, at half the size, as for the one in the package."""

import argparse
import sys
from dataclasses import replace

from abivirnet.backbones.table import BACKBONES
from abivirnet.base.runtime import start_keras
from abivirnet.cli.console import print_results
from abivirnet.inference.trained_models import model_folder


def shrink(source: str, target: str, published: bool = False, by_need: bool = False) -> list[str]:
    start_keras()
    from abivirnet.models import Captioner

    captioner = Captioner.load(model_folder(source), "float16")
    streams = tuple(replace(stream, weights=None) for stream in captioner.description.streams)  # no local paths
    if published:
        streams = tuple(replace(stream, fingerprint=BACKBONES[stream.name]().fingerprint) for stream in streams)
    sampling = "by_need" if by_need else captioner.description.frame_sampling
    captioner.description = captioner.description.model_copy(update={"streams": streams, "frame_sampling": sampling})
    captioner.save(target)
    return [target]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a model's folder, or its run's")
    parser.add_argument("target", help="the folder to write")
    parser.add_argument("--published", action="store_true", help="its precomputed features are from published weights")
    parsed = parser.parse_args()
    sys.exit(print_results(lambda: shrink(parsed.source, parsed.target, parsed.published)))
