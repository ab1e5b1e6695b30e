"""Reads the captions, matches them to files, and splits the clips. Nothing is decoded here."""

from collections.abc import Collection
from dataclasses import dataclass

from abivirnet._messages import AbivirnetError, log, some_of
from abivirnet.data import splits
from abivirnet.data.captions import Annotations, read_captions, read_id_mapping
from abivirnet.data.captions.rows import Hints
from abivirnet.data.clip_ids import clip_id
from abivirnet.data.corpora.films import CharacterNames, film_of
from abivirnet.data.sources import Sources

_VIDEOS_TO_SPLIT_WHOLE = 10


@dataclass(frozen=True)
class Corpus:
    captions: dict[str, list[str]]
    rule: str
    split_of: dict[str, str]
    usable: list[str]  # have captions and files
    text_only: set[str]  # train on their captions alone
    left_out: dict[str, list[str]]  # by what they lack
    image_ids: dict[str, int | str]  # where the captions are in COCO's layout


def read_annotations(sources: Sources) -> tuple[Annotations, dict[str, str]]:
    """The captions, and the aliases of their ids."""
    data = sources.data
    if not data.captions:
        raise AbivirnetError("CAPTIONS is not set. Name the caption file, or the folder with a .txt for each video.")
    aliases = read_id_mapping(data.data_root_path / data.id_mapping) if data.id_mapping else {}

    def is_clip(name: str) -> bool:
        return clip_id(name) in aliases or sources.has_file_like(clip_id(name))

    hints = Hints(data.caption_format, {str(role): name for role, name in data.caption_columns.items()}, is_clip)
    paths = [data.data_root_path / path for path in data.captions]
    if listed := [path for path in paths if "," in path.name and not path.exists()]:
        raise AbivirnetError(f'{listed[0]} does not exist. Write several files as "CAPTIONS=[a.txt, b.txt]".')
    annotations = read_captions(paths, aliases, language=data.language, hints=hints)
    sources.spans = annotations.spans
    sources.match_loosely(annotations.captions)
    if data.character_names:
        names = CharacterNames.read(data.data_root_path / data.character_names)
        annotations.captions = names.replace_all(annotations.captions)
    return annotations, aliases


def no_match(captions: Collection[str], sources: Sources) -> AbivirnetError:
    return AbivirnetError(
        f"No caption's id matches a file. The captions have {some_of(captions)}; the files are "
        f"{some_of(sources.clips())}. Use the files' names as ids, or set ID_MAPPING or CAPTION_COLUMNS."
        + (" In FEATURE_FILES, a * can stand for the id, as in features/*_rgb.npy." if sources.precomputed else "")
    )


def match_corpus(sources: Sources, text_only_clips: bool) -> Corpus:
    data = sources.data
    annotations, aliases = read_annotations(sources)
    captions = annotations.captions
    usable = [clip for clip in captions if sources.has(clip)]
    if not usable:
        raise no_match(captions, sources)
    rule, split_of = _split(annotations, aliases, usable, sources)
    # A list may name whole videos.
    split_of = {clip: split_of[video] for clip, (video, _) in sources.spans.items() if video in split_of} | split_of
    if "val" not in split_of.values() and len(train := [one for one in usable if split_of.get(one) == "train"]) > 1:
        log.info("There is no validation split, so VAL_FRACTION of the train clips become one.")
        split_of |= _at_random(train, (data.val_fraction, 0), sources)
    _check_no_file_in_two_splits(sources, usable, split_of)
    unseen = [clip for clip in captions | split_of if not sources.has(clip)]
    # A random split deals out only the clips that have files, so the others are free to train.
    may_train = {clip for clip in unseen if clip in captions and (rule == "random" or split_of.get(clip) == "train")}
    text_only = may_train if text_only_clips else set()
    left_out = {
        "no video or features": [clip for clip in unseen if clip not in text_only],
        "no caption": sources.clips(besides=captions),
        "no split": [clip for clip in usable if clip not in split_of],
    }
    return Corpus(captions, rule, split_of, usable, text_only, left_out, annotations.image_ids)


def _split(
    annotations: Annotations, aliases: dict[str, str], usable: list[str], sources: Sources
) -> tuple[str, dict[str, str]]:
    """The rule that applies, and each clip's split."""
    data = sources.data
    rule = data.split
    fractions = data.val_fraction, data.test_fraction
    if data.split_by_film:
        films = {clip: sources.video_id(clip) if clip in sources.spans else film_of(clip) for clip in usable}
        return "film", splits.from_films(films, fractions, data.split_seed)
    if rule == "lists" or data.split_lists:
        lists = {str(split): data.data_root_path / path for split, path in data.split_lists.items()}
        return "lists", splits.from_lists(lists, aliases)
    if rule == "annotations" or (rule == "auto" and annotations.splits):
        return "annotations", dict(annotations.splits)
    if rule == "msvd" or (rule == "auto" and len(aliases) == sum(splits.MSVD_SIZES)):
        # MSVD's original CSV also describes clips that were never released, so the files give the names.
        known = set(aliases.values()) or (usable if len(usable) == sum(splits.MSVD_SIZES) else annotations.captions)
        return "msvd", splits.from_msvd_rule(known)
    return "random", _at_random(usable, fractions, sources)


def _at_random(clips: list[str], fractions: tuple[float, float], sources: Sources) -> dict[str, str]:
    """Parts of one video stay together, where there are enough videos."""
    videos = list(dict.fromkeys(map(sources.video_id, clips)))
    if len(videos) < _VIDEOS_TO_SPLIT_WHOLE:
        return splits.from_seed(clips, fractions, sources.data.split_seed)
    drawn = splits.from_seed(videos, fractions, sources.data.split_seed)
    return {clip: drawn[sources.video_id(clip)] for clip in clips}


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
