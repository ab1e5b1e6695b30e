"""`abivirnet serve` under load on loopback: every answer is checked, and its memory is watched."""

import json
import re
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import psutil
import requests
from commands import ABIVIRNET, run
from rows import CLIPS, Sample

REQUESTS = 200
CLIENTS = 8


def serve(shared: Path, scratch: Path) -> Sample:
    printed = run("caption", shared / CLIPS, "--format", "jsonl", folder=scratch).output
    captions = {Path(row["video"]).read_bytes(): row["caption"] for row in map(json.loads, printed.splitlines())}
    bad = [b"", b"not a video", np.random.default_rng(0).bytes(10**6), next(iter(captions))[:100], b"\0" * 10**7]
    uploads = [*captions, *bad]
    np.random.default_rng(0).shuffle(uploads)

    @cache
    def sample() -> dict[str, object]:
        server = psutil.Popen([*ABIVIRNET, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True)
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+", line)))

            def ask(number: int) -> float:
                upload = uploads[number % len(uploads)]
                reply = requests.post(f"{address}/caption", files={"video": upload}, timeout=120)
                expected = (200, captions[upload]) if upload in captions else (422, None)
                if (reply.status_code, reply.json().get("caption")) != expected:
                    raise RuntimeError(f"Request {number} got {reply.status_code} {reply.text}, not {expected}")
                return server.memory_info().rss / 2**20

            started = time.perf_counter()
            with ThreadPoolExecutor(CLIENTS) as clients:
                memory = list(clients.map(ask, range(REQUESTS)))
            rate = REQUESTS / (time.perf_counter() - started)
        finally:
            server.terminate()
            server.communicate()
        quarters = [round(statistics.median(quarter)) for quarter in np.array_split(memory, 4)]
        return {"rate": rate, "peak_mb": max(memory), "mb_by_quarter": quarters}

    return sample
