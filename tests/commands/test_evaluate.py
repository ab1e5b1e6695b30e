import json
import shutil
from pathlib import Path

import pytest

import abivirnet
from abivirnet import load_settings
from tests.released import project
from tests.support import SHARED, STORED, needs_shared, write_toy_corpus


@pytest.fixture(autouse=True)
def without_java(monkeypatch):
    monkeypatch.setenv("PATH", "")


def scored(run):
    return json.loads(Path(run, "test_tallies.json").read_text())["clips"]


def test_clips_that_an_edit_moved_out_of_the_train_split_are_not_scored(caplog):
    def split(**ranges):
        for name, numbers in ranges.items():
            Path(f"{name}.txt").write_text("\n".join(f"c{number}" for number in numbers))

    split(train=range(24), val=range(24, 30), test=range(30, 33))
    lists = {name: f"{name}.txt" for name in ("train", "val", "test")}
    settings = load_settings(PRESET="demo", MAX_UPDATES=2, SPLIT_LISTS=lists, **write_toy_corpus())
    shutil.copytree(abivirnet.train(settings), "copy")
    split(test=range(30, 36))  # new clips are no fault
    abivirnet.evaluate(settings)
    assert "trained on" not in caplog.text and len(scored("runs/c-demo")) == 6

    split(train=range(2, 24), test=[0, 1, 30, 31])
    for model in (None, "copy"):
        caplog.clear()
        abivirnet.evaluate(settings, model)
        assert "trained on 2 of these test clips (c0, c1)" in caplog.text
    assert scored("runs/c-demo") == ["c30", "c31"]

    caplog.clear()
    abivirnet.run(settings.model_copy(update={"INIT_MODEL": Path("copy")}))
    assert "trained on 2 of these test clips (c0, c1)" in caplog.text and scored("runs/c-demo-2") == ["c30", "c31"]

    split(test=[0, 1])
    with pytest.raises(abivirnet.AbivirnetError, match="trained on every test clip"):
        abivirnet.evaluate(settings, "copy")


def test_an_edit_is_noticed_in_a_run_of_the_release(caplog):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    with project.videos_at_one_place():
        abivirnet.evaluate(load_settings(**project.FINISHED))
        assert "trained on" not in caplog.text
        Path("captions.jsonl").write_text(Path("captions.jsonl").read_text().replace('"train"', '"test"', 1))
        with pytest.raises(abivirnet.AbivirnetError, match="may have been trained on these test clips"):
            abivirnet.evaluate(load_settings(**project.FINISHED))


def test_a_run_without_receipts_keeps_a_copy_of_what_it_replaces():
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    Path("runs/captions/test_captions.txt").write_text("corrected")
    with project.videos_at_one_place():
        abivirnet.evaluate(load_settings(**project.FINISHED))
    assert Path("runs/captions/earlier_results/test_captions.txt").read_text() == "corrected"


def test_a_video_that_a_run_of_the_release_could_not_read_is_no_edit(caplog):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    first = json.loads(Path("captions.jsonl").read_text().splitlines()[0])
    with Path("captions.jsonl").open("a") as file:
        print(json.dumps(first | {"video": "broken", "split": "train"}), file=file)
    Path("videos/broken.mp4").write_text("no video")
    with project.videos_at_one_place():
        abivirnet.evaluate(load_settings(**project.FINISHED))
    assert "broken.mp4" in caplog.text and "trained on" not in caplog.text


def test_cocos_ids_are_not_taken_for_names_that_are_numbers():
    captions = {"1": "a dog runs", "2": "two cats sleep"}
    images = [{"id": 2, "file_name": "1.mp4"}, {"id": 1, "file_name": "2.mp4"}]
    results = [{"image_id": 2, "caption": captions["1"]}, {"image_id": 1, "caption": captions["2"]}]
    Path("references.json").write_text(json.dumps({"images": images, "annotations": results}))
    Path("results.json").write_text(json.dumps(results))
    Path("named.txt").write_text("".join(f"{clip}\t{caption}\n" for clip, caption in captions.items()))
    for file in ("results.json", "named.txt"):
        assert abivirnet.score(file, "references.json")["Bleu_1"] == pytest.approx(100)


@needs_shared
def test_msvds_references_with_ids_of_64_bits():
    path = SHARED / "caption-formats" / "msvd_coco_references.json"
    results = {one["image_id"]: one for one in json.loads(path.read_text())["annotations"]}
    Path("results.json").write_text(json.dumps(list(results.values())))
    assert abivirnet.score("results.json", path)["Bleu_1"] == pytest.approx(100)
