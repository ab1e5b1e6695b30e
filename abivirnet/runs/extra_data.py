"""The sources that only train: those of EXTRA_DATA, and a starting model's rehearsal clips."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from abivirnet.base.messages import AbivirnetError, log, some_of
from abivirnet.data.corpus import Corpus, no_match, read_annotations
from abivirnet.data.features.streams import StoredFeatures, Stream
from abivirnet.data.mixture import SOURCE_MARK, Part
from abivirnet.data.sources import Sources
from abivirnet.inference.trained_models import check_streams
from abivirnet.models.rehearsal import RehearsalSet
from abivirnet.runs.features import clip_features, find_sources
from abivirnet.settings.declarations import CorpusOptions


@dataclass(frozen=True)
class ExtraClips:
    """Their ids start with their source's name and a bar, so that two sources may use the same ones."""

    captions: dict[str, list[str]]
    features: Mapping[str, np.ndarray]  # of those that are not text-only
    part: Part


@dataclass(frozen=True)
class MatchedSource:
    """An entry of EXTRA_DATA, before anything is decoded."""

    options: CorpusOptions
    sources: Sources
    captions: dict[str, list[str]]  # of the clips that may train


def match_source(name: str, options: CorpusOptions, main: Sources, corpus: Corpus) -> MatchedSource:
    source = options.EXTRA_DATA[name]
    own = options.model_copy(update={key: value for key, value in source if key in CorpusOptions.model_fields})
    sources = find_sources(own)
    annotations, _ = read_annotations(sources)
    captions = annotations.captions
    has_files = bool(source.VIDEOS or source.FEATURE_FILES or sources.annotations)
    if has_files and not any(map(sources.has, captions)):
        raise AbivirnetError(f"EXTRA_DATA's {name}: {no_match(captions, sources)}")
    if not has_files:
        _warn_of_words_as_ids(name, captions)
    held_out = {clip for clip, split in corpus.split_of.items() if split != "train"}
    held_out_files = {file for clip in held_out for file in main.files_of(clip)}

    def is_held_out(clip: str) -> bool:
        is_same = clip in held_out and not set(captions[clip]).isdisjoint(corpus.captions.get(clip, ()))
        return is_same or not held_out_files.isdisjoint(sources.files_of(clip))

    split_of = annotations.splits
    kept = [clip for clip in captions if split_of.get(clip, split_of.get(sources.video_id(clip), "train")) == "train"]
    if len(kept) < len(captions):
        log.info(f"The captions of {name} put {len(captions) - len(kept):,} clip(s) in other splits than train.")
    left_out = {
        "have no caption": sources.clips(besides=captions) if has_files else [],
        "are in the validation or test split": list(filter(is_held_out, kept)),
        "have no video or features": [clip for clip in kept if not (source.TEXT_ONLY_CLIPS or sources.has(clip))],
    }
    for reason, clips in left_out.items():
        if clips:
            log.warning(f"{len(clips):,} clip(s) of {name} {reason} and are left out: {some_of(clips)}")
    dropped = {clip for clips in left_out.values() for clip in clips}
    if dropped.issuperset(kept):
        raise AbivirnetError(f"EXTRA_DATA's {name} has no clip to train on. Add some, or remove it.")
    return MatchedSource(own, sources, {clip: captions[clip] for clip in kept if clip not in dropped})


def _warn_of_words_as_ids(name: str, captions: Mapping[str, list[str]]) -> None:
    """With no files to match, nothing else would show that bare sentences had lost their first words."""
    if all(map(str.isalpha, captions)):
        log.warning(
            f"The clip ids of {name} are all words: {some_of(list(captions))}. "
            "If those begin its sentences, start each line with a number and a tab."
        )


def read_source(name: str, matched: MatchedSource, streams: Sequence[Stream]) -> ExtraClips:
    source = matched.options.EXTRA_DATA[name]
    with_files = dict.fromkeys(filter(matched.sources.has, matched.captions))
    features = StoredFeatures({}, matched.options.NUM_FRAMES)
    if with_files:
        features, own_streams = clip_features(matched.options, matched.sources, list(with_files))
        try:
            check_streams(streams, own_streams)
        except AbivirnetError as error:
            raise AbivirnetError(f"EXTRA_DATA's {name}: {error} Make all the sources' features alike.") from None
    readable = [clip for clip in matched.captions if clip in features or clip not in with_files]
    if not readable:
        raise AbivirnetError(f"None of the videos of EXTRA_DATA's {name} can be read. Mend them, or remove it.")
    text_only = f", {len(readable) - len(features):,} of them text-only" if source.TEXT_ONLY_CLIPS else ""
    log.info(f"{name}: {len(readable):,} more train clips{text_only}, with weight {source.WEIGHT:g}.")
    captions = {name + SOURCE_MARK + clip: matched.captions[clip] for clip in readable}
    return ExtraClips(
        captions, features.with_prefix(name + SOURCE_MARK), Part(list(captions), source.WEIGHT, source.STYLE)
    )


def rehearsed(general: RehearsalSet, weight: float, sentences: Sequence[str]) -> Iterator[ExtraClips]:
    """A part for each of its styles, unless these captions are in another language."""
    if general.is_foreign(sentences):
        log.info(
            "Most of these captions' words are new, as in another language, so nothing is rehearsed. "
            "PRESET=new_language trains hard enough for that."
        )
        return
    rows = general.rehearsed_rows
    log.info(f"Rehearsing {len(rows):,} general clips, with weight {weight:g}.")
    for style in sorted(set(general.styles[rows].tolist())):
        ids = {f"{SOURCE_MARK}rehearsal {row}": row for row in rows if general.styles[row] == style}
        yield ExtraClips(
            {clip: general.captions[row].tolist() for clip, row in ids.items()},
            {clip: general.features[row] for clip, row in ids.items()},
            Part(list(ids), weight * len(ids) / len(rows), style or None),
        )
