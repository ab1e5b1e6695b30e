"""Captions a clip from an exported model, with only LiteRT, NumPy, Pillow and PyAV, by the likeliest word each time.

abivirnet export bundled exported && python examples/caption_with_litert.py exported clip.mp4
"""

import json
import sys
from pathlib import Path
from typing import Any

import av
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from PIL import Image

if len(sys.argv) != 3:
    sys.exit(__doc__)
folder, video = Path(sys.argv[1]), sys.argv[2]
about = json.loads((folder / "export.json").read_text(encoding="utf-8"))
any_tags: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}  # not only UTF-8


def graph(name: str) -> Any:
    return Interpreter(model_content=(folder / name).read_bytes()).get_signature_runner()  # any name, on Windows too


def features(stream: dict[str, Any], pictures: list[Any]) -> np.ndarray:
    how = stream["preprocessing"]
    box = np.outer([how["margin"], 1 - how["margin"]], pictures[0].size).ravel().tolist()
    small = np.array([one.resize([how["size"]] * 2, Image.Resampling[how["resampling"]], box) for one in pictures])
    values = (small[:, None][..., how["channels"]] / how["divisor"] - how["offsets"]).astype("float32")
    for stage in map(graph, stream["graphs"]):
        values = np.stack([stage(inputs=frame)["outputs"] for frame in values])
    return values.reshape(len(pictures), -1)


with av.open(video, **any_tags) as container:
    total = sum(1 for _ in container.decode(video=0))
wanted = {index * (total - 1) // max(about["num_frames"] - 1, 1) for index in range(about["num_frames"])}
with av.open(video, **any_tags) as container:
    chosen = (frame for index, frame in enumerate(container.decode(video=0)) if index in wanted)
    pictures = [frame.to_image().rotate(frame.rotation, expand=True) for frame in chosen]

frames = np.hstack([features(stream, pictures) for stream in about["streams"]])
frames = np.pad(frames, ((0, about["num_frames"] - len(pictures)), (0, 0)))
memory = graph("start.tflite")(frames=frames[None], mask=np.arange(about["num_frames"])[None] < len(pictures))
step = graph("step.tflite")
words = [about["start"]]
while len(words) <= about["max_length"]:
    outputs = step(words=np.array([words[-1:]], "int32"), **memory)
    memory |= {name: value for name, value in outputs.items() if name.startswith("state_")}
    scores = outputs["log_probabilities"][0, 0]
    scores[about["never_written"]] = -np.inf
    if scores.argmax() == about["end"]:
        break
    words.append(scores.argmax())
print(" ".join(about["vocabulary"][word] for word in words[1:]))
