"""Writes a release's fixtures. It was run with d9a357f installed, and a few of its imports are private to that release.

git worktree add ../released d9a357f && pip install ../released && python tests/released/make.py tests/released/d9a357f
"""

import contextlib
import dataclasses
import json
import os
import pkgutil
import shutil
import sys
from pathlib import Path
from unittest import mock

import av
import keras
import numpy as np
import project
import surface

import abivirnet
from abivirnet import layers
from abivirnet.cli import main
from abivirnet.data import Dataset
from abivirnet.models import Architecture, Captioner
from abivirnet.search import SearchOptions

RANDOM = np.random.default_rng(0)
COMMANDS = "caption describe init run check extract train tune pretrain-motion evaluate score compare"

# The documented methods and attributes. Those of layers are their constructors and calls.
METHODS = {
    "abivirnet:VideoCaptioner": "caption explain caption_all",
    "abivirnet.backbones:Backbone": "name width version prepare embed fingerprint",
    "abivirnet.data:Dataset": "features references decode batches tf_dataset search beam_search sample",
    "abivirnet.data:Vocabulary": "from_captions encode decode",
    "abivirnet.layers:FeatureNormalization": "adapt",
    "abivirnet.models:Captioner": "create load save caption start step",
    "abivirnet.search:Decoder": "start step",
    "abivirnet.search:Ensemble": "start step",
    "abivirnet.search:Hypothesis": "words log_probability score attention",
}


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
    from abivirnet.backbones.motion_description import SIZES, MotionSize

    with mock.patch.dict(SIZES, small=MotionSize(filters=(2, 2, 3), first_kernel=1, dense=4)):  # to save space
        accuracy = abivirnet.pretrain_motion("videos", **project.MOTION)
    settings = abivirnet.load_settings(**project.FINISHED)
    scores = abivirnet.run(settings)
    description = Path("runs/captions/model/model.json")
    description.write_text(description.read_text().replace(str(Path.cwd()), "/project"))
    dataset = abivirnet.load_dataset(settings)
    assert main(["describe", "videos", "--model", "runs/captions", "--beam-size", "2"]) == 0
    cues = abivirnet.describe("videos", model="runs/captions")
    return {
        "accuracy": accuracy,
        "scores": scores,
        "features": {clip: dataset.features(clip).astype(float).sum(0)[-12:].tolist() for clip in dataset.captions},
        "captions": dict(abivirnet.caption_all("videos", "runs/captions", precision="float32")),
        "cues": {video: [[cue.start, cue.end, cue.text, cue.confidence] for cue in cues[video]] for video in cues},
        "comparison": abivirnet.compare("runs/captions"),
    }


def unfinished_run():
    from abivirnet.training import validation

    def save_and_stop(folder, objective, state, recent, save=validation.save_checkpoint):
        save(folder, objective, state, recent)
        if state.update == 6:
            raise KeyboardInterrupt

    abivirnet.train(abivirnet.load_settings(**project.UNFINISHED, STORE_PATH="alone"))
    with mock.patch.object(validation, "save_checkpoint", save_and_stop), contextlib.suppress(KeyboardInterrupt):
        abivirnet.train(abivirnet.load_settings(**project.UNFINISHED))
    return {"history": project.history("alone")}


def randomize(model):
    model.set_weights([RANDOM.normal(0, 0.5, weight.shape) for weight in model.weights])


def models(dataset):
    sizes = {"encoder_size": 2, "embedding_size": 3, "decoder_size": 4, "attention_size": 2, "grounding_size": 3}
    grounded = Captioner.create(dataset, **sizes)
    randomize(grounded.network)
    grounded.save("grounded")
    found = {}
    for folder in ("grounded", "runs/captions/model", "runs/animals/model"):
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


def public_surface():
    from abivirnet.pipeline.loading import PRESETS

    from abivirnet.training.plan import MotionPlan

    def names(kind):
        return [field.name for field in dataclasses.fields(kind)]

    methods = {owner: listed.split() for owner, listed in METHODS.items()}
    paths = surface.exported() + [f"{owner}.{name}" for owner in methods for name in methods[owner]]
    paths += [f"abivirnet.layers:{name}.call" for name in layers.__all__]
    functions = {}
    for path in paths:
        with contextlib.suppress(AttributeError):  # a field with no default
            target = pkgutil.resolve_name(path)
            if callable(target) and path not in (
                "abivirnet:Settings",
                "abivirnet:AbivirnetError",
                "abivirnet.search:Decoder",
            ):
                functions[path] = surface.arguments(target)
    # What `**options` took.
    search, model = names(SearchOptions), ["weights", "precision"]
    for path, keywords in {
        "abivirnet:VideoCaptioner": search,
        "abivirnet:caption": model + search,
        "abivirnet:explain": model + search,
        "abivirnet:caption_all": model + search,
        "abivirnet:describe": ["format", "frames_per_second", "cache", "scheduler", *model, *search],
        "abivirnet:pretrain_motion": names(MotionPlan),
        "abivirnet.data:Dataset.beam_search": search,
        "abivirnet.data:Dataset.sample": search[1:],
        "abivirnet.models:Captioner.create": names(Architecture)[2:],
    }.items():
        functions[path]["keywords"] += keywords
    return {
        "names": surface.exported(),
        "members": methods,
        "functions": functions,
        "settings": surface.settings(),
        "presets": sorted(path.stem for path in PRESETS.glob("*.yaml")),
        "flags": {command: surface.flags(command) for command in COMMANDS.split()},
    }


def tidy():
    """Leaves out what is large, or names this machine."""
    for path in [Path("alone"), *Path("runs").glob("*/tensorboard"), *Path("cache").glob("features/*/x-*")]:
        shutil.rmtree(path)
    for path in [*Path("runs").glob("*/report.html"), *Path("runs").glob("*/.lock")]:
        path.unlink()


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    os.chdir(sys.argv[1])
    os.environ["PATH"] = ""  # without Java, so that the scores are the same on every machine
    animals = write_data()
    with project.videos_at_one_place():
        expected = finished_run() | unfinished_run() | models(animals) | every_layer()
    Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    Path("surface.json").write_text(json.dumps(public_surface(), indent=1) + "\n")
    tidy()
