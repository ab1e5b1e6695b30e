"""Cuts moments out of their videos."""

from collections.abc import Sequence
from pathlib import Path

from abivirnet.base.messages import AbivirnetError, log, progress
from abivirnet.base.outputs import replacing
from abivirnet.library.database import Library
from abivirnet.library.listing import Moment
from abivirnet.library.uploads import safe_stem
from abivirnet.library.videos import present_file
from abivirnet.report.cues import corrected
from abivirnet.video.playable import write_excerpt


def cut_clips(library: Library, moments: Sequence[Moment], folder: Path, overwrite: bool) -> None:
    """Each is named for its rank, its video and its times."""
    folder.mkdir(parents=True, exist_ok=True)
    for rank, moment in enumerate(progress(moments, "Cutting", "clip"), 1):
        (cue,) = corrected([moment.cue])
        stem = safe_stem(Path(moment.video.name).stem)
        clip = folder / f"{rank:02}_{stem}_{cue.start:g}-{cue.end:g}.mp4"
        with library.reading() as database:
            source = present_file(database, moment.video)
        try:
            if not source:
                raise AbivirnetError(
                    f"{moment.video.path} has moved or changed. Describe the folder that it is in now."
                )
            with replacing(clip, overwrite) as scratch:
                write_excerpt(source, (cue.start, cue.end), scratch)
        except AbivirnetError as error:
            log.error(f"{error} Skipped.")
        else:
            log.info(f"Wrote {clip}.")
