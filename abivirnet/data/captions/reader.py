"""Reads caption files, whatever their layout, into one shape."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from abivirnet.base.files import PathLike
from abivirnet.base.messages import AbivirnetError, log, some_of
from abivirnet.data.captions.columns import NAME_THEM
from abivirnet.data.captions.documents import SUBTITLE_EXTENSIONS, Document, read_documents
from abivirnet.data.captions.languages import in_language
from abivirnet.data.captions.layouts import spreadsheet, subtitles, two_lists
from abivirnet.data.captions.rows import Hints, Row
from abivirnet.data.captions.table import LAYOUTS
from abivirnet.data.clip_ids import clip_id, list_files
from abivirnet.data.corpora.original import is_annotations
from abivirnet.data.folders import walk
from abivirnet.data.splits import refuse_two_splits, split_name
from abivirnet.video.clip import Span

MAX_CAPTION_CHARACTERS = 10_000
_CLIPS_ALIKE = 20  # as under a column that holds the question
_HALF_CHARACTER = re.compile("[\\ud800-\\udfff]")


@dataclass
class Annotations:
    captions: dict[str, list[str]] = field(default_factory=dict)
    splits: dict[str, str] = field(default_factory=dict)  # clip id to the split that the files name, if they do
    spans: dict[str, tuple[str, Span]] = field(default_factory=dict)  # clip id to its video, where it is a part of one
    image_ids: dict[str, int | str] = field(default_factory=dict)  # clip id to its id in COCO's layout

    def add_span(self, video: str, span: Span, caption: str) -> None:
        clip = _span_id(video, span)
        self.spans[clip] = video, span
        self.captions.setdefault(clip, []).append(" ".join(caption.split()))


def _span_id(video: str, span: Span) -> str:
    return f"{video}@{span[0]:.10g}-{span[1]:.10g}"


def read_captions(
    paths: Iterable[PathLike],
    aliases: dict[str, str] | None = None,
    keep_empty: bool = False,
    language: str | None = None,
    hints: Hints | None = None,
) -> Annotations:
    """Merges caption files.

    Args:
        aliases: Renames ids, as MSVD's `vid1` stands for `-4wsuPCjDBc_5_15`.
        language: The one to keep, where a file names several. None is English.
    """
    annotations = Annotations()
    in_two_splits: dict[str, str] = {}
    files = _read_files(list(map(Path, paths)), hints or Hints())
    if blank := [path for path, rows in files.items() if not any(row.caption.strip() for row in rows)]:
        raise AbivirnetError(f"{blank[0]} holds no captions. Write one a line: a clip id, a tab, and the caption.")
    for path, rows in in_language(files, language).items():
        left_out: dict[str, list[str]] = {}
        for row in _without_source_times(rows, path):
            if row.left_out:
                left_out.setdefault(row.left_out, []).append(row.place)
                continue
            clip = clip_id(row.clip)
            caption = " ".join(row.caption.split())
            clip = (aliases or {}).get(clip, clip)
            if fault := _fault(clip, caption, row.span):
                raise AbivirnetError(f"{path}, {row.place}: {fault}")
            if row.span:
                video = clip
                clip = _span_id(video, row.span)
                annotations.spans[clip] = video, row.span
            if row.image_id is not None:
                annotations.image_ids[clip] = row.image_id
            split = split_name(row.split, f"{path}, {row.place}: ") if row.split else None
            if split and annotations.splits.setdefault(clip, split) != split:
                in_two_splits.setdefault(clip, f"{path}, {row.place}: {clip}")
            if caption or keep_empty:
                annotations.captions.setdefault(clip, []).append(caption)
            else:
                left_out.setdefault("empty caption(s)", []).append(row.place)
        for what, places in left_out.items():
            log.warning(f"{path}: left out {len(places)} {what}, at {some_of(places)}.")
    refuse_two_splits(list(in_two_splits.values()))
    texts = {caption for captions in islice(annotations.captions.values(), _CLIPS_ALIKE) for caption in captions}
    if len(annotations.captions) >= _CLIPS_ALIKE and len(texts) == 1 and not keep_empty:
        log.warning(f"The first clips all have the caption {min(texts)!r}. If that is no caption, set CAPTION_COLUMNS.")
    return annotations


def _read_files(paths: list[Path], hints: Hints) -> dict[Path, list[Row]]:
    kind = LAYOUTS[hints.layout][0] if hints.layout else None
    files = {file: path for path in paths for file in _files(path, hints)}
    documents = (document for file in files for document in read_documents(file, hints, kind))
    found: dict[Path, list[Row]] = {}
    for document in _paired(documents) if len(paths) > 1 else documents:
        found.setdefault(document.path, []).extend(_layout_rows(document))
    for folder in filter(Path.is_dir, paths):
        inside = {file: found[file] for file, named in files.items() if named == folder and file != folder}
        found |= subtitles.with_namesakes_apart(inside, folder)
    return found


def _files(path: Path, hints: Hints) -> list[Path]:
    """A folder stands for its subtitle files, if it has any."""
    if not path.is_dir() or is_annotations(path) or (hints.layout and LAYOUTS[hints.layout][0] == "folder"):
        return [path]
    files = walk(path).files
    if not any(file.suffix.lower() in SUBTITLE_EXTENSIONS for file in files):
        return [path]
    texts = [file for file in files if file.suffix.lower() == ".txt" and hints.is_clip(file.stem)]
    if hints.layout or not texts:
        return list_files(path, SUBTITLE_EXTENSIONS)
    if hints.ids_only:
        return [path, *list_files(path, SUBTITLE_EXTENSIONS)]
    raise AbivirnetError(
        f"{path} has both subtitles and .txt files for its videos, such as {texts[0].name}. Set CAPTION_FORMAT to "
        "subtitles, to beside (each line of a .txt is a caption) or to paragraphs (each .txt is one)."
    )


def _paired(documents: Iterable[Document]) -> Iterator[Document]:
    """Gives each list of videos the file next to it, which has its captions."""
    waiting = None
    for document in documents:
        may_pair = document.kind == "text" and not document.is_subtitles and document.hints.layout in (None, "lists")
        if waiting and may_pair:
            first, second = map(two_lists.likeness_to_names, (waiting, document))
            if document.hints.layout or (first != second and not any(map(spreadsheet.matches, (waiting, document)))):
                videos, captions = (document, waiting) if second > first else (waiting, document)
                yield videos._replace(partner=captions)
                waiting = None
                continue
        if waiting:
            yield waiting
        waiting = document if may_pair else None
        if not may_pair:
            yield document
    if waiting:
        yield waiting


def _layout_rows(document: Document) -> Iterator[Row]:
    chosen = document.hints.layout
    for name, (kind, layout) in LAYOUTS.items():
        if kind == document.kind and chosen in (None, name) and layout.matches(document):
            return layout.rows(document)
    if document.kind == "folder":
        raise AbivirnetError(f"{document.path} is a folder with no .txt, .srt or .vtt file. Name a caption file.")
    if document.hints.columns and chosen in (None, "table"):
        raise AbivirnetError(
            f"{document.path} has no header with an id, a caption, and CAPTION_COLUMNS {document.hints.columns}. "
            "Check its first line."
        )
    fix = NAME_THEM if chosen == "table" else "See docs/data.md for its shape."
    raise AbivirnetError(f"{document.path} is not in the layout of CAPTION_FORMAT {chosen!r}. {fix}")


def _without_source_times(rows: list[Row], path: Path) -> Iterable[Row]:
    """Such times say where each clip was cut from, unless one video has several."""
    times: dict[str, tuple[str, str]] = {}
    for row in rows:
        if row.source_times and times.setdefault(row.clip, row.source_times) != row.source_times:
            if row.span:
                return rows
            raise AbivirnetError(
                f"{path}, {row.place}: {row.clip} has several spans, in frames or another unit that is not known. "
                'Give `start` and `end` in seconds, or ignore them with CAPTION_COLUMNS = {"start": None}.'
            )
    if times:
        log.info(f"{path}: each clip has one start and end, taken to be where it was cut from. See CAPTION_COLUMNS.")
    return (row._replace(span=None) if row.source_times else row for row in rows)


def _fault(clip: str, caption: str, span: Span | None) -> str | None:
    if not clip:
        return "a caption has no clip id. Add the id."
    if len(caption) > MAX_CAPTION_CHARACTERS:
        return "a caption is over the limit of 10,000 characters. Shorten it."
    if _HALF_CHARACTER.search(clip + caption):
        return "the text has half of a character, such as a cut emoji. Remove it."
    if span and not 0 <= span[0] <= span[1] < 1e9:
        return f"the span from {span[0]:g} to {span[1]:g} s is impossible. Correct it."
    return None


def read_id_mapping(path: PathLike) -> dict[str, str]:
    """Reads `clip id<SPACE>alias` lines, as in MSVD's `youtube_mapping.txt`. Returns alias to clip id."""
    aliases: dict[str, str] = {}
    for row in _read_files([Path(path)], Hints())[Path(path)]:
        if len(row.caption.split()) != 1:
            raise AbivirnetError(f"{path}, {row.place}: expected a clip id and its alias, such as `xyz_5_15 vid1`.")
        if aliases.setdefault(row.caption.strip(), clip_id(row.clip)) != clip_id(row.clip):
            raise AbivirnetError(f"{path}, {row.place}: {row.caption.strip()} stands for two clips. Keep one.")
    return aliases
