"""Playing a moment on the collection page, on any screen and from any server."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from selenium.webdriver import Keys

from abivirnet.report.cues import Cue, vtt_lines
from tests.browsing import MARKUP, NAME
from tests.support import write_video

MANY = {"a.webm": [Cue(start, start + 1, f"Shot {start}.", 0.5) for start in range(12)]}
UNPLAYABLE = {"old.avi": ("mpeg4", "in the AVI format"), "phone.mp4": ("libx265", "HEVC video")}


def plays_from(browser, seconds):
    browser.wait_for(lambda: seconds + 0.05 < browser.player("currentTime") < seconds + 20)
    return browser.player("videoWidth") > 0 and not browser.texts("#fault")


def subtitles(browser):
    return browser.run(
        "const [track] = document.querySelector('video').textTracks;"
        "return [track.mode, ...[...track.activeCues].map((cue) => cue.getCueAsHTML().textContent)]"
    )


def test_the_keyboard_opens_a_hit_in_another_video_at_its_moment(page):
    page.type("#search", "cat\n")
    assert plays_from(page, 30) and "deeper" in page.player("currentSrc")
    assert page.texts("#now") == page.texts("[aria-current] .text") == ["A cat sleeps."]


def test_playing_on_announces_the_next_cue_and_full_screen_shows_it(page):
    page.click(".cue", 0)
    page.run("document.querySelector('video').requestFullscreen()")
    page.wait_for(lambda: subtitles(page) == ["showing", "A man is in a café. (?)"])
    assert page.run("return document.fullscreenElement.tagName") == "VIDEO"
    page.run("return document.exitFullscreen()")
    page.wait_for(lambda: page.texts("#now") == ["A man is in a café. (?)"])


def test_subtitles_that_were_turned_off_come_back_as_those_of_the_new_video(page):
    page.player("textTracks[0].mode = 'disabled'")
    page.click(".cue", 3)
    page.player("textTracks[0].mode = 'showing'")
    page.wait_for(lambda: subtitles(page) == ["showing", "A cat sleeps."])


def test_a_copy_that_cannot_be_written_is_an_error_that_does_not_cost_the_page(browser, write_page, caplog):
    write_video("old.avi", 50, "mpeg4")
    Path("playable-copies").touch()
    browser.open(write_page({"old.avi": [Cue(0, 2, "One.", 1)]}, "all.html"))
    browser.wait_for(lambda: "no copy of it could be written" in "".join(browser.texts("#fault")))
    assert caplog.records[-1].levelname == "ERROR" and "the playable copy of old.avi" in caplog.text


def test_a_link_opens_that_moment(page):
    page.click(".cue", 3)
    assert plays_from(page, 30)
    page.run("const player = document.querySelector('video'); player.pause(); player.currentTime = 42.5")
    page.click("#copy-link")
    links = {42.5: page.driver.current_url, 30: page.all(".cue")[3].get_attribute("href")}
    for seconds, link in links.items():
        page.visit("about:blank")
        page.visit(link)
        page.wait_for(lambda: page.player("readyState") >= 2)
        assert page.player("currentTime") == pytest.approx(seconds, abs=0.01)
        assert page.texts("#playing, [aria-current] .text") == [f"deeper/{NAME}", "A cat sleeps."]
    page.open("pages/all.html", "#video=other.mp4")
    page.wait_for(lambda: "other.mp4, which is not on this page" in "".join(page.notices))


@pytest.mark.parametrize("name", UNPLAYABLE)
def test_what_browsers_cannot_play_gets_a_copy_once(browser, write_page, name):
    descriptions = {str(write_video(name, 250, UNPLAYABLE[name][0])): [Cue(0, 4, "One.", 1), Cue(4, 10, "Two.", 1)]}
    write_page(descriptions)
    (copy,) = Path("pages/playable-copies").iterdir()
    written = copy.stat().st_mtime_ns
    browser.open(write_page(descriptions))
    browser.click("video")
    assert plays_from(browser, 0)
    browser.click(".cue", 1)
    assert plays_from(browser, 4) and copy.stat().st_mtime_ns == written


@pytest.mark.parametrize("name", UNPLAYABLE)
def test_without_copies_it_opens_on_what_plays_and_explains_the_rest(browser, write_page, name):
    codec, cause = UNPLAYABLE[name]
    write_video(name, 50, codec, sound="aac" if codec == "libx265" else None)  # HEVC's sound would play over black
    browser.open(write_page({name: [Cue(0, 2, "One.", 1)], "z.webm": [Cue(0, 2, "Two.", 1)]}, playable_copies=False))
    assert browser.texts("#playing") == ["z.webm"] and not Path("pages/playable-copies").exists()
    browser.click(".cue", 0)
    browser.wait_for(lambda: browser.texts("#fault"))
    assert f"{name} is {cause}" in browser.texts("#fault")[0] and "--no-playable-copies" in browser.texts("#fault")[0]


def test_a_video_that_has_moved_is_named(page):
    Path(f"videos/deeper/{NAME}").unlink()
    page.click(".cue", 3)
    page.wait_for(
        lambda: f"{NAME} cannot be played. The page looks for it at ../videos/" in "".join(page.texts("#fault"))
    )
    page.click(".cue", 1)
    assert plays_from(page, 2)


@pytest.fixture
def served(page):
    """The page, from the server of `python -m http.server`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=Path.cwd())) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.visit(f"http://127.0.0.1:{server.server_port}/pages/all.html")
        yield page
        server.shutdown()


def test_a_cue_plays_from_its_start_with_a_server_that_takes_no_ranges(served):
    served.click(".cue", 3)
    assert plays_from(served, 30)


def test_the_seek_bar_works_with_such_a_server_once_the_video_plays(served):
    served.click("video")
    served.wait_for(lambda: served.player("src").startswith("blob:") and served.player("currentTime") > 0.1)
    served.player("currentTime = 40")
    assert plays_from(served, 40)


def test_a_paused_videos_subtitle_is_not_drawn_over_the_next(page):
    def drawn():
        """The browser's own elements inside the player."""
        video = page.driver.execute_cdp_cmd("Runtime.evaluate", {"expression": "document.querySelector('video')"})
        whole = {"objectId": video["result"]["objectId"], "depth": -1, "pierce": True}
        return str(page.driver.execute_cdp_cmd("DOM.describeNode", whole))

    page.wait_for(lambda: "A woman sings." in drawn())
    page.click(".cue", 3)
    page.wait_for(lambda: "A cat sleeps." in drawn())
    assert "A woman sings." not in drawn()


def test_a_video_too_large_to_load_from_such_a_server_says_so(served):
    page = Path("pages/all.html").read_text("utf-8").replace("LOADED = 500e6", "LOADED = 500")
    Path("pages/small.html").write_text(page, "utf-8")  # under its old name, the browser's cached page may be used
    served.visit(served.driver.current_url.replace("all.html", "small.html"))
    served.click(".cue", 3)
    served.wait_for(lambda: "plays only from its start. Open the page as a file" in "".join(served.texts("#fault")))


# A phone on its side, two windows at 200% zoom, and a phone upright.
@pytest.mark.parametrize("screen", [(667, 375), (640, 400), (512, 384), (390, 844)])
def test_the_player_never_hides_the_cue_that_has_the_focus(browser, write_page, screen):
    browser.resize(*screen)
    browser.open(write_page(MANY))
    browser.run("document.querySelector('summary').focus()")
    hidden = []
    for keys, presses in (([Keys.TAB], 24), ([Keys.SHIFT, Keys.TAB, Keys.NULL], 25)):
        for _ in range(presses):
            browser.driver.switch_to.active_element.send_keys(*keys)
            if not browser.is_in_view(focused := browser.driver.switch_to.active_element):
                hidden.append(focused.text)
    assert not hidden and focused.tag_name != "body"


def test_captions_and_names_stay_text(page):
    assert MARKUP in page.texts(".text") and page.texts(".about")[2].startswith(f"deeper/{NAME} ")
    page.click(".cue", 2)
    page.wait_for(lambda: subtitles(page) == ["showing", MARKUP])
    assert page.texts("#now") == [MARKUP]
    assert page.driver.title == "videos: descriptions" and not page.all("b, img[src=x]")


def test_a_browser_takes_the_webvtt_as_a_descriptions_track(page):
    script = """const [text, done] = arguments, track = document.createElement('track');
        Object.assign(track, {kind: 'descriptions', src: URL.createObjectURL(new Blob([text], {type: 'text/vtt'}))});
        track.onload = () => done([...track.track.cues].map(c => [c.startTime, c.getCueAsHTML().textContent]));
        track.onerror = () => done(null);
        document.querySelector('video').crossOrigin = 'anonymous';
        document.querySelector('video').append(track); track.track.mode = 'hidden';"""
    text = "\n".join(vtt_lines([Cue(0, 1, MARKUP, 1), Cue(3601.25, 3602, "a\n\nb", 1)]))
    assert page.driver.execute_async_script(script, text) == [[0, MARKUP], [3601.25, "a b"]]


def test_it_is_accessible_with_everything_open(page):
    Path("videos/a.webm").unlink()
    page.reload()
    page.click("summary")
    page.click(".edit", 1)
    page.submit("delete")
    page.click(".edit", 0)
    page.type("[name=end]", "soon\n")
    page.wait_for(lambda: len(page.texts(".notice")) == 2)
    assert page.accessibility_faults() == []
