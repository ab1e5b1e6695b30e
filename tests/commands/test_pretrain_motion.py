"""Pre-training on drawn clips, and then captions that depend on the motion between the sampled frames."""

import shutil
from pathlib import Path

import keras
import numpy as np
import pytest

import abivirnet
from abivirnet import AbivirnetError
from abivirnet.backbones.motion.folder import SIZES, MotionDescription
from abivirnet.cli import main
from abivirnet.data.corpora.actions import Actions
from abivirnet.training import motion
from abivirnet.training.plan import MotionPlan
from abivirnet.video.source_key import source_key
from benchmarks.drawn_motion import draw_actions


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    return draw_actions(tmp_path_factory.mktemp("motion") / "drawn", each=12, periods=1, seed=0)


def pretrain(clips, output, **options):
    return abivirnet.pretrain_motion(clips, output, size="small", cache=clips.parent / "cache", **options)


def test_motion_tells_what_sampled_frames_cannot_and_travels_with_the_model(clips, monkeypatch):
    monkeypatch.setenv("PATH", "")  # no Java, which is slow to start
    assert pretrain(clips, "motion", batch_size=8, max_updates=80)["drawn"]["accuracy"] >= 75
    data = {"VIDEOS": clips, "CAPTIONS": clips / "captions.jsonl", "CACHE_PATH": clips.parent / "cache"}
    data |= {"PRESET": "demo", "NUM_FRAMES": 2, "MAX_EPOCH": 120, "EVAL_EACH": 60}
    both = abivirnet.load_settings(**data, FEATURE_NAMES="pixels,motion", BACKBONE_WEIGHTS={"motion": "motion"})
    scores = abivirnet.run(both)
    assert scores["Bleu_4"] > abivirnet.run(abivirnet.load_settings(**data))["Bleu_4"] + 30
    shutil.rmtree("motion")
    shutil.copytree("runs/captions-demo/model", "moved")
    assert (
        abivirnet.caption(clips / "bounces up and down/0.mp4", "moved", precision="float32")
        == "a red disc bounces up and down"
    )
    assert abivirnet.evaluate(both) == pytest.approx(scores)


def test_pretraining_resumes_exactly_and_replaces_nothing_unasked(clips, monkeypatch):
    options, draw = {"batch_size": 2, "max_updates": 4, "eval_each": 2}, motion.draw_batch
    pretrain(clips, "whole", **options)

    def interrupted(*arguments):
        if arguments[-1] == 3:
            raise KeyboardInterrupt
        return draw(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(motion, "draw_batch", interrupted)
        pretrain(clips, "broken", **options)
    assert Path("broken/checkpoint.npz").exists()
    pretrain(clips, "broken", **options)
    whole, resumed = (np.loadtxt(f"{run}/history.csv", delimiter=",", skiprows=1)[:, 2:] for run in ("whole", "broken"))
    assert np.array_equal(whole, resumed) and len(whole) == 2
    assert keras.saving.load_model("broken/model/motion.keras").output_shape == (None, 4)
    with pytest.raises(AbivirnetError, match="differs in lr"):
        pretrain(clips, "whole", **options, lr=0.5)


def test_a_run_that_parted_hmdb51s_videos_is_not_scored_on_its_leaking_split(clips, monkeypatch):
    for kind, folder in zip("ab", sorted(filter(Path.is_dir, clips.iterdir())), strict=False):
        Path("hmdb", kind).mkdir(parents=True)
        for number in range(6):
            shutil.copy(
                folder / f"{number}.mp4", f"hmdb/{kind}/{kind}{number // 2}_{kind}_f_nm_np1_fr_med_{number}.mp4"
            )
    options = {"batch_size": 2, "max_updates": 1}
    with monkeypatch.context() as patch:
        released = "abivirnet.data.corpora.actions._hmdb_source"
        patch.setattr(released, lambda *_: None)
        patch.setattr("abivirnet.commands.pretrain_motion.content_key", lambda path, cache: source_key(path))
        pretrain(Path("hmdb"), "run", **options)
    with pytest.raises(AbivirnetError, match="differs in the clips"):
        pretrain(Path("hmdb"), "run", **options)


def test_a_batch_mixes_datasets_crops_and_flips():
    descriptors = np.zeros((120, 20, 20, 33), "uint8")
    descriptors[..., 8] = np.arange(1, 401).reshape(20, 20) % 251 + 1  # rightwards, and a mark of the place
    datasets = [Actions(name, ("a", "b"), {"train": [(Path(), label)]}) for label, name in enumerate("xy")]
    description = MotionDescription(size=SIZES["small"], classes={})
    crops, labels, weights = motion.draw_batch(
        datasets, lambda _: descriptors, MotionPlan(batch_size=20), description, 0
    )
    assert np.array(weights).tolist() == [[1, 0] * 10, [0, 1] * 10] and labels[1][1::2].all() and not labels[0].any()
    is_flipped = crops[:, 0, 0, 0, 12] > 0
    assert 3 < is_flipped.sum() < 17 and not crops[is_flipped, ..., 8].any()
    assert len(set(crops[:, 0, 0, 0].sum(-1))) > 8


@pytest.mark.parametrize(("patience", "kept"), [(0, 3), (5, 1)])
def test_only_patience_lets_validation_choose_the_network(clips, monkeypatch, patience, kept):
    losses = iter([1.0, 2.0, 3.0, 0.0])
    saved = []
    save = motion.save_motion_network
    monkeypatch.setattr(motion, "_classify", lambda *_: {"drawn": [50.0, next(losses)]})
    monkeypatch.setattr(motion, "save_motion_network", lambda *arguments: saved.append(save(*arguments)))
    pretrain(clips, "run", batch_size=2, max_updates=3, eval_each=1, patience=patience)
    assert len(saved) == kept


def test_a_setting_among_the_datasets_is_told_from_a_flag(clips, capsys):
    assert main(["pretrain-motion", str(clips), "MAX_UPDATES=30"]) == 1
    assert "as in --max-updates 30" in capsys.readouterr().err


def test_a_batch_of_one_clip_is_refused(clips):
    with pytest.raises(AbivirnetError, match="at least 2"):
        pretrain(clips, "run", batch_size=1)


def test_motion_without_weights_gives_the_command(clips, capsys):
    assert main(["run", "PRESET=yao_attention_motion", f"VIDEOS={clips}", f"CAPTIONS={clips}/captions.jsonl"]) == 1
    assert "abivirnet pretrain-motion" in capsys.readouterr().err
