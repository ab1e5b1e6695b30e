"""`find`, with colours in place of SigLIP. tests/commands/test_describe.py has the real one."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st
from PIL import Image

import abivirnet
from abivirnet.cli import main
from abivirnet.library import index
from abivirnet.library.likeness import Likeness, centred, commonness, usual
from abivirnet.library.listing import read_moments
from abivirnet.library.signs import query_signs
from abivirnet.report.cues import Cue
from abivirnet.report.embeddings import packed
from abivirnet.report.pages import data_url
from abivirnet.video import read_frames
from tests.browsing import MARKUP, NAME
from tests.libraries import correct, fill, picture_of, serving, stored_cues
from tests.support import frame_numbers

pytestmark = pytest.mark.usefixtures("colour_looks")


def cue(start, text, looks="nothing"):
    return Cue(start, start + 5, text, 0.5, embedding=packed(picture_of(looks)))


WALKING = cue(0, "A man is walking his dog.", "green")
RUNNING = cue(5, "Two dogs are running.")
CAFE = cue(10, "A cat is in a café.", "red")
CHINESE = cue(15, "一只狗在公园里跑步。")
RAIN = cue(0, "It is raining.")
QUOTED = cue(0, MARKUP + ' NEAR(a b) "x*')


@pytest.fixture
def library():
    videos = {"videos/clip2.webm": [WALKING, RUNNING, CAFE, CHINESE], "videos/SummerHoliday_2024/2.webm": [RAIN]}
    return fill(videos | {f"videos/{NAME}": [QUOTED]})


def found(query, **options):
    return [hit.caption for hit in abivirnet.find(query, "family.library", **options)]


@pytest.mark.parametrize(
    ("query", "cues"),
    [
        ("red", [CAFE]),
        ("the dog ran on something green", [WALKING]),
        ("DOG RUNS", [RUNNING]),
        ("green dogs", [WALKING]),
        ("cafe", [CAFE]),
        ("man's dog", [WALKING]),
        ("公园", [CHINESE]),
        ("holidays 2024", [RAIN]),
        ("summerholiday rain", [RAIN]),
        ("2 dogs", [RUNNING, WALKING]),
        ("near", [QUOTED]),
        ("onerror", [QUOTED]),
        ("webm", []),
        ("day", []),
        ("a video of a cafe", [CAFE]),
        ("blue", []),
        ("a dog on the moon", []),
    ],
)
def test_pictures_words_and_names_are_found(library, query, cues):
    assert sorted(found(query)) == sorted(one.text for one in cues)


def test_words_rank_what_looks_alike_and_a_persons_count_most(library):
    cues = [cue(0, "A thing.", "blue"), cue(5, "A kite.", "blue"), cue(10, "A bird.", "blue")]
    fill({"sky.webm": cues})
    correct(library, "sky.webm", cues[2], text="My kite.", start=11)
    assert found("blue kite") == ["My kite.", "A kite.", "A thing."] and found("blue kite", top=1) == ["My kite."]
    assert found("bird") == []
    correct(library, "sky.webm", cues[1], deleted=True)
    assert found("blue kite") == ["My kite.", "A thing."]


def test_any_query_is_text(library):
    before = stored_cues()

    @given(
        st.lists(st.sampled_from([*"\"'*^:(){}+-;\0\ud83d", " NOT ", " OR ", "said", "dog"]) | st.text(), max_size=8)
    )
    def search(parts):
        if (query := "".join(parts)).strip():
            assert set(found(query)) <= {text for cues in before.values() for _, _, text in cues}

    search()
    assert stored_cues() == before


def spread_like_pictures(count):
    noise = (
        np.random.default_rng(0).normal(size=(count, 768))
        @ np.linalg.cholesky(usual().covariance + 1e-5 * np.eye(768)).T
    )
    pictures = usual().picture + 0.7 * noise
    return pictures / np.linalg.norm(pictures, axis=1, keepdims=True)


def test_the_index_keeps_what_brute_force_puts_first(monkeypatch):
    monkeypatch.setattr(index, "_CANDIDATES", 200)
    pictures = spread_like_pictures(1000)
    library = fill({"a.webm": [Cue(n, n + 1, "Shot.", 0.5, embedding=packed(one)) for n, one in enumerate(pictures)]})
    kept = []
    for sentence in usual().sentences[:20]:
        likeness = Likeness.to_sentence("", sentence)
        best = np.argsort(-likeness.scores(pictures, commonness(pictures)))[:10]
        with library.reading() as database:
            starts = [moment.cue.start for moment in read_moments(database, index.nearest(database, likeness))]
        kept += list(np.isin(best, starts))
    assert len(starts) == 200 and np.mean(kept) > 0.95


def test_a_querys_signs_tell_the_cosine_better_than_its_own_would():
    pictures = centred(spread_like_pictures(1000))
    sentence = usual().sentences[0]
    chosen = 2.0 * np.unpackbits(np.frombuffer(query_signs(sentence)[0], "uint8")) - 1
    ours, plain = (
        np.corrcoef(np.sign(pictures) @ one, pictures @ sentence)[0, 1] for one in (chosen, np.sign(sentence))
    )
    assert ours > plain + 0.02


def test_a_picture_finds_cues_of_a_model_that_has_no_siglip(capsys):
    red, blue = (np.full((32, 32, 3), colour, "uint8") for colour in ((200, 0, 0), (0, 0, 200)))
    fill({"a.webm": [Cue(0, 5, "One.", 0.5, data_url(red)), Cue(5, 9.5, "Two.", 0.5, data_url(blue))]})
    Image.fromarray(blue).save("blue.png")
    assert main(["find", "blue.png", "--library", "family.library", "--format", "jsonl"]) == 0
    row = json.loads(capsys.readouterr().out)
    assert row == {"video": "a.webm", "start": 5, "end": 9.5, "caption": "Two.", "score": pytest.approx(1, abs=0.1)}
    assert found(red[None]) == found("red") == ["One."] and found(Path("blue.png").read_bytes()) == ["Two."]


def test_a_correction_with_tabs_and_line_breaks_stays_in_its_column(library, capsys):
    correct(library, "videos/clip2.webm", CAFE, text="One\ttwo\nthree.")
    assert main(["find", "red", "--library", "family.library"]) == 0
    assert capsys.readouterr().out.split("\t")[:4] == ["videos/clip2.webm", "10", "15", "One\\ttwo\\nthree."]


def test_nothing_is_listed_where_nothing_fits(library, capsys):
    assert main(["find", "blue", "whale", "--library", "family.library", "-o", "clips"]) == 0
    printed = capsys.readouterr()
    assert not printed.out and "Nothing fits" in printed.err


@pytest.mark.parametrize(
    ("query", "top", "message"),
    [(" ", 1, "Type"), ("a" * 1001, 1, "1,000"), ("dog", 0, "from 1"), ("typo.jpg", 1, "typo.jpg")],
)
def test_a_wrong_query_is_refused(library, query, top, message):
    with pytest.raises(abivirnet.AbivirnetError, match=message):
        found(query, top=top)


def test_hits_are_cut_into_clips_that_replace_no_ones_file(library, caplog):
    found("red", output="clips")
    assert frame_numbers(read_frames("clips/01_clip2_10-15.mp4", 99))[:5] == [10, 11, 12, 13, 14]
    Path("clips/01_clip2_10-15.mp4").write_text("mine")
    found("red", output="clips")
    assert "has been edited" in caplog.text and Path("clips/01_clip2_10-15.mp4").read_text() == "mine"
    found("onerror", output="clips")
    assert Path("clips/01__b_#1 %41 & _é___0-5.mp4").exists()
    Path("videos/clip2.webm").write_text("another")
    assert found("green", output="clips") == [WALKING.text] and "has moved or changed" in caplog.text


def test_the_server_finds_the_same_and_takes_no_path(library):
    Image.new("RGB", (8, 8), "red").save("picture.png")
    with serving(library) as server:
        (hit,) = abivirnet.find("red", "family.library")
        assert server.ask("/find?query=red").json() == {"hits": [hit._asdict() | {"video": "clip2.webm"}]}
        assert server.ask("/find", params={"query": str(Path("picture.png").absolute())}).json() == {"hits": []}
        alike = server.ask("/find", "POST", files={"video": Path("picture.png").read_bytes()}).json()
        assert [hit["caption"] for hit in alike["hits"]] == [CAFE.text]
        assert [server.ask(route).status_code for route in ("/find", "/find?query=", "/find?query=a&top=0")] == [
            422
        ] * 3
