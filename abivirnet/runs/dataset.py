"""From settings to a Dataset: the matched clips, with their features and a vocabulary."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from abivirnet._messages import AbivirnetError, log, some_of
from abivirnet._runtime import choose_runtime
from abivirnet.backbones.siglip.text import TextTower
from abivirnet.data import Dataset, Vocabulary
from abivirnet.data.corpus import match_corpus
from abivirnet.data.features.streams import StoredFeatures
from abivirnet.data.features.text_embeddings import embed_texts
from abivirnet.data.features.text_only import ImaginedFeatures, pack_captions
from abivirnet.inference.trained_models import check_streams
from abivirnet.runs.features import clip_features, find_sources
from abivirnet.settings import Settings
from abivirnet.video.clip import Clip

if TYPE_CHECKING:
    from abivirnet.models import Captioner


class CorpusDataset(Dataset):
    """With what a report needs besides: the clips' videos and COCO ids, and the train split even if unread."""

    videos: dict[str, Clip]
    image_ids: dict[str, int | str]
    train_captions: dict[str, list[str]]


def read_corpus(
    settings: Settings, needed: Sequence[str], optional: Sequence[str] = (), vocabulary: Vocabulary | None = None
) -> CorpusDataset:
    """The dataset of these splits, of which the `needed` may not be empty."""
    sources = find_sources(settings)
    corpus = match_corpus(sources, settings.TEXT_ONLY_CLIPS)
    captions = corpus.captions
    for reason, clips in corpus.left_out.items():
        if clips:
            log.warning(f"{len(clips):,} clip(s) have {reason} and are left out: {some_of(clips)}")

    def members(clips: Collection[str]) -> dict[str, list[str]]:
        found = {
            split: [clip for clip in clips if corpus.split_of.get(clip) == split] for split in (*needed, *optional)
        }
        if empty := [split for split in needed if not found[split]]:
            raise AbivirnetError(
                f"The {empty[0]} split has no clip with both a caption and a readable file (SPLIT = {corpus.rule!r}). "
                "Add some, or use `abivirnet train`, which needs no test split."
            )
        return found

    features, streams = clip_features(
        settings, sources, [clip for clips in members(corpus.usable).values() for clip in clips]
    )
    chosen = members(features)
    for split, clips in chosen.items():
        count = sum(len(captions[clip]) for clip in clips)
        log.info(f"{split}: {len(clips):,} clips, {count:,} captions ({corpus.rule} split)")
    usable_features: Mapping[str, np.ndarray] = features
    if settings.TEXT_ONLY_CLIPS and "train" in chosen:
        train = corpus.text_only.union(chosen["train"])
        chosen["train"] = [clip for clip in captions if clip in train]
        log.info(f"{len(corpus.text_only):,} more train clips have captions only, and get imagined features.")
        usable_features = _with_imagined(settings, features, {clip: captions[clip] for clip in chosen["train"]})
    if vocabulary is None or (settings.INIT_MODEL and "train" in chosen):
        vocabulary = _train_vocabulary(
            settings, [text for clip in chosen["train"] for text in captions[clip]], vocabulary
        )
    dataset = CorpusDataset(
        usable_features, captions, chosen, vocabulary, settings.NUM_FRAMES, settings.MAX_CAPTION_LENGTH, streams
    )
    dataset.videos = sources.videos_of(features)
    dataset.image_ids = corpus.image_ids
    train_clips = [clip for clip in corpus.usable if corpus.split_of.get(clip) == "train"]
    dataset.train_captions = {clip: captions[clip] for clip in (*train_clips, *corpus.text_only)}
    return dataset


def read_corpus_for(captioner: "Captioner", settings: Settings, splits: Sequence[str]) -> CorpusDataset:
    """With the frames, the words and the copies of backbones that a trained model has."""
    description = captioner.description
    if (names := [stream.name for stream in description.streams]) != list(settings.FEATURE_NAMES):
        raise AbivirnetError(f"The model was trained on other features. Set FEATURE_NAMES = {names}.")
    own = {
        "NUM_FRAMES": description.num_frames,
        "BACKBONE_WEIGHTS": settings.BACKBONE_WEIGHTS | captioner.weights_copies,
    }
    dataset = read_corpus(settings.model_copy(update=own), splits, vocabulary=captioner.vocabulary)
    check_streams(description.streams, dataset.streams)
    return dataset


def read_split_for(captioner: "Captioner", settings: Settings, split: str) -> CorpusDataset:
    """One split's real clips, for a trained model to caption."""
    only_real = {"TEXT_ONLY_CLIPS": settings.TEXT_ONLY_CLIPS and split != "train", "INIT_MODEL": None}
    return read_corpus_for(captioner, settings.model_copy(update=only_real), [split])


def embed_with_siglip(settings: Settings, texts: Sequence[str], label: str) -> np.ndarray:
    runtime = choose_runtime(settings.PRECISION, settings.JIT_COMPILE)
    tower = TextTower(settings.weights_of("siglip"), runtime.inference_dtype, runtime.jit)
    return embed_texts(texts, tower, settings.CACHE_PATH / "features", label)


def _with_imagined(settings: Settings, real: StoredFeatures, captions: dict[str, list[str]]) -> ImaginedFeatures:
    packed = [pack_captions(texts) for texts in captions.values()]
    embeddings = embed_with_siglip(settings, [text for texts in packed for text in texts], "Embedding captions")
    by_clip = np.split(embeddings, np.cumsum([len(texts) for texts in packed])[:-1])
    return ImaginedFeatures(real, dict(zip(captions, by_clip, strict=True)))


def _train_vocabulary(settings: Settings, sentences: list[str], known: Vocabulary | None) -> Vocabulary:
    lowercase = known.lowercase if known else settings.LOWERCASE
    vocabulary = Vocabulary.from_captions(sentences, lowercase, settings.MIN_WORD_COUNT, settings.VOCABULARY_SIZE)
    vocabulary = known.extended(vocabulary) if known else vocabulary
    if not vocabulary.words:
        raise AbivirnetError(f"No word comes {settings.MIN_WORD_COUNT} times in the train split. Lower MIN_WORD_COUNT.")
    new = f", {len(vocabulary) - len(known):,} of them new" if known else ""
    log.info(f"Vocabulary: {len(vocabulary.words):,} words{new}.")
    return vocabulary
