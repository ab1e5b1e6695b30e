"""`abivirnet narrate`: an audio description, spoken in the gaps of a video's speech."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir
from typing import Any, Unpack

import numpy as np

from abivirnet.base.files import PathLike
from abivirnet.base.messages import AbivirnetError, log, progress
from abivirnet.base.outputs import check_replaceable, replacing, write_output
from abivirnet.base.scratch import scratch_path
from abivirnet.inference.clip_caption import check_min_confidence
from abivirnet.inference.trained_models import BUNDLED, Models
from abivirnet.inference.video_captioner import CaptionerKeywords, captioner_loader
from abivirnet.inference.whole_video import showing_progress
from abivirnet.library.corrections import corrected_cues_of
from abivirnet.narration import check_extra
from abivirnet.narration.gaps import Gaps
from abivirnet.narration.loudness import RATE
from abivirnet.narration.mix import layout_of, mix
from abivirnet.narration.scenes import see_scenes
from abivirnet.narration.screen_text import SUBTITLE
from abivirnet.narration.script import Line, Script, read_script, vtt_text
from abivirnet.narration.speech import Speech, hear_speech, read_dialogue
from abivirnet.narration.timing import Timeline, check_fit, timeline_for
from abivirnet.narration.tracks import SOUND_FILES, VIDEO_FILES, check_copy, write_sound, write_video
from abivirnet.narration.voice import DEFAULT_VOICE, Voice
from abivirnet.narration.writer import DETAILED_ABOVE, write_script
from abivirnet.video.scan import seconds_of
from abivirnet.video.sound import main_track

_SHORTEST_LINE = 1.0  # seconds


def narrate(
    video: PathLike,
    output: PathLike | None = None,
    model: Models = BUNDLED,
    *,
    script: PathLike | None = None,
    dialogue: PathLike | None = None,
    voice: PathLike = DEFAULT_VOICE,
    rate: float = 1.0,
    extended: bool = False,
    min_confidence: float = 0.2,
    library: PathLike | None = None,
    overwrite: bool = False,
    **options: Unpack[CaptionerKeywords],
) -> Script:
    """Writes the described video, its sound alone or its script, by the extension of `output`.

    Returns the `lines` that are said and the `omissions`. Each has `start`, `end` and `text`, and an omission a
    `reason`. The keywords are [the command's flags](narrating.md), and those of `VideoCaptioner`.
    """
    check_extra("Narrating")
    check_min_confidence(min_confidence)
    video = Path(video)
    seconds = seconds_of(video)
    output = _checked_output(video, output, [script, dialogue], overwrite)
    edited = read_script(Path(script)) if script else None
    load_captioner = captioner_loader(model, options)
    track = main_track(video)
    with scratch_path(Path(gettempdir()), "abivirnet-voice-") as folder:
        folder.mkdir(mode=0o700)
        speaker = Voice(voice, rate, folder)
        speech = read_dialogue(Path(dialogue)) if dialogue else hear_speech(video, track)
        if edited:
            written = Script([Line(*one.span, one.text) for one in edited], [])
            places = [f"{script}, line {one.line}" for one in edited]
            check_fit(written.lines, places, speaker, speech, seconds, extended)
        else:
            _check_for_gaps(video, speech, seconds, extended)
            corrections = corrected_cues_of(video, library)
            with showing_progress(video) as advance:
                scenes, unread = see_scenes(load_captioner(), video, advance, speech, None, DETAILED_ABOVE, corrections)
            lines, omissions = write_script(scenes, speech, seconds, speaker, min_confidence, extended)
            written = Script(lines, sorted(omissions + unread))
        if output.suffix.lower() == ".vtt":
            write_output(output, vtt_text(written), overwrite)
        else:
            _check_for_lines(video, written)
            timeline = timeline_for(written.lines, speaker, speech, seconds) if extended else Timeline()
            sound = _counted(mix(video, track, seconds, written.lines, speaker, timeline), seconds, timeline)
            with replacing(output, overwrite) as scratch:
                if output.suffix.lower() in SOUND_FILES:
                    write_sound(scratch, sound, layout_of(track))
                else:
                    write_video(scratch, video, sound, track, seconds, timeline)
    log.info(f"Wrote {output}, with {len(written.lines):,} line(s).")
    if not edited:
        log.info("A model wrote them, and is often wrong. Have a person check the script before others rely on it.")
    return written


def narrate_lines(**keywords: Any) -> Iterator[str]:
    omissions = narrate(**keywords).omissions
    yield from (str(omission) for omission in omissions if omission.reason != SUBTITLE)
    if subtitles := sum(omission.reason == SUBTITLE for omission in omissions):
        yield f"{subtitles:,} burnt-in subtitle(s) are left out. A script has them as notes."


def _checked_output(video: Path, named: PathLike | None, inputs: Sequence[PathLike | None], overwrite: bool) -> Path:
    usual = video.suffix if video.suffix.lower() in VIDEO_FILES else ".mkv"
    output = Path(named) if named else video.with_suffix(f".described{usual}")
    extensions = [*VIDEO_FILES, *SOUND_FILES, ".vtt"]
    if output.suffix.lower() not in extensions:
        raise AbivirnetError(f"Cannot write {output}. End its name with one of {', '.join(extensions)}.")
    for source in filter(None, [video, *inputs]):
        with suppress(OSError):
            if output.samefile(source):
                raise AbivirnetError(f"{output} is also an input, and would be lost. Give --output another name.")
    check_replaceable(output, overwrite)
    if output.suffix.lower() in VIDEO_FILES:
        check_copy(video, output)
    return output


def _check_for_gaps(video: Path, speech: Sequence[Speech], seconds: float, extended: bool) -> None:
    if not extended and all(gap.seconds < _SHORTEST_LINE for gap in Gaps(speech, seconds).starting(0, seconds)):
        cause = "has speech throughout" if speech else "is too short"
        raise AbivirnetError(f"{video} {cause}, so no line fits. Add --extended, which holds the picture to make room.")


def _check_for_lines(video: Path, script: Script) -> None:
    if not script.lines:
        reasons = "".join(f"\n  {omission}" for omission in script.omissions[:10])
        raise AbivirnetError(
            f"No scene of {video} got a line, so nothing was written. Add --extended if the gaps are too short, or "
            f"write the script to a .vtt file and add lines to it.{reasons}"
        )


def _counted(pieces: Iterable[np.ndarray], seconds: float, timeline: Timeline) -> Iterator[np.ndarray]:
    done = 0
    with progress(None, "Mixing", "s", round(seconds + timeline.delay(seconds + 1))) as bar:
        for piece in pieces:
            done += piece.shape[1]
            bar.update(done // RATE - bar.n)
            yield piece
