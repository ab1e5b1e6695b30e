"""Extracts, trains and scores as config.py says: python main.py [KEY=VALUE ...]"""

import sys
from pathlib import Path

from abivirnet.cli import run_config

if __name__ == "__main__":
    sys.exit(run_config(Path(__file__).with_name("config.py")))
