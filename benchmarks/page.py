"""Measures the collection page in Chromium: how well it finds Kinetics' actions, and how quick it is.

Run it from the repository as `python -m benchmarks.page DATA`. It needs the `test` extra.
"""

import argparse
import random
import statistics
import tempfile
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import abivirnet
from abivirnet.report.collection import PageOptions, collection_lines
from abivirnet.report.cues import Cue
from tests.browsing import Browser, start_chromium

REPEATS = 5
CUES_A_VIDEO = 25
TYPED = "a man is playing football"

# Times end once the browser has drawn the result.
DRAWN = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));"
SEARCH = "const box = document.getElementById('search'); const start = performance.now();"
TYPE = f"{SEARCH} box.value = arguments[0]; box.dispatchEvent(new Event('input')); {DRAWN}"


def write_page(described: dict[Path, list[Cue]], folder: Path) -> Path:
    """The videos are linked under bare numbers, so their names give nothing away."""
    folder.mkdir()
    links = [folder / f"{number}.mp4" for number in range(len(described))]
    for link, video in zip(links, described, strict=True):
        link.symlink_to(video.absolute())
    lines = collection_lines(zip(map(str, links), described.values(), strict=True), folder, PageOptions(False))
    (folder / "index.html").write_text("".join(lines), "utf-8")
    return folder / "index.html"


def right_in_ten(browser: Browser, described: dict[Path, list[Cue]], folder: Path) -> dict[str, int]:
    actions = [video.parent.name for video in described]
    browser.open(write_page(described, folder))
    right = {}
    for action in sorted(set(actions)):
        browser.type("#search", action.replace("_", " "))
        clips = dict.fromkeys(int(about.partition(".")[0]) for about in browser.texts(".about"))
        right[action] = sum(actions[clip] == action for clip in islice(clips, 10))
    return right


def milliseconds(browser: Browser, page: Path) -> tuple[float, float, float, float]:
    """To open it, to answer the first key, which builds the index, and the median and the slowest of the others."""
    browser.driver.get("about:blank")
    browser.open(page)
    opened = browser.run(f"{DRAWN} return performance.now()")
    timed = f"{TYPE} return performance.now() - start"
    typed = [TYPED[:length] for length in range(3, len(TYPED) + 1)]  # "a" alone is not searched for
    first, *keys = (browser.run(timed, text) for text in typed)
    return opened, first, statistics.median(keys), max(keys)


def repeated(described: dict[Path, list[Cue]], count: int) -> dict[Path, list[Cue]]:
    """That many of the real cues, with their thumbnails and keywords."""
    cues = cycle(cue for cues in described.values() for cue in cues)
    return {
        video: [replace(next(cues), start=4 * place, end=4 * place + 4) for place in range(CUES_A_VIDEO)]
        for video in islice(described, count // CUES_A_VIDEO)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds kinetics/ACTION/*.mp4")
    parser.add_argument("--cache", default="cache")
    parser.add_argument("--all-frames", action="store_true")
    parser.add_argument("--only", choices=("search", "speed"))
    arguments = parser.parse_args()
    found = abivirnet.describe(arguments.data / "kinetics", cache=arguments.cache, all_frames=arguments.all_frames)
    pairs = list(found.items())
    random.Random(0).shuffle(pairs)  # so that ties favour no action
    described = {Path(video): cues for video, cues in pairs}
    with tempfile.TemporaryDirectory() as name, start_chromium() as driver:
        scratch = Path(name)
        browser = Browser(driver, scratch)
        bare = {video: [replace(cue, keywords=()) for cue in cues] for video, cues in described.items()}
        for kind, shown in {"Captions and keywords": described, "Captions alone": bare}.items():
            if arguments.only != "speed":
                right = right_in_ten(browser, shown, scratch / kind)
                print(f"{kind}: {statistics.mean(right.values()):.2f} right in the first 10. {right}")
        for count in (500, 5000):
            if arguments.only != "search":
                page = write_page(repeated(described, count), scratch / str(count))
                times = map(statistics.median, zip(*(milliseconds(browser, page) for _ in range(REPEATS)), strict=True))
                report = "opens in {:.0f} ms; first key {:.0f} ms; later keys {:.0f} ms, at most {:.0f}".format(*times)
                print(f"{count:,} cues, {page.stat().st_size / 1e6:.1f} MB: {report}")


if __name__ == "__main__":
    main()
