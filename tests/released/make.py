"""Writes a release's fixtures. It was last run with 9cb4654 installed, and a few of its imports are private to that.

git worktree add ../released 9cb4654 && pip install ../released && python tests/released/make.py tests/released/9cb4654
"""

import contextlib
import json
import os
import shutil
import sys
from pathlib import Path
from unittest import mock

import av
import keras
import numpy as np
import project

import abivirnet
from abivirnet import layers
from abivirnet.data import Dataset
from abivirnet.models import Captioner
from abivirnet.models.rehearsal import RehearsalSet

RANDOM = np.random.default_rng(0)


def write_data():
    lines = []
    for number, split in enumerate(["train"] * 4 + ["val"] * 2 + ["test"] * 2):
        colour, way = ("red", "left") if number % 2 else ("blue", "right")
        Path("videos", way).mkdir(parents=True, exist_ok=True)
        with av.open(f"videos/{way}/{number}.mp4", "w") as container:
            stream = container.add_stream("libx264", rate=2, width=32, height=32)
            for time in range(4):
                picture = np.zeros((32, 32, 3), "uint8")
                left = 12 + (time if way == "right" else -time)
                picture[4 + number : 16 + number, left : left + 10, 0 if colour == "red" else 2] = 255
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            container.mux(stream.encode())
        lines.append(json.dumps({"video": str(number), "split": split, "caption": f"a {colour} box goes {way}"}) + "\n")
    Path("captions.jsonl").write_text("".join(lines))
    animals = {f"c{number}": number % 3 for number in range(30)}
    features = {clip: np.eye(6)[kind] + RANDOM.normal(0, 0.1, (3, 6)) for clip, kind in animals.items()}
    np.savez("animals.npz", **{clip: frames.astype("float16") for clip, frames in features.items()})
    names = {clip: ["cat", "dog", "bird"][kind] for clip, kind in animals.items()}
    captions = {clip: [f"a {name} runs", f"the {name} is on the grass"] for clip, name in names.items()}
    Path("animals.json").write_text(json.dumps(captions))
    return Dataset(features, captions, {"train": list(captions)})


def finished_run():
    with project.tiny_motion_network():
        accuracy = abivirnet.pretrain_motion("videos", **project.MOTION)
    settings = abivirnet.load_settings(**project.FINISHED, BEAM_SIZE=1)  # its beams nearly tie
    scores = abivirnet.run(settings)
    description = Path("runs/captions-demo/model/model.json")
    description.write_text(description.read_text().replace(str(Path.cwd()), "/project"))
    dataset = abivirnet.load_dataset(settings)
    cues = abivirnet.describe("videos", model="runs/captions-demo")
    return {
        "accuracy": accuracy,
        "scores": scores,
        "features": {clip: dataset.features(clip).astype(float).sum(0)[-12:].tolist() for clip in dataset.captions},
        "captions": dict(abivirnet.caption_all("videos", "runs/captions-demo", precision="float32")),
        "cues": {video: [[cue.start, cue.end, cue.text, cue.confidence] for cue in cues[video]] for video in cues},
        "comparison": abivirnet.compare("runs/captions-demo"),
    }


class Interrupt(keras.callbacks.Callback):
    def on_epoch_begin(self, epoch, logs=None):
        if epoch == 2:
            raise KeyboardInterrupt


def unfinished_run():
    given = project.UNFINISHED | {"TIE_EMBEDDINGS": True}
    abivirnet.train(abivirnet.load_settings(**given, STORE_PATH="alone"))
    with contextlib.suppress(KeyboardInterrupt):
        abivirnet.train(abivirnet.load_settings(**given), [Interrupt()])
    return {"history": project.history("alone")}


def unfinished_motion_run():
    from abivirnet.training import motion

    draw = motion.draw_batch

    def interrupted(*arguments):
        if arguments[-1] == 3:
            raise KeyboardInterrupt
        return draw(*arguments)

    patched = mock.patch.object(motion, "draw_batch", interrupted)
    with project.tiny_motion_network(), patched, contextlib.suppress(KeyboardInterrupt):
        abivirnet.pretrain_motion("videos", "unfinished_motion", **project.MOTION)
    shutil.rmtree("unfinished_motion/tensorboard", ignore_errors=True)
    Path("unfinished_motion/.lock").unlink()


def randomize(model):
    model.set_weights([RANDOM.normal(0, 0.5, weight.shape) for weight in model.weights])


def models(dataset):
    sizes = {"encoder_size": 2, "embedding_size": 3, "decoder_size": 4, "attention_size": 2, "grounding_size": 3}
    grounded = Captioner.create(dataset, **sizes)
    randomize(grounded.network)
    grounded.rehearsal = RehearsalSet(project.wave(2, 1, 6), np.array([["a cat"], ["a dog"]]), np.array(["", "x"]))
    grounded.save("grounded")
    found = {}
    for folder in ("grounded", "runs/captions-demo/model", "runs/animals-demo/model"):
        network = Captioner.load(folder).network
        found[folder] = {"outline": project.outline(network), "logits": project.logits(network)}
    return {"models": found}


def every_layer():
    words, frames = keras.Input((None, 4)), keras.Input((None, 6))
    encoded = layers.SequenceLSTM(2, bidirectional=True)(layers.FeatureNormalization([2, 4])(frames))
    states, attention = layers.AttentionLSTM(3, return_attention=True, context_gate=True)([words, encoded])
    readout = layers.DeepOutput(3)([states, words, layers.AttentionPenalty(0.1)([attention, encoded]), encoded])
    outputs = [
        layers.WordLogits(5)(readout),
        layers.AttentionGRU(3, attention="dot")([words, encoded]),
        layers.ConditionalLSTM(3, attention="scaled_dot")([words, encoded]),
        layers.ConditionalGRU(3, attention="uniform")([words, encoded]),
    ]
    model = keras.Model([words, frames], outputs)
    randomize(model)
    model.save("layers.keras")
    return {"layers": project.layer_outputs(model)}


def tidy():
    """Leaves out what is large, or names this machine."""
    for link in ("runs/captions", "runs/animals"):
        Path(link).unlink()
    for path in [
        Path("alone"),
        Path("cache/descriptions"),
        *Path("runs").glob("*/tensorboard"),
        *Path("cache").glob("features/*/x-*"),
    ]:
        shutil.rmtree(path)
    for path in [
        *Path("runs").glob("*/report.html"),
        *Path("runs").glob("*/.lock"),
    ]:
        path.unlink()


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    os.chdir(sys.argv[1])
    os.environ["PATH"] = ""  # without Java, so that the scores are the same on every machine
    animals = write_data()
    with project.videos_at_one_place():
        expected = finished_run() | unfinished_run() | models(animals) | every_layer()
        unfinished_motion_run()
    Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    tidy()
