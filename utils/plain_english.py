"""Cuts an English caption down to what can be seen: "a man is playing a guitar".

Rules suffice, since captions use little grammar. One that they do not fit is dropped, as there are plenty.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise, takewhile

Words = list[str]


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_BE = _set("is are was were")
_ARTICLES = _set("a an the")
_PLURAL_STARTS = _set("two three four five six several many some few people men women children")
_DETERMINERS = _ARTICLES | _set("some his her their its another two three four five six several many each")
_PARTICLES = _set("up down out off around away together back outside by over")
_PREPOSITIONS = _set(
    "in on at with into onto to from off through across along around over under near by down up inside behind "
    "against towards toward beside next for out outside above between past during underneath atop beneath"
)
_KEPT_AFTER_OBJECT = _set("into onto to from off")
_CLAUSE_STARTS = _set(", . ; while as when that who which where but then because so before after if whilst")
_COLOURS = _set("black white red blue green yellow brown gray grey pink purple tan dark")
_DROPPED = _COLOURS | _set(
    "light blond blonde brunette haired colored "
    "colorful bright young younger little small large big tall old older elderly middle aged asian indian african "
    "american caucasian chinese beautiful pretty cute very nice lone single shirtless bald bearded happy huge tiny "
    "adult teenage busy various different grassy snowy sandy wooden long short also just still all both"
)
_SAME_AS = {"guy": "man", "gentleman": "man", "guys": "men", "lady": "woman", "ladies": "women", "kids": "children"}
_SAME_AS |= {"kid": "child", "persons": "people", "peoples": "people", "individual": "person"}
_SAME_AS_HEAD = {"male": "man", "female": "woman", "males": "men", "females": "women"}
_ROLES = _set(
    "cook chef worker player runner athlete skateboarder skater snowboarder skier surfer biker cyclist bicyclist rider "
    "motorcyclist climber hiker swimmer musician singer guitarist drummer performer artist dancer vendor batter "
    "pitcher catcher gymnast cowboy driver mechanic reporter anchor host actor actress teenager teen boarder racer"
)
_SINGULAR_PEOPLE = _set("man woman person boy girl someone child dog cat")
_PLURAL_PEOPLE = _set("people men women children boys girls dogs")
_NOT_THE_ACTION = _set("wearing dressed having being going trying getting taking")
_PLACING = _set("putting placing adding pouring mixing stirring frying spreading applying dipping dropping boiling")
# Speech, and the video itself, cannot be seen in its frames.
_UNSEEN = _set(
    "about something video videos clip clips shown showing shows show explaining describing discussing demonstrating "
    "reporting reviewing telling saying asking narrating commentating commenting presenting promoting advertising "
    "teaching introducing displayed displaying featuring featured there how what it this them they he she footage "
    "scene scenes trailer slideshow tutorial review instructions stuff thing things item items object objects "
    "recipe dish song music wearing dressed image images photo photos photograph trying going having view"
)
_LEAD_IN = re.compile(
    r"^(in (this|the|a) (video|clip|kitchen) )?(there (is|are|s) |this is )?"
    r"((an? )?(\w+ ){0,3}(video|clip|picture|photo|image|close up|closeup|view|footage|scene) (of|showing|shows) )?"
)
_HOW_TO = re.compile(r"\b(?:is |are )?(?:show|demonstrat|explain|teach)\w* (?:you |us )?how to (\w+)")
_AT_REST = re.compile(
    r"\b(is|are) (sitting|standing|posing|in|on|looking|smiling|waiting|enjoying|talking|speaking|laying|holding)\b"
)
_MOST_WORDS = 10


class PlainEnglish:
    """It learns the verbs from the captions: those that follow "is", and their other forms."""

    def __init__(self, captions: Iterable[str]) -> None:
        pairs = Counter(pair for caption in captions for pair in pairwise([*_words(caption.rstrip(". ")), "."]))
        counts: Counter[str] = Counter()
        for (_, word), count in pairs.items():
            counts[word] += count

        def after(firsts: Iterable[str], word: str) -> int:
            return sum(pairs[first, word] for first in firsts)

        self._participles = {
            word
            for word in counts
            if word.endswith("ing") and not word.endswith("thing") and after(_BE, word) >= max(2, counts[word] / 50)
        }
        self._participle_of: dict[str, str] = {}
        for participle in sorted(self._participles, key=lambda word: (counts[word], word)):
            stem = participle.removesuffix("ing")
            for base in (stem + "e", stem, *([stem[:-1]] if stem[-1:] == stem[-2:-1] else [])):
                self._participle_of[base] = participle
                for form in (base + "s", base + "es", base.removesuffix("y") + "ies"):
                    self._participle_of[form] = participle
        # "Plates" and "water" are forms of verbs too, but seldom follow a person.
        self._finite = {
            form
            for form in self._participle_of
            if after(_SINGULAR_PEOPLE if _ends_in_s(form) else _PLURAL_PEOPLE, form) >= max(2, counts[form] / 40)
        }
        closers = ".", ",", "while", "and", "in", "on", "with"
        self._may_end = {word for word in counts if sum(pairs[word, closer] for closer in closers) >= counts[word] / 5}
        self._may_end = {word for word in self._may_end if pairs[word, "."] >= counts[word] / 50}
        self._takes_article = {word for word in counts if after(("a", "an"), word) >= max(2, counts[word] / 20)}

    def rewrite_clip(self, captions: Sequence[str]) -> list[str]:
        """A cook or a surfer becomes the man or woman that others saw. An action wins over sitting or talking."""
        sentences = list(filter(None, map(self.rewrite, captions)))
        people = Counter(re.findall(r"^a (man|woman|boy|girl) is", "\n".join(sentences), re.MULTILINE))
        person = people.most_common(1)[0][0] if people else "person"
        sentences = [_without_role(sentence, person) for sentence in sentences]
        return [sentence for sentence in sentences if not is_at_rest(sentence)] or sentences

    def rewrite(self, caption: str) -> str | None:
        text = re.sub(r"\b(someone|somebody|some one)\b", "a person", " ".join(_words(caption)))
        text = _LEAD_IN.sub("", text)
        text = _HOW_TO.sub(lambda match: "is " + self._participle_of.get(match[1], "showing"), text)
        words = text.split()
        subject = self._subject(words)
        predicate = self._predicate(words[len(subject) :])
        subject = self._indefinite(_simplified(subject))
        if not (subject and predicate):
            return None
        sentence = [*subject, "are" if _is_plural(subject) else "is", *predicate]
        is_visible = _UNSEEN.isdisjoint(" ".join(sentence).replace("video game", "game").split())
        if len(sentence) > _MOST_WORDS or not (is_visible and _is_whole(sentence) and sentence[-1] in self._may_end):
            return None
        return re.sub(r"\ban? (?=([aeio]|um|unk|up)?)", lambda match: "an " if match[1] else "a ", " ".join(sentence))

    def _is_verb(self, words: Sequence[str], place: int) -> bool:
        word = words[place]
        before = words[place - 1] if place else "a"
        is_modifier = before in _DETERMINERS | _PREPOSITIONS | {"of"} or (word in self._finite and before in _COLOURS)
        return not is_modifier and (word in self._participles or word in self._finite)

    def _subject(self, words: Words) -> Words:
        for place, word in enumerate(words):
            is_clothing = word in ("dressed", "wears", "has", "have")
            is_verb = self._is_verb(words, place) and words[place - 1] not in _DROPPED
            if word in _BE | _PREPOSITIONS | _CLAUSE_STARTS or is_clothing or is_verb:
                return words[:place]
        return words

    def _predicate(self, words: Words) -> Words:
        """From the main verb on. The words start with any phrases that describe the subject."""
        words = list(takewhile(lambda word: word not in _CLAUSE_STARTS - {","}, ["", *words]))
        verbs = [place for place in range(1, len(words)) if self._is_verb(words, place)]
        verbs = [place for place in verbs if self._participle_of.get(words[place], words[place]) != "wearing"]
        # Of a verb after a phrase such as "in swim trunks", only "is" and the participle leave no doubt.
        verbs = [
            place for place in verbs if words[place] in self._participles or place == 1 or _ends_in_s(words[place])
        ]
        verbs = [place for place in verbs if words[place - 1] in _BE] or verbs
        if not verbs:
            is_place = len(words) > 2 and words[1] in ("in", "on") and words[2] in ("a", "an", "the")
            return _phrase(words[1:]) if is_place and not _BE.intersection(words) and "wearing" not in words else []
        verb, *rest = words[verbs[0] :]
        verb = verb if verb in self._participles else self._participle_of[verb]
        if verb == "being":
            return [verb, rest[0]] if rest else []
        return [verb, *self._complement(verb, rest)]

    def _complement(self, verb: str, words: Words) -> Words:
        """An object, or else a place; and where the object goes."""
        particle = []
        if words and words[0] in _PARTICLES and (len(words) == 1 or words[1] in _PREPOSITIONS | _CLAUSE_STARTS):
            particle = [words.pop(0)]
        ends = (place for place in range(1, len(words)) if words[place] in self._participles)
        words = words[: next((place for place in ends if self._is_verb(words, place) and _ends_noun(words, place)), 99)]
        first = _phrase(words)
        rest = words[len(_whole_phrase(words)) :]
        is_object = first and first[0] not in _PREPOSITIONS
        if is_object and rest and (rest[0] in _KEPT_AFTER_OBJECT or verb in _PLACING):
            second = _phrase(rest)
            return particle + first + (second if len(second) > 1 and second[0] in _PREPOSITIONS else [])
        return particle + first

    def _indefinite(self, subject: Words) -> Words:
        if not subject or subject[0] in ("a", "an"):
            return subject
        bare = subject[1:] if subject[0] in ("the", "one", "this") else subject
        if not bare or _is_plural(bare):
            return bare
        return ["a", *bare] if bare[0] in self._takes_article else bare


def is_at_rest(sentence: str) -> bool:
    return bool(_AT_REST.search(sentence))


def _without_role(sentence: str, person: str) -> str:
    subject, _, predicate = sentence.partition(" is ")
    return f"a {person} is {predicate}" if predicate and subject.split()[-1] in _ROLES else sentence


def _words(caption: str) -> Words:
    return re.findall(r"[^\W_]+|[,.;]", caption.lower().replace("'s", " s"))


def _ends_in_s(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us"))


def _is_plural(subject: Words) -> bool:
    if "and" in subject or "group" in subject:
        return True
    return subject[0] not in ("a", "an") and (subject[-1] in _PLURAL_STARTS or _ends_in_s(subject[-1]))


def _ends_noun(words: Words, place: int) -> bool:
    """Whether a participle starts a new phrase, unlike that of "a red cutting board"."""
    return words[place - 1] not in _DROPPED


def _whole_phrase(words: Words) -> Words:
    """Any prepositions, and the noun phrase after them."""
    start = list(takewhile(_PREPOSITIONS.__contains__, words))
    stops = _PREPOSITIONS | _CLAUSE_STARTS | _BE | {"and", "or", "using", "filled", "covered", "full"}
    return start + list(takewhile(lambda word: word not in stops, words[len(start) :]))


def _phrase(words: Words) -> Words:
    phrase = _simplified(_whole_phrase(words))
    return phrase if set(phrase) - _PREPOSITIONS - _DETERMINERS else []


def _simplified(phrase: Words) -> Words:
    """Without its colours, sizes and ages, and with one word for each kind of person."""
    kept = [
        _SAME_AS.get(word, word)
        for place, word in enumerate(phrase)
        if word not in _DROPPED and not (word == "and" and place and phrase[place - 1] in _DROPPED)
    ]
    return [*kept[:-1], _SAME_AS_HEAD.get(kept[-1], kept[-1])] if kept else []


def _is_whole(sentence: Words) -> bool:
    dangles = sentence[-1] in _DETERMINERS | {"of", "and", "s"} or sentence[-1] in _NOT_THE_ACTION
    has_gap = any(first in _ARTICLES and second in _BE | _PREPOSITIONS | {"of"} for first, second in pairwise(sentence))
    return not dangles and not has_gap and "s" not in sentence
