"""Keeps the captions of one language, however a file names it: `en`, `eng`, `en-GB` or `English`."""

import re
from collections import Counter
from functools import cache
from pathlib import Path

from abivirnet.base.messages import AbivirnetError, log, some_of
from abivirnet.data.captions.rows import Row

_TAG = re.compile(r"(?P<language>[^\W\d_]+)(?:[-_]|\s*\()(?P<variety>[^()]+)\)?")


@cache
def _iso_name(language: str) -> str | None:
    """Only of languages that have a two-letter code, since most three letters spell some other."""
    import iso639  # it takes a while to load

    try:
        found = iso639.Language.match(language, strict_case=False)
    except iso639.LanguageNotFoundError:
        return None
    return found.name.partition(" (")[0] if found.part1 else None


@cache
def _name_and_variety(tag: str) -> tuple[str, str]:
    parts = _TAG.fullmatch(tag.strip())
    language, variety = (parts["language"], parts["variety"]) if parts else (tag.strip(), "")
    return _iso_name(language) or language.title(), variety.casefold()


def is_language(tag: str) -> bool:
    parts = _TAG.fullmatch(tag)
    language = parts["language"] if parts else tag
    return bool(re.fullmatch("[a-z]{2}", language) or (language.isalpha() and _iso_name(language)))


def in_language(files: dict[Path, list[Row]], language: str | None) -> dict[Path, list[Row]]:
    """`en` keeps every variety of English, and `en-GB` keeps that one and plain `en`. None is English, if need be."""
    tags = Counter(row.language for rows in files.values() for row in rows if row.language)
    if not tags or (language is None and len(tags) == 1):
        return files
    names = list(dict.fromkeys(_name_and_variety(tag)[0] for tag, _ in tags.most_common()))
    if language is None and len(names) == 1:
        return files
    name, variety = _name_and_variety(language or "English")

    def is_wanted(tag: str) -> bool:
        its_name, its_variety = _name_and_variety(tag)
        return its_name == name and (its_variety == variety or not (its_variety and variety))

    others = {tag for tag in tags if not is_wanted(tag)}
    wanted = language if variety else name
    if len(others) == len(tags):
        raise AbivirnetError(
            f"No caption of {some_of(map(str, files))} is in {wanted}. Set LANGUAGE to one of {some_of(names, 8)}."
        )
    count = sum(tags[tag] for tag in others)
    log.info(f"Left out {count:,} caption(s) that are not in {wanted} (LANGUAGE): {some_of(sorted(others), 8)}")
    return {path: [row for row in rows if row.language not in others] for path, rows in files.items()}
