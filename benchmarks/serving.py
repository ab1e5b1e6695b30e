"""`abivirnet serve` under load on loopback: every answer is checked, and its memory is watched."""

import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import psutil
import requests
from commands import ABIVIRNET, run
from rows import CLIPS, Sample
from workloads import all_clips, long_video

REQUESTS = 200
CLIENTS = 8


@contextmanager
def started(scratch: Path) -> Iterator[tuple[psutil.Popen, str]]:
    server = psutil.Popen(
        [*ABIVIRNET, "serve", "--port", "0", "--library", tempfile.mkdtemp(dir=scratch)],
        stderr=subprocess.PIPE,
        text=True,
    )
    try:
        yield server, next(found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+", line)))
    finally:
        server.terminate()
        server.communicate()


def caption(shared: Path, scratch: Path, state: str) -> Sample:
    """One over the mean wait for a short caption. A `busy` server is describing ten minutes of 720p meanwhile."""
    clips = [clip.read_bytes() for clip in all_clips(shared)[::4]]
    film = long_video(scratch).read_bytes()

    def sample() -> dict[str, float]:
        waits = []
        with started(scratch) as (server, address), ExitStack() as stack:
            requests.post(f"{address}/caption", files={"video": clips[0]}, timeout=120)
            if state == "busy":
                long = requests.post(f"{address}/describe?progress=true", files={"video": film}, stream=True)
                stack.enter_context(long).raise_for_status()
            for clip in clips:
                time.sleep(2)  # in which the long job gets back to full speed
                start = time.perf_counter()
                requests.post(f"{address}/caption", files={"video": clip}, timeout=600).raise_for_status()
                waits.append(time.perf_counter() - start)
            return {"rate": 1 / statistics.mean(waits), "peak_mb": server.memory_info().rss / 2**20}

    return sample


def serve(shared: Path, scratch: Path) -> Sample:
    printed = run("caption", shared / CLIPS, "--format", "jsonl", folder=scratch).output
    captions = {Path(row["video"]).read_bytes(): row["caption"] for row in map(json.loads, printed.splitlines())}
    bad = [b"", b"not a video", np.random.default_rng(0).bytes(10**6), next(iter(captions))[:100], b"\0" * 10**7]
    uploads = [*captions, *bad]
    np.random.default_rng(0).shuffle(uploads)

    @cache
    def sample() -> dict[str, object]:
        with started(scratch) as (server, address):

            def ask(number: int) -> float:
                upload = uploads[number % len(uploads)]
                reply = requests.post(f"{address}/caption", files={"video": upload}, timeout=120)
                expected = (200, captions[upload]) if upload in captions else (422, None)
                if (reply.status_code, reply.json().get("caption")) != expected:
                    raise RuntimeError(f"Request {number} got {reply.status_code} {reply.text}, not {expected}")
                return server.memory_info().rss / 2**20

            start = time.perf_counter()
            with ThreadPoolExecutor(CLIENTS) as clients:
                memory = list(clients.map(ask, range(REQUESTS)))
            rate = REQUESTS / (time.perf_counter() - start)
        quarters = [round(statistics.median(quarter)) for quarter in np.array_split(memory, 4)]
        return {"rate": rate, "peak_mb": max(memory), "mb_by_quarter": quarters}

    return sample
