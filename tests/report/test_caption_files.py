from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from abivirnet import AbivirnetError
from abivirnet.report.caption_files import caption_file
from abivirnet.report.caption_formats import CAPTION_FORMATS

NAMES = st.lists(
    st.text('ab/ ,"\t\n\r=\u00e9\u2028', min_size=1, max_size=4).map("{}.mp4".format), max_size=4, unique=True
)
CAPTIONS = st.text("ab ,\"'-\u00df", max_size=6)


def run(path, format, rows):
    with caption_file(path, format, len(rows[0]) if rows else 2, [row[0] for row in rows]) as file:
        to_do = [row for row in rows if row[0] not in file]
        file.add([row] for row in to_do)
    return len(to_do)


@given(st.sampled_from(list(CAPTION_FORMATS)), NAMES, CAPTIONS, st.sampled_from([2, 4]), st.data())
def test_cut_off_at_any_byte_it_ends_up_the_same(format, names, caption, columns, data):
    # A CSV cell that is cut off after a line break cannot be told from damage, and is refused.
    rows = [(name, caption, 0.5, True)[:columns] for name in names if format != "csv" or not {*name} & {*"\r\n"}]
    (path := Path("out")).unlink(missing_ok=True)
    run(path, format, rows)
    whole = path.read_bytes()
    assert run(path, format, rows) == 0 and path.read_bytes() == whole
    path.write_bytes(whole[: data.draw(st.integers(0, len(whole)))])
    run(path, format, rows)
    assert path.read_bytes() == whole


@pytest.mark.parametrize("format", CAPTION_FORMATS)
@pytest.mark.parametrize("content", ["my notes", "my notes\n", '{"a": 1, "b": 2}\n', "a\tb\tc\n", "[\n1\n]\n"])
def test_another_file_is_left_as_it_is(format, content):
    Path("out").write_text(content)
    with pytest.raises(AbivirnetError, match="not as this command writes it"):
        run(Path("out"), format, [("a.mp4", "a cat")])
    assert Path("out").read_text() == content


def test_each_caption_is_there_before_the_next_is_made_and_a_second_writer_is_refused():
    def videos():
        yield [("a.mp4", "a cat")]
        assert Path("out").read_text() == "a.mp4\ta cat\n"
        with pytest.raises(AbivirnetError, match="Another process"):
            run(Path("out"), "text", [])
        yield [("b.mp4", "a dog")]

    with caption_file(Path("out"), "text", 2, []) as file:
        file.add(videos())
    assert Path("out").read_text().endswith("a dog\n")


@pytest.mark.parametrize("format", ["text", "csv", "jsonl"])
@pytest.mark.parametrize("again", [["a.mp4", "b.mp4", "c.mp4"], ["c.mp4"]])
def test_a_correction_is_kept_though_the_editor_left_off_the_last_line_end(format, again):
    run(Path("out"), format, [("a.mp4", "a cat"), ("b.mp4", "a dog")])
    Path("out").write_text(Path("out").read_text().replace("a dog", "a wolf").rstrip())
    run(Path("out"), format, [(name, "a cat") for name in again])
    rows = [("a.mp4", "a cat"), ("b.mp4", "a wolf"), ("c.mp4", "a cat")]
    assert Path("out").read_text().splitlines() == list(CAPTION_FORMATS[format].lines(rows))
    assert [path.name for path in Path().iterdir()] == ["out"]


def test_a_model_that_fails_to_load_leaves_a_finished_file_whole():
    run(Path("out"), "coco", [("a.mp4", "a cat")])
    whole = Path("out").read_text()
    with pytest.raises(ZeroDivisionError), caption_file(Path("out"), "coco", 2, []) as file:
        file.add(1 / 0 for _ in range(1))
    assert Path("out").read_text() == whole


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
    for left_to_do in 1, 0:
        assert run(Path("out"), "csv", [("a.mp4", "a cat"), ("b.mp4", "a dog")]) == left_to_do
        assert Path("out").read_bytes() == f"{saved}b.mp4,a dog\n".encode()


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("video;caption\na.mp4;a wolf\n", "first line is 'video;caption', not 'video,caption'"),
        ("video,caption\na.mp4,a wolf, running\n", "row 1 has 3 columns, not 2"),
        ('video,caption\na.mp4,"a wolf\n', "unclosed quote"),
    ],
)
def test_a_refusal_names_its_cause(saved, cause):
    Path("out").write_text(saved)
    with pytest.raises(AbivirnetError, match=cause):
        run(Path("out"), "csv", [("a.mp4", "a cat")])


@pytest.mark.parametrize("format", CAPTION_FORMATS)
def test_a_cut_inside_a_letter_is_mended(format):
    rows = [("caf\u00e9.mp4", "ein Fu\u00df")]
    run(path := Path("out"), format, rows)
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        run(path, format, rows)
        assert path.read_bytes() == whole
