"""The last block of config.py, on files in the layout that MSVD's publishers give."""

import re
from pathlib import Path

import pytest

from abivirnet import AbivirnetError, load_dataset, load_settings
from abivirnet.commands.check import check
from abivirnet.data.corpus import match_corpus
from abivirnet.runs.features import find_sources
from tests.support import ROOT, write_video

CLIPS = [f"{'-_0Az'[number % 5]}vid{number:07}_5_15" for number in range(1970)]
HEADER = "VideoID,Start,End,WorkerID,Source,AnnotationTime,Language,Description"


@pytest.fixture
def config():
    demo, paper = (ROOT / "config.py").read_text().split("# The paper's full model")
    Path("config.py").write_text(demo + "#" + re.sub(r"(?m)^# (?=[A-Z_]+ =)(?!BACKBONE)", "", paper))
    return "config.py"


@pytest.mark.parametrize("captions", ["AllVideoDescriptions.txt", "video_corpus.csv"])
def test_the_clips_and_one_caption_file_give_the_standard_split(config, captions):
    folder = Path("data/msvd/YouTubeClips")
    folder.mkdir(parents=True)
    for clip in CLIPS:
        (folder / f"{clip}.avi").write_text(clip)
    text = [
        "# The descriptions, one a line",
        "#",
        "# id, a space, a sentence",
        "",
        *(f"{clip} a dog runs" for clip in CLIPS),
    ]
    rows = [
        f"{clip[:-5]},5,15,7,clean,9,{words}" for clip in CLIPS for words in ("English,a dog runs", "German,ein Hund")
    ]
    Path("data/msvd/AllVideoDescriptions.txt").write_text("\n".join(text))
    Path("data/msvd/video_corpus.csv").write_text("\n".join([HEADER, *rows]))
    settings = load_settings(config, CAPTIONS=captions)
    corpus = match_corpus(find_sources(settings), False)
    assert corpus.captions == {clip: ["a dog runs"] for clip in CLIPS}
    assert [corpus.split_of[clip] for clip in sorted(CLIPS)] == ["train"] * 1200 + ["val"] * 100 + ["test"] * 670


def test_without_the_clips_it_says_where_they_are_published(config):
    with pytest.raises(AbivirnetError, match=r"YouTubeClips and no .*AllVideoDescriptions.txt.*cs\.utexas\.edu"):
        load_dataset(load_settings(config))


def test_check_looks_for_the_weights_that_are_named(config):
    write_video("data/msvd/YouTubeClips/a.avi", 3, "mpeg4")
    Path("data/msvd/AllVideoDescriptions.txt").write_text("a a dog runs")
    settings = load_settings(config, SPLIT="random", BACKBONE_WEIGHTS={"googlenet_objects": "mine.caffemodel"})
    assert "mine.caffemodel does not exist" in "".join(check(settings))
    Path("data/msvd/mine.caffemodel").touch()
    assert "caffemodel" not in "".join(check(settings))


@pytest.mark.parametrize("scenes", ["googlenet_scenes", "googlenet_scenes365"])
@pytest.mark.parametrize("key", ["BACKBONE_WEIGHTS", "FEATURE_FILES"])
def test_published_scenes_take_the_place_of_ours(config, key, scenes):
    assert load_settings(config).FEATURE_NAMES == ("googlenet_objects", "googlenet_miniplaces")
    assert ("googlenet_objects", scenes) == load_settings(config, **{key: {scenes: "mine"}}).FEATURE_NAMES
