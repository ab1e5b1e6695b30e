"""Downloads backbones' weights ahead of time, such as for a machine that will be offline, and prints their hashes."""

import argparse
import sys

from abivirnet.backbones.siglip.weights import TOKENIZER_FILE, siglip_file
from abivirnet.backbones.table import BACKBONES
from abivirnet.cli.console import print_results


def fetch(name: str) -> str:
    if name == "siglip":
        siglip_file(TOKENIZER_FILE, None)  # fine-tuning embeds new words
    return f"{name}\t{BACKBONES[name]().fingerprint}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=list(BACKBONES))
    names = parser.parse_args().names
    sys.exit(print_results(lambda: map(fetch, names)))
