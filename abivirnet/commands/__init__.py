"""A file for each command, with its Python function. `cli/commands.py` gives each its arguments."""
