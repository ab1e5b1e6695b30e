"""Opens a caption file as far as its layout can be told: as text, or as JSON values."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from abivirnet._files import read_text
from abivirnet._messages import AbivirnetError

SUBTITLE_EXTENSIONS = frozenset({".srt", ".vtt"})
JSON_LAYOUTS = 'Use {"id": ["caption", ...]}, records with "video" and "caption", or MSR-VTT\'s layout.'

_NOT_SPACE = re.compile(r"\S")


class Document(NamedTuple):
    """A folder, a file's `text`, or one JSON `value` of a file with the `line` that it starts on."""

    path: Path
    text: str | None = None
    value: Any = None
    line: int = 1

    def has_list(self, key: str) -> bool:
        return isinstance(self.value, dict) and isinstance(self.value.get(key), list)


def read_documents(path: Path) -> Iterator[Document]:
    if path.is_dir():
        return iter([Document(path)])
    text = read_text(path)
    is_json = path.suffix.lower() in (".json", ".jsonl") or re.match(r'\s*(\{|\[\s*[{\["\]])', text)
    if is_json and path.suffix.lower() not in SUBTITLE_EXTENSIONS:
        return _json_documents(text, path)
    return iter([Document(path, text)])


def _json_documents(text: str, path: Path) -> Iterator[Document]:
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
        yield Document(path, value=value, line=line)
