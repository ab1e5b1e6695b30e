"""Fitting a captioner, or the motion network. `loop.py` is what both share."""
