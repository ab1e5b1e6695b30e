"""Layouts that need the videos beside them to be read, and files that could be misread in silence."""

import csv
import io
import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from abivirnet import AbivirnetError, load_dataset, load_settings
from abivirnet.cli import main
from abivirnet.data.captions.table import LAYOUTS
from abivirnet.data.corpus import match_corpus
from abivirnet.runs.features import find_sources
from tests.support import SHARED, needs_shared

CLIPS = ["cat", "my dog", "dr.no"]


def read(files, **changes):
    """The captions of the clips that have a video. No video is opened."""
    shutil.rmtree("in", ignore_errors=True)
    for name, text in ({f"videos/{clip}.mp4": "" for clip in CLIPS} | files).items():
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_text(text if isinstance(text, str) else json.dumps(text), "utf-8", newline="")
    Path("in/all").write_text("\n".join(CLIPS))
    given = {"DATA_ROOT_PATH": "in", "VIDEOS": "videos", "CAPTIONS": list(files), "SPLIT_LISTS": {"val": "all"}}
    sources = find_sources(load_settings(**given | changes))
    corpus = match_corpus(sources, text_only_clips=False)
    assert set(corpus.usable) == set(corpus.captions)
    return {
        sources.video(clip).path.stem + "".join(clip.partition("@")[1:]): corpus.captions[clip]
        for clip in corpus.usable
    }


def table(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def escaped(text):
    return text.replace("&", "&amp;").replace("<", "&lt;")


def turns(text, role, value, names):
    return [{role: names[0], value: "<video> What happens?"}, {role: names[1], value: text}]


def original(c):
    files = {"A/train_list.txt": "\n".join(c)}
    return files | {"A/captions.id.en": "".join(f"{clip}#0----{text}\n" for clip, text in c.items())}


# A layout's name, the files that hold captions `c` in it, the span of each, and any settings.
WRITERS = [
    ("original", original, "", {"CAPTIONS": "A"}),
    ("beside", lambda c: {f"videos/{clip}.txt": text for clip, text in c.items()}, "", {"CAPTIONS": "videos"}),
    (
        "paragraphs",
        lambda c: {f"videos/{clip}.txt": f"\n{text}\n" for clip, text in c.items()},
        "",
        {"CAPTIONS": "videos"},
    ),
    ("lists", lambda c: {"p.txt": "\n".join(c.values()), "v.txt": "\n\n".join(f"x/{n}.mp4" for n in c)}, "", {}),
    (
        "mvad",
        lambda c: {"f.srt": "".join(f"7\n00:11:00,000 --> 00:11:03,000\n{n}\n{escaped(t)}\n\n" for n, t in c.items())},
        "",
        {},
    ),
    (
        "mvad",
        lambda c: {"f.srt": "".join(f"{n}\n00:11:00,000 --> 00:11:03,000\n{escaped(t)}\n\n" for n, t in c.items())},
        "",
        {},
    ),
    (
        "subtitles",
        lambda c: {f"{n}.eng.sdh.srt": f"1\n00:00:01,000 -> 00:00:02,500\n<i>{escaped(t)}</i>" for n, t in c.items()},
        "@1-2.5",
        {},
    ),
    (
        "subtitles",
        lambda c: {f"{n}.descriptions.vtt": f"WEBVTT\n\n00:01.000 --> 00:02.500\n{escaped(t)}" for n, t in c.items()},
        "@1-2.5",
        {},
    ),
    ("table", lambda c: {"c.csv": table([["My set"], [], ["NAME", "Prompt"], *c.items()], ";")}, "", {}),
    ("table", lambda c: {"c.tsv": "video\tcaption\n" + "".join(f"{n}\t{t}\n" for n, t in c.items())}, "", {}),
    ("table", lambda c: {"c.csv": table([["path", "cap"], *([rf"D:\x\{n}.mp4", [t]] for n, t in c.items())])}, "", {}),
    (
        "table",
        lambda c: {
            "c.csv": table([["video", "Start (ms)", "End (ms)", "text"], *([n, 1000, 2500, t] for n, t in c.items())])
        },
        "@1-2.5",
        {},
    ),
    (
        "table",
        lambda c: {"c.csv": table([["videoid", "page_dir", "name"], *([n, "001_050", t] for n, t in c.items())])},
        "",
        {},
    ),
    (
        "table",
        lambda c: {"c.csv": table([["id", "asset", "text", "blurb"], *([1, n, "no", t] for n, t in c.items())])},
        "",
        {"CAPTION_COLUMNS": {"ID": "Asset", "caption": "blurb"}},
    ),
    ("text", lambda c: {"c.csv": table((f"{n}.mp4", t) for n, t in c.items())}, "", {}),
    ("text", lambda c: {"c.csv": table([["asset", "blurb"], *c.items()], "|")}, "", {}),
    ("text", lambda c: {"c.txt": "".join(f"{n}.MP4 {t}\r\n" for n, t in c.items())}, "", {}),
    (
        "msrvtt",
        lambda c: {"c.json": {"videos": [], "sentences": [{"video_id": n, "caption": t} for n, t in c.items()]}},
        "",
        {},
    ),
    ("coco", lambda c: {"c.json": {"annotations": [{"image_id": n, "caption": t} for n, t in c.items()]}}, "", {}),
    (
        "youcook2",
        lambda c: {
            "c.json": {"database": {n: {"annotations": [{"segment": [1, 2.5], "sentence": t}]} for n, t in c.items()}}
        },
        "@1-2.5",
        {},
    ),
    (
        "chat",
        lambda c: {
            "c.json": [
                {"id": 0, "video": n, "conversations": turns(t, "from", "value", ["human", "gpt"])}
                for n, t in c.items()
            ]
        },
        "",
        {},
    ),
    (
        "chat",
        lambda c: {
            "c.jsonl": "\n".join(
                json.dumps({"videos": [n], "messages": turns([{"text": t}], "role", "content", ["user", "assistant"])})
                for n, t in c.items()
            )
        },
        "",
        {},
    ),
    (
        "activitynet",
        lambda c: {"c.json": {n: {"timestamps": [[1, 2.5], [9, 8]], "sentences": [t, "no"]} for n, t in c.items()}},
        "@1-2.5",
        {},
    ),
    (
        "json",
        lambda c: {
            "c.json": [
                {"video_id": n, "video": n, "caption": [t], "start time": 99, "end time": 100} for n, t in c.items()
            ]
        },
        "",
        {},
    ),
    ("json", lambda c: {"c.json": {n: {"desc": t, "begin": 1, "stop": "0:02.5"} for n, t in c.items()}}, "@1-2.5", {}),
]

words = st.text("ab1é猫,;|\"'{}\\<&=-", min_size=1, max_size=5)
sentences = st.lists(words, min_size=1, max_size=3).map(lambda words: " ".join(["so", *words]).replace("{\\", "{ \\"))


def test_every_layout_has_a_writer():
    assert {name for name, *_ in WRITERS} == set(LAYOUTS)


@pytest.mark.parametrize(("layout", "write", "span", "changes"), WRITERS, ids=[name for name, *_ in WRITERS])
@settings(max_examples=10)
@given(st.fixed_dictionaries(dict.fromkeys(CLIPS, sentences)), st.booleans())
def test_random_captions_read_back(layout, write, span, changes, captions, is_named):
    captions = {clip: text.replace("{b}", "b") for clip, text in captions.items()}
    found = read(write(captions), **changes, CAPTION_FORMAT=layout if is_named else None)
    assert found == {clip + span: [text] for clip, text in captions.items()}


def vtt(*texts):
    return "WEBVTT\n\n" + "".join(f"00:0{n}.000 --> 00:0{n + 1}.000\n{text}\n\n" for n, text in enumerate(texts))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "c.tsv",
            'video\tcaption\ncat\t"Rex" ran\ncat\t"Stop"\ncat\t"it ""is"""\ncat\t"up',
            ['"Rex" ran', '"Stop"', 'it "is"', '"up'],
        ),
        ("c.tsv", '"video"\t"caption"\n"cat"\t"one"\n"cat"\t"two\nlines"', ["one", "two lines"]),
        ("c.csv", "video,Language,caption\ncat,en-US,a\ncat,EN_gb,b\ncat,eng,c\ncat,English,d\ncat,fr,e", list("abcd")),
        ("c.csv", "id,script,descriptions,actions\ncat,do this,It sits.;It naps.,c1", ["It sits.", "It naps."]),
        ("c.csv", "video,start_frame,end_frame,caption\ncat,100,200,a", ["a"]),
        ("c.txt", "cat 0.0 6.9##it sits", ["it sits"]),
        ("c.csv", "video,caption\ncat,['it sits' \"it's up\"]", ["it sits", "it's up"]),
        ("c.csv", "video,prompt,output\ncat,Describe it.,it sits", ["it sits"]),
        ("c.csv", "Cats, 2024\nname,text\ncat,it sits", ["it sits"]),
        ("c.tsv", 'cat\t"Stop, thief"\ncat\tit sits, then naps', ['"Stop, thief"', "it sits, then naps"]),
        ("c.json", {"video": "cat", "prompt": "Say.", "messages": [{"role": "assistant", "content": "a"}]}, ["a"]),
        ("cat.vtt", vtt("42", "7", "", "C:\\new {x}"), ["42", "7", "C:\\new {x}"]),
        ("cat.vtt", vtt("", "one").replace("\n\n00:01", "\n\nname\n00:01"), ["one"]),
        (
            "cat.srt",
            "1\n\n00:00:01,000 --> 00:00:02,000\n\n5\n\n\n\n2\n\n00:00:03,000 --> 00:00:04,000\n\n{\\an8}b",
            ["5", "b"],
        ),
    ],
)
def test_what_could_be_misread(name, text, expected):
    assert [caption for captions in read({name: text}).values() for caption in captions] == expected


@pytest.mark.parametrize(
    ("files", "changes", "message"),
    [
        ({"c.csv": "video,start,end,caption\ncat,00:00:00:02,00:00:01:02,a"}, {}, "line 2: .* timecodes"),
        (
            {"c.csv": "video,start_frame,end_frame,caption\ncat,1,2,a\ncat,3,4,b"},
            {},
            "line 3: cat has several spans, in frames",
        ),
        ({"c.csv": "video,What happens\ncat,it sits"}, {}, "line 1: the header names no caption.*CAPTION_COLUMNS"),
        ({"c.csv": "asset,owner,blurb\ncat,me,it sits"}, {}, "line 1: more than two cells.*CAPTION_COLUMNS"),
        ({"c.csv": "video,caption\ncat,a"}, {"CAPTION_COLUMNS": {"id": "asset"}}, "no header with .*asset"),
        ({"c.csv": 'video,caption\ncat,a\ncat,"Rex" ran'}, {}, "line 3: cannot be read as a table"),
        ({"c.json": {"cat": ["a"]}}, {"CAPTION_FORMAT": "coco"}, "not in the layout of CAPTION_FORMAT 'coco'"),
        ({"cat.srt": "1\n00:00:01,000 --> 00:00:02,000\na\n\n2\nb\n"}, {}, "line 6: cannot read the times"),
        ({"cat.srt": "1\n00:00:01;000 > 00:00:02;000\na"}, {}, "line 2: cannot read the times"),
        ({"cat.srt": "1\n00:01 - 00:02\na\n\n2\n00:00:03,000 --> 00:00:04,000\nb"}, {}, "line 2: cannot read the"),
        ({"v.txt": "cat.mp4\ndr.no.mp4", "p.txt": "My captions\nit sits\nhe plots"}, {}, "lists 2 videos.* 3 captions"),
    ],
)
def test_what_is_ambiguous_is_refused(files, changes, message):
    with pytest.raises(AbivirnetError, match=message):
        read(files, **changes)


@pytest.mark.parametrize(
    ("header", "times", "expected"),
    [
        ("start_ms,end_sec", ["1000,2"], ["cat@1-2"]),
        ("t_start,t_end", ["1,2", "3,4"], ["cat@1-2", "cat@3-4"]),
        ("from,to", ["0:01,0:02", "3,4"], ["cat@1-2", "cat@3-4"]),
        ("clip_start,clip_end", ["100,102"], ["cat"]),
        ("start_date,end_date", ["2024-01-01,2024-01-02", "2024-01-03,2024-01-04"], ["cat"]),
    ],
)
def test_other_names_of_times_are_spans_where_a_video_has_several(header, times, expected):
    files = {"c.csv": f"video,{header},caption\n" + "".join(f"cat,{pair},a\n" for pair in times)}
    assert list(read(files)) == expected and list(read(files, CAPTION_COLUMNS={"start": None})) == ["cat"]


def test_two_tables_are_not_two_lists_and_lists_may_be_tables_of_one_column():
    expected = {"cat": ["it sits, then naps"], "dr.no": ["he plots"]}
    tables = {"a.csv": 'caption,video\n"it sits, then naps",cat.mp4', "b.csv": "video,caption\ndr.no.mp4,he plots"}
    lists = {"v.txt": "cat.mp4\ndr.no.mp4\n", "p.csv": 'Prompt\n"it sits, then naps"\nhe plots\n\n'}
    assert read(tables) == read(lists) == expected


def test_a_language_is_chosen_by_any_of_its_names():
    files = {"c.csv": "video,lang,caption\ncat,en-US,a\ncat,en-GB,b\ncat,en,c\ncat,fre,d"}
    assert [read(files, LANGUAGE=name)["cat"] for name in ("en_gb", "French")] == [["b", "c"], ["d"]]


def test_what_is_left_out_is_named(caplog):
    chat = turns("first", "from", "value", ["human", "gpt"]) + turns("second", "from", "value", ["human", "gpt"])
    files = {"a.json": {"cat": {"timestamps": [[3, 2], [0, 1]], "sentences": ["x", "y"]}}}
    read(files | {"b.json": [{"video": "dr.no", "conversations": chat}]})
    assert "1 reversed span(s), at clip cat (3 to 2 s)" in caplog.text and "later questions, at entry 1" in caplog.text


def test_a_path_from_elsewhere_never_takes_another_clips_video():
    read({"c.txt": "cat\tone"})
    Path("in/c.txt").write_text("cat\tone\nold/cat\ttwo\na/dr.no\tthree\nb/dr.no\tfour\n/old/my dog\tfive")
    given = {"DATA_ROOT_PATH": "in", "VIDEOS": "videos", "CAPTIONS": "c.txt", "SPLIT_LISTS": {"val": "all"}}
    assert match_corpus(find_sources(load_settings(**given)), False).usable == ["cat", "/old/my dog"]


@pytest.mark.parametrize(
    ("names", "source"),
    [
        (["f.h5/{}"], "f.h5"),
        (["f.h5/train/{}.mp4"], "f.h5"),
        (["f.h5/{}/c3d_features"], "f.h5"),
        (["f.h5/{}/rgb", "f.h5/{}/flow"], "f.h5/*/rgb"),
        (["f/{}_i3d_rgb.npy"], "f"),
        (["f/{}_rgb.npy", "f/{}_flow.npy"], "f/*_rgb.npy"),
    ],
)
def test_features_in_hdf5_and_with_suffixes(names, source):
    Path("f").mkdir()
    Path("c.txt").write_text("".join(f"{clip}_1\ta clip\n" for clip in "abc"))
    with h5py.File("f.h5", "w") as file:
        for number, clip in enumerate("abc"):
            for stream, name in enumerate(names):
                place, _, inside = name.format(f"{clip}_1").partition("/")
                features = np.full((2, 3), number + 10 * stream, "float32")
                np.save(f"f/{inside}", features) if place == "f" else file.create_dataset(inside, data=features)
            if "c3d" in names[0]:
                file[f"{clip}_1/times"] = np.arange(2)
    dataset = load_dataset(load_settings(CAPTIONS="c.txt", FEATURE_FILES={"x": source}))
    assert [dataset.features(f"{clip}_1").tolist() for clip in "abc"] == [[[n] * 3] * 2 for n in range(3)]


def test_check_fails_on_an_empty_split_and_keeps_each_name_on_its_line(capsys):
    np.savez("f.npz", **dict.fromkeys(["a", "b", "c", "x\ny\tz"], np.ones((2, 3))))
    Path("c.csv").write_text("video,caption,split\na,one,train\nb,two,train\nc,three,val\nd,four,test")
    assert main(["check", "CAPTIONS=c.csv", "FEATURE_FILES={x: f.npz}"]) == 1
    report = capsys.readouterr().out
    assert "The test split has no clip" in report and r"no caption: 1 (x\ny\tz)" in report


@pytest.mark.parametrize("text", ["LR: 1\nLR: 2", "LR: 1\nlr: 2", "SPLIT_LISTS:\n  val: a\n  val: b"])
def test_a_key_given_twice_is_refused(text):
    Path("c.yaml").write_text(text)
    with pytest.raises(AbivirnetError, match=r"c\.yaml.*is given twice"):
        load_settings("c.yaml")


@needs_shared
@pytest.mark.parametrize("kind", ["layouts", "misreads"])
def test_the_collected_cases(kind):
    folder = SHARED.parent / "cases" / kind
    for name, case in json.loads((folder / "cases.json").read_text()).items():
        try:
            captions = load_dataset(load_settings(DATA_ROOT_PATH=folder, **case["settings"])).captions
        except AbivirnetError as error:
            assert case.get("may_refuse") and ", line " in str(error), name
        else:
            assert {clip.rpartition("/")[2]: texts for clip, texts in captions.items()} == case["captions"], name
