"""A file for each layout of captions. `../table.py` lists them."""
