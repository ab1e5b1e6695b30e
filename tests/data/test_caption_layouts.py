import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st

from abivirnet import AbivirnetError, load_dataset, load_settings
from abivirnet.cli import main
from abivirnet.data.captions import read_captions
from abivirnet.data.corpora.yao_pickles import convert_yao
from abivirnet.data.features.store import write_features
from tests.support import SHARED, needs_shared, write_video

MSVD = """VideoID,Start,End,WorkerID,Source,AnnotationTime,Language,Description
-a_b,5,15,1,clean,20,English,"A cat, asleep."
-a_b,5,15,2,clean,20,German,Eine Katze.
-a_b,5,15,3,clean,20,English,
c,0,4,3,clean,20,English,A dog.
"""


def read(text, name="captions", **options):
    Path(name).write_text(text if isinstance(text, str) else json.dumps(text), newline="")
    return read_captions([name], **options)


@pytest.mark.parametrize(
    "text",
    [
        ",FileName,0,1,2\n0,a,one,two,\n1,b,three,,\n",
        "Video;Caption 1;Caption 2\na.mp4;one;two\nb.mp4;three\n",
        "file_name,text\na.mp4,one\na.mp4,two\nb.mp4,three\n",
        '{"file_name": "a.mp4", "text": ["one", "two"]}\n{"file_name": "b.mp4", "text": "three"}',
        "a\t00.00.51.926\t00.00.54.129\t00.00.51.926\t00.00.54.129\tone\na\t1\t2\t3\t4\ttwo\nb\t1\t2\t3\t4\tthree",
        "a#0----one\na#1----two\nb#0----three\n",
        [{"videoID": "a", "enCap": ["one", "two"], "chCap": ["一"]}, {"videoID": "b", "enCap": ["three"], "chCap": []}],
        {
            "images": [{"id": 7, "file_name": "a"}, {"id": 8, "file_name": "b"}],
            "annotations": [
                {"id": 1, "image_id": n, "caption": text} for n, text in ((7, "one"), (7, "two"), (8, "three"))
            ],
        },
    ],
)
def test_layouts(text):
    assert read(text).captions == {"a": ["one", "two"], "b": ["three"]}


def test_msvds_original_csv(caplog):
    caplog.set_level("INFO")
    assert read(MSVD).captions == {"-a_b_5_15": ["A cat, asleep."], "c_0_4": ["A dog."]}
    assert "1 empty caption(s), at line 4" in caplog.text and "1 caption(s) that are not in English" in caplog.text
    assert read(MSVD, language="german").captions == {"-a_b_5_15": ["Eine Katze."]}
    with pytest.raises(AbivirnetError, match="Set LANGUAGE to one of English, German"):
        read(MSVD, language="Tamil")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", {"film": {"timestamps": [[1, 2.5], [62, 64]], "sentences": [" Tom & Jo run", "2"]}}),
        (
            "a.csv",
            "Video,2024\nid,video_path,start_sec,end_sec,description,2024\n"
            "1,film,1,2.5,Tom & Jo run,7\n2,film,62,64,2,7",
        ),
        (
            "a.json",
            [
                {"video": "film", "start": s, "end": e, "text": t}
                for s, e, t in ((1, 2.5, "Tom & Jo run"), (62, 64, "2"))
            ],
        ),
        ("a.csv", "video;start;end;caption\nfilm;1;2,5;Tom & Jo run\nfilm;1:02;1:04;2"),
        (
            "film.en.srt",
            "1\r\n00:00:01,000 --> 00:00:02,500\r\n<i>Tom & Jo</i>\r\nrun\r\n\r\n"
            "2\r\n00:01:02,000 --> 00:01:04,000\r\n2\r\n",
        ),
        (
            "film.VTT",
            "WEBVTT\n\nfirst\n00:01.000 --> 00:02.500 align:start\n<v Jo>Tom &amp; Jo run\n\n"
            "NOTE a remark\n\nsecond\n01:02.000 --> 01:04.000\n2\n",
        ),
    ],
)
def test_spans_of_a_longer_video(name, text):
    annotations = read(text, name)
    assert annotations.captions == {"film@1-2.5": ["Tom & Jo run"], "film@62-64": ["2"]}
    assert annotations.spans == {"film@1-2.5": ("film", (1, 2.5)), "film@62-64": ("film", (62, 64))}


@given(
    st.lists(
        st.lists(st.text("ab1é, ", min_size=1).map("w{}w".format), min_size=1, max_size=2), min_size=1, max_size=5
    ),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(0, 2),
)
def test_any_srt_reads_back(cues, line_end, blank_lines):
    blocks = [f"{n}\n00:00:0{n},000 --> 00:00:0{n},500\n" + "\n".join(lines) + "\n" for n, lines in enumerate(cues, 1)]
    captions = read(("\n" * blank_lines).join(blocks).replace("\n", line_end), "v.srt").captions
    assert captions == {f"v@{n}-{n}.5": [" ".join(" ".join(lines).split())] for n, lines in enumerate(cues, 1)}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("v.srt", "1\n00:01 --> soon\nhello", "v.srt, line 2: cannot read the times"),
        ("v.srt", "1\n00:00:05,000 --> 00:00:01,000\nhello", "v.srt, line 2: the span from 5 to 1"),
        ("a.csv", 'video,start,end,caption\nv,"1,250",2000,x', "a.csv, line 2: cannot read the times"),
        ("a.csv", "video,split\nv,train", "a.csv, line 1: the header names no caption"),
        ("a.csv", MSVD.replace(",15,", ",1.204,"), "a.csv, line 2: MSVD's Start and End"),
        ("a.json", '// exported\n{"a": ["x"]}', "a.json, line 1: not valid JSON"),
        ("a.csv", "video,caption\n#NAME?,x", "a.csv, line 2: a spreadsheet"),
        ("a.csv", "video,caption,split\nv,x,later", "a.csv, line 2: There is no split"),
        ("a.json", {"v": {"timestamps": [[0, 1]], "sentences": []}}, "a.json, clip v: give one"),
    ],
)
def test_faults_name_their_place(name, text, message):
    with pytest.raises(AbivirnetError, match=message):
        read(text, name)


def test_subtitles_in_other_languages_and_notes_are_not_captions():
    Path("f.en.vtt").write_text("00:00.000 --> 00:01.000\nhello\n\n00:01.000 --> 00:02.000\n\nNOTE check this")
    Path("f.fr.vtt").write_text("00:00.000 --> 00:01.000\nbonjour")
    assert read_captions(["."]).captions == {"f@0-1": ["hello"]}
    assert read_captions(["."], language="fr").captions == {"f@0-1": ["bonjour"]}


@pytest.mark.parametrize("column", ["split", "note"])
def test_a_videos_spans_stay_in_one_split(column):
    rows = [(f"v{n}", start, "test" if n < 3 else "train") for n in range(30) for start in range(4)]
    Path("c.csv").write_text(f"video,start,end,caption,{column}\n" + "".join(f"{v},{s},9,x,{n}\n" for v, s, n in rows))
    np.savez("f.npz", **{f"{video}@{start}-9": np.ones(2) for video, start, _ in rows})
    splits = load_dataset(load_settings(CAPTIONS="c.csv", FEATURE_FILES={"x": "f.npz"})).splits
    assert [len({clip.partition("@")[0] for clip in clips}) for clips in splits.values()] == [24, 3, 3]


def test_each_cue_trains_on_its_own_frames():
    write_video("v/film.mp4", [np.full((16, 16, 3), 50 * (n // 25), "uint8") for n in range(100)])
    Path("v/film.srt").write_text("".join(f"00:00:0{n},000 --> 00:00:0{n + 1},000\nshade {n}\n\n" for n in range(4)))
    dataset = load_dataset(load_settings(VIDEOS="v", CAPTIONS="v", FEATURE_NAMES="pixels"))
    shades = {
        texts[0]: set(np.round(dataset.features(clip) * 255 / 50).ravel()) for clip, texts in dataset.captions.items()
    }
    assert shades == {f"shade {n}": {n} for n in range(4)}


@needs_shared
def test_the_real_files_of_every_layout():
    def sizes(name):
        captions = read_captions([SHARED / "caption-formats" / name]).captions
        return next(iter(captions)), next(iter(captions.values()))[0][:22]

    assert sizes("activitynet_val.json") == ("v_uqiMw7tQ1Cc@0.28-55.15", "A weight lifting tutor")
    assert sizes("course_testing_label.json")[1] == "A chef prepares raw po"
    assert sizes("msvd_coco_references.json") == ("vid1201", "a man is filling up a ")
    assert (
        sizes("msvd_one_row_per_clip.csv")
        == sizes("msvd_one_row_per_caption.csv")
        == ("mv89psg6zh4_33_46", "A bird in a sink keeps")
    )


@pytest.fixture
def original():
    """A folder as prepared for the original ABiViRNet. Frame j of clip n holds 10n + j."""
    annotations, splits = Path("data/Annotations"), {"train": ["b", "----a"], "val": ["c"], "test": ["d"]}
    (annotations / "ImageNet").mkdir(parents=True)
    every = [clip for clips in splits.values() for clip in clips]
    captions = {clip: [f"clip {n} take {take}" for take in range(1 + n % 2)] for n, clip in enumerate(every)}
    (annotations / "captions.id.en").write_text(
        "".join(f"{c}#{n}----{t}\n" for c in every for n, t in enumerate(captions[c]))
    )
    for split, clips in splits.items():
        frames = {f"Features/{c}/{j}.npy": 10 * every.index(c) + j for c in clips for j in range(2)}
        for name, value in frames.items():
            write_features(Path("data", name), np.full(3, value, "float32"))
        (annotations / f"{split}_list.txt").write_text("\n".join(clips))
        (annotations / f"{split}_descriptions.txt").write_text("\n".join(text for c in clips for text in captions[c]))
        np.save(annotations / f"{split}_descriptions_counts.npy", [len(captions[clip]) for clip in clips])
        (annotations / f"ImageNet/{split}_feat_list.txt").write_text("\n".join(frames))
        (annotations / f"ImageNet/{split}_feat_counts.txt").write_text("2\n" * len(clips))
    return annotations, splits, captions


def test_the_original_layout_as_it_stands(original, capsys):
    annotations, splits, captions = original
    for _ in range(2):
        dataset = load_dataset(load_settings(DATA_ROOT_PATH="data"))
        assert (dataset.splits, dataset.captions) == (splits, captions)
        assert dataset.features("----a").tolist() == [[10] * 3, [11] * 3]
        (annotations / "train_descriptions.txt").unlink(missing_ok=True)  # then captions.id.en serves
    assert main(["check", "--changes", "DATA_ROOT_PATH=data", "FEATURE_NAMES=['ImageNet']"]) == 0
    assert "2 train, 1 val, 1 test" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ImageNet/train_feat_counts.txt", "2\n3"),
        ("train_descriptions.txt", "one"),
        ("captions.id.en", "b#0----x\nb#1----y"),
    ],
)
def test_counts_that_disagree_are_an_error(original, name, text):
    (original[0] / name).write_text(text)
    with pytest.raises(AbivirnetError, match=r"counts.*agree"):
        load_dataset(load_settings(DATA_ROOT_PATH="data"))


def test_yaos_pickles_convert_and_run_no_code():
    contents = {
        "train": ["vid1_0", "vid1_1"],
        "valid": ["vid2_0"],
        "test": [],
        "FEAT_key_vidID_value_features": {"vid1": np.ones((3, 1024), "float32"), "vid2": np.zeros((2, 1024))},
        "CAP": {
            clip: [{"cap_id": str(n), "caption": f"{clip} {n}", "tokenized": ""} for n in range(2)]
            for clip in ("vid1", "vid2")
        },
    }
    for name, value in contents.items():
        Path(f"{name}.pkl").write_bytes(pickle.dumps(value, protocol=2))
    # As Python 2 wrote it: a byte string, in UTF-8.
    Path("CAP.pkl").write_bytes(Path("CAP.pkl").read_bytes().replace(b"X\x06\x00\x00\x00vid2 0", b"U\x05caf\xc3\xa9"))
    assert convert_yao(Path(), Path("out")) == 2
    annotations = read_captions(["out/captions.jsonl"])
    assert annotations.captions == {"vid1": ["vid1 0", "vid1 1"], "vid2": ["café"]}
    assert annotations.splits == {"vid1": "train", "vid2": "val"} and np.load("out/features/vid1.npy").sum() == 3 * 1024

    class Runs:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    Path("CAP.pkl").write_bytes(pickle.dumps(Runs()))
    with pytest.raises(AbivirnetError, match="only plain containers"):
        convert_yao(Path(), Path("out"))
    assert not Path("ran").exists()


def test_check_lists_every_fault(capsys):
    good = np.ones((2, 4))
    np.savez("f.npz", narrow=np.ones((2, 3)), a=good, b=good, nan=good * np.nan, silent=good)
    for clip in ("narrow", "a", "nan", "silent"):
        write_video(f"v/{clip}.mp4", 1)
    Path("v/b.mp4").touch()
    Path("c.txt").write_text("".join(f"{clip}\tsome words\n" for clip in ("narrow", "a", "b", "nan", "lost")))
    arguments = ["check", "CAPTIONS=c.txt", "VIDEOS=v", "FEATURE_FILES={x: f.npz}", "FEATURE_NAMES=x,pixels"]
    assert main(arguments) == 1
    report = capsys.readouterr().out
    for line in (
        "5 captions of 5 clips",
        "features: 1 (lost)",
        "caption: 1 (silent)",
        "Faults: 5",
        "3 wide, not 4",
        "NaN",
        "b.mp4 is empty",
    ):
        assert line in report
    Path("list").write_text("a\nb\n")
    assert main([*arguments, "SPLIT_LISTS={train: list, test: list}"]) == 1
    assert "list, line 1: a, list, line 2: b are in two splits" in capsys.readouterr().out
