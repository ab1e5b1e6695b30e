"""Which column of a table, or key of a record, holds what."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from abivirnet.data.captions.rows import Row
from abivirnet.data.captions.times import read_span

# Most telling first, in lower case with only letters.
ID_NAMES = (
    *("videoid", "clipid", "video", "clip", "filename", "videofilename", "videoname", "videopath", "videofile"),
    *("filepath", "file", "path", "imageid", "id"),
    *("vid", "vidname", "clipname", "clippath", "mediapath", "media", "image", "imagepath", "youtubeid", "key"),
)
_USUAL_CAPTION_NAMES = ("caption", "captions", "description", "sentence", "sentences", "text", "encap")
# Beside an answer, a prompt is only the question.
_OTHER_CAPTION_NAMES = (
    *("descriptions", "cap", "caps", "desc", "texts", "narration", "summary"),
    *("answer", "response", "prompt", "prompts"),
)
CAPTION_NAMES = _USUAL_CAPTION_NAMES + _OTHER_CAPTION_NAMES
NAME_THEM = 'Name them in CAPTION_COLUMNS, as in {"id": "asset", "caption": "blurb"}.'

_MILLISECONDS = ("ms", "msec", "millis", "milliseconds")
_UNITS = ("", "s", "sec", "secs", "second", "seconds", *_MILLISECONDS)
_START_NAMES, _END_NAMES = (
    tuple(edge + word + unit for edge in edges for unit in _UNITS for word in ("", "time", "timestamp"))
    for edges in (("start", "begin"), ("end", "stop", "finish"))
)
_HUB_MSRVTT = {"video_id", "video", "start time", "end time"}

Chosen = Mapping[str, str | tuple[str, ...] | None]


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def find_name(given: Iterable[str], known: Iterable[str]) -> str | None:
    """The one of `given` that best matches `known`, whatever its letter case and punctuation."""
    spellings = {plain(name): name for name in given}
    return next((spellings[name] for name in known if name in spellings), None)


@dataclass(frozen=True)
class Columns:
    """Each is a name as the file spells it, or None where there is no such column."""

    clip: str
    captions: tuple[str, ...]
    split: str | None
    language: str | None
    start: str | None
    end: str | None
    has_source_times: bool  # which say where the clips were cut from, and are no spans of them

    def rows(self, cells: Mapping[str, str], captions: Iterable[str], place: str, where: str) -> Iterator[Row]:
        """`cells` has the text of the other columns."""
        clip, split, language, start, end = (
            cells.get(name, "") if name is not None else ""
            for name in (self.clip, self.split, self.language, self.start, self.end)
        )
        unit = plain(self.start or "")
        per_second = 1000 if unit.endswith(_MILLISECONDS) else 1
        span = None if "frame" in unit else read_span(start, end, where, per_second)
        source_times = (start, end) if self.has_source_times else None
        return (Row(place, clip, caption, split, span, language, source_times=source_times) for caption in captions)


def find_columns(names: Sequence[str], chosen: Chosen) -> Columns | None:
    """None if there is no id or no caption among them, or if they lack one that the user has `chosen`."""
    return _find_columns(tuple(names), tuple(chosen.items()))


@lru_cache(maxsize=64)  # every record of a file has the same keys
def _find_columns(
    names: tuple[str, ...], choices: tuple[tuple[str, str | tuple[str, ...] | None], ...]
) -> Columns | None:
    start, end = _time_names(names)
    found: dict[str, tuple[str | None, ...]] = {
        "id": (find_name(names, ID_NAMES),),
        "caption": _caption_names(names),
        "split": (find_name(names, ["split"]),),
        "language": (find_name(names, ["language", "lang"]),),
        "start": (start,),
        "end": (end,),
    }
    for role, wanted in choices:
        wanted = (wanted,) if isinstance(wanted, str) else wanted or ()
        found[role] = tuple(name if name in names else find_name(names, [plain(name)]) for name in wanted)
        if None in found[role]:
            return None
    clip, split, language, start, end = (
        next(iter(found[role]), None) for role in ("id", "split", "language", "start", "end")
    )
    captions = tuple(name for name in found["caption"] if name is not None)
    if clip is None or not captions:
        return None
    is_hub_msrvtt = {name.lower() for name in names} >= _HUB_MSRVTT and "start" not in dict(choices)
    is_in_frames = "frame" in plain(start or "")
    if "start" in dict(choices) and start is None:
        end = None
    return Columns(clip, captions, split, language, start, end, is_hub_msrvtt or is_in_frames)


def _caption_names(names: Sequence[str]) -> tuple[str, ...]:
    """The best of the known names, and any that are numbered."""
    for known in (_USUAL_CAPTION_NAMES, _OTHER_CAPTION_NAMES):
        best = plain(find_name(names, known) or "")
        numbered = re.compile(rf"({'|'.join(known)})\d+")
        if found := [
            name for name in names if plain(name) and (plain(name) == best or numbered.fullmatch(plain(name)))
        ]:
            return tuple(found)
    if find_name(names, ["pagedir", "contenturl"]):  # WebVid
        return tuple(name for name in names if plain(name) == "name")
    if find_name(names, ["0", "1"]):  # a row a clip, under bare numbers
        return tuple(name for name in names if plain(name).isdecimal())
    return ()


def _time_names(names: Sequence[str]) -> tuple[str | None, str | None]:
    start = find_name(names, _START_NAMES)
    end = find_name(names, _END_NAMES)
    if start and end:
        return start, end
    in_frames = find_name(names, ["startframe", "framestart"]), find_name(names, ["endframe", "stopframe", "frameend"])
    if all(in_frames):
        return in_frames
    # Half a span is an error, but a lone `stop` or `begin` may be anything.
    return (start, end) if plain(start or end or "").startswith(("start", "end")) else (None, None)
