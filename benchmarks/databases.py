"""Compares embedded databases on nearest-neighbour search alone, with sentences as the queries."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import apsw
import lancedb
import numpy as np
import pyarrow
import sqlite_vec
from lancedb.index import IvfRq
from many_cues import ManyCues

from abivirnet.library.likeness import Likeness, centred
from abivirnet.library.looks import Looks

Search = Callable[[np.ndarray], list[int]]


def _sqlite(folder: Path) -> apsw.Connection:
    database = apsw.Connection(str(folder / "vectors.sqlite"))
    database.enable_load_extension(True)
    database.load_extension(sqlite_vec.loadable_path())
    return database


def sqlite_floats(vectors: np.ndarray, folder: Path) -> Search:
    with (database := _sqlite(folder)):
        database.execute("CREATE VIRTUAL TABLE cues USING vec0 (vector float[768])")
        database.executemany("INSERT INTO cues (rowid, vector) VALUES (?, ?)", enumerate(map(bytes, vectors)))
    return lambda query: database.execute("SELECT rowid FROM cues WHERE vector MATCH ? AND k = 10", (bytes(query),)).get


def sqlite_signs(vectors: np.ndarray, folder: Path) -> Search:
    """The best hundredth by their signs are read and scored."""
    with (database := _sqlite(folder)):
        database.execute(
            "CREATE TABLE signs (id INTEGER PRIMARY KEY, bits); CREATE TABLE cues (id INTEGER PRIMARY KEY, vector)"
        )
        database.executemany("INSERT INTO signs VALUES (?, ?)", enumerate(map(bytes, np.packbits(vectors > 0, axis=1))))
        database.executemany("INSERT INTO cues VALUES (?, ?)", enumerate(map(bytes, vectors.astype("float16"))))

    def search(query: np.ndarray) -> list[int]:
        near = "SELECT id FROM signs ORDER BY vec_distance_hamming(vec_bit(bits), vec_bit(?)) LIMIT ?"
        values = bytes(np.packbits(query > 0)), len(vectors) // 100
        rows = dict(database.execute(f"SELECT id, vector FROM cues WHERE id IN ({near})", values))
        scores = np.frombuffer(b"".join(rows.values()), "float16").reshape(len(rows), -1) @ query
        return np.array(list(rows))[np.argsort(-scores)[:10]].tolist()

    return search


def lance(vectors: np.ndarray, folder: Path) -> Search:
    """With its RaBitQ index, searching a quarter of the partitions and scoring 200 exactly."""
    column = pyarrow.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    table = lancedb.connect(folder).create_table(
        "cues", pyarrow.table({"id": np.arange(len(vectors)), "vector": column})
    )
    table.create_index("vector", config=IvfRq(distance_type="dot", num_partitions=128))

    def search(query: np.ndarray) -> list[int]:
        request = table.search(query).distance_type("dot").nprobes(32).refine_factor(20).limit(10)
        return [row["id"] for row in request.select(["id", "_distance"]).to_list()]

    return search


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds msrvtt/")
    parser.add_argument("--cues", type=int, default=200_000)
    arguments = parser.parse_args()
    cues = ManyCues(arguments.data)
    vectors = np.concatenate([centred(embeddings.astype("float32")) for embeddings, _ in cues.batches(arguments.cues)])
    looks = Looks(None)
    queries = [Likeness.to_sentence(query, looks.of_sentence(query)).direction for query in cues.queries]
    exact = [set(np.argsort(-vectors @ query)[:10].tolist()) for query in queries]
    for make in (sqlite_floats, sqlite_signs, lance):
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            search = make(vectors, Path(folder))
            filling = time.perf_counter() - started
            search(queries[0])
            seconds = []
            shares = []
            for query, best in zip(queries, exact, strict=True):
                started = time.perf_counter()
                shares.append(len(best.intersection(search(query))) / 10)
                seconds.append(time.perf_counter() - started)
            megabytes = sum(path.stat().st_size for path in Path(folder).rglob("*")) / 1e6
        figures = f"{1000 * statistics.median(seconds):.0f} ms a query, {np.mean(shares):.1%} of the first 10"
        print(f"{make.__name__}: {figures}, {filling:.0f} s to fill, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
