"""The command line: arguments in, results out."""

from abivirnet.cli.parser import main, run_config

__all__ = ["main", "run_config"]
