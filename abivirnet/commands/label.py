"""`abivirnet label`: a teacher model writes a caption file, to train on."""

import json
from collections.abc import Iterable
from pathlib import Path

from abivirnet._files import PathLike, as_list, locked, read_text, write_text, writing
from abivirnet._messages import AbivirnetError, log, progress
from abivirnet.data.captions import read_captions
from abivirnet.data.captions.rows import Hints
from abivirnet.data.clip_ids import VideoIndex, clip_id
from abivirnet.inference.teacher import DEFAULT_PROMPT, DEFAULT_TEACHER, Teacher

FORMAT_VERSION = 1
_MARK = "model_labelled_by"


def label(
    folder: PathLike,
    output: PathLike = "labels.jsonl",
    *,
    captions: PathLike | Iterable[PathLike] = (),
    teacher: str = DEFAULT_TEACHER,
    prompt: str = DEFAULT_PROMPT,
    precision: str = "auto",
) -> Path:
    """Has a vision-language model caption each video of a folder, and returns the file, which is ready for CAPTIONS.

    Videos that `output` or the files in `captions` already describe are skipped, so the same call goes on where it
    stopped. A video that cannot be read is logged as an error. It needs the `label` extra.
    """
    path = Path(output)
    if path.suffix.lower() != ".jsonl":
        raise AbivirnetError(f"Cannot write {path}. End its name with .jsonl.")
    if not Path(folder).is_dir():
        raise AbivirnetError(f"{folder} is not a folder. Name the folder that holds the videos.")
    videos = VideoIndex(Path(folder))
    names = set(videos)
    known = read_captions(as_list(captions), hints=Hints(is_clip=lambda name: clip_id(name) in names))
    captioned = [known.spans[clip][0] if clip in known.spans else clip for clip in known.captions]
    refusal = f"Another process is writing {path}. Wait, or choose another --output."
    with locked(path.with_name(f".{path.name}.lock"), refusal):
        done = set(_files_of([*captioned, *_labelled(path)], videos).values())
        to_do = {clip: video for clip, video in _files_of(videos.by_path(), videos).items() if video not in done}
        log.info(f"{len(done):,} video(s) already have captions, {len(to_do):,} to label.")
        if to_do:
            _label_all(to_do, Teacher(teacher, prompt, precision), teacher, path)
    return path


def _files_of(clips: Iterable[str], videos: VideoIndex) -> dict[str, Path]:
    files = {}
    for clip in clips:
        try:
            if clip in videos:
                files[clip] = videos[clip]
        except AbivirnetError as error:  # two files have that id
            log.error(f"{error} Skipped.")
    return files


def _label_all(videos: dict[str, Path], teacher: Teacher, name: str, path: Path) -> None:
    for clip, video in progress(videos.items(), "Labelling", "clip"):
        try:
            caption = teacher.caption(video)
        except AbivirnetError as error:
            log.error(f"{error} Skipped.")
            continue
        if not caption:
            log.error(f"The teacher said nothing of {video}. Try another --prompt. Skipped.")
            continue
        record = {"video": clip, "caption": caption, _MARK: name, "format_version": FORMAT_VERSION}
        with writing(path), path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")


def _labelled(path: Path) -> list[str]:
    """The ids in an earlier output, which is left ready to add to. A line that a kill cut short is removed."""
    if not path.exists():
        return []
    text = read_text(path)
    lines = text.split("\n")
    clips = []
    for number, line in enumerate(lines, 1):
        try:
            record = json.loads(line) if line.strip() else None
            if record is not None and record[_MARK]:
                clips.append(str(record["video"]))
        except (ValueError, LookupError, TypeError) as error:
            if number == len(lines) and isinstance(error, ValueError) and '{"video": '.startswith(line[:10]):
                log.warning(f"The last line of {path} was cut short, so it is written again.")
                write_text(path, text.removesuffix(line))
                return clips
            raise AbivirnetError(
                f"{path}, line {number}, is not as `abivirnet label` writes it. Mend it, or choose another --output."
            ) from None
    if lines[-1]:
        write_text(path, f"{text}\n")
    return clips
