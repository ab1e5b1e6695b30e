"""From settings to a Dataset: the matched clips, with their features and a vocabulary."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from abivirnet.backbones.siglip.text import make_text_tower
from abivirnet.base.messages import AbivirnetError, log, some_of
from abivirnet.base.tokens import tokenizer_for
from abivirnet.data import Vocabulary
from abivirnet.data.corpus import match_corpus
from abivirnet.data.features.streams import JoinedFeatures, Stream
from abivirnet.data.features.text_embeddings import embed_texts
from abivirnet.data.features.text_only import ImaginedFeatures, bags_of_words, pack_captions
from abivirnet.data.mixture import MixedDataset
from abivirnet.inference.trained_models import check_streams
from abivirnet.runs.extra_data import ExtraClips, match_source, read_source, rehearsed
from abivirnet.runs.features import clip_features, find_sources
from abivirnet.search.steering import style_token
from abivirnet.settings.declarations import CorpusOptions
from abivirnet.video.clip import Clip

if TYPE_CHECKING:
    from abivirnet.models import Captioner


class CorpusDataset(MixedDataset):
    """With what a report needs besides: the clips' videos and COCO ids, and the train split even if unread."""

    videos: dict[str, Clip]
    image_ids: dict[str, int | str]
    train_captions: dict[str, list[str]]


def read_corpus(
    options: CorpusOptions,
    needed: Sequence[str],
    optional: Sequence[str] = (),
    model: "Captioner | None" = None,
    learns: bool = False,
) -> CorpusDataset:
    """The dataset of these splits, of which the `needed` may not be empty.

    A `model` gives its words. One that `learns` from the dataset gains new words, and rehearses.
    """
    sources = find_sources(options)
    corpus = match_corpus(sources, options.TEXT_ONLY_CLIPS)
    captions = corpus.captions
    for reason, clips in corpus.left_out.items():
        if clips:
            log.warning(f"{len(clips):,} clip(s) have {reason} and are left out: {some_of(clips)}")

    names = options.EXTRA_DATA if "train" in needed else ()
    matched = {name: match_source(name, options, sources, corpus) for name in names}

    def members(clips: Collection[str]) -> dict[str, list[str]]:
        found = {
            split: [clip for clip in clips if corpus.split_of.get(clip) == split] for split in (*needed, *optional)
        }
        if empty := [split for split in needed if not found[split]]:
            raise AbivirnetError(corpus.why_empty(empty[0]))
        return found

    features, streams = clip_features(
        options, sources, [clip for clips in members(corpus.usable).values() for clip in clips]
    )
    chosen = members(features)
    for split, clips in chosen.items():
        count = sum(len(captions[clip]) for clip in clips)
        log.info(f"{split}: {len(clips):,} clips, {count:,} captions ({corpus.rule} split)")
    if options.TEXT_ONLY_CLIPS and "train" in chosen:
        train = corpus.text_only.union(chosen["train"])
        chosen["train"] = [clip for clip in captions if clip in train]
        log.info(f"{len(corpus.text_only):,} more train clips have captions only, and get imagined features.")
    extras = [read_source(name, source, streams) for name, source in matched.items()]
    dataset = _assembled(options, captions, features, streams, chosen, extras, model, learns)
    dataset.videos = sources.videos_of(features)
    dataset.image_ids = corpus.image_ids
    train_clips = [clip for clip in corpus.usable if corpus.split_of.get(clip) == "train"]
    dataset.train_captions = {clip: captions[clip] for clip in (*train_clips, *corpus.text_only)}
    return dataset


def _assembled(
    options: CorpusOptions,
    captions: dict[str, list[str]],
    features: Mapping[str, np.ndarray],
    streams: Sequence[Stream],
    splits: dict[str, list[str]],
    extras: list[ExtraClips],
    model: "Captioner | None",
    learns: bool,
) -> CorpusDataset:
    """Joins the sources, under one vocabulary, with any rehearsed clips and imagined features."""
    main = {clip: captions[clip] for clip in splits.get("train", ())}
    train = main | {clip: texts for extra in extras for clip, texts in extra.captions.items()}
    vocabulary = model.vocabulary if model else None
    if vocabulary is None or learns:
        vocabulary = _train_vocabulary(options, list(chain(*train.values())), extras, vocabulary)
    if model and learns and options.REHEARSAL and (general := model.rehearsal):
        extras = [*extras, *rehearsed(general, options.REHEARSAL, list(chain(*main.values())))]
    features = JoinedFeatures(features, *(extra.features for extra in extras))
    if options.imagines_features and train:
        features = _with_imagined(options, features, train)
    for extra in extras:
        splits = splits | {"train": [*splits["train"], *extra.captions]}
        captions = captions | extra.captions
    limits = options.NUM_FRAMES, options.MAX_CAPTION_LENGTH
    return CorpusDataset(features, captions, splits, vocabulary, *limits, streams, parts=[one.part for one in extras])


def read_corpus_for(
    captioner: "Captioner", options: CorpusOptions, splits: Sequence[str], learns: bool = False
) -> CorpusDataset:
    """With the frames, the words and the copies of backbones that a trained model has."""
    description = captioner.description
    if (names := [stream.name for stream in description.streams]) != list(options.FEATURE_NAMES):
        raise AbivirnetError(f"The model was trained on other features. Set FEATURE_NAMES = {names}.")
    own = {
        "NUM_FRAMES": description.num_frames,
        "BACKBONE_WEIGHTS": options.BACKBONE_WEIGHTS | captioner.weights_copies,
    }
    dataset = read_corpus(options.model_copy(update=own), splits, model=captioner, learns=learns)
    check_streams(description.streams, dataset.streams)
    return dataset


def read_split_for(captioner: "Captioner", options: CorpusOptions, split: str) -> CorpusDataset:
    """One split's real clips, for a trained model to caption."""
    text_only = options.TEXT_ONLY_CLIPS and split != "train"
    only_real: dict[str, object] = {"TEXT_ONLY_CLIPS": text_only, "EXTRA_DATA": {}}
    return read_corpus_for(captioner, options.model_copy(update=only_real), [split])


def embed_with_siglip(options: CorpusOptions, texts: Sequence[str], label: str) -> np.ndarray:
    tower = make_text_tower(options.weights_of("siglip"), options.PRECISION, options.JIT_COMPILE)
    return embed_texts(texts, tower, options.CACHE_PATH / "features", label)


def _with_imagined(
    options: CorpusOptions, real: Mapping[str, np.ndarray], captions: dict[str, list[str]]
) -> ImaginedFeatures:
    if options.IMAGINE_FROM == "words":
        bags = bags_of_words(list(captions.values()), partial(embed_with_siglip, options, label="Embedding words"))
        return ImaginedFeatures(real, dict(zip(captions, bags[:, None], strict=True)))
    packed = [pack_captions(texts) for texts in captions.values()]
    embeddings = embed_with_siglip(options, [text for texts in packed for text in texts], "Embedding captions")
    by_clip = np.split(embeddings, np.cumsum([len(texts) for texts in packed])[:-1])
    return ImaginedFeatures(real, dict(zip(captions, by_clip, strict=True)))


def _train_vocabulary(
    options: CorpusOptions, sentences: list[str], extras: Sequence[ExtraClips], known: Vocabulary | None
) -> Vocabulary:
    lowercase = options.LOWERCASE and (known is None or known.lowercase)
    tokenizer = options.TOKENIZER
    if tokenizer == "auto":  # a starting model keeps its own, unless that is the usual one and the script is new to it
        has_met = known and (known.tokenizer != "wordpunct" or tokenizer_for(known.words) == "characters")
        tokenizer = known.tokenizer if known and has_met else tokenizer_for(sentences)
    limits = options.MIN_WORD_COUNT, options.VOCABULARY_SIZE
    vocabulary = Vocabulary.from_captions(sentences, lowercase, *limits, tokenizer)
    if not (vocabulary.words or known):
        raise AbivirnetError(f"No word comes {options.MIN_WORD_COUNT} times in the train split. Lower MIN_WORD_COUNT.")
    styles = sorted({style_token(extra.part.style) for extra in extras if extra.part.style})
    vocabulary = Vocabulary([*styles, *vocabulary.words], lowercase, tokenizer)
    if known:
        vocabulary = Vocabulary(known.words, lowercase, tokenizer).extended(vocabulary)
    new = f", {len(vocabulary) - len(known):,} of them new" if known else ""
    log.info(f"Vocabulary: {len(vocabulary.words):,} words{new}, by the {tokenizer} tokenizer.")
    return vocabulary
