from abivirnet.runs.stored_counts import counts_text


def save_counts(run, counts, references):
    run.mkdir(exist_ok=True)
    (run / "test_tallies.json").write_text(counts_text(counts, references, {}))
