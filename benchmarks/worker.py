"""Sets up one side of a row, then takes a measurement for each line on standard input."""

import importlib
import json
import os
import resource
import sys
from pathlib import Path


def main(side: str, shared: str, scratch: str) -> None:
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # so that what libraries print is not taken for a reply
    name, *arguments = side.split(":")
    module, function = name.split(".")
    sample = getattr(importlib.import_module(module), function)(Path(shared), Path(scratch), *arguments)
    print("{}", file=replies)
    for _ in sys.stdin:
        result = sample()
        peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        print(json.dumps({"peak_mb": peak / (2**20 if sys.platform == "darwin" else 2**10)} | result), file=replies)


if __name__ == "__main__":
    main(*sys.argv[1:])
