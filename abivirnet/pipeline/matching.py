"""Reads the captions, matches them to files, and splits the clips. Nothing is decoded here."""

import operator
from dataclasses import dataclass
from itertools import chain

from abivirnet._errors import AbivirnetError, some_of
from abivirnet._progress import log
from abivirnet.data import splits
from abivirnet.data.captions import Annotations, read_captions, read_id_mapping
from abivirnet.data.films import CharacterNames, film_of
from abivirnet.pipeline.settings import Settings
from abivirnet.pipeline.sources import Sources

_VIDEOS_TO_SPLIT_WHOLE = 10


@dataclass(frozen=True)
class Corpus:
    captions: dict[str, list[str]]
    rule: str
    split_of: dict[str, str]
    usable: list[str]  # have captions and files
    text_only: set[str]  # train on their captions alone
    left_out: dict[str, list[str]]  # by what they lack


def match_corpus(settings: Settings, sources: Sources) -> Corpus:
    if not sources.caption_files:
        raise AbivirnetError("CAPTIONS is not set. Name the caption file.")
    aliases = read_id_mapping(settings.DATA_ROOT_PATH / settings.ID_MAPPING) if settings.ID_MAPPING else {}
    annotations = read_captions(sources.caption_files, aliases, language=settings.LANGUAGE)
    captions, sources.spans = annotations.captions, annotations.spans
    if settings.CHARACTER_NAMES:
        names = CharacterNames.read(settings.DATA_ROOT_PATH / settings.CHARACTER_NAMES)
        captions = {clip: list(map(names.replace, texts)) for clip, texts in captions.items()}
        changed = sum(
            map(operator.ne, *(chain.from_iterable(one.values()) for one in (captions, annotations.captions)))
        )
        log.info(f"Names became SOMEONE in {changed:,} caption(s).")
    usable = [clip for clip in captions if sources.has(clip)]
    if not usable:
        raise AbivirnetError(
            f"No caption's id matches a file. The captions have {some_of(captions)}; the files are "
            f"{some_of(sources.clips())}. Use the files' names as ids, or set ID_MAPPING."
        )
    rule, split_of = _split(settings, annotations, aliases, usable, sources)
    split_of = _spread_to_spans(split_of, sources)
    if "val" not in split_of.values() and len(train := [c for c in usable if split_of.get(c) == "train"]) > 1:
        log.info("There is no validation split, so VAL_FRACTION of the train clips become one.")
        drawn = _at_random(train, (settings.VAL_FRACTION, 0), settings.SPLIT_SEED, sources)
        split_of |= {clip: drawn[clip] for clip in train}
    _check_no_file_in_two_splits(sources, usable, split_of)
    unseen = [clip for clip in captions | split_of if not sources.has(clip)]
    # A random split deals out only the clips that have files, so the others are free to train.
    may_train = {clip for clip in unseen if clip in captions and (rule == "random" or split_of.get(clip) == "train")}
    text_only = may_train if settings.TEXT_ONLY_CLIPS else set()
    left_out = {
        "no video or features": [clip for clip in unseen if clip not in text_only],
        "no caption": sources.clips(besides=captions),
        "no split": [clip for clip in usable if clip not in split_of],
    }
    return Corpus(captions, rule, split_of, usable, text_only, left_out)


def _split(
    settings: Settings, annotations: Annotations, aliases: dict[str, str], usable: list[str], sources: Sources
) -> tuple[str, dict[str, str]]:
    rule, fractions = settings.SPLIT, (settings.VAL_FRACTION, settings.TEST_FRACTION)
    if settings.SPLIT_BY_FILM:
        films = {clip: sources.video_id(clip) if clip in sources.spans else film_of(clip) for clip in usable}
        return "film", splits.from_films(films, fractions, settings.SPLIT_SEED)
    if rule == "lists" or settings.SPLIT_LISTS:
        lists = {str(split): settings.DATA_ROOT_PATH / path for split, path in settings.SPLIT_LISTS.items()}
        return "lists", splits.from_lists(lists, aliases)
    if rule == "annotations" or (rule == "auto" and annotations.splits):
        return "annotations", dict(annotations.splits)
    if rule == "msvd" or (rule == "auto" and len(aliases) == sum(splits.MSVD_SIZES)):
        # MSVD's original CSV also describes clips that were never released, so the files give the names.
        known = set(aliases.values()) or (usable if len(usable) == sum(splits.MSVD_SIZES) else annotations.captions)
        return "msvd", splits.from_msvd_rule(known)
    return "random", _at_random(usable, fractions, settings.SPLIT_SEED, sources)


def _at_random(clips: list[str], fractions: tuple[float, float], seed: int, sources: Sources) -> dict[str, str]:
    """Parts of one video stay together, where there are enough videos."""
    videos = list(dict.fromkeys(map(sources.video_id, clips)))
    if len(videos) < _VIDEOS_TO_SPLIT_WHOLE:
        return splits.from_seed(clips, fractions, seed)
    drawn = splits.from_seed(videos, fractions, seed)
    return {clip: drawn[sources.video_id(clip)] for clip in clips}


def _spread_to_spans(split_of: dict[str, str], sources: Sources) -> dict[str, str]:
    """A list may name whole videos."""
    return {clip: split_of[video] for clip, (video, _) in sources.spans.items() if video in split_of} | split_of


def _check_no_file_in_two_splits(sources: Sources, usable: list[str], split_of: dict[str, str]) -> None:
    """Two ids, such as `a` and `train/a`, can name one video."""
    first_id: dict[object, str] = {}
    splits_of_video: dict[str, set[str]] = {}
    for clip in (clip for clip in usable if clip in split_of):
        splits_of_video.setdefault(sources.video_id(clip), set()).add(split_of[clip])
        other = first_id.setdefault(sources.video(clip) if sources.extracted else clip, clip)
        if split_of[other] != split_of[clip]:
            raise AbivirnetError(f"{other} and {clip} are the same video, in two splits. Give it one id.")
    if shared := [video for video, names in splits_of_video.items() if len(names) > 1]:
        log.warning(f"Parts of the same video are in different splits, which flatters the scores: {some_of(shared)}")
