"""The model in the package. The tests that use real data also download SigLIP."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import abivirnet
from abivirnet.backbones.siglip.text import TextTower
from abivirnet.backbones.table import BACKBONES
from abivirnet.inference.trained_models import BUNDLED_FOLDER
from abivirnet.models import Captioner
from abivirnet.search import SearchOptions
from tests.support import SHARED, needs_shared, run_python


def test_it_is_small_and_names_no_local_path():
    assert sum(path.stat().st_size for path in BUNDLED_FOLDER.iterdir()) < 30e6
    assert [stream["weights"] for stream in json.loads((BUNDLED_FOLDER / "model.json").read_text())["streams"]] == [
        None
    ]


@needs_shared
def test_it_describes_a_real_clip_from_any_folder():
    clip = SHARED / "msvd" / "clips" / "J---aiyznGQ_0_6.avi"
    result = run_python("-m", "abivirnet", "caption", clip)
    video, caption = result.stdout.removesuffix("\n").split("\t")
    assert [line for line in result.stderr.splitlines() if not line.startswith("Captioning")] == []
    assert (result.returncode, video) == (0, str(clip)) and "cat" in caption.split()


@needs_shared
def test_the_text_tower_tells_pictures_apart():
    colours, pictures = ["red", "green", "blue"], []
    for colour in colours:
        pictures.append(Image.new("RGB", (224, 224), "white"))
        ImageDraw.Draw(pictures[-1]).ellipse((40, 40, 184, 184), colour)
    texts = TextTower().embed([f"A {colour} circle." for colour in colours]).astype("float32")
    assert (texts @ BACKBONES["siglip"]().embed(np.stack(pictures)).T).argmax(axis=0).tolist() == [0, 1, 2]


@needs_shared
def test_fine_tuning_learns_a_new_word_and_keeps_the_old_ones():
    with np.load(SHARED / "msrvtt" / "siglip_train_val.npz") as stored:
        clips = {clip: stored[clip] for clip in list(stored)[:10]}
    np.savez("mine.npz", **clips)
    Path("mine.txt").write_text("".join(f"{clip}\ta wombat is digging\n" for clip in clips))
    data = {"CAPTIONS": "mine.txt", "FEATURE_FILES": {"siglip": "mine.npz"}}
    settings = abivirnet.load_settings(PRESET="finetune", MAX_UPDATES=100, LR=0.003, **data)
    tuned, bundled = Captioner.load(abivirnet.train(settings)), Captioner.load(BUNDLED_FOLDER)
    assert "wombat" not in bundled.vocabulary.words
    assert tuned.vocabulary.words[: len(bundled.vocabulary.words)] == bundled.vocabulary.words
    assert set(tuned.caption(list(clips.values()), SearchOptions())) == {"a wombat is digging"}
    assert np.linalg.norm(tuned.network.get_layer("logits").vectors[:, -1]) == pytest.approx(1, abs=0.01)
