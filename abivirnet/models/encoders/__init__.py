"""What reads a clip's frames before the decoder attends to them. Each has a file here, and a row in `table.py`."""
