import json
import os
import re
import subprocess
import tempfile
from itertools import zip_longest
from pathlib import Path

import pycocoevalcap
import pytest
import sacrebleu
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

from abivirnet import AbivirnetError
from abivirnet.cli import main
from abivirnet.metrics import java
from abivirnet.metrics.scorer import Scorer
from tests.support import SHARED, needs_java, needs_shared

REFERENCES = {
    "a": ["A man's dog doesn't run (fast).", "The dog, a terrier, walks slowly!"],
    "b": ['Two cats play with a "red" ball', "cats are playing", "Kittens chase a well-worn ball."],
    "c": ["A woman cuts an onion in the café.", "someone is slicing an onion"],
}
HYPOTHESES = {"a": "A man's dog walks slowly.", "b": "two cats play with a well-worn toy", "c": "a woman cuts an onion"}


def moses_bleu():
    def spaced(text):
        return " ".join(re.findall(r"\w+|[^\w\s]+", text.lower()))

    columns = zip_longest(*(map(spaced, given) for given in REFERENCES.values()))
    bleu = sacrebleu.BLEU(tokenize="none", smooth_method="none", force=True)
    return bleu.corpus_score(list(map(spaced, HYPOTHESES.values())), list(columns)).score


@pytest.fixture(scope="module")
def coco_scores():
    references = PTBTokenizer().tokenize({key: [{"caption": text} for text in REFERENCES[key]] for key in REFERENCES})
    hypotheses = PTBTokenizer().tokenize({key: [{"caption": text}] for key, text in HYPOTHESES.items()})
    scores = {f"Bleu_{n}": value for n, value in enumerate(Bleu().compute_score(references, hypotheses)[0], 1)}
    for name, metric in {"METEOR": Meteor(), "ROUGE_L": Rouge(), "CIDEr": Cider()}.items():
        scores[name] = metric.compute_score(references, hypotheses)[0]
    return {name: 100 * value for name, value in scores.items()} | {"multi_BLEU": moses_bleu()}


@needs_java
def test_equals_pycocoevalcap(coco_scores):
    with_line_breaks = {clip: text.replace(" ", "\r\n\u2028", 1) for clip, text in HYPOTHESES.items()}
    assert Scorer(REFERENCES)(with_line_breaks) == pytest.approx(coco_scores)


@needs_java
@pytest.mark.parametrize("script", [None, "exit 1", "/bin/sleep 60"])
def test_without_a_working_java_the_rest_is_scored(coco_scores, script, monkeypatch, caplog):
    if script:
        Path("java").write_text(f"#!/bin/sh\n{script}\n")
        Path("java").chmod(0o755)
    monkeypatch.setenv("PATH", os.fspath(Path.cwd()))
    monkeypatch.setattr(java, "SECONDS_TO_START", 0.2)
    assert Scorer(REFERENCES)(HYPOTHESES) == pytest.approx({k: v for k, v in coco_scores.items() if k != "METEOR"})
    assert "METEOR is left out" in caplog.text and "Install Java" in caplog.text


@needs_java
def test_empty_captions_keep_their_place():
    assert java.ptb_tokenize(["", "A dog.", "...", "c", ""]) == ["", "a dog", "", "c", ""]


@needs_java
def test_awkward_captions_locale_and_paths_change_nothing_and_leave_nothing(coco_scores, monkeypatch):
    Path("a space").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(Path("a space").absolute()))
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Duser.language=de -Duser.country=DE")
    install, started, start = Path(pycocoevalcap.__path__[0]), [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1])
    before = [path.stat().st_mtime_ns for path in (install / "tokenizer", install / "meteor")]
    assert Scorer(REFERENCES)(HYPOTHESES) == pytest.approx(coco_scores)
    counts = java.meteor_counts(["a ||| dog runs", "", "a cat"], [["a dog ||| runs"], ["x"], ["a cat"]])
    assert counts[:, :2].tolist() == [[3, 3], [0, 1], [2, 2]]  # the lengths of each caption and its reference
    assert before == [
        path.stat().st_mtime_ns for path in (install / "tokenizer", install / "meteor")
    ]  # as if read-only
    assert started and all(process.poll() is not None for process in started)


def test_ids_must_agree():
    with pytest.raises(AbivirnetError, match=r"no reference \(z\).*no caption \(b, c\)"):
        Scorer(REFERENCES, use_java=False)({"a": "x", "z": "y"})


def test_cider_of_one_clip_is_explained(caplog):
    assert Scorer({"a": ["a dog"]}, use_java=False)({"a": "a dog"})["CIDEr"] == 0
    assert "always 0 for one clip" in caplog.text


@needs_shared
@needs_java
def test_reproduces_the_scores_of_yaos_published_captions(capsys):
    lines = (SHARED / "msvd" / "yao_test_hypotheses.txt").read_text().splitlines()
    Path("yao.txt").write_text("".join(f"vid{number}\t{line}\n" for number, line in enumerate(lines, 1301)))
    assert main(["score", "yao.txt", str(SHARED / "msvd" / "sents_test_lc_nopunc.txt"), "--json"]) == 0
    published = [75.1453, 62.0600, 50.5989, 39.7028, 29.1172, 62.6440, 57.7352]
    assert list(json.loads(capsys.readouterr().out).values())[:7] == pytest.approx(published, abs=1e-3)
