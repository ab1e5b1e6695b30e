"""Tokenizes one caption per clip and its references, and hands them to the metrics."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain, islice

from nltk.tokenize import NLTKWordTokenizer, wordpunct_tokenize
from pycocoevalcap.tokenizer.ptbtokenizer import PUNCTUATIONS

from abivirnet.base.files import as_list
from abivirnet.base.messages import AbivirnetError, log, some_of
from abivirnet.base.tokens import tokenize, tokenizer_for
from abivirnet.metrics.clip_counts import ClipCounts
from abivirnet.metrics.java import INSTALL_JAVA, JavaError, ptb_tokenize
from abivirnet.metrics.table import METRICS


def treebank_tokenize(sentences: Sequence[str]) -> list[str]:
    """NLTK's version of the Penn Treebank rules: close to Stanford's, and it needs no Java."""
    tokenizer = NLTKWordTokenizer()
    tokenized = (tokenizer.tokenize(sentence, convert_parentheses=True) for sentence in sentences)
    return [" ".join(token for token in map(str.lower, tokens) if token not in PUNCTUATIONS) for tokens in tokenized]


class Scorer:
    """Scores captions against fixed references, which it tokenizes once.

    Args:
        references: Clip id to its human captions.
        use_java: Use Stanford's tokenizer and compute METEOR, as published scores do. Where Java does not work,
            a warning says so, and the scorer goes on as if this were False.
        extra: Metrics besides those that are always reported.

    Example:
        >>> scorer = Scorer({"a": ["A dog runs."], "b": ["A cat sleeps."]}, use_java=False)
        >>> round(scorer({"a": "a dog runs", "b": "a cat runs"})["Bleu_1"], 1)
        83.3
    """

    def __init__(
        self, references: Mapping[str, Sequence[str]], use_java: bool = True, extra: Collection[str] = ()
    ) -> None:
        if not references or not all(references.values()):
            raise AbivirnetError("Scoring needs at least one clip, and at least one reference for each.")
        if len(references) == 1:
            log.warning(
                "CIDEr weighs a word by how few clips have it, so it is always 0 for one clip. "
                "Give a split more clips, as with a larger VAL_FRACTION or TEST_FRACTION."
            )
        self._references = {clip: as_list(given) for clip, given in references.items()}
        self._by_characters = tokenizer_for(chain.from_iterable(self._references.values())) == "characters"
        if self._by_characters and use_java:
            log.info("These are scored by the characters tokenizer, and without METEOR, which knows only English.")
        self._use_java = use_java and not self._by_characters
        wanted = set(extra) - {"perplexity"}  # which needs the model
        self._metrics = [metric() for name, metric in METRICS.items() if metric.always_reported or name in wanted]
        self._tokenized: dict[str | None, list[list[str]]] = {}  # the references, by tokenizer

    def __call__(self, hypotheses: Mapping[str, str]) -> dict[str, float]:
        return self.count(hypotheses).scores()

    def count(self, hypotheses: Mapping[str, str]) -> ClipCounts:
        self._check_ids(hypotheses)
        try:
            return self._score(hypotheses)
        except JavaError as error:
            log.warning(
                f"{error}, so METEOR is left out and NLTK's tokenizer stands in for Stanford's, which can move the "
                f"other scores slightly. {INSTALL_JAVA} for scores that compare with published ones."
            )
            self._use_java = False
            self._tokenized = {}
            return self._score(hypotheses)

    def _check_ids(self, hypotheses: Mapping[str, str]) -> None:
        sides = {
            "have a caption and no reference": [clip for clip in hypotheses if clip not in self._references],
            "have references and no caption": [clip for clip in self._references if clip not in hypotheses],
        }
        if faults := [f"{len(clips)} {fault} ({some_of(clips)})" for fault, clips in sides.items() if clips]:
            is_subset = self._references.keys() > hypotheses.keys()
            fix = "Give the same clips on both sides" + (", or use `score --subset`" if is_subset else "")
            raise AbivirnetError(f"The clip ids differ: {'; '.join(faults)}. {fix}.")

    def _score(self, hypotheses: Mapping[str, str]) -> ClipCounts:
        metrics = [metric for metric in self._metrics if self._use_java or not metric.needs_java]
        written = [hypotheses[clip] for clip in self._references]
        captions = {kind: self._tokenize(written, kind) for kind in {metric.tokenizer for metric in metrics}}
        for kind in captions.keys() - self._tokenized.keys():
            flat = iter(self._tokenize([sentence for given in self._references.values() for sentence in given], kind))
            self._tokenized[kind] = [list(islice(flat, len(given))) for given in self._references.values()]
        if not any(map(any, self._tokenized["treebank"])):
            raise AbivirnetError("The references hold no words, only punctuation. Check the reference file.")
        counters = {metric.counts_name or metric.name: metric for metric in metrics}
        counts = {
            name: metric.count(captions[metric.tokenizer], self._tokenized[metric.tokenizer])
            for name, metric in counters.items()
        }
        return ClipCounts(list(self._references), counts, "stanford" if self._use_java else "nltk")

    def _tokenize(self, sentences: list[str], tokenizer: str | None) -> list[str]:
        if tokenizer and self._by_characters:
            split = (tokenize(sentence, tokenizer="characters") for sentence in sentences)
            keeps_punctuation = tokenizer == "wordpunct"
            return [" ".join(one for one in tokens if keeps_punctuation or one[0].isalnum()) for tokens in split]
        if tokenizer == "treebank":
            return ptb_tokenize(sentences) if self._use_java else treebank_tokenize(sentences)
        if tokenizer == "wordpunct":  # the tokens that a model writes, punctuation among them
            return [" ".join(wordpunct_tokenize(sentence.lower())) for sentence in sentences]
        return sentences
