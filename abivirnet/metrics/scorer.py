"""BLEU, METEOR, ROUGE-L and CIDEr-D of one caption per clip."""

from collections.abc import Mapping, Sequence
from itertools import islice

from nltk.tokenize import NLTKWordTokenizer, wordpunct_tokenize
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PUNCTUATIONS

from abivirnet._errors import AbivirnetError, some_of
from abivirnet._files import as_list
from abivirnet._progress import log
from abivirnet.metrics.java import INSTALL_JAVA, JavaError, meteor_counts, ptb_tokenize
from abivirnet.metrics.tallies import Tallies, bleu_tally, mean_tally, meteor_tally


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

    Example:
        >>> scorer = Scorer({"a": ["A dog runs."], "b": ["A cat sleeps."]}, use_java=False)
        >>> round(scorer({"a": "a dog runs", "b": "a cat runs"})["Bleu_1"], 1)
        83.3
    """

    def __init__(self, references: Mapping[str, Sequence[str]], use_java: bool = True) -> None:
        if not references or not all(references.values()):
            raise AbivirnetError("Scoring needs at least one clip, and at least one reference for each.")
        if len(references) == 1:
            log.warning(
                "CIDEr weighs a word by how few clips have it, so it is always 0 for one clip. "
                "Give a split more clips, as with a larger VAL_FRACTION or TEST_FRACTION."
            )
        self._references = {clip: as_list(given) for clip, given in references.items()}
        self._use_java = use_java
        self._tokenized: dict[str, list[str]] = {}

    def __call__(self, hypotheses: Mapping[str, str]) -> dict[str, float]:
        """Returns `Bleu_1` to `Bleu_4`, `METEOR` (with Java), `ROUGE_L`, `CIDEr` and `multi_BLEU`, each times 100."""
        return self.tally(hypotheses).scores()

    def tally(self, hypotheses: Mapping[str, str]) -> Tallies:
        self._check_ids(hypotheses)
        try:
            return self._score(hypotheses)
        except JavaError as error:
            log.warning(
                f"{error}, so METEOR is left out and NLTK's tokenizer stands in for Stanford's, which can move the "
                f"other scores slightly. {INSTALL_JAVA} for scores that compare with published ones."
            )
            self._use_java, self._tokenized = False, {}
            return self._score(hypotheses)

    def _check_ids(self, hypotheses: Mapping[str, str]) -> None:
        sides = {
            "have a caption and no reference": [clip for clip in hypotheses if clip not in self._references],
            "have references and no caption": [clip for clip in self._references if clip not in hypotheses],
        }
        if faults := [f"{len(clips)} {fault} ({some_of(clips)})" for fault, clips in sides.items() if clips]:
            raise AbivirnetError(f"The clip ids differ: {'; '.join(faults)}. Give the same clips on both sides.")

    def _score(self, hypotheses: Mapping[str, str]) -> Tallies:
        tokenize = ptb_tokenize if self._use_java else treebank_tokenize
        if not self._tokenized:
            flat = iter(tokenize([sentence for clip in self._references.values() for sentence in clip]))
            self._tokenized = {clip: list(islice(flat, len(given))) for clip, given in self._references.items()}
        references = self._tokenized
        if not any(map(any, references.values())):
            raise AbivirnetError("The references hold no words, only punctuation. Check the reference file.")
        sentences = tokenize([hypotheses[clip] for clip in references])
        candidates = {clip: [sentence] for clip, sentence in zip(references, sentences, strict=True)}
        counts = {"Bleu": bleu_tally(sentences, references.values())}
        if self._use_java:
            counts["METEOR"] = meteor_tally(meteor_counts(sentences, list(references.values())))
        counts["ROUGE_L"] = mean_tally(Rouge().compute_score(references, candidates)[1])
        counts["CIDEr"] = mean_tally(Cider().compute_score(references, candidates)[1])
        counts["multi_BLEU"] = bleu_tally(
            _as_modelled([hypotheses[clip] for clip in references]), map(_as_modelled, self._references.values())
        )
        return Tallies(list(references), counts)


def _as_modelled(sentences: Sequence[str]) -> list[str]:
    """The tokens that a model writes, punctuation among them, in lower case."""
    return [" ".join(wordpunct_tokenize(sentence.lower())) for sentence in sentences]
