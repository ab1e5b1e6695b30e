"""`abivirnet label`: a teacher model writes a caption file, to train on."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from abivirnet.base.files import PathLike, as_list, digest
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.data.captions import read_captions
from abivirnet.data.captions.rows import Hints
from abivirnet.data.clip_ids import VideoIndex, clip_id
from abivirnet.inference.hub.captioner import HubCaptioner
from abivirnet.inference.hub.options import DEFAULT_PROMPT, HubOptions
from abivirnet.inference.hub.source import DEFAULT_TEACHER, HubModel, find_hub_model
from abivirnet.inference.many_clips import caption_files
from abivirnet.report.caption_files import caption_file
from abivirnet.report.caption_formats import PLAIN, Row
from abivirnet.report.origins import Origin

FORMAT_VERSION = 1
_MARK = "model_labelled_by"
_MOST_TOKENS = 48


def label(
    folder: PathLike,
    output: PathLike = "labels.jsonl",
    *,
    captions: PathLike | Iterable[PathLike] = (),
    teacher: str = DEFAULT_TEACHER,
    prompt: str = DEFAULT_PROMPT,
    precision: str = "auto",
    overwrite: bool = False,
) -> Path:
    """Has a vision-language model caption each video of a folder, and returns the file, which is ready for CAPTIONS.

    Videos that the files in `captions` describe are skipped, and so are those whose label in `output` is still current
    or was corrected. A video that cannot be read is logged as an error, and a blank one gets no label. It needs
    the `label` extra.
    """
    path = Path(output)
    if path.suffix.lower() != ".jsonl":
        raise AbivirnetError(f"Cannot write {path}. End its name with .jsonl.")
    if not Path(folder).is_dir():
        raise AbivirnetError(f"{folder} is not a folder. Name the folder that holds the videos.")
    model = find_hub_model(teacher)
    if model is None:
        raise AbivirnetError(
            f"{teacher} cannot be the teacher. "
            "Name a video-language model on the Hugging Face Hub, as OWNER/NAME, or a folder that holds one."
        )
    options = HubOptions.of(model, {"prompt": prompt, "precision": precision, "max_length": _MOST_TOKENS})
    videos = VideoIndex(Path(folder))
    names = set(videos)
    known = read_captions(as_list(captions), hints=Hints(is_clip=lambda name: clip_id(name) in names, ids_only=True))
    captioned = [known.spans[clip][0] if clip in known.spans else clip for clip in known.captions]
    done = set(_files_of(captioned, videos).values())
    identity = digest([model.fingerprint(), options])[:32]  # with no version, so an upgrade leaves the training data
    files = _files_of(videos.by_path(), videos)
    ids = {Origin(video, identity): clip for clip, video in files.items() if video not in done}
    with caption_file(path, "jsonl", (*PLAIN, _MARK), overwrite) as file:
        file.add(_labels(file.plan(ids), model, options))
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


def _labels(due: Sequence[Origin], model: HubModel, options: HubOptions) -> Iterator[tuple[Origin, list[Row]]]:
    origins = {str(origin.video): origin for origin in due}
    load = partial(HubCaptioner, model, options, one_sentence=True)
    for video, found in caption_files(load, list(origins)):
        if found.is_blank:
            log.warning(f"{video} is blank, so it has no label.")
            yield origins[video], []
        else:
            yield origins[video], [{"caption": found.captions[0], _MARK: model.name, "format_version": FORMAT_VERSION}]
