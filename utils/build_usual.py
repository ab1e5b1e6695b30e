"""Makes what `find` takes to be usual: the mean and spread of pictures' embeddings, and a thousand captions'.

It takes the data folder of `build_bundled.py`. Libraries hold what follows from this file, so a new one needs a new
format version, and a migration that indexes every cue again.
"""

import argparse
import random
from pathlib import Path

import numpy as np
from crowd_captions import MSRVTT_CAPTIONS, MSRVTT_FEATURES, picture_captions

from abivirnet.backbones.siglip.text import TextTower
from abivirnet.data.captions import read_captions
from abivirnet.library.likeness import USUAL_FILE
from abivirnet.report.embeddings import clip_embedding

_MOST_PICTURES = 1000  # of each set, so that the videos weigh most


def build(data: Path) -> None:
    videos = read_captions([data / MSRVTT_CAPTIONS])
    with np.load(data / MSRVTT_FEATURES) as features:
        train = [clip for clip in features if videos.splits[clip] == "train"]
        embeddings = [clip_embedding(features[clip]) for clip in train]
    draw = random.Random(0)
    sentences = [draw.choice(videos.captions[clip]) for clip in draw.sample(train, 600)]
    for name in ("flickr", "coco"):
        captions = picture_captions(data, name)
        sentences += [draw.choice(captions[picture]) for picture in draw.sample(sorted(captions), 200)]
        with np.load(data / f"pictures/{name}_siglip.npz") as features:
            embeddings += [clip_embedding(features[picture]) for picture in list(features)[:_MOST_PICTURES]]
    picture = np.mean(embeddings, axis=0).astype("float16")
    centred = np.array(embeddings) - picture
    covariance = np.cov(centred.T / np.linalg.norm(centred, axis=1)).astype("float16")
    np.savez_compressed(
        USUAL_FILE, picture=picture, covariance=covariance, sentences=TextTower(dtype="int8").embed(sentences)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    build(parser.parse_args().data)
