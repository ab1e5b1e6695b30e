"""Times each part of abivirnet beside a peer, alternating, on this machine. docs/results.md gives the method."""

import argparse
import json
import platform
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rows import ROWS, Row

from abivirnet.base.hardware import cpu_has_bfloat16, usable_cores

HERE = Path(__file__).parent


class Worker:
    """One side of a row, in its own process, so that neither its threads nor its memory mix with the other's."""

    def __init__(self, side: str, shared: Path, scratch: str) -> None:
        command = [sys.executable, str(HERE / "worker.py"), side, str(shared), scratch]
        self.side = side
        self.samples = list[dict[str, Any]]()
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self._reply()  # once it has warmed up

    def measure(self) -> None:
        print(file=self._process.stdin, flush=True)
        self.samples.append(self._reply())

    def _reply(self) -> Any:
        assert self._process.stdout
        if not (line := self._process.stdout.readline()):
            raise RuntimeError(f"{self.side} failed; its error is above")
        return json.loads(line)

    def median(self, name: str = "rate") -> float:
        return statistics.median(sample[name] for sample in self.samples)

    def figures(self, label: str, name: str = "rate") -> dict[str, Any]:
        samples = [sample[name] for sample in self.samples]
        peak_mb = max(sample["peak_mb"] for sample in self.samples)
        return {label: self.median(name), f"{label}_samples": samples, f"{label}_peak_mb": peak_mb}

    def close(self) -> None:
        self._process.communicate()


def measure(sides: list[str], shared: Path, scratch: str, rounds: int) -> dict[str, Worker]:
    with ExitStack() as stack:
        workers = {}
        for side in sides:
            print(f"Starting {side}", file=sys.stderr)
            workers[side] = Worker(side, shared, scratch)
            stack.callback(workers[side].close)
        for _ in range(rounds):
            for worker in workers.values():
                worker.measure()
    return workers


def summarise(row: Row, workers: dict[str, Worker], peak_gflops: float) -> dict[str, Any]:
    ours = workers[row.ours]
    result = {"unit": row.unit} | ours.figures("ours")
    if ratios := {side: ours.median() / workers[side].median(row.peer_figure) for side in row.peers if side in workers}:
        best = min(ratios, key=ratios.__getitem__)
        result |= {"ratio": ratios[best], "peer_name": best, "ratios": ratios}
        result |= workers[best].figures("peer", row.peer_figure)
    if "gflops" in ours.samples[0]:
        result["share_of_matmul_rate"] = ours.median("gflops") / peak_gflops
    if "input_share" in ours.samples[0]:
        result["input_share"] = ours.median("input_share")
    if "mb_by_quarter" in ours.samples[0]:
        result["mb_by_quarter"] = ours.samples[0]["mb_by_quarter"]
    return result


def missing(row: Row, shared: Path) -> list[str]:
    files = [str(shared / name) for name in row.files if not (shared / name).exists()]
    return files + [f"the {name} package" for name in row.packages if not find_spec(name)]


def can_run(peer: str, gpu: bool) -> bool:
    """Without the instructions, PyTorch's LSTM refuses bfloat16 and the rest crawls. The baseline uses the CPU."""
    return "bfloat16" not in peer or cpu_has_bfloat16() or (gpu and "baseline" not in peer)


def describe_machine(matmul: Worker) -> dict[str, Any]:
    description = Path("/proc/cpuinfo")
    lines = description.read_text().splitlines() if description.exists() else []
    cpu = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.processor())
    wanted = {"tensorflow", "jax", "keras", "torch", "transformers", "opencv-python-headless", "av", "ai-edge-litert"}
    versions = {package.name: package.version for package in metadata.distributions() if package.name in wanted}
    runtime = {name: matmul.samples[0][name] for name in ("backend", "gpu", "dtype")}
    processor = {"cpu": cpu, "cores": usable_cores(), "has_bfloat16": cpu_has_bfloat16()}
    processor |= {
        name: line.partition(": ")[2]
        for name in ("cpu family", "model")
        for line in lines
        if line.startswith(f"{name}\t")
    }
    return processor | runtime | {"matmul_gflops": matmul.median(), "versions": versions}


def table(results: dict[str, Any]) -> str:
    lines = [
        json.dumps(results["machine"]),
        f"{'row':15}{'ours':>9}{'peer':>9}{'ratio':>7}{'MB':>7}{'peer MB':>8}  matmul",
    ]
    for key, result in ((key, results[key]) for key in ROWS if key in results):
        columns = {"ours": "9.2f", "peer": "9.2f", "ratio": "7.2f", "ours_peak_mb": "7.0f", "peer_peak_mb": "8.0f"}
        columns["share_of_matmul_rate"] = "8.0%"
        cells = (format(result[name], spec) if name in result else " " * int(spec[0]) for name, spec in columns.items())
        lines.append(f"{key:15}{''.join(cells)}  {result['unit']}")
        if "mb_by_quarter" in result:
            lines.append(f"{'':15}MB in each quarter of the requests: {result['mb_by_quarter']}")
    return "\n".join(lines + [f"{key}: skipped, for want of {why}" for key, why in results["skipped"].items()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--shared", type=Path, default=HERE.parent.parent / "shared", help="holds data/")
    parser.add_argument("--rows", nargs="+", choices=list(ROWS), default=list(ROWS))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    shared = arguments.shared.resolve()
    skipped = {key: ", ".join(lack) for key in arguments.rows if (lack := missing(ROWS[key], shared))}
    groups: dict[str, list[str]] = {}  # rows with the same kind of peer share its runs
    for key in (key for key in arguments.rows if key not in skipped):
        peers = ROWS[key].peers
        groups.setdefault(peers[0].partition(":")[0] if peers else key, []).append(key)
    with tempfile.TemporaryDirectory() as scratch:
        machine = describe_machine(measure(["ours.matmul"], shared, scratch, arguments.rounds)["ours.matmul"])
        results = {"machine": machine, "skipped": skipped}
        for keys in groups.values():
            peers = dict.fromkeys(peer for key in keys for peer in ROWS[key].peers)
            sides = [ROWS[key].ours for key in keys] + [peer for peer in peers if can_run(peer, machine["gpu"])]
            workers = measure(sides, shared, scratch, arguments.rounds)
            results |= {key: summarise(ROWS[key], workers, machine["matmul_gflops"]) for key in keys}
            print(json.dumps({key: results[key] for key in keys}), file=sys.stderr)  # in case a later row fails
    print(json.dumps(results) if arguments.json else table(results))


if __name__ == "__main__":
    main()
