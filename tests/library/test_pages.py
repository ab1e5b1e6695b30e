"""The served page and, where it has the same feature, the exported one. Each test runs in Chromium and in Firefox."""

import json
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
import srt
from selenium.webdriver.support.expected_conditions import alert_is_present
from selenium.webdriver.support.wait import WebDriverWait

import abivirnet
from abivirnet.data.captions import read_captions
from abivirnet.data.features.identity import frames_key
from abivirnet.report.attention import Explanation, save_explanations
from abivirnet.report.cues import Cue
from abivirnet.server import upload_worker
from tests.browsing import MARKUP, NAME, Browser, in_both_browsers, start_browser
from tests.libraries import correct, export, fill, serving, stored_cues, write_unique_video
from tests.support import write_video

pytestmark = [in_both_browsers, pytest.mark.usefixtures("colour_looks")]

SINGS = Cue(0, 2, "A woman sings.", 0.6)
DESCRIBED = {
    "videos/a2.webm": [SINGS, Cue(2, 7, "Two dogs run.", 0.1), Cue(30, 40, "A bird flies.", 0.2)],
    f"videos/b 2/{NAME}": [Cue(0, 30, MARKUP, 0.5), Cue(30, 60, "A cat sleeps.", 0.3)],
}


@pytest.fixture
def model(monkeypatch):
    """It stops halfway through each video, until `may_finish` is set."""

    def describe(captioner, video, advance):
        while not may_finish.wait(0.02):
            advance(5, 10)
        return [Cue(0, 2, f"Two dogs, in {video.stat().st_size} bytes.", 0.5)]

    may_finish = threading.Event()
    monkeypatch.setattr(upload_worker, "describe_video", describe)
    return may_finish


@pytest.fixture
def server(model):
    with serving(fill(DESCRIBED)) as served:
        yield served


@pytest.fixture
def served(browser, server):
    browser.visit(server.url)
    return browser


@pytest.fixture(params=["served", "exported"])
def page(browser, request):
    if request.param == "served":
        return request.getfixturevalue("served")
    browser.open(export(fill(DESCRIBED)))
    return browser


def test_a_second_profile_sees_a_correction_after_a_restart_and_cannot_overwrite_one_unseen(
    served, server, request, tmp_path
):
    served.edit(0, text=MARKUP, end="1.5")
    server.stop()
    server.start()
    with start_browser(request.node.callspec.params["browser"], tmp_path) as driver:
        other = Browser(driver, tmp_path)
        other.visit(server.url)
        assert other.texts(".about, .text")[:2] == ["a2.webm · 0:00 to 0:01.5 · corrected", MARKUP]
        served.click(".edit", 0)
        served.type("[name=text]", "Mine.")
        other.edit(0, text="Theirs.")
        served.submit()
        assert 'someone else made it "Theirs."' in served.texts(".editor .notice")[0]
        assert stored_cues()["a2.webm"][0][2] == "Theirs."
        served.submit()
        other.wait_for(lambda: other.texts(".text")[0] == "Mine.")
        assert driver.title == "family.library" and not other.all("b, img[src=x]")


def test_subtitles_after_a_reload_are_those_of_the_video_that_was_edited(page):
    page.edit(4, text="Mine.")
    page.reload()
    page.run(
        "window.names = []; HTMLAnchorElement.prototype.click = function () { names.push([this.download, this.href]) }"
    )
    page.run("document.getElementById('downloads').open = true")
    page.click("#download-srt")
    page.wait_for(lambda: page.run("return names.length"))
    name, text = page.run("return fetch(names[0][1]).then((file) => file.text()).then((text) => [names[0][0], text])")
    assert name == NAME.replace("webm", "descriptions.srt") and list(srt.parse(text))[1].content == "Mine."


def test_restoring_the_models_can_be_undone_even_after_a_reload(page):
    page.edit(0, text="Mine.", end="1")
    page.click(".edit", 0)
    page.submit("discard")
    page.reload()
    assert page.texts(".text, .undo")[:2] == ["A woman sings.", "Bring back: Mine."]
    page.click(".undo")
    page.wait_for(lambda: page.texts(".about, .text")[:2] == ["a2.webm · 0:00 to 0:01 · corrected", "Mine."])


def test_times_stay_inside_the_video_show_their_fractions_and_keep_their_order(page):
    page.edit(1, end="99:00")
    assert page.texts(".editor .notice")[0].startswith("The video ends at 1:0")
    page.submit("cancel")
    page.edit(2, start=".5", end="1.25")
    page.wait_for(lambda: page.texts(".text")[:3] == ["A woman sings.", "A bird flies.", "Two dogs run."])
    assert page.texts(".about")[1] == "a2.webm · 0:00.5 to 0:01.25 · corrected"
    assert page.run("return document.activeElement.ariaLabel") == "Edit: A bird flies."


def test_a_digit_matches_no_names_and_old_words_match_nothing(page):
    assert page.search("2 dogs") == ["Two dogs run."]
    page.edit(0, text="Two foxes run.")
    assert page.search("bird") == ["A bird flies."]
    page.click(".edit", 0)
    page.submit("delete")
    assert [page.search(query) for query in ("dogs", "fox", "bird")] == [[], ["Two foxes run."], []]
    assert page.texts("#found") == ["Nothing fits, among 5 descriptions"]


@pytest.mark.parametrize("height", [553, 400])
def test_the_chosen_video_plays_on_a_small_screen(page, height):
    page.resize(375, height)
    page.run("document.querySelector('#cues li:last-child').scrollIntoView({block: 'end'})")
    page.click(".cue", 4)
    page.wait_for(lambda: page.player("currentTime") > 30.05 and page.is_in_view(page.all("video")[0]))


def test_a_finishing_upload_disturbs_nothing(served, model):
    served.choose("#upload", write_unique_video("new.webm", 3))
    served.wait_for(lambda: "Describing new.webm" in served.notices)
    served.search("dogs")
    served.click(".cue")
    served.click(".edit")
    served.type("[name=text]", "Half a senten")
    served.wait_for(lambda: served.player("currentTime") > 2.05)
    model.set()
    served.wait_for(lambda: served.notices == ["Ready: new.webm"])
    served.press("ce")
    assert served.all("[name=text]")[0].get_attribute("value") == "Half a sentence"
    assert served.all("#search")[0].get_attribute("value") == "dogs"
    assert not served.player("paused") and served.texts("#playing") == ["a2.webm"]
    served.submit("cancel")
    served.wait_for(lambda: len(served.texts(".text")) == 2)
    served.answer("Ready", "Show")
    served.wait_for(lambda: served.texts("#playing") == ["new.webm"] and not served.notices)


def test_an_upload_is_cancelled_retried_finished_after_a_restart_and_removed(served, server, model):
    served.choose("#upload", write_unique_video("new.webm", 3))
    served.wait_for(lambda: "Describing new.webm" in served.notices)
    served.reload()
    served.wait_for(lambda: [bar.get_property("value") for bar in served.all("progress")] == [0.5])
    served.answer("new.webm", "Cancel")
    served.answer("new.webm: Cancelled", "Retry")
    served.wait_for(lambda: "Describing new.webm" in served.notices)
    server.stop()
    model.set()
    server.start()
    served.answer("Ready: new.webm", "Show")
    served.wait_for(lambda: served.texts("#playing") == ["new.webm"])
    for left in (2, 1):
        served.click("#remove")
        WebDriverWait(served.driver, 20, 0.05).until(alert_is_present()).accept()
        served.wait_for(lambda: len(stored_cues()) == left and served.texts("#playing")[0] in stored_cues())  # noqa: B023
    assert not list(Path("family.library/uploads").iterdir()) and all(map(Path.exists, map(Path, DESCRIBED)))


def test_failures_are_on_the_screen_and_a_retry_leaves_the_other_notices(served, server, model):
    served.resize(375, 553)
    Path("large.mp4").write_bytes(bytes(10**6 + 1))
    served.click(".edit", 4)
    served.type("[name=text]", "Mine.")
    server.stop()
    served.choose("#upload", "large.mp4", write_unique_video("new.webm", 3))
    served.wait_for(lambda: len(served.notices) == 3 and "could not be sent" in "".join(served.notices))
    served.submit()
    assert "Not saved. The server does not answer" in served.texts(".editor .notice")[0]
    served.wait_for(
        lambda: served.is_in_view(served.all(".editor .notice")[0]) and served.is_in_view(served.all("#notices")[0])
    )
    model.set()
    server.start()
    served.answer("new.webm", "Retry")
    served.wait_for(lambda: "Ready: new.webm" in served.notices and len(served.notices) == 2)
    assert "large.mp4: It is over the limit" in served.notices[0]
    served.submit()
    served.wait_for(lambda: stored_cues()[f"b 2/{NAME}"][1][2] == "Mine.")


def test_uploads_of_one_name_are_told_apart_and_an_avi_plays(served, server, model):
    model.set()
    for number in (0, 1, 0):
        video = write_video(f"{number}/clip.avi", 50 + number, "mpeg4")
        assert server.ask("/library/uploads", "POST", files={"video": ("../clip.avi", video.read_bytes())}).ok
    served.answer("already in the library, as clip.avi", "Show")
    captions = served.download("#download-all", "captions.jsonl")
    assert {video for video, _ in read_captions([captions]).spans.values()} > {"clip", "clip (2)"}
    assert sorted(path.name for path in Path("family.library/uploads").iterdir()) == ["clip (2).avi", "clip.avi"]
    if not served.player("canPlayType('video/mp4; codecs=avc1.42E01E')"):
        pytest.skip("this browser has no H.264 decoder")
    served.player("play()")
    served.wait_for(lambda: served.player("currentTime") > 0.1 and served.player("videoWidth"))
    assert served.texts("#playing") == ["clip.avi"] and not served.texts("#fault")


def test_corrections_go_from_an_exported_page_to_the_library_and_back(browser):
    library = fill(DESCRIBED)
    correct(library, "videos/a2.webm", SINGS, text="The library's.")
    browser.open(export(library))
    for text in ("The page's.", "The page's again."):
        browser.edit(0, text=text, start="0.25")
        assert abivirnet.correct(browser.download("#save-corrections", "corrections.json"), library.folder) == 1
    browser.click(".edit", 1)
    browser.submit("delete")
    shutil.copy(browser.download("#save-corrections", "corrections.json"), ".")
    with serving(library) as server:
        browser.visit(server.url)
        browser.choose("#load-corrections", "corrections.json")
        browser.wait_for(lambda: browser.texts(".deleted .text") == ["Two dogs run."])
        browser.edit(0, text="The server's.")
    browser.open(export(library))
    assert stored_cues()["a2.webm"] == [(0.25, 2, "The server's."), (30, 40, "A bird flies.")]
    assert browser.texts(".text")[:2] == ["The server's.", "A bird flies."] and not browser.notices


def test_what_the_released_pages_left_in_the_browser_is_carried_over(served, server, model):
    """The first is as a page of `describe` stored it, and the second as the server's front page did."""
    video = write_unique_video("old.webm", 3)
    original = {"start": 0, "end": 2, "text": "A woman sings.", "confidence": 0.6}
    item = json.dumps(
        {"start": 0.5, "end": 2, "text": "Mine.", "checked": True, "deleted": False, "original": original}
    )
    keys = f"{frames_key(Path('videos/a2.webm'))[:16]}/a2.webm", f"{video.stat().st_size}-1700000000000/old.webm"
    for key in keys:
        served.run("localStorage.setItem(...arguments)", f"abivirnet/corrections/v1/{key}/0-2", item)
    served.reload()
    assert served.texts(".text")[0] == "Mine." and "has corrections of old.webm" in served.notices[-1]
    served.edit(0, text="Later.")
    model.set()
    served.choose("#upload", video)
    served.wait_for(lambda: stored_cues().get("old.webm") == [(0.5, 2, "Mine.")])
    served.reload()
    assert served.texts(".text")[0] == "Later." and "two corrections" not in "".join(served.notices)


def test_the_list_of_routes_needs_no_internet_and_attention_says_when_nothing_stands_out(browser, server):
    browser.visit(f"{server.url}/docs")
    assert "GET /find" in browser.texts("h2") and not browser.run("return performance.getEntriesByType('resource')")
    even, peaked = (Explanation("a", "dog", ["dog"], np.array([shares]), [], []) for shares in ([0.5, 0.5], [0.9, 0.1]))
    for explanation, count in ((even, 1), (peaked, 0)):
        save_explanations([explanation], Path(f"{count}.html"), overwrite=False)
        browser.open(f"{count}.html")
        assert browser.texts("body")[0].count("No frame stands out") == count


def test_a_link_opens_a_later_page(browser, model):
    library = fill(
        {name: [Cue(n / 4, (n + 1) / 4, f"{name} {n}", 0.5) for n in range(130)] for name in ("a.webm", "b.webm")}
    )
    with serving(library) as server:
        browser.visit(f"{server.url}/#video=b.webm&t=20.1")
        assert browser.texts("[aria-current] .text, #page") == ["b.webm 80", "Page 3 of 3"]
        browser.click("#earlier")
        browser.wait_for(lambda: browser.texts(".text")[0] == "a.webm 100")
