import json
import os
import shutil
from pathlib import Path

import av
import numpy as np
import pytest
import srt
import webvtt
from PIL import Image

import abivirnet
from abivirnet.cli import main
from abivirnet.data.captions import read_captions
from abivirnet.inference import whole_video
from abivirnet.report.keywords import find_keywords
from abivirnet.video import read_frames
from tests.support import SHARED, needs_shared, write_video


@pytest.fixture
def model(demo_run):
    return str(demo_run[0] / "runs/demo")


@pytest.fixture
def film(demo_run):
    """Three demo clips of 3.2 s with a second of black after each, and the facts of each."""
    captions, frames, facts = read_captions([demo_run[0] / "cache/demo/captions.jsonl"]).captions, [], []
    for clip in ("clip352", "clip357", "clip362"):
        pictures = read_frames(demo_run[0] / f"cache/demo/videos/{clip}.mp4", 16)
        frames += [*pictures.repeat(5, axis=0), *[np.zeros_like(pictures[0])] * 25]
        facts.append([captions[clip][0].split()[place] for place in (1, 2, -1)])
    write_video("films/film.mp4", frames)
    return facts


def test_each_shot_gets_its_sentence_in_every_format(film, model, capsys):
    cues = abivirnet.describe("films/film.mp4", "film.SRT", model)["films/film.mp4"]
    assert [cue.start for cue in cues] == pytest.approx([0, 4.2, 8.4], abs=0.1)
    assert [cue.end for cue in cues] == pytest.approx([3.2, 7.4, 11.6], abs=0.1)
    for cue, facts in zip(cues, film, strict=True):
        assert all(fact in cue.text for fact in facts) and cue.text[0].isupper() and cue.text.endswith(".")
        assert 0.3 < cue.confidence <= 1
    assert [cue.content for cue in srt.parse(Path("film.SRT").read_text())] == [cue.text for cue in cues]
    assert main(["describe", "films/film.mp4", "--model", model]) == 0
    assert [cue.text for cue in webvtt.from_string(capsys.readouterr().out)] == [cue.text for cue in cues]
    assert not Path("cache").exists()


def test_a_folder_survives_bad_files_and_skips_what_is_done(film, model, capsys, monkeypatch):
    Path("films/broken.mp4").write_text("not a video")
    Path("films/film.vtt").write_text("the film's own subtitles")
    assert main(["describe", "films", "--model", model]) == 1
    first = capsys.readouterr()
    assert "broken.mp4 cannot be read" in first.err
    assert [set(json.loads(line)) for line in first.out.splitlines()] == [
        {"video", "start", "end", "caption", "confidence"}
    ] * 3

    Path("films/broken.mp4").unlink()
    Path("films/new").mkdir()
    Path("films/new/film.mp4").write_bytes(Path("films/film.mp4").read_bytes() + b"\0\0\0\x08free")  # other content
    os.utime("films/film.mp4", (0, 0))  # the same content
    done, describe = [], whole_video.describe_video
    monkeypatch.setattr(
        "abivirnet.commands.describe.describe_video",
        lambda *arguments: done.append(arguments[1]) or describe(*arguments),
    )
    assert [main(["describe", "films", "--model", model, "-o", output]) for output in ("films", "all.html")] == [0, 0]
    assert done == [Path("films/new/film.mp4")]
    assert Path("all.html").read_text().count("data:image/jpeg") == 6
    assert len(webvtt.read("films/new/film.descriptions.vtt")) == len(webvtt.read("films/film.descriptions.vtt")) == 3
    assert Path("films/film.vtt").read_text() == "the film's own subtitles"
    Path("films/film.descriptions.vtt").write_text("corrected")
    assert main(["describe", "films", "--model", model, "-o", "films"]) == 0
    assert Path("films/film.descriptions.vtt").read_text() == "corrected"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.mp4 b.mp4 -o kept.vtt", "holds one video"),
        ("a.mp4 -o kept.txt", "End its name with one of .vtt"),
        ("a.mp4 -o kept.vtt --format srt", "End its name with .srt"),
        ("a/x.mp4 b/x.mp4 -o out", "would both be"),
        ("a.mp4 --frames-per-second 0", "above 0"),
        ("a.mp4 -o kept.vtt --overwrite", "kept.vtt was not written"),
    ],
)
def test_faults_are_named_and_lose_nothing(model, arguments, message, capsys):
    Path("kept.vtt").write_text("mine")
    assert main(["describe", "--model", model, *arguments.split()]) == 1
    assert message in capsys.readouterr().err and Path("kept.vtt").read_text() == "mine"


def test_remembered_descriptions_are_those_of_the_weights_that_are_given(film, model, caplog):
    def describe(weights):
        caplog.clear()
        Path(weights).write_text(weights)
        abivirnet.describe("films", model="model", weights={"pixels": weights})
        return caplog.messages[0]

    caplog.set_level("INFO")
    shutil.copytree(f"{model}/model", "model")
    abivirnet.describe("films", model="model")
    with pytest.raises(abivirnet.AbivirnetError, match="other pixels weights"):
        describe("one")
    description = json.loads(Path("model/model.json").read_text())
    description["streams"][0]["fingerprint"] = None  # as after training on precomputed features
    Path("model/model.json").write_text(json.dumps(description))
    assert [describe(weights)[0] for weights in ("one", "two", "two")] == ["0", "0", "1"]  # already described


def test_a_flag_turns_the_playable_copies_off(demo_run, model):
    write_video("old.avi", list(read_frames(demo_run[0] / "cache/demo/videos/clip400.mp4", 16)), "mpeg4")
    command = ["describe", "old.avi", "--model", model, "-o", "page.html"]
    assert main([*command, "--no-playable-copies"]) == 0 and not Path("playable-copies").exists()
    assert main(command) == 0 and len(list(Path("playable-copies").iterdir())) == 1


def test_caption_draws_its_attention(demo_run, model, capsys):
    video = demo_run[0] / "cache/demo/videos/clip400.mp4"
    explanation = abivirnet.explain(video, model)
    assert explanation.attention.sum(axis=1) == pytest.approx(np.ones(len(explanation.caption.split())), abs=0.02)
    assert np.array_equal(explanation.frames, read_frames(video, 8))
    assert main(["caption", str(video), "--model", model, "--explain", "look.png"]) == 0
    assert capsys.readouterr().out == f"{video}\t{explanation.caption}\n"
    assert Path("look.png").read_bytes() == explanation._repr_png_()


@needs_shared
def test_five_real_clips_end_to_end_are_parted_at_their_joins():
    frames, joins = [], []
    for clip in sorted((SHARED / "msvd/clips").iterdir())[1:10:2]:
        with av.open(clip) as container:
            frames += [
                np.asarray(Image.fromarray(f.to_ndarray(format="rgb24")).resize((320, 240)))
                for f in container.decode(video=0)
            ]
        joins.append(len(frames) / 25)
    (cues,) = abivirnet.describe(write_video("five.mp4", frames, options={"preset": "ultrafast"})).values()
    assert len(cues) <= 9
    assert all(min(abs(cue.start - join) for cue in cues) <= 0.5 for join in joins[:-1])


@needs_shared
def test_the_bundled_models_cues_are_found_by_what_they_show():
    Path("videos").mkdir()
    for number, name in enumerate(("flower.webm", "bottle-detection.mp4")):
        shutil.copy(SHARED / "videos" / name, f"videos/{number}{Path(name).suffix}")
    first, again = (abivirnet.describe("videos")["videos/0.webm"] for _ in range(2))
    keywords = set(find_keywords(first[0].embedding))
    assert first == again and {"flowers", "petals"} <= keywords and "dog" not in keywords
    assert {hit.video for hit in abivirnet.find("a bud opens its petals")} == {"videos/0.webm"}
    assert {hit.video for hit in abivirnet.find(read_frames("videos/1.mp4", 1))} == {"videos/1.mp4"}
    assert abivirnet.find("a train crosses a snowy bridge") == []


def test_a_video_of_one_shot_gets_the_sentence_and_the_confidence_of_caption(demo_run, model, capsys):
    clips = [demo_run[0] / f"cache/demo/videos/clip{number}.mp4" for number in (352, 357)]
    write_video("long.mp4", list(read_frames(clips[0], 16).repeat(30, axis=0)))  # longer than a piece may be
    captioner = abivirnet.VideoCaptioner(model)
    for video, (cue,) in abivirnet.describe([*clips, "long.mp4"], model=model).items():
        caption, confidence = captioner.rate(video)
        assert (cue.text.lower().rstrip("."), cue.confidence) == (caption.rstrip("."), confidence)


def test_captions_under_the_least_confidence_are_marked(demo_run, model, capsys):
    video = str(demo_run[0] / "cache/demo/videos/clip352.mp4")

    def printed(command, *flags):
        assert main([command, video, "--model", model, *flags]) == 0
        return capsys.readouterr().out.splitlines()

    rated = json.loads(printed("caption", "--format", "jsonl")[0])
    assert 0.5 < rated["confidence"] < 1 and "doubtful" not in rated
    row = f"{video},{rated['caption']},{rated['confidence']:.3f}"
    assert printed("caption", "--min-confidence", "1") == [f"{row},doubtful".replace(",", "\t")]
    table = printed("caption", "--min-confidence=0.5", "--format=csv")
    assert table == ["video,caption,confidence,doubtful,motion,blank", f"{row},,{rated['motion']:.3f},"]
    assert printed("describe", "--min-confidence", "1")[3].endswith(". (?)")
    assert json.loads(printed("describe", "--min-confidence=0.5", "--format=jsonl")[0])["doubtful"] is False
    assert main(["caption", video, "--min-confidence", "50"]) == 1 and "from 0 to 1" in capsys.readouterr().err
