import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import abivirnet
from abivirnet import AbivirnetError, load_dataset, load_settings
from abivirnet.data import BatchShape
from abivirnet.data.corpus import match_corpus
from abivirnet.data.features.text_only import bags_of_words
from abivirnet.models import Captioner
from abivirnet.models.rehearsal import RehearsalSet
from abivirnet.runs.extra_data import match_source
from abivirnet.runs.features import find_sources
from abivirnet.search import START, SearchOptions
from tests.support import run_python, toy_dataset, write_toy_corpus, write_video

SMALL = {"ENCODER_LAYERS": 0, "DECODER_HIDDEN_SIZE": 32, "TARGET_TEXT_EMBEDDING_SIZE": 16, "ATTENTION_SIZE": 4}
QUICK = {"DROPOUT_P": 0, "FEATURE_NOISE": 0, "LR": 0.02, "BATCH_SIZE": 24, "MAX_UPDATES": 150, "EVAL_EACH": 150}
ANIMALS = ["cat", "dog", "bird"]


def write_source(name, captions, directions):
    """A clip for each caption, under the ids that the toy corpus uses too."""
    random = np.random.default_rng(1)
    clips = {f"c{n}": np.eye(6)[direction] + random.normal(0, 0.1, (2, 6)) for n, direction in enumerate(directions)}
    np.savez(f"{name}.npz", **clips)
    Path(f"{name}.json").write_text(json.dumps(dict(zip(clips, captions, strict=True))))
    return {"CAPTIONS": f"{name}.json", "FEATURE_FILES": {"x": f"{name}.npz"}}


def test_each_source_gets_its_weight_whatever_its_size_and_a_style_starts_its_captions():
    few, many = write_source("few", ["few"] * 2, [3] * 2), write_source("many", ["many"] * 300, [4] * 300)
    extra = {"few": few | {"weight": 2, "Style": "Terse"}, "many": many | {"WEIGHT": 0.5}}
    dataset = load_dataset(load_settings(**write_toy_corpus(), EXTRA_DATA=extra))
    shape = BatchShape(clips=5, captions=3)
    batches = list(dataset.batches("train", shape, seed=0))
    assert len(batches) == dataset.batches_per_epoch("train", shape)
    seen = Counter(
        (dataset.decode(targets), dataset.vocabulary.tokens(words[:1])[0])
        for batch in batches
        for targets, words in zip(*(np.concatenate(batch[name]) for name in ("targets", "words")), strict=True)
        if targets.any()
    )
    main = 3 * len(dataset.main_clips)
    assert (seen.pop(("few", "<style> terse")), seen.pop(("many", "<start>"))) == (2 * main, main / 2)
    assert seen.total() == main and {first for _, first in seen} == set(dataset.vocabulary.tokens([START]))
    for skipped, batch in zip(dataset.batches("train", shape, seed=0, skip=3), batches[3:], strict=True):
        np.testing.assert_equal(skipped, batch)


def test_another_source_cannot_bring_held_out_clips_into_training(caplog):
    given = write_toy_corpus()
    Path("other.json").write_text(json.dumps({f"c{n}": "other words" for n in range(36)}))
    dataset = load_dataset(load_settings(**given, EXTRA_DATA={"again": given | {"CAPTIONS": "other.json"}}))
    assert set(dataset.splits["train"]) == {f"{prefix}{c}" for c in dataset.main_clips for prefix in ("", "again|")}
    assert "of again are in the validation or test split" in caplog.text


def test_another_source_brings_no_part_of_a_video_that_is_held_out():
    for name in "ab":
        write_video(f"videos/{name}.mp4", 50)
    Path("parts.csv").write_text("video,start,end,caption,split\na,0,1,one,train\nb,1,2,two,val\n")
    Path("more.csv").write_text("video,start,end,caption\na,1,2,later\nb,0,1,before\nb,0.5,1.5,across\nb,,,whole\n")
    extra = {"more": {"VIDEOS": "videos", "CAPTIONS": "more.csv"}}
    dataset = load_dataset(load_settings(PRESET="demo", VIDEOS="videos", CAPTIONS="parts.csv", EXTRA_DATA=extra))
    assert dataset.sentences("train") == ["one", "later"]


def test_videos_and_feature_files_mix_if_they_are_alike():
    for number in range(6):
        write_video(f"videos/{number}.mp4", 3)
    Path("videos.txt").write_text("".join(f"{number}\tbars\n" for number in range(6)))
    given = {"VIDEOS": "videos", "CAPTIONS": "videos.txt", "FEATURE_NAMES": ["pixels"]}
    extra = {"stored": {"CAPTIONS": "videos.txt", "FEATURE_FILES": {"pixels": "stored.npz"}}}
    width = load_dataset(load_settings(**given)).streams[0].width
    Path("stored.txt").write_text("x\tones\n")
    extra["stored"]["CAPTIONS"] = "stored.txt"
    np.savez("stored.npz", x=np.ones((1, width)))
    assert (load_dataset(load_settings(**given, EXTRA_DATA=extra)).features("stored|x") == 1).all()
    narrow = {"narrow": {"CAPTIONS": "stored.txt", "FEATURE_FILES": {"x": "stored.npz"}}}
    with pytest.raises(AbivirnetError, match=f"narrow.* 6 wide, and these are {width}"):
        load_dataset(load_settings(**write_toy_corpus(), EXTRA_DATA=narrow))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"CAPTIONS": "c.json"}, "Nothing gives the x features of EXTRA_DATA's more"),
        ({"CAPTIONS": "c.json", "WIEGHT": 2}, "has WIEGHT, and takes only CAPTIONS"),
        ({"CAPTIONS": "c.json", "WEIGHT": -1}, "EXTRA_DATA.more.WEIGHT cannot be -1"),
        ({"CAPTIONS": "c.json", "FEATURE_FILES": {"y": "f.npz"}}, "y features, which FEATURE_NAMES lacks"),
    ],
)
def test_a_faulty_source_is_named(source, message):
    with pytest.raises(AbivirnetError, match=message):
        load_settings(**write_toy_corpus(), EXTRA_DATA={"more": source})


@pytest.mark.parametrize(("lines", "warns"), [("A dog runs\nTwo cats sit\n", True), ("1\tA dog runs\n", False)])
def test_bare_sentences_do_not_lose_their_first_words_in_silence(lines, warns, caplog):
    Path("more.txt").write_text(lines)
    given = write_toy_corpus()
    given["FEATURE_FILES"] = {"siglip": given["FEATURE_FILES"]["x"]}
    settings = load_settings(**given, EXTRA_DATA={"more": {"CAPTIONS": "more.txt", "TEXT_ONLY_CLIPS": True}})
    sources = find_sources(settings)
    match_source("more", settings, sources, match_corpus(sources, False))
    assert ("ids of more are all words: A, Two" in caplog.text) == warns


def test_a_bag_of_words_weighs_each_by_its_rarity():
    vectors = {"a": [2.0, 0], "dog": [-1.0, 1], "cat": [-1.0, -1]}  # their mean is zero
    bags = bags_of_words([["A dog.", "a dog, a dog"], ["a cat"]], lambda words: np.array([vectors[w] for w in words]))
    a, dog = np.log(3 / 2) * np.array([1, 0]), np.log(3) * np.array([-1, 1]) / 2**0.5
    np.testing.assert_allclose(bags, [2 * a + 2 * dog, a + dog * [1, -1]], rtol=1e-5)


def test_a_bag_of_words_has_the_same_bits_in_every_process(monkeypatch):
    program = (
        "import numpy; from abivirnet.data.features.text_only import bags_of_words\n"
        "embed = lambda words: numpy.random.default_rng(0).random((len(words), 64), 'float32')\n"
        "print(bags_of_words([['a b c d e f g h i j'], ['k l m']], embed).tobytes().hex())"
    )
    printed = set()
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        printed.add(run_python("-c", program, check=True).stdout)
    assert len(printed) == 1


@pytest.fixture(scope="module")
def general(tmp_path_factory):
    """A model of the toy animals in two styles, which carries a rehearsal set."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("general"))
        terse = write_source("terse", ANIMALS * 4, [0, 1, 2] * 4) | {"STYLE": "terse"}
        settings = load_settings(**write_toy_corpus(), **SMALL, **QUICK, EXTRA_DATA={"terse": terse})
        folder = abivirnet.train(settings).absolute()
    captioner = Captioner.load(folder)
    features = np.eye(6)[[0, 1, 2] * 20, None] + np.random.default_rng(0).normal(0, 0.1, (60, 2, 6))
    captions = np.array([[caption] * 2 for caption in captioner.caption(list(features))])
    captioner.rehearsal = RehearsalSet(features, captions, np.array([""] * 60))
    captioner.save(folder)
    return folder


def test_one_model_writes_in_both_styles_and_is_calibrated(general):
    captioner, dataset = Captioner.load(general), toy_dataset()
    clips = [dataset.features(f"c{number}") for number in range(3)]
    assert captioner.caption(clips, SearchOptions(length_penalty=0)) == [f"a {animal} runs" for animal in ANIMALS]
    assert captioner.caption(clips, SearchOptions(style="terse", length_penalty=0)) == ANIMALS
    (of_cat, *_), (of_dog, *_) = captioner.search(clips[:2])
    right, wrong = captioner.confidences(clips[0], [of_cat, of_dog])
    assert wrong < 0.5 < right


def fine_tune(general, caption, **changes):
    given = write_source("new", [caption] * 12, [3] * 12) | QUICK | {"STOP_METRIC": "perplexity"}
    folder = abivirnet.train(load_settings(**given, PRESET="finetune", INIT_MODEL=general, **changes))
    (said,) = Captioner.load(folder).caption([np.eye(6)[[3, 3]]])
    return said, json.loads((folder.parent / "general_skill.json").read_text())


def test_rehearsal_keeps_what_is_otherwise_forgotten_with_a_warning(general, caplog):
    said, skill = fine_tune(general, "a wombat runs")
    assert (said, skill["leaked"]) == ("a wombat runs", 0) and skill["cider_after"] > 0.9 * skill["cider_before"]
    assert "raise REHEARSAL" not in caplog.text
    said, skill = fine_tune(general, "a wombat runs", REHEARSAL=0)
    assert skill["leaked"] >= skill["clips"] / 4 and "raise REHEARSAL" in caplog.text


def test_another_language_keeps_its_capitals_and_is_not_mixed_with_the_old_one(general, caplog):
    caplog.set_level("INFO")
    assert fine_tune(general, "Ein Wombat gr\u00e4bt", LOWERCASE=False)[0] == "Ein Wombat gr\u00e4bt"
    assert "nothing is rehearsed. PRESET=new_language" in caplog.text
