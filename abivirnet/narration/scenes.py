"""What a video shows and the text in it, from one pass over its frames."""

import math
from collections.abc import Sequence
from pathlib import Path

from abivirnet.inference.video_captioner import VideoCaptioner
from abivirnet.inference.whole_video import Incomplete, describe_video
from abivirnet.narration.ocr import TextWatcher
from abivirnet.narration.screen_text import cues_with_text, worth_saying
from abivirnet.narration.script import Omission
from abivirnet.narration.speech import Speech, hear_speech
from abivirnet.report.cues import Cue
from abivirnet.video.scan import Advance
from abivirnet.video.sound import main_track


def see_scenes(
    captioner: VideoCaptioner,
    video: Path,
    advance: Advance,
    speech: Sequence[Speech],
    frames_per_second: float | None = None,
    detailed_above: float = math.inf,
) -> tuple[list[Cue], list[Omission]]:
    """The cues, with their text, and the text that is left out of them."""
    watcher = TextWatcher()
    cues = describe_video(captioner, video, advance, frames_per_second, watcher, detailed_above)
    lines, omissions = worth_saying(watcher.lines, speech, max((cue.end for cue in cues), default=0))
    scenes = cues_with_text(cues, lines)
    return Incomplete(scenes) if isinstance(cues, Incomplete) else scenes, omissions


def describe_with_text(
    captioner: VideoCaptioner, video: Path, advance: Advance, frames_per_second: float | None
) -> list[Cue]:
    """For `describe --text`."""
    return see_scenes(captioner, video, advance, hear_speech(video, main_track(video)), frames_per_second)[0]
