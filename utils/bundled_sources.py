"""Writes the caption files that the bundled model is trained on, and gives the settings that name them."""

import gzip
import json
import re
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from plain_english import PlainEnglish, is_at_rest

from abivirnet._files import write_text
from abivirnet.data.captions import read_captions
from abivirnet.metrics.content_words import content_words

Captions = dict[str, list[str]]

MSRVTT_CAPTIONS = "msrvtt/train_val_videodatainfo.json"
MSRVTT_FEATURES = "msrvtt/siglip_train_val.npz"
# Each beside MSR-VTT in plain English, which is 1.
WEIGHTS = {"msrvtt": 1.4, "coco": 0.08, "flickr": 0.37, "coco_text": 0.45, "flickr_text": 0.4}

_HELD_OUT_ONE_IN = {"coco": 10, "flickr": 60}
_MOST_OF_A_TOPIC = 200
_STARTS_WITH_PEOPLE = re.compile(r"(\w+ ){0,3}(man|woman|person|boy|girl|child|men|women|people|children) (is|are) ")


def picture_captions(data: Path, name: str) -> Captions:
    return json.loads(gzip.decompress((data / f"pictures/{name}_captions.json.gz").read_bytes()))


def is_held_out(name: str, picture: str) -> bool:
    return zlib.crc32(picture.encode()) % _HELD_OUT_ONE_IN[name] == 0


def write_sources(data: Path, folder: Path) -> dict[str, Any]:
    videos = read_captions([data / MSRVTT_CAPTIONS])
    pictures = {name: picture_captions(data, name) for name in _HELD_OUT_ONE_IN}
    train = [texts for clip, texts in videos.captions.items() if videos.splits[clip] == "train"]
    train += [texts for captions in pictures.values() for texts in captions.values()]
    english = PlainEnglish(text for texts in train for text in texts)

    def plain(captions: Captions) -> Captions:
        return {clip: rewritten for clip, texts in captions.items() if (rewritten := english.rewrite_clip(texts))}

    def written(name: str, value: object) -> Path:
        write_text(path := folder.absolute() / f"{name}.json", json.dumps(value))
        return path

    features = {"siglip": MSRVTT_FEATURES}
    sources: dict[str, dict[str, Any]] = {
        "msrvtt": {"CAPTIONS": MSRVTT_CAPTIONS, "FEATURE_FILES": features, "TEXT_ONLY_CLIPS": True, "STYLE": "msrvtt"}
    }
    for name, captions in pictures.items():
        embeddings = f"pictures/{name}_siglip.npz"
        with np.load(data / embeddings) as stored:
            embedded = set(stored)
        seen = plain({one: captions[one] for one in captions if one in embedded and not is_held_out(name, one)})
        unseen = _varied(plain({one: captions[one] for one in captions if one not in embedded}))
        sources[name] = {"CAPTIONS": written(name, seen), "FEATURE_FILES": {"siglip": embeddings}}
        sources[f"{name}_text"] = {"CAPTIONS": written(f"{name}_text", unseen), "TEXT_ONLY_CLIPS": True}
    records = [
        {"video": clip, "captions": texts, "split": videos.splits[clip]}
        for clip, texts in plain(videos.captions).items()
    ]
    return {
        "DATA_ROOT_PATH": data,
        "CAPTIONS": written("msrvtt_plain", records),
        "FEATURE_FILES": features,
        "EXTRA_DATA": {name: source | {"WEIGHT": WEIGHTS[name]} for name, source in sources.items()},
    }


def _varied(pictures: Captions) -> Captions:
    """Without people who only pose, and with a limit on each topic, since video is not mostly skateboards and dogs."""
    taken: Counter[str] = Counter()
    kept = {}
    for picture, texts in pictures.items():
        words = Counter(word for text in texts for word in sorted(content_words(text)))
        if not words or (is_at_rest(texts[0]) and _STARTS_WITH_PEOPLE.match(texts[0])):
            continue
        topic = words.most_common(1)[0][0]
        taken[topic] += 1
        if taken[topic] <= _MOST_OF_A_TOPIC:
            kept[picture] = texts
    return kept
