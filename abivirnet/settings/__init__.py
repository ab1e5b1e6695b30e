"""The settings of a run. Each is declared once, in the group of options that uses it: `declarations.py` joins those."""

from abivirnet.settings.config_files import load_settings
from abivirnet.settings.declarations import Settings

__all__ = ["Settings", "load_settings"]
