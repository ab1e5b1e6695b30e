"""Which column of a table, or key of a record, holds what."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from abivirnet.data.captions.names import find_name, plain
from abivirnet.data.captions.rows import Row
from abivirnet.data.captions.times import TimeColumns, find_times

# Most telling first, in lower case with only letters.
ID_NAMES = (
    *("videoid", "clipid", "video", "clip", "filename", "videofilename", "videoname", "videopath", "videofile"),
    *("filepath", "file", "path", "imageid", "id"),
    *("vid", "vidname", "clipname", "clippath", "mediapath", "media", "image", "imagepath", "youtubeid", "key"),
)
USUAL_CAPTION_NAMES = ("caption", "captions", "description", "sentence", "sentences", "text", "encap")
# Beside an answer, a prompt is only the question.
_OTHER_CAPTION_NAMES = (
    *("descriptions", "cap", "caps", "desc", "texts", "narration", "summary"),
    *("answer", "response", "output", "completion", "target", "prompt", "prompts"),
)
CAPTION_NAMES = USUAL_CAPTION_NAMES + _OTHER_CAPTION_NAMES
NAME_THEM = 'Call them `video` and `caption`, or set CAPTION_COLUMNS, as in {"id": "asset", "caption": "blurb"}.'

Choice = str | tuple[str, ...] | None


@dataclass(frozen=True)
class Columns:
    """Each is a name as the file spells it, or None where there is no such column."""

    clip: str
    captions: tuple[str, ...]
    split: str | None
    language: str | None
    times: TimeColumns

    def rows(self, cells: Mapping[str, str], captions: Iterable[str], place: str, where: str) -> Iterator[Row]:
        """`cells` has the text of the other columns."""
        split, language = (cells.get(name) if name is not None else None for name in (self.split, self.language))
        span, source_times = self.times.read(cells, where)
        for caption in captions:
            yield Row(place, cells[self.clip], caption, split, span, language, source_times=source_times)


def find_columns(names: Sequence[str], chosen: Mapping[str, Choice]) -> Columns | None:
    """None if there is no id or no caption among them, or if they lack one that the user has `chosen`."""
    return _find_columns(tuple(names), tuple(chosen.items()))


def spare_keys(records: Iterable[Sequence[str]], chosen: Mapping[str, Choice]) -> frozenset[str] | None:
    """The keys that some record has besides its id and captions. None if no record has both."""
    spare = [
        set(keys) - {columns.clip, *columns.captions} for keys in records if (columns := find_columns(keys, chosen))
    ]
    return frozenset().union(*spare) if spare else None


@lru_cache(maxsize=64)  # every record of a file has the same keys
def _find_columns(names: tuple[str, ...], choices: tuple[tuple[str, Choice], ...]) -> Columns | None:
    chosen: dict[str, list[str]] = {}
    for role, choice in choices:
        wanted = [choice] if isinstance(choice, str) else choice or ()
        spelled = [name if name in names else find_name(names, [plain(name)]) for name in wanted]
        if None in spelled:
            return None
        chosen[role] = [name for name in spelled if name is not None]

    def column(role: str, usual: str | None) -> str | None:
        return next(iter(chosen[role]), None) if role in chosen else usual

    clip = column("id", find_name(names, ID_NAMES))
    captions = tuple(chosen.get("caption", _caption_names(names)))
    if clip is None or not captions:
        return None
    times = find_times(names)
    if "start" in chosen or "end" in chosen:
        start = column("start", times.start)
        end = column("end", times.end)
        times = TimeColumns(start, end) if start and end else TimeColumns()
    split = column("split", find_name(names, ["split"]))
    return Columns(clip, captions, split, column("language", find_name(names, ["language", "lang"])), times)


def _caption_names(names: Sequence[str]) -> list[str]:
    """The best of the known names, and any that are numbered."""
    for known in (USUAL_CAPTION_NAMES, _OTHER_CAPTION_NAMES):
        best = plain(find_name(names, known) or "")
        pattern = re.compile(rf"({'|'.join(known)})\d+" + (f"|{best}" if best else ""))
        if found := [name for name in names if pattern.fullmatch(plain(name))]:
            return found
    if find_name(names, ["pagedir", "contenturl"]):  # WebVid
        return [name for name in names if plain(name) == "name"]
    if find_name(names, ["0", "1"]):  # a row a clip, under bare numbers
        return [name for name in names if plain(name).isdecimal()]
    return []
