"""Chinese, Japanese, Thai and their like, in training and in scoring."""

import json
from pathlib import Path

import pytest
import sacrebleu
from hypothesis import given, strategies as st

import abivirnet
from abivirnet.data import Vocabulary
from abivirnet.data.corpora.demo import MOTIONS, OBJECTS
from abivirnet.models import Captioner
from abivirnet.report.cues import as_sentence
from tests.support import write_toy_corpus

CHINESE = ("一个男人在厨房里切洋葱", "一个女人在厨房里切洋葱", "两只狗跑过草地")
THAI = ("ผู้ชายกำลังหั่นหัวหอมในครัว", "ผู้หญิงกำลังหั่นหัวหอมในครัว", "สุนัขสองตัววิ่งบนสนาม")


@given(
    st.lists(st.sampled_from([*CHINESE[0], "ラーメン", "を", "。", "3个", "t恤"]), min_size=1).map("".join)
    | st.sampled_from(THAI)
)
def test_text_comes_back_as_it_was_written(text):
    vocabulary = Vocabulary.from_captions([text], tokenizer="characters")
    assert vocabulary.decode(vocabulary.encode(text)) == text


def test_a_token_is_a_letter_with_its_marks_and_other_scripts_keep_their_words():
    vocabulary = Vocabulary.from_captions(["ในครัว a dog's ស្ត្រី"])
    assert vocabulary.tokens(vocabulary.encode("ในครัว dog's ស្ត្រី")) == ["ใน", "ค", "รั", "ว", "dog", "'", "s", "ស្ត្រី"]
    assert Vocabulary.from_captions(["a dog"] * 30 + [CHINESE[0]]).tokenizer == "wordpunct"
    assert [as_sentence(text)[-1] for text in (CHINESE[0], THAI[0])] == ["。", THAI[0][-1]]


@pytest.mark.parametrize("sentences", [CHINESE, THAI])
def test_a_near_caption_scores_far_above_an_unrelated_one(sentences, caplog):
    caplog.set_level("INFO")
    reference, *captions = sentences
    near, unrelated = (abivirnet.score({"a": one, "b": "x"}, {"a": [reference], "b": ["y"]}) for one in captions)
    assert near["Bleu_4"] > unrelated["Bleu_4"] + 50 and near["CIDEr"] > unrelated["CIDEr"] + 250
    assert "characters tokenizer" in caplog.text and "METEOR" not in near


def test_bleu_equals_sacrebleus_for_chinese():
    captions = [CHINESE[1] + "。", CHINESE[2]]
    references = [CHINESE[0] + "。", "一只狗跑过草地"]
    ours = abivirnet.score(dict(zip("ab", captions, strict=True)), {"a": references[:1], "b": references[1:]})
    assert ours["multi_BLEU"] == pytest.approx(sacrebleu.corpus_bleu(captions, [references], tokenize="zh").score)


def test_the_demo_is_learned_in_chinese(demo_run):
    things = dict(zip(OBJECTS, ["红色的球", "蓝色的方块", "绿色的三角形", "黄色的圆环"], strict=True))
    ways = dict(zip(MOTIONS, "左右上下", strict=True))
    cache = demo_run[0] / "cache"
    clips = [json.loads(line) for line in (cache / "demo/captions.jsonl").read_text().splitlines()]
    for clip in clips:
        thing, _, way = clip["captions"][1].removeprefix("a ").partition(" moves ")
        clip["captions"] = [f"一个{things[thing]}正在屏幕上向{ways[way]}移动"] * 4  # longer than the preset's 12 words
    Path("zh.json").write_text(json.dumps(clips))
    data = {"VIDEOS": cache / "demo/videos", "CAPTIONS": "zh.json", "CACHE_PATH": cache}
    abivirnet.run(abivirnet.load_settings(**data, PRESET="demo", EVAL_EACH=30))
    written = dict(line.split("\t") for line in Path("runs/zh-demo/test_captions.txt").read_text("utf-8").splitlines())
    right = [written[clip["video"]] == clip["captions"][0] for clip in clips if clip["split"] == "test"]
    assert len(right) == 64 and sum(right) >= 0.9 * 64


def test_a_run_of_the_release_keeps_its_tokenizer(monkeypatch):
    monkeypatch.setenv("PATH", "")
    given = write_toy_corpus() | {"PRESET": "demo", "MAX_UPDATES": 1, "MAX_CAPTION_LENGTH": 3, "STORE_PATH": "run"}
    Path("c.json").write_text(Path("c.json").read_text().replace("runs", "\\u8dd1\\u6b65"))
    abivirnet.train(abivirnet.load_settings(**given, TOKENIZER="wordpunct"))
    Path("run/run.json").unlink()
    stored = Path("run/settings.yaml")
    stored.write_text(stored.read_text().replace("TOKENIZER: wordpunct\n", ""))
    assert abivirnet.run(abivirnet.load_settings(**given))["perplexity"] < 100
    assert "跑步" in Captioner.load("run/model").vocabulary.words
