"""Reads the captions, matches them to files, and splits the clips. Nothing is decoded here."""

from collections.abc import Collection
from dataclasses import dataclass

from abivirnet.base.messages import AbivirnetError, log, some_of
from abivirnet.data import splits
from abivirnet.data.captions import Annotations, read_captions, read_id_mapping
from abivirnet.data.captions.rows import Hints
from abivirnet.data.clip_ids import clip_id
from abivirnet.data.corpora.films import CharacterNames, film_of
from abivirnet.data.sources import Sources


@dataclass(frozen=True)
class Corpus:
    captions: dict[str, list[str]]
    rule: str
    split_of: dict[str, str]
    usable: list[str]  # have captions and files
    text_only: set[str]  # train on their captions alone
    left_out: dict[str, list[str]]  # by what they lack
    image_ids: dict[str, int | str]  # where the captions are in COCO's layout
    videos: int  # that the usable clips are of

    def why_empty(self, split: str) -> str:
        """The fault of a split that has no clip, and its fix."""
        sentences = [f"The {split} split has no clip with both a caption and a readable file (SPLIT = {self.rule!r})."]
        if split != "train" and self.videos < min(len(splits.SPLITS), len(self.usable)):
            sentences.append(
                f"The clips are parts of {self.videos} video(s), and a model must not be scored on a video that it "
                "was trained on. Add videos, so that each split has one."
            )
        else:
            sentences.append("Add some.")
        if split == "test":
            sentences.append("Or use `abivirnet train`, which needs no test split.")
        return " ".join(sentences)


def read_annotations(sources: Sources) -> tuple[Annotations, dict[str, str]]:
    """The captions, and the aliases of their ids."""
    if sources.annotations:
        return sources.annotations, {}
    data = sources.data
    if not data.CAPTIONS:
        raise AbivirnetError("CAPTIONS is not set. Name the caption file, or the folder with a .txt for each video.")
    aliases = read_id_mapping(data.DATA_ROOT_PATH / data.ID_MAPPING) if data.ID_MAPPING else {}

    def is_clip(name: str) -> bool:
        return clip_id(name) in aliases or sources.has_file_like(clip_id(name))

    hints = Hints(data.CAPTION_FORMAT, {str(role): name for role, name in data.CAPTION_COLUMNS.items()}, is_clip)
    paths = [data.DATA_ROOT_PATH / path for path in data.CAPTIONS]
    if listed := [path for path in paths if "," in path.name and not path.exists()]:
        raise AbivirnetError(f'{listed[0]} does not exist. Write several files as "CAPTIONS=[a.txt, b.txt]".')
    annotations = read_captions(paths, aliases, language=data.LANGUAGE, hints=hints)
    sources.spans = annotations.spans
    sources.match_loosely(annotations.captions)
    if data.CHARACTER_NAMES:
        names = CharacterNames.read(data.DATA_ROOT_PATH / data.CHARACTER_NAMES)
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
    video_of = sources.whole_videos(captions)
    rule, split_of = _split(annotations, aliases, {clip: video_of[clip] for clip in usable}, sources)
    # A list may name whole videos.
    split_of = {clip: split_of[video] for clip, (video, _) in sources.spans.items() if video in split_of} | split_of
    train = {clip: video_of[clip] for clip in usable if split_of.get(clip) == "train"}
    if "val" not in split_of.values() and len(set(train.values())) > 1:
        log.info("There is no validation split, so VAL_FRACTION of the train videos become one.")
        split_of |= splits.from_videos(train, (data.VAL_FRACTION, 0), data.SPLIT_SEED)
    _check_no_file_in_two_splits(sources, {clip: video_of[clip] for clip in usable if clip in split_of}, split_of)
    spanned = {video for video, _ in sources.spans.values()}
    unseen = [
        clip for clip in captions | split_of if not sources.has(clip) and (clip in captions or clip not in spanned)
    ]
    # A random split deals out only the clips that have files, so those of other videos are free to train.
    held_out = {video_of[clip] for clip in usable if split_of.get(clip) in ("val", "test")}
    free = {clip for clip in unseen if clip in captions and video_of[clip] not in held_out}
    may_train = {clip for clip in free if rule == "random" or split_of.get(clip) == "train"}
    text_only = may_train if text_only_clips else set()
    left_out = {
        "no video or features": [clip for clip in unseen if clip not in text_only],
        "no caption": sources.clips(besides=captions),
        "no split": [clip for clip in usable if clip not in split_of],
    }
    videos = len({video_of[clip] for clip in usable})
    return Corpus(captions, rule, split_of, usable, text_only, left_out, annotations.image_ids, videos)


def _split(
    annotations: Annotations, aliases: dict[str, str], usable: dict[str, str], sources: Sources
) -> tuple[str, dict[str, str]]:
    """The rule that applies, and each clip's split. `usable` gives each clip's video."""
    data = sources.data
    rule = data.SPLIT
    fractions = data.VAL_FRACTION, data.TEST_FRACTION
    if data.SPLIT_BY_FILM:
        films = {clip: video if clip in sources.spans else film_of(video) for clip, video in usable.items()}
        return "film", splits.from_films(films, fractions, data.SPLIT_SEED)
    if rule == "lists" or data.SPLIT_LISTS:
        lists = {str(split): data.DATA_ROOT_PATH / path for split, path in data.SPLIT_LISTS.items()}
        return "lists", splits.from_lists(lists, aliases)
    if rule == "annotations" or (rule == "auto" and annotations.splits):
        return "annotations", dict(annotations.splits)
    if rule == "msvd" or (rule == "auto" and len(aliases) == sum(splits.MSVD_SIZES)):
        # MSVD's original CSV also describes clips that were never released, so the files give the names.
        clips = usable if len(usable) == sum(splits.MSVD_SIZES) else annotations.captions
        return "msvd", splits.from_msvd_rule(set(aliases.values()) or set(map(sources.video_id, clips)))
    return "random", splits.from_videos(usable, fractions, data.SPLIT_SEED)


def _check_no_file_in_two_splits(sources: Sources, video_of: dict[str, str], split_of: dict[str, str]) -> None:
    """In the user's own splits. Two ids, such as `a` and `train/a`, can name one video."""
    first_id: dict[object, str] = {}
    splits_of_video: dict[str, set[str]] = {}
    for clip, video in video_of.items():
        splits_of_video.setdefault(video, set()).add(split_of[clip])
        other = first_id.setdefault(sources.video(clip) if sources.extracted else clip, clip)
        if split_of[other] != split_of[clip]:
            raise AbivirnetError(f"{other} and {clip} are the same video, in two splits. Give it one id.")
    if shared := [video for video, names in splits_of_video.items() if len(names) > 1]:
        log.warning(f"Parts of the same video are in different splits, which flatters the scores: {some_of(shared)}")
