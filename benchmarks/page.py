"""Times the served and the exported page in Chromium, at several sizes of library. It needs the `test` extra.

Run it from the repository as `python -m benchmarks.page LIBRARY`. It repeats the cues of that library.
"""

import argparse
import statistics
import tempfile
from dataclasses import replace
from itertools import cycle
from pathlib import Path, PurePath

from abivirnet.library.cues import read_cues
from abivirnet.library.database import Library
from abivirnet.library.videos import File, add_video, select_videos
from abivirnet.report.collection import PageOptions, collection_lines
from abivirnet.report.cues import Cue
from tests.browsing import Browser, start_chromium
from tests.libraries import serving

REPEATS = 9
CUES_A_VIDEO = 25

# It ends once the browser has drawn the first hundred cues.
OPENED = """while (document.body.ariaBusy) await new Promise((done) => setTimeout(done, 2));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now()"""


def repeated(source: Library, count: int, folder: Path) -> dict[str, list[Cue]]:
    """That many of the real cues, with their thumbnails, under links to one video."""
    with source.reading() as database:
        videos = list(select_videos(database, "NOT is_gone"))
        cues = cycle([cue for video in videos for cue in read_cues(database, video.id)])
    folder.mkdir()
    links = [folder / f"{number}.mp4" for number in range(count // CUES_A_VIDEO)]
    for link in links:
        link.symlink_to(videos[0].path)
    return {str(link): [replace(next(cues), start=4 * n, end=4 * n + 4) for n in range(CUES_A_VIDEO)] for link in links}


def library_of(described: dict[str, list[Cue]], folder: Path) -> Library:
    library = Library.open_or_make(folder)
    for number, (video, cues) in enumerate(described.items()):
        path = Path(video)
        add_video(library, File(path, PurePath(path.name), f"{path.stat().st_size}-0", f"{number:064}"), "", cues)
    return library


def milliseconds(browser: Browser, url: str) -> float:
    browser.driver.get("about:blank")
    browser.driver.get(url)
    return browser.run(OPENED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    source = Library.open(parser.parse_args().library)
    with tempfile.TemporaryDirectory() as name, start_chromium() as driver:
        scratch = Path(name)
        browser = Browser(driver, scratch)
        small, large = (
            library_of(repeated(source, n, scratch / str(n)), scratch / f"{n}.library") for n in (500, 100_000)
        )
        page = scratch / "page.html"
        page.write_text(
            "".join(collection_lines(repeated(source, 5000, scratch / "page").items(), scratch, PageOptions())), "utf-8"
        )
        with serving(small) as first, serving(large) as second:
            urls = {"Served, 500 cues": first.url, "Served, 100,000 cues": second.url}
            urls[f"Exported, 5,000 cues in {page.stat().st_size / 1e6:.1f} MB"] = page.as_uri()
            rounds = [[milliseconds(browser, url) for url in urls.values()] for _ in range(REPEATS)]
        for title, times in zip(urls, zip(*rounds, strict=True), strict=True):
            print(f"{title}: opens in {statistics.median(times):.0f} ms ({min(times):.0f} to {max(times):.0f})")


if __name__ == "__main__":
    main()
