"""Downloads backbones' weights ahead of time, such as for a machine that will be offline, and prints their hashes."""

import argparse
import sys

from abivirnet.backbones.table import BACKBONES
from abivirnet.cli.console import print_results

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=list(BACKBONES))
    names = parser.parse_args().names
    sys.exit(print_results(lambda: (f"{name}\t{BACKBONES[name]().fingerprint}" for name in names)))
