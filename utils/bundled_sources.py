"""Gathers what the bundled model is trained on: each clip's captions by style, and its real or imagined features."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import taught_captions
from bundled_features import Embedder, read_arrays
from crowd_captions import MSRVTT_CAPTIONS, MSRVTT_FEATURES, Captions, CrowdEnglish, picture_captions, read_packed
from drawn_screens import draw_screens
from taught_captions import Taught

from abivirnet.data.captions import read_captions
from abivirnet.data.features.text_only import ImaginedFeatures, bags_of_words
from abivirnet.video import read_frames

Value = TypeVar("Value")

_SCREENS_OF_A_KIND = 40
_MOST_WORDS_EMBEDDED = 6000


class Source(NamedTuple):
    captions: Captions
    features: Mapping[str, np.ndarray]
    style: str | None = None


class Sources(NamedTuple):
    train: dict[str, Source]
    validation: Source  # MSR-VTT's validation clips, with people's captions and the teacher's
    sentences: list[str]  # every one that may be trained on, whether or not it suits a style


def gather(data: Path, pictures: Path, embedder: Embedder) -> Sources:
    videos = read_captions([data / MSRVTT_CAPTIONS])
    written = {f"msrvtt/{clip}": texts for clip, texts in videos.captions.items()}
    validation = {f"msrvtt/{clip}" for clip, split in videos.splits.items() if split != "train"}
    frames = _named("msrvtt", read_arrays(data / MSRVTT_FEATURES))
    real = taught_captions.real_captions()
    held_out = validation | {
        name for name, thing in taught_captions.everyday_things().items() if thing.split != "train"
    }

    taught = _taught_sources({name: real[name] for name in real if name not in held_out}, frames, pictures, embedder)
    sentences = [text for source in taught.values() for texts in source.captions.values() for text in texts]
    crowd, others = _crowd_sources(
        data, {clip: written[clip] for clip in written if clip not in held_out}, frames, sentences, embedder
    )
    references = {clip: [*real[clip][:2], *written[clip]] for clip in real if clip in validation}
    return Sources(taught | crowd, Source(references, frames), sentences + others)


def _taught_sources(
    real: dict[str, Taught], frames: Mapping[str, np.ndarray], pictures: Path, embedder: Embedder
) -> dict[str, Source]:
    clips = {name: real[name] for name in real if name in frames}
    photos = {name: real[name] for name in real if name not in frames}
    files = {name: taught_captions.picture_file(pictures, name) for name in photos}
    features = {name: frames[name] for name in clips}
    features |= embedder.pictures({name: partial(_read_picture, path) for name, path in files.items()})

    subjects, imagined = zip(*taught_captions.scenes(), strict=True)
    scenes = {f"scene {number}": captions for number, captions in enumerate(imagined)}
    # Half of the clips are enough to show how text and video differ, and the text tower is slow.
    texts = {name: captions.detailed for name, captions in (*list(clips.items())[::2], *photos.items())}
    texts |= {name: f"{subject} . {scenes[name].detailed}" for name, subject in zip(scenes, subjects, strict=True)}
    embedded = dict(zip(texts, embedder.texts(list(texts.values()))[:, None], strict=True))
    everything = ImaginedFeatures(features, embedded, noise=1)

    words = sorted({word for captions in real.values() for word in captions.short.split()})
    drawn = {f"screen {number}": one for number, one in enumerate(draw_screens(_SCREENS_OF_A_KIND, words))}
    screens = embedder.pictures({name: partial(np.asarray, picture) for name, (picture, _) in drawn.items()})
    return {
        **_in_both_styles("clips", clips, everything),
        **_in_both_styles("photos", photos, everything),
        **_in_both_styles("scenes", scenes, everything),
        **_in_both_styles("screens", {name: captions for name, (_, captions) in drawn.items()}, screens),
    }


def _in_both_styles(name: str, taught: dict[str, Taught], features: Mapping[str, np.ndarray]) -> dict[str, Source]:
    return {
        name: Source({clip: [one.short, one.fuller] for clip, one in taught.items()}, features),
        f"{name} detailed": Source({clip: [one.detailed] for clip, one in taught.items()}, features, "detailed"),
    }


def _crowd_sources(
    data: Path, msrvtt: Captions, frames: Mapping[str, np.ndarray], taught: Iterable[str], embedder: Embedder
) -> tuple[dict[str, Source], list[str]]:
    written = msrvtt | _named("vatex", read_packed(data / "text/vatex.json.gz"))
    real = {clip: frames[clip] for clip in msrvtt if clip in frames}
    for name in ("coco", "flickr"):
        written |= _named(name, picture_captions(data, name))
        real |= _named(name, read_arrays(data / f"pictures/{name}_siglip.npz"))
    english = CrowdEnglish(taught, chain(*written.values()))
    spelt = {clip: list(map(english.spelt, texts)) for clip, texts in written.items()}

    def those(suits: Callable[[str], bool]) -> Captions:
        return {clip: kept for clip, texts in spelt.items() if (kept := list(filter(suits, texts)))}

    short = those(english.is_short)
    detailed = those(english.is_detailed)
    retold = taught_captions.retold()
    used = [clip for clip in spelt if clip in short or clip in detailed or clip in msrvtt or clip in retold]
    bags = bags_of_words([spelt[clip] for clip in used], embedder.texts, _MOST_WORDS_EMBEDDED)
    features = ImaginedFeatures(real, dict(zip(used, bags[:, None], strict=True)))
    sources = {
        "crowd": Source({clip: short[clip] for clip in short if clip in real}, features),
        "crowd text": Source({clip: short[clip] for clip in short if clip not in real}, features),
        "crowd detailed": Source(detailed, features, "detailed"),
        "retold pictures": Source({clip: [retold[clip][0]] for clip in retold if clip in real}, features),
        "retold pictures detailed": Source(
            {clip: [retold[clip][1]] for clip in retold if clip in real}, real, "detailed"
        ),
        "retold clips": Source({clip: [retold[clip][0]] for clip in retold if clip not in real}, features),
        "msrvtt": Source({clip: spelt[clip] for clip in msrvtt}, features, "msrvtt"),
    }
    return sources, [*chain(*spelt.values()), *chain(*read_packed(data / "text/activitynet.json.gz").values())]


def _named(source: str, values: Mapping[str, Value]) -> dict[str, Value]:
    return {f"{source}/{name}": value for name, value in values.items()}


def _read_picture(path: Path) -> np.ndarray:
    return read_frames(path, 1)[0]
