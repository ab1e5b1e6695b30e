"""Converts Yao et al.'s youtube2text_iccv15 pickles to a caption file and a folder of features."""

import argparse
import sys
from pathlib import Path

from abivirnet.cli.console import print_results
from abivirnet.data.corpora.yao_pickles import convert_yao

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the folder with CAP.pkl")
    parser.add_argument("target", type=Path, help="the folder to write")
    parser.add_argument("--overwrite", action="store_true", help="replace a captions.jsonl of yours")
    parsed = parser.parse_args()
    sys.exit(print_results(lambda: [f"{convert_yao(**vars(parsed))} clips are in {parsed.target}"]))
