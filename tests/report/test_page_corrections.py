"""Correcting cues on the collection page, and what it downloads."""

import html
import json
import random
import shutil
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import pytest
import srt
import webvtt
from selenium.webdriver import Keys

import abivirnet
from abivirnet.data.captions import read_captions
from abivirnet.report.cues import Cue, srt_lines, vtt_lines
from tests.browsing import MARKUP, NAME


def records(path):
    return [tuple(json.loads(line).values()) for line in path.read_text("utf-8").splitlines()]


def test_an_edit_survives_a_reload_is_searched_and_is_in_every_download_as_text(page):
    page.edit(1, text=f"A zebra {MARKUP}", start="2,5", end="0:00:59.25")
    page.open("pages/all.html")
    page.type("#search", "zebras")
    assert page.texts(".about, .text") == ["a.webm · 0:02.5 to 0:59.25 · corrected", f"A zebra {MARKUP}"]
    expected = [(0, 2, "A woman sings."), (2.5, 59.25, f"A zebra {MARKUP}")]
    web = webvtt.read(page.download("#download-vtt", "a.descriptions.vtt"))
    assert [(cue.start, html.unescape(cue.text)) for cue in web][1] == ("00:00:02.500", expected[1][2])
    rip = srt.parse(page.download("#download-srt", "a.descriptions.srt").read_text("utf-8"))
    assert [(c.start.total_seconds(), c.end.total_seconds(), c.content.replace("\u2060", "")) for c in rip] == expected
    assert records(page.download("#download-checked", "captions.jsonl")) == [("a.webm", *expected[1])]
    everything = page.download("#download-all", "captions.jsonl")
    assert (
        records(everything)[2] == (f"deeper/{NAME}", 0, 30, MARKUP) and len(read_captions([everything]).captions) == 4
    )
    assert page.driver.title == "videos: descriptions" and not page.all("b, img[src=x]")


def test_a_page_that_loads_at_once_still_finds_its_corrections(page):
    """With only the first of the scripts, it is often done before the browser has taken the page in."""
    page.edit(0, text="Mine.")
    script = (files("abivirnet.report") / "templates/player/basics.js").read_text("utf-8")
    Path("quick.html").write_text(f"<script type=module>{script} document.title = localStorage.length</script>")
    for _ in range(40):
        page.open("quick.html")
        page.wait_for(lambda: page.driver.title)
        assert page.driver.title == "1"


def test_the_pages_subtitles_are_those_of_the_command_for_any_text(browser, write_page):
    draw = random.Random(0)
    parts = [*"<>&{}\\;:#-é字😀1٣ \n\t\x85\u2028", "-->", "&amp;", "0:01:", "<i>"]
    times = sorted(round(draw.uniform(0, 9000), 3) for _ in range(300))
    texts = ("a" + "".join(draw.choices(parts, k=12)) for _ in times)
    cues = [Cue(t, round(t + 1, 3), text, 0.5, doubtful=t < 900) for t, text in zip(times, texts, strict=True)]
    browser.open(write_page({"a.webm": cues}))
    for format, lines in (("vtt", vtt_lines), ("srt", srt_lines)):
        downloaded = browser.download(f"#download-{format}", f"a.descriptions.{format}").read_text("utf-8")
        assert downloaded.split("\n") == [*lines(cues), ""]


def test_a_cue_is_deleted_and_restored_with_its_edit_and_then_without(page):
    page.edit(0, text="A girl sings.")
    page.click(".edit", 0)
    page.submit("delete")
    page.reload()
    assert page.texts(".deleted .text, .deleted .edit") == ["A girl sings.", "Restore"]
    assert [cue.text for cue in webvtt.read(page.download("#download-vtt", "a.descriptions.vtt"))] == [
        "A man is in a café. (?)"
    ]
    page.click(".edit", 0)
    assert page.player("textTracks[0].cues[0].text") == "A girl sings."
    page.click(".edit", 0)
    page.submit("discard")
    page.reload()
    assert page.texts(".text")[0] == "A woman sings."


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"text": " "}, "Type a description"), ({"start": "1:75"}, "Type the start"), ({"start": "2"}, "must come after")],
)
def test_a_wrong_edit_is_explained_and_not_kept(page, fields, message):
    page.edit(0, **fields)
    assert message in page.texts(".editor .notice")[0]
    page.press(Keys.ESCAPE)
    assert page.texts(".about")[0] == "a.webm · 0:00 to 0:02 · 60% confident"


def test_the_least_confident_come_first_and_then_those_already_checked(page):
    page.click("option[value=doubt]")
    assert page.texts(".text") == ["A man is in a café. (?)", "A cat sleeps.", MARKUP, "A woman sings."]
    page.edit(0)
    page.reload()
    page.click("option[value=doubt]")
    assert page.texts(".text") == ["A cat sleeps.", MARKUP, "A woman sings.", "A man is in a café."]


def test_corrections_outlast_another_models_page_and_a_move_but_stay_with_their_video(page, write_page, descriptions):
    page.edit(0, text="Mine.")
    page.edit(1, text="Also mine.")
    first = replace(descriptions["videos/a.webm"][0], text="Another model's.")
    Path("videos").rename("moved")
    page.open(write_page({"moved/a.webm": [first, Cue(3, 9, "New.", 1)], "moved/b.webm": [first]}, "again.html"))
    assert page.texts(".text") == ["Mine.", "Also mine.", "New.", "Another model's."]


def test_corrections_that_version_1_stored_are_read(page):
    key = page.run("return JSON.parse(document.getElementById('videos').textContent)[0].key")
    original = {"start": 0, "end": 2, "text": "A woman sings.", "confidence": 0.6}
    stored = json.dumps(
        {"start": 0.5, "end": 2, "text": "Mine.", "checked": True, "deleted": False, "original": original}
    )
    page.run("localStorage.setItem(...arguments)", f"abivirnet/corrections/v1/{key}/a.webm/2-60", "{damaged")
    page.run("localStorage.setItem(...arguments)", f"abivirnet/corrections/v1/{key}/a.webm/0-2", stored)
    page.reload()
    assert records(page.download("#download-checked", "captions.jsonl")) == [("a.webm", 0.5, 2, "Mine.")]
    assert "damaged" in page.notices[0]


def test_a_deletion_outlasts_another_models_page(page, write_page):
    page.click(".edit", 0)
    page.submit("delete")
    page.open(write_page({"videos/a.webm": [Cue(0, 2, "A better one.", 0.9)]}, "again.html"))
    assert page.texts(".about, .text") == ["0:00 to 0:02 · deleted", "A better one."]


def test_a_saved_file_brings_edits_deletions_and_times_to_another_browser(page):
    page.edit(0, text=MARKUP, start=".5")
    page.click(".edit", 2)
    page.submit("delete")
    shown = page.texts(".about, .text")
    saved = page.download("#save-corrections", "corrections.json")
    page.run("localStorage.clear()")
    page.reload()
    page.edit(0, text="Another's.")
    page.choose("#load-corrections", saved)
    page.answer("has two corrections", "Use the other")
    page.wait_for(lambda: page.texts(".about, .text") == shown)
    page.reload()
    page.choose("#load-corrections", saved)
    page.wait_for(lambda: page.notices == ["corrections.json: 0 corrections taken, 2 already here."])
    assert page.texts(".about, .text") == shown
    Path("other.json").write_text("[1, 2")
    page.choose("#load-corrections", "other.json")
    page.wait_for(lambda: "other.json is damaged" in page.notices[-1])


def test_twins_in_two_folders_keep_their_own_corrections(browser, write_page):
    cues = [Cue(0, 2, "Same.", 0.5)]
    write_page({"x/a.webm": cues})
    shutil.copytree("x", "y")
    browser.open(write_page({"x/a.webm": cues, "y/a.webm": cues}))
    browser.edit(0, text="First.")
    browser.edit(1, text="Second.")
    browser.reload()
    assert browser.texts(".text") == ["First.", "Second."]


def test_editing_shows_the_cue_and_a_search_loses_nothing_that_was_typed(page):
    page.click(".edit", 3)
    page.type("[name=text]", "Half a senten")
    page.wait_for(lambda: page.player("readyState") and page.player("currentTime") >= 30)
    page.type("#search", "woman")
    page.type("#search", "cat")
    assert page.all("[name=text]")[0].get_attribute("value") == "Half a senten"
    page.type("[name=start]", "5:00\n")
    assert page.texts(".editor .notice")[0].startswith("The video ends at 1:00")
    page.press(Keys.ESCAPE)


def test_two_tabs_share_their_corrections(page):
    first = page.driver.current_window_handle
    page.driver.switch_to.new_window()
    page.open("pages/all.html")
    page.edit(0, text="Mine.")
    page.driver.close()
    page.driver.switch_to.window(first)
    page.wait_for(lambda: page.texts(".text")[0] == "Mine.")


def test_a_correction_that_cannot_be_stored_is_said_so_and_still_downloads(page):
    page.run("for (let size = 1 << 23; size; size >>= 1) try { localStorage[size] = 'x'.repeat(size) } catch {}")
    page.edit(0, text="Mine.")
    assert "not keeping your corrections" in page.notices[0]
    assert records(page.download("#download-checked", "captions.jsonl")) == [("a.webm", 0, 2, "Mine.")]


def test_describe_correct_and_fine_tune(browser, demo_run):
    model = demo_run[0] / "runs/demo"
    for number in range(10):
        video = Path(f"videos/day {number % 2}/clip{number // 2}.mp4")
        video.parent.mkdir(parents=True, exist_ok=True)
        video.write_bytes((demo_run[0] / f"cache/demo/videos/clip{400 + number}.mp4").read_bytes())
    abivirnet.describe("videos", "videos/index.html", model)
    browser.open("videos/index.html")
    corrected = ["a blob wanders"] * 5 + ["a spot rests"] * 5
    for place, text in enumerate(corrected):
        browser.edit(place, text=text)
    captions = browser.download("#download-checked", "captions.jsonl")
    changes = {"INIT_MODEL": model, "FEATURE_NAMES": ["pixels"], "MAX_UPDATES": 120, "EVAL_EACH": 120, "LR": 0.02}
    tuned = abivirnet.train(abivirnet.load_settings(PRESET="finetune", VIDEOS="videos", CAPTIONS=captions, **changes))
    said = [abivirnet.caption(video, tuned) for video in sorted(Path("videos").rglob("*.mp4"))]
    assert sum(one == other for one, other in zip(said, corrected, strict=True)) >= 8  # two are held out
