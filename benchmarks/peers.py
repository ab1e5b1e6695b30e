"""The usual ways to do each job."""

import json
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
from rows import CAFFEMODEL, FRAMES, MSVD_CAPTIONS, PROTOTXT, Sample
from workloads import all_clips, long_video, pictures, timed


def baseline(shared: Path, scratch: Path, precision: str) -> Sample:
    """It warms up and times itself, for both training and search."""
    command = [
        sys.executable,
        Path(__file__).with_name("baseline.py"),
        shared / MSVD_CAPTIONS,
        "--precision",
        precision,
    ]
    return lambda: json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def googlenet(shared: Path, scratch: Path) -> Sample:
    import cv2

    network = cv2.dnn.readNetFromCaffe(str(shared / PROTOTXT), str(shared / CAFFEMODEL))
    frames = pictures(FRAMES)

    def work() -> None:
        network.setInput(cv2.dnn.blobFromImages(list(frames), mean=(104, 117, 123), swapRB=True))
        network.forward("pool5/7x7_s1")

    return timed(work, FRAMES, repeats=4)


def siglip(shared: Path, scratch: Path, precision: str) -> Sample:
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    dtype = getattr(torch, precision)
    frames = pictures(8)
    model = transformers.SiglipVisionModel.from_pretrained("google/siglip-base-patch16-224", dtype=dtype)
    torch.nn.Module.to(model, device)

    def work() -> None:
        with torch.inference_mode():
            pixels = (torch.from_numpy(frames).permute(0, 3, 1, 2) / 127.5 - 1).to(device, dtype)
            model(pixel_values=pixels).pooler_output.cpu()

    return timed(work, len(frames), repeats=4)


def caption(shared: Path, scratch: Path, precision: str) -> Sample:
    """SmolVLM2 on three frames. It stops at the end of its first sentence."""
    from abivirnet.inference.hub.captioner import HubCaptioner
    from abivirnet.inference.hub.options import HubOptions
    from abivirnet.inference.hub.source import DEFAULT_TEACHER, HubModel
    from abivirnet.video.clip import Clip

    options = HubOptions(precision=precision, max_length=48)
    peer = HubCaptioner(HubModel(DEFAULT_TEACHER, is_folder=False), options, one_sentence=True)
    clips = [(Clip(clip), 3) for clip in all_clips(shared)]
    list(peer.caption_clips(clips[:1]))
    return timed(lambda: list(peer.caption_clips(clips)), len(clips), warm=False)


def _wanted(total: int) -> set[int]:
    return set(np.linspace(0, total - 1, FRAMES).astype(int).tolist())


def decode_long(shared: Path, scratch: Path) -> Sample:
    """Decodes every frame, on all cores, and converts only the wanted ones."""
    path = long_video(scratch)

    def work() -> list[np.ndarray]:
        with av.open(path) as container:
            stream = container.streams.video[0]
            stream.codec_context.thread_type = "AUTO"
            wanted = _wanted(stream.frames)
            return [frame.to_ndarray(format="rgb24") for n, frame in enumerate(container.decode(stream)) if n in wanted]

    return timed(work, 1, warm=False)


def decode_short(shared: Path, scratch: Path) -> Sample:
    """Grabs every frame and retrieves only the wanted ones, which is quicker than reading all or seeking."""
    import cv2

    def read(path: Path) -> list[np.ndarray]:
        capture = cv2.VideoCapture(str(path))
        total = int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
        wanted = _wanted(total)
        frames = [
            cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB)
            for n in range(total)
            if capture.grab() and n in wanted
        ]
        capture.release()
        return frames

    clips = all_clips(shared)
    return timed(lambda: [len(read(clip)) for clip in clips], len(clips), repeats=3)


def playing(shared: Path, scratch: Path) -> Sample:
    """Not a program: the rate at which a clip plays, for work that has to keep up with it."""
    return lambda: {"rate": 30}
