import numpy as np
import pytest

import abivirnet
from abivirnet.library.training import read_checked_cues
from abivirnet.narration.ocr import Box, TextLine, TextWatcher
from abivirnet.narration.screen_text import cues_with_text, worth_saying
from abivirnet.narration.speech import Speech
from abivirnet.report.cues import Cue
from abivirnet.video.scan import Scan
from tests import libraries
from tests.narrating import page, write_film
from tests.support import texture, write_video

SCENES = [Cue(0, 30, "A dog runs.", 0.5), Cue(30, 90, "A cat naps.", 0.5)]
CORNER = Box(0.85, 0.02, 0.98, 0.08)
BOTTOM = Box(0.3, 0.88, 0.7, 0.96)
LOW_LEFT = Box(0.05, 0.75, 0.3, 0.82)
HEADING = Box(0.05, 0.05, 0.5, 0.17)


def lines_in(path):
    watcher = TextWatcher()
    for _ in Scan(path, watcher=watcher).glances():
        pass
    return [(line.text, round(line.start), round(line.end), line.is_on_card) for line in watcher.lines]


def test_text_is_followed_over_cards_and_moving_footage():
    cards = [page([(text, 240, 135, 30)], "black") for text in ("Part 1", "Part 2", "Part 1") for _ in range(8)]
    scenery = texture(1, 270, 480, grain=6) // 2
    name = [("Head Chef", 100, 220, 22)]
    footage = [page(name * (4 <= step < 12), np.roll(scenery, 9 * step, 1)) for step in range(16)]
    assert lines_in(write_film("f.mp4", cards + footage, fps=4)) == [
        ("Part 1", 0, 2, True),
        ("Part 2", 2, 4, True),
        ("Part 1", 4, 6, True),
        ("Head Chef", 7, 9, False),
    ]


def test_slides_of_one_frame_each_are_read():
    slides = [page([(text, 240, 100, 30)]) for text in ("Welcome", "Next steps", "Next steps")]
    path = write_video("f.mp4", slides, times=[0, 60_000, 70_000])
    assert lines_in(path) == [("Welcome", 0, 60, True), ("Next steps", 60, 80, True)]


@pytest.mark.parametrize(
    ("line", "speech", "reason"),
    [
        (TextLine(0, 50, "COAST TV", CORNER, False), [], "a logo"),
        (TextLine(0, 50, "Our plans", HEADING, False), [], None),
        (TextLine(0, 29, "Our plans", CORNER, False), [], None),
        (TextLine(2, 5, "WHERE ARE YOU", BOTTOM, False), [Speech(2, 4)], "a subtitle"),
        (TextLine(2, 5, "Where are the keys?", BOTTOM, False), [Speech(2, 4)], "a subtitle"),
        (TextLine(2, 5, "Wherearethe keys?", BOTTOM, False), [Speech(2, 4, "Where are the keys?")], "a subtitle"),
        (TextLine(2, 5, "Paris, in winter", BOTTOM, False), [Speech(2, 4, "Where are the keys?")], None),
        (TextLine(2, 5, "Paris, in winter", BOTTOM, False), [Speech(20, 24)], None),
        (TextLine(2, 5, "Head Chef", BOTTOM, False), [Speech(0, 9)], None),
        (TextLine(2, 5, "The chef speaks", LOW_LEFT, False), [Speech(0, 9)], None),
    ],
)
def test_logos_and_subtitles_are_left_out_and_reported(line, speech, reason):
    kept, omissions = worth_saying([line], speech, SCENES)
    assert (kept, [one.reason for one in omissions]) == (([], [reason]) if reason else ([line], []))


@pytest.mark.parametrize(
    ("first", "second", "is_new"),
    [("Day 1", "Day 2", True), ("John Smith", "Jane Smith", True), ("Spirit of Cricket", "C Spirit of Cricket", False)],
)
def test_only_the_same_text_in_the_same_place_is_a_repetition(first, second, is_new):
    lines = [TextLine(0, 3, first, LOW_LEFT, False), TextLine(5, 8, second, LOW_LEFT, False)]
    kept, omissions = worth_saying(lines, [], SCENES)
    assert (kept, [one.text for one in omissions]) == ((lines, []) if is_new else (lines[:1], [second]))


def test_a_title_that_stays_over_the_footage_is_a_card_only_until_then():
    title = [("THE SEA", 240, 135, 34)]
    watcher = TextWatcher()
    pictures = [page(title, "black")] * 8 + [page(title, texture(1, 270, 480, grain=6) // 2)] * 16
    list(Scan(write_film("f.mp4", pictures, fps=4), watcher=watcher).glances())
    cues = cues_with_text([Cue(0, 2, "Waves.", 0.5), Cue(2, 6, "A boat sails.", 0.5)], watcher.lines)
    assert [cue.text for cue in cues] == ["Text: THE SEA.", "A boat sails."]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            [("Pros", "Cons"), ("- Cheap", "- Slow"), ("- Quiet", "- Far away")],
            "Pros. Cheap. Quiet. Cons. Slow. Far away.",
        ),
        ([("Region", "Change"), ("North", "+5%"), ("South", "7")], "Region Change. North +5%. South 7."),
    ],
)
def test_columns_are_read_down_and_tables_across(rows, expected):
    cells = [
        (text, 120 + 230 * column, 60 + 50 * row, 26)
        for row, texts in enumerate(rows)
        for column, text in enumerate(texts)
    ]
    watcher = TextWatcher()
    list(Scan(write_film("f.mp4", [page(cells)] * 8, fps=4), watcher=watcher).glances())
    assert cues_with_text([Cue(0, 2, "A slide.", 0.5)], watcher.lines)[0].text == f"Text: {expected}"


def test_the_last_line_of_a_slide_is_no_subtitle():
    lines = [TextLine(0, 9, "Our plans", HEADING, True), TextLine(0, 9, "Meet again in May", BOTTOM, True)]
    assert worth_saying(lines, [Speech(0, 9)], SCENES) == (lines, [])


def test_text_starts_a_cue_and_a_card_loses_the_models_sentence():
    cues = [Cue(0, 4, "A woman is cutting wood.", 0.5), Cue(4, 12, "A man talks.", 0.6)]
    lines = [
        TextLine(0, 4, "THE WOODCUTTER", HEADING, True),
        TextLine(7, 10, "- Head of the", LOW_LEFT, False),
        TextLine(7, 10, "harbour", LOW_LEFT._replace(top=0.83, bottom=0.9), False),
        TextLine(13, 15, "Tiny", BOTTOM, True),
    ]
    assert [(cue.start, cue.end, cue.text) for cue in cues_with_text(cues, lines)] == [
        (0, 4, "Text: THE WOODCUTTER."),
        (4, 7, "A man talks."),
        (7, 12, "A man talks. Text: Head of the harbour."),
        (13, 15, "Text: Tiny."),
    ]


def test_describe_gives_each_slide_a_cue_and_find_searches_its_text(demo_run, colour_looks):
    slides = [
        page([(title, 150, 50, 28), (point, 180, 120, 20)])
        for title, point in (("Welcome", "Who we are"), ("Sales by region", "South flat"))
    ]
    write_film("talk.mp4", [slide for slide in slides for _ in range(12)], fps=4)
    model = demo_run[0] / "runs/demo"
    assert [cue.start for cue in abivirnet.describe("talk.mp4", model=model)["talk.mp4"]] == [0, 3]
    cues = abivirnet.describe("talk.mp4", model=model, text=True)["talk.mp4"]
    assert [cue.text for cue in cues] == ["Text: Welcome. Who we are.", "Text: Sales by region. South flat."]
    assert abivirnet.find("welcome")[0].start == 0
    assert abivirnet.find("sale by region")[0].start == 3


def test_a_captioner_is_not_taught_the_text():
    cues = [Cue(0, 3, "Text: Welcome.", 1), Cue(3, 9, "A man talks. Text: Head Chef.", 0.5)]
    library = libraries.fill({"a.webm": cues})
    for cue in cues:
        libraries.correct(library, "a.webm", cue)
    annotations, _ = read_checked_cues(library.folder)
    assert list(annotations.captions.values()) == [["A man talks."]]
