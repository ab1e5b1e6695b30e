"""What a video shows and the text in it, from one pass over its frames."""

import math
from collections.abc import Sequence
from pathlib import Path

from abivirnet.inference.video_captioner import VideoCaptioner
from abivirnet.inference.whole_video import Incomplete, describe_video
from abivirnet.library.cues import with_corrections
from abivirnet.narration.ocr import STEP, TextLine, TextWatcher
from abivirnet.narration.screen_text import cues_with_text, worth_saying
from abivirnet.narration.script import Omission
from abivirnet.narration.speech import Speech, hear_speech
from abivirnet.report.cues import Cue, caption_and_text, corrected
from abivirnet.video.scan import Advance
from abivirnet.video.sound import main_track


def see_scenes(
    captioner: VideoCaptioner,
    video: Path,
    advance: Advance,
    speech: Sequence[Speech],
    frames_per_second: float | None = None,
    detailed_above: float = math.inf,
    corrections: Sequence[Cue] = (),
) -> tuple[list[Cue], list[Omission]]:
    """The cues, with their text, and the text that is left out of them."""
    watcher = TextWatcher()
    cues = describe_video(captioner, video, advance, frames_per_second, watcher, detailed_above)
    lines, omissions = worth_saying(watcher.lines, speech, cues)
    lines = [line for line in lines if not any(_has_settled(cue, line) for cue in corrections)]
    scenes = cues_with_text(with_corrections(corrections, cues), lines)
    return Incomplete(scenes) if isinstance(cues, Incomplete) else scenes, omissions


def _has_settled(cue: Cue, line: TextLine) -> bool:
    """Whether the person who corrected the cue saw the text in it, or wrote some."""
    has_text = any(caption_and_text(one.text)[1] for one in (cue, *corrected([cue])))
    return has_text and cue.start <= line.start + STEP < cue.end


def describe_with_text(
    captioner: VideoCaptioner, video: Path, advance: Advance, frames_per_second: float | None
) -> list[Cue]:
    """For `describe --text`."""
    return see_scenes(captioner, video, advance, hear_speech(video, main_track(video)), frames_per_second)[0]
