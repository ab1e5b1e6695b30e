"""From settings to a Dataset: reads the captions, matches them to files, splits, and extracts."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from abivirnet._errors import AbivirnetError, some_of
from abivirnet._progress import log
from abivirnet.backbones.registry import RECIPES, Backbone
from abivirnet.backbones.siglip_text import TextTower
from abivirnet.data import Dataset, Vocabulary, splits
from abivirnet.data.captions import Annotations, read_captions, read_id_mapping
from abivirnet.data.clip_ids import FileIndex
from abivirnet.data.demo import draw_demo
from abivirnet.data.extraction import extract_features
from abivirnet.data.feature_store import StoredFeatures, Stream
from abivirnet.data.imagined import ImaginedFeatures, pack_captions
from abivirnet.data.precomputed import check_precomputed, index_precomputed
from abivirnet.data.text_features import embed_texts
from abivirnet.pipeline.runtime import choose_runtime
from abivirnet.pipeline.settings import Settings
from abivirnet.video.container import VIDEO_EXTENSIONS


class Sources:
    """Where each stream's features come from: precomputed files, or a backbone on the videos."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._cache = settings, settings.CACHE_PATH / "features"
        root, names = settings.DATA_ROOT_PATH, settings.FEATURE_NAMES
        self.caption_files = [root / path for path in settings.CAPTIONS or ()]
        folder = root / (settings.VIDEOS or "")
        if settings.is_demo:
            folder, captions = draw_demo(settings.CACHE_PATH / "demo")
            self.caption_files = [captions]
        self._precomputed = {
            name: index_precomputed(name, [root / path for path in paths], self._cache)
            for name, paths in settings.FEATURE_FILES.items()
            if name in names
        }
        self._extracted = [name for name in names if name not in self._precomputed]
        self._videos: Mapping[str, Path] = FileIndex(folder, VIDEO_EXTENSIONS) if self._extracted else {}
        self._indexes = [*self._precomputed.values(), *([self._videos] if self._extracted else [])]

    def has(self, clip: str) -> bool:
        return all(clip in index for index in self._indexes)

    def clips(self, besides: Collection[str] = ()) -> list[str]:
        """One id for each file, apart from the files that the ids in `besides` name."""
        index = self._indexes[-1]
        taken = {index[clip] for clip in besides if clip in index}
        named = index.by_path() if isinstance(index, FileIndex) else index
        return [clip for clip, path in named.items() if path not in taken]

    def features(self, clips: Sequence[str]) -> tuple[StoredFeatures, list[Stream]]:
        """Extracts what is not cached. A video that cannot be read is reported and left out."""
        settings = self._settings
        files = {name: {clip: found[clip] for clip in clips} for name, found in self._precomputed.items()}
        streams = {name: check_precomputed(name, found) for name, found in files.items()}
        if self._extracted:
            runtime, backbones = choose_runtime(settings.PRECISION, settings.JIT_COMPILE), []
            for name in self._extracted:
                path = settings.BACKBONE_WEIGHTS.get(name)
                weights = str((settings.DATA_ROOT_PATH / path).absolute()) if path else None
                backbones.append(Backbone(name, weights, runtime.inference_dtype, runtime.jit))
                streams[name] = Stream(name, RECIPES[name].width, backbones[-1].fingerprint, weights)
            videos = {clip: self._videos[clip] for clip in clips}
            files |= extract_features(videos, backbones, settings.NUM_FRAMES, self._cache)
        names = settings.FEATURE_NAMES
        whole = [clip for clip in clips if all(clip in files[name] for name in names)]
        stacked = {clip: [files[name][clip] for name in names] for clip in whole}
        return StoredFeatures(stacked, settings.NUM_FRAMES), [streams[name] for name in names]


def read_corpus(
    settings: Settings, needed: Sequence[str], optional: Sequence[str] = (), vocabulary: Vocabulary | None = None
) -> Dataset:
    """The dataset of these splits, of which the `needed` may not be empty."""
    if not settings.CAPTIONS and not settings.is_demo:
        raise AbivirnetError("CAPTIONS is not set. Name the caption file.")
    sources, root = Sources(settings), settings.DATA_ROOT_PATH
    aliases = read_id_mapping(root / settings.ID_MAPPING) if settings.ID_MAPPING else {}
    annotations = read_captions(sources.caption_files, aliases)
    captions = annotations.captions
    usable = [clip for clip in captions if sources.has(clip)]
    if not usable:
        raise AbivirnetError(
            f"No caption's id matches a file. The captions have {some_of(captions)}; the files are "
            f"{some_of(sources.clips())}. Use the files' names as ids, or set ID_MAPPING."
        )
    rule, split_of = _split(settings, annotations, aliases, usable)
    split_of = splits.with_validation(split_of, usable, settings.VAL_FRACTION, settings.SPLIT_SEED)
    unseen = [clip for clip in captions | split_of if not sources.has(clip)]
    # A random split deals out only the clips that have files, so the others are free to train.
    may_train = {clip for clip in unseen if clip in captions and (rule == "random" or split_of.get(clip) == "train")}
    text_only = may_train if settings.TEXT_ONLY_CLIPS else set()
    _report_left_out("no video or features", [clip for clip in unseen if clip not in text_only])
    _report_left_out("no caption", sources.clips(besides=captions))
    _report_left_out("no split", [clip for clip in usable if clip not in split_of])

    def members(clips: Collection[str]) -> dict[str, list[str]]:
        found = {split: [clip for clip in clips if split_of.get(clip) == split] for split in (*needed, *optional)}
        if empty := [split for split in needed if not found[split]]:
            raise AbivirnetError(
                f"The {empty[0]} split has no clip with both a caption and a readable file (SPLIT = {rule!r}). "
                "Add some, or use `abivirnet train`, which needs no test split."
            )
        return found

    features, streams = sources.features([clip for clips in members(usable).values() for clip in clips])
    chosen = members(features)
    for split, clips in chosen.items():
        log.info(
            f"{split}: {len(clips):,} clips, {sum(len(captions[clip]) for clip in clips):,} captions ({rule} split)"
        )
    usable_features: Mapping[str, np.ndarray] = features
    if settings.TEXT_ONLY_CLIPS and "train" in chosen:
        chosen["train"] = [
            clip for clip in captions if clip in text_only or (clip in features and split_of[clip] == "train")
        ]
        log.info(f"{len(text_only):,} more train clips have captions only, and get imagined features.")
        usable_features = _with_imagined(settings, features, {clip: captions[clip] for clip in chosen["train"]})
    if vocabulary is None or (settings.INIT_MODEL and "train" in chosen):
        vocabulary = _train_vocabulary(
            settings, [text for clip in chosen["train"] for text in captions[clip]], vocabulary
        )
    return Dataset(
        usable_features, captions, chosen, vocabulary, settings.NUM_FRAMES, settings.MAX_CAPTION_LENGTH, streams
    )


def embed_with_siglip(settings: Settings, texts: Sequence[str], label: str) -> np.ndarray:
    runtime, path = choose_runtime(settings.PRECISION, settings.JIT_COMPILE), settings.BACKBONE_WEIGHTS.get("siglip")
    tower = TextTower(path and settings.DATA_ROOT_PATH / path, runtime.inference_dtype, runtime.jit)
    return embed_texts(texts, tower, settings.CACHE_PATH / "features", label)


def _with_imagined(settings: Settings, real: StoredFeatures, captions: dict[str, list[str]]) -> ImaginedFeatures:
    packed = [pack_captions(texts) for texts in captions.values()]
    embeddings = embed_with_siglip(settings, [text for texts in packed for text in texts], "Embedding captions")
    by_clip = np.split(embeddings, np.cumsum([len(texts) for texts in packed])[:-1])
    return ImaginedFeatures(real, dict(zip(captions, by_clip, strict=True)))


def _split(
    settings: Settings, annotations: Annotations, aliases: dict[str, str], usable: list[str]
) -> tuple[str, dict[str, str]]:
    rule = settings.SPLIT
    if rule == "lists" or settings.SPLIT_LISTS:
        lists = {str(split): settings.DATA_ROOT_PATH / path for split, path in settings.SPLIT_LISTS.items()}
        return "lists", splits.from_lists(lists, aliases)
    if rule == "annotations" or (rule == "auto" and annotations.splits):
        return "annotations", splits.from_annotations(annotations.splits)
    if rule == "msvd" or (rule == "auto" and len(aliases) == sum(splits.MSVD_SIZES)):
        return "msvd", splits.from_msvd_rule(set(aliases.values()) or annotations.captions)
    return "random", splits.from_seed(usable, (settings.VAL_FRACTION, settings.TEST_FRACTION), settings.SPLIT_SEED)


def _report_left_out(reason: str, clips: list[str]) -> None:
    if clips:
        log.warning(f"{len(clips):,} clip(s) have {reason} and are left out: {some_of(clips)}")


def _train_vocabulary(settings: Settings, sentences: list[str], known: Vocabulary | None) -> Vocabulary:
    lowercase = known.lowercase if known else settings.LOWERCASE
    vocabulary = Vocabulary.from_captions(sentences, lowercase, settings.MIN_WORD_COUNT, settings.VOCABULARY_SIZE)
    vocabulary = known.extended(vocabulary) if known else vocabulary
    if not vocabulary.words:
        raise AbivirnetError(f"No word comes {settings.MIN_WORD_COUNT} times in the train split. Lower MIN_WORD_COUNT.")
    new = f", {len(vocabulary) - len(known):,} of them new" if known else ""
    log.info(f"Vocabulary: {len(vocabulary.words):,} words{new}.")
    return vocabulary
