"""The pages, in a browser and from files."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from abivirnet import AbivirnetError
from abivirnet.report.attention import Explanation
from abivirnet.report.cues import Cue, vtt_lines
from abivirnet.report.pages import data_url, player_lines
from tests.support import texture, write_video

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"> --> &amp; '{{7*7}}'"
NAME = '<b>#1 %41 & "é"?.webm'
ATTENTION = np.array([[0.7, 0.2, 0.1], [0.1, 0.1, 0.8]])


def texts(browser, selector):
    return [element.text for element in browser.find_elements("css selector", selector) if element.is_displayed()]


def player(browser, name):
    return browser.execute_script(f"return document.querySelector('video').{name}")


def wait_for(browser, condition):
    WebDriverWait(browser, 20, 0.05).until(lambda _: condition())


@pytest.fixture
def page(browser):
    thumbnail = data_url(texture(0))
    descriptions = {
        "videos/a.webm": [Cue(0, 2, "A woman sings.", 0.5, thumbnail), Cue(2, 60, "A man is in a café.", 0.5)],
        f"videos/deeper/{NAME}": [Cue(0, 30, MARKUP, 0.5), Cue(30, 60, "A cat sleeps.", 0.5, thumbnail)],
        "videos/gone.mp4": [Cue(0, 9, "A bird flies.", 0.5)],
    }
    for video in list(descriptions)[:2]:
        write_video(video, 61, "libvpx-vp9", times=list(range(0, 61_000, 1000)))
    Path("pages").mkdir()
    Path("pages/all.html").write_text("".join(player_lines(descriptions, Path("pages"))), "utf-8")
    browser.get(Path("pages/all.html").absolute().as_uri())
    return browser


@pytest.mark.parametrize(("typed", "found"), [("MAN", ["A man is in a café."]), ("cafe ma", ["A man is in a café."])])
def test_search_matches_the_starts_of_words(page, typed, found):
    page.find_element("id", "search").send_keys(typed)
    assert (texts(page, ".text"), texts(page, "h2")) == (found, ["a.webm"])
    assert texts(page, "[role=status]") == ["Found 1 of 5 descriptions"]


def test_the_keyboard_opens_a_hit_in_another_video_at_its_moment(page):
    page.find_element("id", "search").send_keys("cat")
    ActionChains(page).send_keys(Keys.TAB, Keys.ENTER).perform()
    wait_for(page, lambda: player(page, "readyState") >= 2)
    assert 30 <= player(page, "currentTime") < 55 and "deeper" in player(page, "currentSrc")
    assert texts(page, "[aria-live=polite]") == texts(page, "[aria-current] .text") == ["A cat sleeps."]


def test_a_click_jumps_and_playing_on_announces_the_next_cue(page):
    page.find_elements("css selector", ".cue")[1].click()
    assert player(page, "currentTime") >= 2
    page.find_elements("css selector", ".cue")[0].click()
    wait_for(page, lambda: texts(page, "#now") == ["A man is in a café."])
    page.find_elements("css selector", ".cue")[4].click()
    wait_for(page, lambda: "gone.mp4 cannot be played" in "".join(texts(page, "[role=alert]")))


def test_captions_and_names_stay_text(page):
    assert MARKUP in texts(page, ".text") and f"deeper/{NAME}" in texts(page, "h2")
    page.find_elements("css selector", ".cue")[2].click()
    assert texts(page, "#now") == [MARKUP]
    assert page.title == "videos: descriptions" and not page.find_elements("css selector", "b, img[src=x]")


def test_a_browser_takes_the_webvtt_as_a_descriptions_track(page):
    script = """const [text, done] = arguments, track = document.createElement('track');
        Object.assign(track, {kind: 'descriptions', src: URL.createObjectURL(new Blob([text], {type: 'text/vtt'}))});
        track.onload = () => done([...track.track.cues].map(c => [c.startTime, c.getCueAsHTML().textContent]));
        track.onerror = () => done(null);
        document.querySelector('video').crossOrigin = 'anonymous';
        document.querySelector('video').append(track); track.track.mode = 'hidden';"""
    text = "\n".join(vtt_lines([Cue(0, 1, MARKUP, 1), Cue(3601.25, 3602, "a\n\nb", 1)]))
    assert page.execute_async_script(script, text) == [[0, MARKUP], [3601.25, "a b"]]


def test_attention_as_a_page(browser):
    Explanation(NAME, MARKUP, ["<b>", "runs"], ATTENTION, [texture(n) for n in range(3)]).save("look.HTML")
    browser.get(Path("look.HTML").absolute().as_uri())
    heights = [bar.rect["height"] for bar in browser.find_elements("css selector", ".bar")]
    assert np.array(heights) / max(heights) == pytest.approx(ATTENTION.ravel() / 0.8, abs=0.03)
    assert (texts(browser, "h2"), texts(browser, "tbody th")) == ([MARKUP], ["<b>", "runs"])
    assert len(browser.find_elements("css selector", "img")) == 3


def test_attention_as_a_picture_has_each_peak_under_its_frame():
    frames = [np.full((40, 60, 3), colour, "uint8") for colour in ((255, 0, 0), (0, 255, 0), (255, 0, 255))]
    explanation = Explanation("a.mp4", "it runs", ["it", "runs"], ATTENTION, frames)
    picture = np.asarray(Image.open(io.BytesIO(explanation._repr_png_())))
    columns = [(picture == frame[0, 0]).all(-1).any(0) for frame in frames]
    dark = [np.flatnonzero((picture[:, column] == (31, 95, 208)).all(-1).mean(1) > 0.6) for column in columns]
    assert len(dark[1]) == 0 and dark[0].max() < dark[2].min()
    assert len(dark[0]) / len(dark[2]) == pytest.approx(7 / 8, abs=0.05)
    with pytest.raises(AbivirnetError, match=r"\.png or \.html"):
        explanation.save("look.pdf")


def test_a_runs_report_stands_alone(browser, demo_run):
    run = demo_run[0] / "runs/demo"
    Path("moved.html").write_bytes((run / "report.html").read_bytes())
    browser.get(Path("moved.html").absolute().as_uri())
    shown = {row.split()[0]: float(row.split()[1]) for row in texts(browser, ".scores tbody tr")}
    assert shown == pytest.approx(json.loads((run / "test_scores.json").read_text()), abs=0.006)
    points = len((run / "history.csv").read_text().splitlines()) - 1
    assert len(browser.find_elements("css selector", "figure circle")) == 4 * points
    assert browser.execute_script("return [...document.images].filter(image => image.naturalWidth).length") == 12 * 8
    assert "100%\ncopied from the train split" in texts(browser, "#diversity .card")
