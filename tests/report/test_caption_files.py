from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from abivirnet import AbivirnetError
from abivirnet.report.caption_files import caption_file
from abivirnet.report.caption_formats import CAPTION_FORMATS, PLAIN, plain_rows
from abivirnet.report.origins import Origin

NAMES = st.lists(
    st.text('ab/ ,"\t\n\r=\u00e9\u2028', min_size=1, max_size=4).map("{}.mp4".format), max_size=4, unique=True
)
CAPTIONS = st.text("ab ,\"'-\u00df", max_size=6)
RATED = (*PLAIN, "confidence", "doubtful")


def run(path, format, rows, captioner="one", overwrite=False):
    """Returns the videos that had to be captioned."""
    columns = RATED[: len(rows[0]) if rows else 2]
    values = {Origin(Path(name), captioner): dict(zip(columns[1:], rest, strict=True)) for name, *rest in rows}
    with caption_file(Path(path), format, columns, overwrite) as file:
        due = file.plan(dict(zip(values, (row[0] for row in rows), strict=True)))
        file.add((origin, [values[origin]]) for origin in due)
    return [str(origin.video) for origin in due]


def lines(format, rows):
    return list(CAPTION_FORMATS[format].lines(plain_rows(rows)))


@given(st.sampled_from(["jsonl", "coco"]), NAMES, CAPTIONS, st.sampled_from([2, 4]), st.data())
def test_json_that_is_cut_off_at_any_byte_ends_up_the_same(format, names, caption, columns, data):
    rows = [(name, caption, 0.5, True)[:columns] for name in names]
    (path := Path("out")).unlink(missing_ok=True)
    run(path, format, rows)
    whole = path.read_bytes()
    assert run(path, format, rows) == [] and path.read_bytes() == whole
    path.write_bytes(whole[: data.draw(st.integers(0, len(whole)))])
    run(path, format, rows)
    assert path.read_bytes() == whole


@given(st.sampled_from(["text", "csv"]), NAMES, CAPTIONS, st.data())
def test_whatever_is_left_of_a_table_is_kept(format, names, caption, data):
    (path := Path("out")).unlink(missing_ok=True)
    run(path, format, rows := [(name, caption) for name in names])
    left = path.read_bytes()[: data.draw(st.integers(0, path.stat().st_size))]
    path.write_bytes(left)
    with suppress(AbivirnetError):
        run(path, format, rows)
    assert path.read_bytes().startswith(left)


@pytest.mark.parametrize(
    ("format", "saved"),
    [
        ("csv", 'video,caption\na.mp4,"Stop" says a sign\nb.mp4,mine'),
        ("jsonl", '{"video": "a.mp4", "caption": "he says "hi""}'),
    ],
)
def test_a_correction_that_breaks_the_last_rows_is_refused(format, saved):
    Path("out").write_text(saved)
    with pytest.raises(AbivirnetError, match="no row"):
        run("out", format, [("a.mp4", "a cat"), ("b.mp4", "a dog")])
    assert Path("out").read_text() == saved


def test_an_earlier_models_caption_that_is_put_back_is_a_correction():
    for captioner in ("one", "two"):
        run("out", "text", [("a.mp4", f"by {captioner}")], captioner)
    Path("out").write_text("a.mp4\tby one\n")
    assert run("out", "text", [("a.mp4", "by two")], "two") == []


def test_overwrite_keeps_the_rows_of_other_videos():
    Path("out").write_text("a.mp4\tmine\nb.mp4\tmine\n")
    run("out", "text", [("a.mp4", "a cat")], overwrite=True)
    assert Path("out").read_text() == "b.mp4\tmine\na.mp4\ta cat\n"


@given(st.sampled_from(list(CAPTION_FORMATS)), NAMES, st.data())
def test_another_model_remakes_all_but_the_corrected_rows(format, names, data):
    (path := Path("out")).unlink(missing_ok=True)
    run(path, format, [(name, f"old{number}x") for number, name in enumerate(names)])
    corrected = [number for number in range(len(names)) if data.draw(st.booleans())]
    for number in corrected:
        path.write_bytes(path.read_bytes().replace(b"old%dx" % number, b"mine"))
    run(path, format, [(name, "new") for name in names], captioner="two")
    kept = [(names[number], "mine") for number in corrected]
    made = [(name, "new") for number, name in enumerate(names) if number not in corrected]
    assert path.read_bytes().decode() == "".join(f"{line}\n" for line in lines(format, kept + made))


@pytest.mark.parametrize("format", CAPTION_FORMATS)
@pytest.mark.parametrize("content", ["my notes", "my notes\n", '{"a": 1, "b": 2}\n', "a\tb\tc\n", "[\n1\n]\n"])
def test_another_file_is_left_as_it_is_without_overwrite(format, content):
    Path("out").write_text(content)
    with pytest.raises(AbivirnetError, match="not as this command writes it"):
        run("out", format, [("a.mp4", "a cat")])
    assert Path("out").read_text() == content
    run("out", format, [("a.mp4", "a cat")], overwrite=True)
    assert Path("out").read_text().splitlines() == lines(format, [("a.mp4", "a cat")])


def test_each_caption_is_there_before_the_next_is_made_and_a_second_writer_is_refused():
    def captioned(first, second):
        yield first, [{"caption": "a cat"}]
        assert Path("out").read_text() == "a.mp4\ta cat\n"
        with pytest.raises(AbivirnetError, match="Another process"):
            run("out", "text", [])
        yield second, [{"caption": "a dog"}]

    with caption_file(Path("out"), "text", PLAIN) as file:
        file.add(captioned(*file.plan({Origin(Path(name), ""): name for name in ("a.mp4", "b.mp4")})))
    assert Path("out").read_text().endswith("a dog\n")


@pytest.mark.parametrize("format", ["text", "csv", "jsonl"])
@pytest.mark.parametrize("again", [["a.mp4", "b.mp4", "c.mp4"], ["c.mp4"]])
def test_a_correction_is_kept_though_the_editor_left_off_the_last_line_end(format, again):
    run("out", format, [("a.mp4", "a cat"), ("b.mp4", "a dog")])
    Path("out").write_text(Path("out").read_text().replace("a dog", "a wolf").rstrip())
    run("out", format, [(name, "a cat") for name in again])
    rows = [("a.mp4", "a cat"), ("b.mp4", "a wolf"), ("c.mp4", "a cat")]
    assert Path("out").read_text().splitlines() == lines(format, rows)


def test_a_model_that_fails_to_load_leaves_a_finished_file_whole():
    run("out", "coco", [("a.mp4", "a cat")])
    whole = Path("out").read_text()
    with pytest.raises(ZeroDivisionError), caption_file(Path("out"), "coco", PLAIN) as file:
        file.add(1 / 0 for _ in file.plan({Origin(Path("a.mp4"), "two"): "a.mp4"}))
    assert Path("out").read_text() == whole


def test_an_edit_that_is_saved_while_the_model_loads_is_not_lost():
    run("out", "text", [("a.mp4", "a cat")])
    with pytest.raises(AbivirnetError, match="was changed"), caption_file(Path("out"), "text", PLAIN) as file:
        (origin,) = file.plan({Origin(Path("a.mp4"), "two"): "a.mp4"})
        Path("out").write_text("a.mp4\tmine\n")
        file.add([(origin, [{"caption": "a dog"}])])
    assert Path("out").read_text() == "a.mp4\tmine\n"


@pytest.mark.parametrize(
    "saved",
    [
        "video,caption\ra.mp4,a wolf\r",
        "\ufeffvideo,caption\r\na.mp4,a wolf\r\n",
        '"video","caption"\n"a.mp4","a wolf"\n',
        "\nVideo, Caption\n,\n  \na.mp4,a wolf\n",
    ],
)
def test_a_file_saved_by_a_spreadsheet_is_added_to(saved):
    Path("out").write_bytes(saved.encode())
    for left_to_do in ["b.mp4"], []:
        assert run("out", "csv", [("a.mp4", "a cat"), ("b.mp4", "a dog")]) == left_to_do
        assert Path("out").read_bytes() == f"{saved}b.mp4,a dog\n".encode()


def test_a_spreadsheets_quotes_and_rounding_are_no_edit():
    run("out", "csv", [("a.mp4", "a cat", 0.5, False)])
    Path("out").write_text('video,caption,confidence,doubtful\r\n"a.mp4","a cat",0.5,\r\n')
    assert run("out", "csv", [("a.mp4", "a dog", 0.5, False)], captioner="two") == ["a.mp4"]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("video;caption\na.mp4;a wolf\n", "line 1 is 'video;caption', not 'video,caption'"),
        ("video,caption\na.mp4,a wolf, running\n", "line 2 has 3 columns, not 2"),
        ('video,caption\na.mp4,"a wolf\n', "line 2 has an unclosed quote"),
    ],
)
def test_a_refusal_names_its_cause(saved, cause):
    Path("out").write_text(saved)
    with pytest.raises(AbivirnetError, match=cause):
        run("out", "csv", [("a.mp4", "a cat")])


@pytest.mark.parametrize("format", ["jsonl", "coco"])
def test_a_cut_inside_a_letter_is_mended(format):
    rows = [("caf\u00e9.mp4", "ein Fu\u00df")]
    run(path := Path("out"), format, rows)
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        run(path, format, rows)
        assert path.read_bytes() == whole
