import json
from pathlib import Path

import numpy as np
import pytest
from pycocoevalcap.bleu.bleu import Bleu

from abivirnet.cli import main
from abivirnet.metrics import clip_counts
from abivirnet.metrics.base import mean_counts
from abivirnet.metrics.clip_counts import ClipCounts, interval, paired_p_value
from abivirnet.metrics.diversity import diversity
from abivirnet.metrics.scorer import Scorer
from tests.support import needs_java
from tests.tallies import save_counts

RANDOM = np.random.default_rng(0)
CLIPS = [f"c{number:03}" for number in range(400)]


def sentence():
    return " ".join(RANDOM.choice(list("abcd"), RANDOM.integers(4, 9)))


def resampled(values, clips=CLIPS):
    return ClipCounts(clips, {"CIDEr": mean_counts(values / 100)}).bootstrap()["CIDEr"]


def test_a_resample_scores_as_pycocoevalcap_does_on_those_clips(monkeypatch):
    references, captions = {c: [sentence(), sentence()] for c in CLIPS[:30]}, {c: sentence() for c in CLIPS[:30]}
    monkeypatch.setattr(clip_counts, "RESAMPLES", 1)
    ours = Scorer(references, use_java=False).count(captions).bootstrap()
    drawn = dict(enumerate(CLIPS[n] for n in np.random.default_rng(0).integers(30, size=30)))
    sides = {n: references[clip] for n, clip in drawn.items()}, {n: [captions[clip]] for n, clip in drawn.items()}
    assert [ours[f"Bleu_{n}"][0] / 100 for n in (1, 2, 3, 4)] == pytest.approx(Bleu().compute_score(*sides)[0])


def test_intervals_and_p_values_agree_with_normal_theory():
    values, noise = RANDOM.normal(50, 20, 400), RANDOM.normal(0, 1, 400)
    assert interval(resampled(values)) == pytest.approx(
        values.mean() + np.array([-1, 1]) * 0.098 * values.std(), abs=0.2
    )
    better = values + (noise - noise.mean()) / noise.std() + 0.098  # by 1.96 standard errors, once they are paired
    assert paired_p_value(resampled(better[::-1], CLIPS[::-1]), resampled(values)) == pytest.approx(0.05, abs=0.02)
    assert paired_p_value(resampled(values), resampled(values)) == 1


def test_diversity():
    measured = diversity(
        ["a dog", "A dog.", "a cat runs"], ["a dog!", "a cat"], ["a", "dog", "cat", "runs", "sits", "."]
    )
    assert measured == (3, 2, 2, 4, 5, 7 / 3)


def test_compare_pairs_runs_on_the_same_clips_and_refuses_others(capsys):
    references = {clip: [sentence()] for clip in CLIPS[:40]}
    perfect = {clip: given[0] for clip, given in references.items()}
    for run, captions in {"poor": {clip: sentence() for clip in references}, "good": perfect}.items():
        save_counts(Path(run), Scorer(references, use_java=False).count(captions), references)
    assert main(["compare", "poor", "--json", "good", "poor"]) == 0
    poor, good, again = (run["scores"]["Bleu_4"] for run in json.loads(capsys.readouterr().out)["runs"])
    assert good["difference"] == pytest.approx(100 - poor["score"]) and good["p"] < 0.002 and again["p"] == 1
    assert main(["compare", "poor", "good"]) == 0
    assert f"{good['difference']:+.2f}, p=0.001" in capsys.readouterr().out

    save_counts(Path("other"), ClipCounts(["x"], {"CIDEr": mean_counts([1])}), {"x": ["a"]})
    Path("good/test_tallies.json").write_text("[]")
    for run, message in {"other": "different test clips", "good": "damaged", "nowhere": "is not a run"}.items():
        assert main(["compare", "poor", run]) == 1
        assert message in capsys.readouterr().err


@needs_java
def test_compare_refuses_scores_from_different_tokenizers(capsys):
    references = {clip: [sentence()] for clip in CLIPS[:5]}
    captions = {clip: sentence() for clip in references}
    for run, use_java in (("with", True), ("without", False)):
        save_counts(Path(run), Scorer(references, use_java).count(captions), references)
    assert json.loads(Path("with/test_tallies.json").read_text())["tokenizer"] == "stanford"
    assert main(["compare", "with", "without"]) == 1
    assert "with was scored with Stanford's tokenizer, and without with NLTK's" in capsys.readouterr().err
