"""The attention picture and a run's report."""

import csv
import io
import json
import math
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import abivirnet
from abivirnet.report.attention import Explanation
from abivirnet.report.axes import Axis
from abivirnet.runs.examples import choose_examples
from tests.browsing import MARKUP, NAME
from tests.support import texture, write_video

ATTENTION = np.array([[0.7, 0.2, 0.1], [0.1, 0.1, 0.8]])
NEARLY_EVEN = np.array([[0.34, 0.33, 0.33], [0.32, 0.33, 0.35]])
PEAK_COLOUR = 31, 95, 208


def heights(browser):
    return np.array([bar.rect["height"] for bar in browser.all(".bar")])


def test_attention_as_a_page(browser):
    frames = [texture(seed) for seed in range(3)]
    Explanation(NAME, MARKUP, ["<b>", "runs"], ATTENTION, frames, [0.5, 1.5, 2.5]).save("look.HTML")
    browser.open("look.HTML")
    tall = heights(browser)
    assert tall / tall.max() == pytest.approx(ATTENTION.ravel() / 0.8, abs=0.03)
    assert browser.texts("h2, tbody th") == [MARKUP, "<b>", "runs"]
    assert browser.texts(".time, .lead") == ["0.5 s", "1.5 s", "2.5 s", "2.1\u00d7", "2.4\u00d7"]
    assert len(browser.all("img")) == 3 and browser.accessibility_faults() == []

    Explanation("a.mp4", "it runs", ["it", "runs"], NEARLY_EVEN, frames).save("even.html")
    browser.open("even.html")
    assert not browser.all(".peak") and heights(browser).max() < tall.max() / 2


def test_attention_as_a_picture_has_each_peak_under_its_frame_and_none_for_even_weights():
    frames = [np.full((40, 60, 3), colour, "uint8") for colour in ((255, 0, 0), (0, 255, 0), (255, 0, 255))]
    explanation, even = (
        Explanation("a.mp4", "it runs", ["it", "runs"], one, frames) for one in (ATTENTION, NEARLY_EVEN)
    )
    picture, plain = (np.asarray(Image.open(io.BytesIO(one._repr_png_()))) for one in (explanation, even))
    columns = [(picture == frame[0, 0]).all(-1).any(0) for frame in frames]
    dark = [np.flatnonzero((picture[:, column] == PEAK_COLOUR).all(-1).mean(1) > 0.6) for column in columns]
    assert len(dark[1]) == 0 and dark[0].max() < dark[2].min()
    assert len(dark[0]) / len(dark[2]) == pytest.approx(7 / 8, abs=0.05)
    assert not (plain == PEAK_COLOUR).all(-1).any()
    with pytest.raises(abivirnet.AbivirnetError, match=r"\.png or \.html"):
        explanation.save("look.pdf")


def test_each_frame_has_the_time_at_which_it_is_shown(demo_run):
    times = [0, 40, 100, 900, 1000, 2500, 2600, 4000]
    explanation = abivirnet.explain(write_video("uneven.mkv", 8, times=times), demo_run[0] / "runs/demo")
    numbers = [int(((frame[16, 4::8, 0] > 127) << np.arange(12)).sum()) for frame in explanation.frames]
    assert explanation.times == pytest.approx([times[number] / 1000 for number in numbers])


@pytest.fixture
def run(demo_run):
    return demo_run[0] / "runs/demo"


@pytest.fixture
def report(browser, run):
    Path("moved.html").write_bytes((run / "report.html").read_bytes())
    browser.open("moved.html")
    return browser


def test_each_score_has_its_usual_name_a_meaning_and_its_own_axis(report, run):
    scores = json.loads((run / "test_scores.json").read_text())
    assert {"BLEU-4", "ROUGE-L", "CIDEr"} < set(report.texts(".score h3")) and len(report.all(".score")) == len(scores)
    for name, value in scores.items():
        card = f".score[data-metric={name}]"
        ticks = [float(label.replace(",", "")) for label in report.texts(f"{card} .tick")]
        first, *_, last = (float(tick.get_attribute("x")) for tick in report.all(f"{card} .tick"))
        drawn = np.interp(
            float(report.all(f"{card} circle")[0].get_attribute("cx")), [first, last], [ticks[0], ticks[-1]]
        )
        assert float(report.texts(f"{card} .figure")[0].split()[0]) == pytest.approx(value, abs=0.006)
        assert drawn == pytest.approx(value, abs=ticks[-1] / 500) and report.texts(f"{card} .meaning")[0]
        assert ticks[-1] == 100 or not name.startswith("Bleu")
    assert "100%" in report.texts("#diversity .figure")


def test_both_losses_share_a_chart_that_marks_the_update_that_the_run_kept(report, run):
    with (run / "history.csv").open() as file:
        history = list(csv.DictReader(file))
    chart = report.all("figure")[0]
    for line, column in (("training", "train_perplexity"), ("validation", "perplexity")):
        points = chart.find_elements("css selector", f"g.{line} circle")
        drawn = [float(point.get_attribute("textContent").split()[0]) for point in points]
        assert drawn == pytest.approx([math.log(float(row[column])) for row in history], rel=1e-3)
    (kept,) = (point for point, row in zip(points, history, strict=True) if float(row["kept"]))
    assert chart.find_element("css selector", "line.kept").get_attribute("x1") == kept.get_attribute("cx")
    assert max(map(float, report.texts("figure:nth-of-type(3) .tick"))) <= 100  # BLEU


def test_no_perfect_caption_is_among_the_worst(report):
    assert report.all("#best article") and report.texts("#worst h2")
    for example in report.all("#worst article"):
        references = [one.get_attribute("textContent") for one in example.find_elements("css selector", "li")]
        assert example.find_element("css selector", "h3").text not in references
    assert report.run("return [...document.images].every(image => image.naturalWidth)")


def test_the_worst_are_behind_the_best_and_not_perfect():
    ciders = np.array([5.0, 5, 5, 5, 5, 5, 1, 2, 3])
    assert choose_examples(ciders, ciders == 1)["Worst"].tolist() == [7, 8]
    assert len(choose_examples(np.array([3.0, 2, *[0] * 18]), np.zeros(20, bool))["Worst"]) == 4


@pytest.mark.parametrize("values", [[99.7, 100], [100, 100], [0, 0], [0.001, 97], [math.nan]])
def test_an_axis_covers_its_values_and_stops_at_the_most_that_there_can_be(values):
    axis = Axis(values, most=100)
    assert float(axis.ticks[-1].label) <= 100 and 2 <= len(axis.ticks) <= 7
    assert all(0 <= axis.place(value) <= 1 for value in values if math.isfinite(value))


def test_the_report_is_accessible_and_no_table_is_cut_off_on_a_phone(report):
    report.resize(390, 844)
    rights = report.run(
        "return [...document.querySelectorAll('table, dd, svg')].map(one => one.getBoundingClientRect().right)"
    )
    assert max(rights) <= 390
    assert report.accessibility_faults() == []
