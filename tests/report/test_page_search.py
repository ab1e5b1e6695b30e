"""Finding a moment on the collection page."""

import numpy as np

from abivirnet.data.captions import read_captions
from abivirnet.report.cues import Cue
from abivirnet.report.embeddings import clip_embedding, packed
from abivirnet.report.keywords import find_keywords
from tests.support import SHARED, needs_shared

TEXTS = [
    "A man is walking his dog.",
    "Two dogs are running.",
    "A puppy sleeps.",
    "A woman is catching a ball.",
    "A cat is in a café.",
    "A man is riding.",
    "一只狗在公园里跑步。",
]
WALKING, RUNNING, PUPPY, CATCHING, CAT, RIDING, CHINESE = TEXTS
SEEN = {RUNNING: ("dog", "grass"), RIDING: ("segway", "street", "grass", "riding scooter")}
NAMED = "It is raining."

SEARCHES = {
    "dogs": [RUNNING, WALKING, PUPPY],
    "the dog": [RUNNING, WALKING, PUPPY],
    "puppy": [PUPPY, RUNNING, WALKING],
    "kittens": [CAT],
    "MAN": [RIDING, WALKING],
    "riding segway": [RIDING],
    "scooter": [RIDING],
    "men": [RIDING, WALKING],
    "women": [CATCHING],
    "ran": [RUNNING],
    "cat": [CAT],
    "catc": [CATCHING],
    "runs": [RUNNING],
    "cafe": [CAT],
    "man's dog": [WALKING, RUNNING, RIDING, PUPPY],
    "segways": [RIDING],
    "grass": [RUNNING, RIDING],
    "公园": [CHINESE],
    "holidays": [NAMED],
    "HOLIDAY_2024": [NAMED],
    "day": [],
    "webm": [],
    "constructor (.*": [],
    "the": [*TEXTS, NAMED],
}


def test_stems_related_words_keywords_and_names_are_found_best_first(browser, write_page, monkeypatch):
    monkeypatch.setattr("abivirnet.report.collection.find_keywords", lambda embedding: SEEN.get(embedding.decode(), ()))
    cues = [Cue(start, start + 1, text, 0.5, embedding=text.encode()) for start, text in enumerate(TEXTS)]
    browser.open(write_page({"v/1.webm": cues, "v/Holiday_2024.webm": [Cue(0, 1, NAMED, 0.5)]}))
    found = {}
    for query in SEARCHES:
        browser.type("#search", query)
        found[query] = browser.texts(".text")
    assert found == SEARCHES
    browser.type("#search", "segway")
    assert browser.texts("#found, .seen") == ["Found 1 of 8 descriptions", "Looks like: segway"]
    browser.search("running")
    browser.edit(0, text="Two foxes are running.")
    assert (browser.search("dog"), browser.search("grass")[0]) == ([WALKING, PUPPY], "Two foxes are running.")


def test_thousands_of_cues_come_a_page_at_a_time_and_all_are_searched(browser, write_page):
    path = write_page({"a.webm": [Cue(n / 50, (n + 1) / 50, f"Shot {n}.", 0.5) for n in range(2050)]})
    browser.open(path)
    browser.click("#later")
    assert browser.texts(".text") == [f"Shot {start}." for start in range(100, 200)]
    browser.type("#search", "2049")
    assert browser.texts(".text") == ["Shot 2049."]
    browser.open(path, "#video=a.webm&t=24.69")
    browser.wait_for(lambda: browser.texts("[aria-current] .text, #page") == ["Shot 1234.", "Page 13 of 21"])


@needs_shared
def test_keywords_name_what_people_saw_far_more_often_than_in_other_clips():
    references = read_captions([SHARED / "msrvtt/test_videodatainfo.json"]).captions
    with np.load(SHARED / "msrvtt/siglip_test.npz") as features:
        keywords = [set(find_keywords(packed(clip_embedding(features[clip])))) for clip in references]
    said = [set(" ".join(captions).split()) for captions in references.values()]
    own, others = (np.mean(list(map(len, map(set.intersection, keywords, one)))) for one in (said, said[::-1]))
    assert own > 2 and own > 5 * others
