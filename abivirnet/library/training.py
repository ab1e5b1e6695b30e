"""A library as data to train on."""

from pathlib import Path

from abivirnet.base.messages import AbivirnetError, log, some_of
from abivirnet.data.captions import Annotations
from abivirnet.library.database import Library
from abivirnet.library.listing import captioned_videos
from abivirnet.library.videos import present_file
from abivirnet.report.cues import caption_and_text

_KEY_DIGITS = 16


def read_checked_cues(folder: Path) -> tuple[Annotations, dict[str, Path]]:
    """Only what people have saved, and each video's file. Ids begin with the content's hash, so no two clash."""
    annotations = Annotations()
    files = {}
    missing = []
    with Library.open(folder).reading() as database:
        for video, cues in sorted(captioned_videos(database, only_checked=True), key=lambda pair: pair[0].key):
            name = f"{video.key[:_KEY_DIGITS]}-{Path(video.name).stem}"
            if cues and (path := present_file(database, video)):
                files[name] = path
                for cue in cues:
                    if caption := caption_and_text(cue.text)[0]:  # a captioner would learn to invent the text
                        annotations.add_span(name, (cue.start, cue.end), caption)
            elif cues:
                missing.append(video.name)
    if missing:
        log.warning(f"{len(missing):,} corrected video(s) have moved or changed, and are left out: {some_of(missing)}")
    if not files:
        raise AbivirnetError(f"{folder} has no saved description to train on. Correct some with `abivirnet serve`.")
    return annotations, files
