"""Opens a caption file as far as its layout can be told: as text, or as JSON values."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from abivirnet.base.files import read_text
from abivirnet.base.messages import AbivirnetError
from abivirnet.data.captions.columns import spare_keys
from abivirnet.data.captions.rows import Hints

Kind = Literal["folder", "pair", "text", "json"]

SUBTITLE_EXTENSIONS = frozenset({".srt", ".vtt"})
JSON_LAYOUTS = 'Use {"id": ["caption", ...]}, records with "video" and "caption", or MSR-VTT\'s layout.'

_NOT_SPACE = re.compile(r"\S")


class Document(NamedTuple):
    """A folder, a file's `text`, or one JSON `value` of a file with the `line` that it starts on."""

    path: Path
    hints: Hints
    text: str | None = None
    value: Any = None
    line: int = 1
    partner: "Document | None" = None  # the captions of a list of videos
    is_folder: bool = False
    spare_keys: frozenset[str] | None = None  # where the file has records: their keys that are no id and no caption

    @property
    def kind(self) -> Kind:
        if self.text is not None:
            return "pair" if self.partner else "text"
        return "folder" if self.is_folder else "json"

    @property
    def is_subtitles(self) -> bool:
        return self.hints.layout in ("subtitles", "mvad") or self.path.suffix.lower() in SUBTITLE_EXTENSIONS

    def records(self) -> Iterator[tuple[str, Any]]:
        """The entries of a list, or else the value itself, each with its place."""
        if isinstance(self.value, list):
            return ((f"entry {number}", record) for number, record in enumerate(self.value, 1))
        return iter([(f"line {self.line}", self.value)])

    def has_list(self, key: str) -> bool:
        return isinstance(self.value, dict) and isinstance(self.value.get(key), list)


def read_documents(path: Path, hints: Hints, kind: Kind | None) -> Iterator[Document]:
    """At least one. `kind` is that of CAPTION_FORMAT."""
    if path.is_dir():
        return iter([Document(path, hints, is_folder=True)])
    document = Document(path, hints, text := read_text(path))
    looks_like_json = path.suffix.lower() in (".json", ".jsonl") or re.match(r'\s*(\{|\[\s*[{\["\]])', text)
    is_json = kind == "json" if kind else looks_like_json and not document.is_subtitles
    if not (is_json and text.strip()):
        return iter([document])
    documents = list(_json_documents(text, path, hints))
    records = (record for one in documents for _, record in one.records() if isinstance(record, dict))
    spare = spare_keys(set(map(tuple, records)), hints.columns)
    return (one._replace(spare_keys=spare) for one in documents)


def _json_documents(text: str, path: Path, hints: Hints) -> Iterator[Document]:
    """Each JSON value in the text: one, or one a line."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(merged := dict(pairs)) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise AbivirnetError(f"{path} has the key {key!r} twice in one object. Merge the two.")
        return merged

    decoder = json.JSONDecoder(object_pairs_hook=without_repeats)
    counted = end = 0
    line = 1
    while start := _NOT_SPACE.search(text, end):
        line += text.count("\n", counted, start.start())
        counted = start.start()
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise AbivirnetError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Correct it.") from None
        except (RecursionError, ValueError):
            raise AbivirnetError(
                f"{path}, line {line}: too deeply nested or too long a number. {JSON_LAYOUTS}"
            ) from None
        yield Document(path, hints, value=value, line=line)
