"""Corrections in a library: under other models, from files, and as data to train on."""

import json
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

import abivirnet
from abivirnet.cli import main
from abivirnet.library.corrections import all_corrections
from abivirnet.report.corrections_file import as_corrections_file
from abivirnet.report.cues import Cue
from tests.libraries import correct, correction_of, export, fill, stored_cues, write_unique_video

DOG = Cue(0, 10, "A dog.", 0.5)
CAT = Cue(10, 20, "A cat.", 0.5)

cuts = st.sets(st.integers(1, 19), max_size=6).map(lambda inner: list(pairwise([0, *sorted(inner), 20])))


@given(st.lists(cuts, min_size=2, max_size=3), st.data())
def test_however_models_cut_a_video_each_second_has_its_correction_or_the_newest_sentence(models, data):
    shutil.rmtree("family.library", ignore_errors=True)
    if not Path("a.webm").exists():
        write_unique_video("a.webm", 21)
    people = {}  # a second, to what a person said of it
    for number, spans in enumerate(models):
        library = fill({"a.webm": [Cue(*span, f"Model {number}.", 0.5) for span in spans]})
        shown = stored_cues()["a.webm"]
        said = [[text for start, end, text in shown if start <= second < end] for second in range(20)]
        assert said == [people.get(second, [f"Model {number}."]) for second in range(20)]
        if untouched := [cue for cue in shown if cue[2].startswith("Model")]:
            cue = Cue(*data.draw(st.sampled_from(untouched)), 0.5)
            changes = data.draw(st.sampled_from([{"text": f"Mine {number}."}, {"deleted": True}]))
            assert correct(library, "a.webm", cue, **changes) == "saved"
            people |= {
                second: [changes["text"]] if "text" in changes else [] for second in range(int(cue.start), int(cue.end))
            }


@pytest.mark.parametrize(
    ("saved", "text", "outcome", "shown"),
    [
        ("123", "Later.", "saved", "Later."),
        ("1", "Earlier.", "known", "Ours."),
        ("12", "Ours.", "known", "Ours."),
        ("13", "Beside ours.", "conflict", "Ours."),
        ("3", "Unaware.", "conflict", "Ours."),
        ("12", "In the same millisecond.", "conflict", "Ours."),
        ("3", "Ours.", "saved", "Ours."),
    ],
)
def test_one_replaces_another_only_if_its_author_had_seen_that(saved, text, outcome, shown):
    library = fill({"a.webm": [DOG]})
    correct(library, "a.webm", DOG, saved="12", text="Ours.")
    assert correct(library, "a.webm", DOG, saved=saved, text=text) == outcome
    assert stored_cues() == {"a.webm": [(0, 10, shown)]}


def test_corrections_of_one_moment_conflict_though_their_cuts_differ():
    library = fill({"a.webm": [DOG, CAT]})
    correct(library, "a.webm", DOG, text="Ours.")
    halves = [correction_of("a.webm", Cue(n, n + 4, "Half.", 0.5), saved=str(n), text=f"At {n}.") for n in (2, 6)]
    command = write_file(*halves)
    assert main(command) == 1 and stored_cues()["a.webm"] == [(0, 10, "Ours."), (10, 20, "A cat.")]
    assert main([*command, "--overwrite"]) == 0
    assert stored_cues()["a.webm"] == [(2, 6, "At 2."), (6, 10, "At 6."), (10, 20, "A cat.")]


def test_a_new_model_fills_what_a_shortened_cue_has_left():
    correct(fill({"a.webm": [DOG, CAT]}), "a.webm", DOG, text="Mine.", start=6, end=12)
    fill({"a.webm": [DOG, CAT]})
    assert stored_cues()["a.webm"] == [(0, 6, "A dog."), (6, 12, "Mine."), (12, 20, "A cat.")]


def test_what_was_undone_holds_no_new_model_back_and_neither_it_nor_the_deleted_is_exported():
    library = fill({"a.webm": [DOG, CAT]})
    correct(library, "a.webm", DOG, text="Secret.", checked=False)
    correct(library, "a.webm", CAT, text="Secret.", checked=True, deleted=True)
    fill({"a.webm": [Cue(0, 4, "One.", 0.5), Cue(4, 10, "Two.", 0.5), Cue(10, 20, "Secret.", 0.5)]})
    assert stored_cues()["a.webm"] == [(0, 4, "One."), (4, 10, "Two.")]
    with library.reading() as database:
        assert [one.correction.text for one in all_corrections(database)] == ["Secret."] * 2
    page = Path(export(library)).read_text("utf-8")
    assert "Two." in page and "Secret." not in page


def write_file(*corrections):
    Path("corrections.json").write_text(json.dumps(as_corrections_file(corrections)))
    return ["correct", "corrections.json", "--library", "family.library"]


def test_a_file_brings_what_it_can_and_names_the_rest(capsys):
    library = fill({"a.webm": [DOG, CAT], "b.webm": [DOG, CAT]})
    correct(library, "b.webm", DOG, text="Ours.")
    command = write_file(
        correction_of("a.webm", Cue(8, 12, "Another model's.", 0.5), text="Between."),
        correction_of("b.webm", DOG, saved="2", text="Theirs."),
        correction_of("b.webm", CAT, end=5940),
        correction_of(write_unique_video("c.webm", 2), DOG),
    )
    assert main(command) == 1
    printed = capsys.readouterr()
    assert printed.out == "2 new correction(s)\n"
    assert all(part in printed.err for part in ("'Ours.'", "'Theirs.'", "lacks c.webm", "past the end of b.webm"))
    assert stored_cues()["a.webm"] == [(0, 8, "A dog."), (8, 12, "Between."), (12, 20, "A cat.")]
    assert stored_cues()["b.webm"] == [(0, 10, "Ours."), (10, pytest.approx(60, abs=1), "A cat.")]
    assert abivirnet.correct("corrections.json", "family.library", overwrite=True) == 1
    assert abivirnet.correct("corrections.json", "family.library") == 0 and stored_cues()["b.webm"][0][2] == "Theirs."


json_values = st.recursive(st.none() | st.booleans() | st.floats() | st.integers() | st.text(), st.lists, max_leaves=3)


@given(
    st.sampled_from(["original", "correction"]),
    st.sampled_from(["start", "end", "text", "saved", "confidence"]),
    json_values,
)
def test_any_value_in_a_file_is_taken_or_refused_plainly(part, field, value):
    if not Path("family.library").exists():
        fill({"a.webm": [DOG]})
    content = as_corrections_file([correction_of("a.webm", DOG)])
    content["corrections"][0][part] = content["corrections"][0][part] | {field: value}
    Path("corrections.json").write_text(json.dumps(content))
    try:
        abivirnet.correct("corrections.json", "family.library", overwrite=True)
    except abivirnet.AbivirnetError as error:
        assert f"corrections.json, correction 1 {part}" in str(error)
    assert all(0 <= start < end <= 61 and text.strip() for start, end, text in stored_cues()["a.webm"])


@pytest.mark.parametrize("text", ["", "[]", '{"video": "a.webm", "caption": "x"}', '{"format_version": 2}'])
def test_another_kind_of_file_is_named(text, capsys):
    command = write_file()
    Path("corrections.json").write_text(text)
    assert main(command) == 1 and capsys.readouterr().err.startswith("error: corrections.json ")


def test_training_takes_the_saved_cues_and_their_videos_from_a_library():
    names = ["x/a.webm", "x/a.mkv", "y/a.webm", "z/b.webm"]
    library = fill({name: [DOG, CAT, Cue(20, 30, "Unchecked.", 0.5)] for name in names})
    settings = abivirnet.load_settings(CAPTIONS="family.library", FEATURE_NAMES=["pixels"], NUM_FRAMES=2)
    with pytest.raises(abivirnet.AbivirnetError, match="no saved description"):
        abivirnet.load_dataset(settings)
    for name in names[:3]:
        correct(library, name, DOG, text=name, end=5)
        correct(library, name, CAT, checked=True, deleted=True)
    dataset = abivirnet.load_dataset(settings)
    videos = {
        (str(video.path.relative_to(Path.cwd())), video.span): dataset.captions[clip]
        for clip, video in dataset.videos.items()
    }
    assert videos == {(name, (0, 5)): [name] for name in names[:3]}
    with pytest.raises(abivirnet.AbivirnetError, match="EXTRA_DATA"):
        abivirnet.load_settings(CAPTIONS=["family.library", "more.txt"], VIDEOS="x")
