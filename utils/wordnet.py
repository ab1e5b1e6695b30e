"""The little of WordNet 3.0 (Miller, 1995) that the search's word list needs, read from its database files."""

from collections.abc import Iterator
from pathlib import Path

Sense = tuple[str, str]  # a part of speech, and an offset in its data file

# Those of WordNet's own `morphy`.
_ENDINGS = {
    "noun": [("s", ""), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"), ("shes", "sh"), ("ies", "y")],
    "verb": [("s", ""), ("ies", "y"), ("es", ""), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")],
    "adj": [],
}
_USUAL_SENSES = {"noun": 2, "verb": 1, "adj": 1}  # they are listed by how often they are meant


class WordNet:
    def __init__(self, folder: Path) -> None:
        def lines(name: str) -> Iterator[list[str]]:
            return (line.split() for line in (folder / name).read_text().splitlines() if not line.startswith(" "))

        self._offsets: dict[tuple[str, str], list[str]] = {}
        self._irregular: dict[tuple[str, str], str] = {}
        self._kinds_of: dict[Sense, list[Sense]] = {}
        self._definitions: dict[Sense, str] = {}
        for part in _ENDINGS:
            self._offsets |= {(part, line[0]): line[-int(line[2]) :] for line in lines(f"index.{part}")}
            self._irregular |= {(part, line[0]): line[1] for line in lines(f"{part}.exc")}
            for line in lines(f"data.{part}"):
                fields = line[: line.index("|")]
                self._definitions[part, line[0]] = " ".join(line[len(fields) + 1 :]).partition(";")[0]
                self._kinds_of[part, line[0]] = [(part, fields[at + 1]) for at, one in enumerate(fields) if one == "@"]

    def lemmas(self, word: str) -> dict[str, str]:
        """Its dictionary form as each part of speech that it can be."""
        found = {}
        for part, endings in _ENDINGS.items():
            regular = [word.removesuffix(end) + new for end, new in endings if word.endswith(end)]
            forms = self._irregular.get((part, word), word), word, *regular
            if known := [form for form in forms if (part, form) in self._offsets]:
                found[part] = known[0]
        return found

    def irregular_forms(self) -> Iterator[tuple[str, str]]:
        """Such as `("swam", "swim")`. Those that are also words of their own, such as "ground", are left out."""
        for (part, form), lemma in self._irregular.items():
            if part != "adj" and not any((other, form) in self._offsets for other in ("noun", "verb")):
                yield form, lemma

    def senses(self, word: str) -> set[Sense]:
        offsets = {part: self._offsets[part, lemma] for part, lemma in self.lemmas(word).items()}
        return {(part, offset) for part in offsets for offset in offsets[part][: _USUAL_SENSES[part]]}

    def defining_words(self, word: str) -> list[str]:
        """The words of its first definition as a noun."""
        noun = self.lemmas(word).get("noun")
        return self._definitions["noun", self._offsets["noun", noun][0]].split() if noun else []

    def broader(self, senses: set[Sense]) -> set[Sense]:
        """What they are directly kinds of."""
        return {kind for sense in senses for kind in self._kinds_of[sense]}
