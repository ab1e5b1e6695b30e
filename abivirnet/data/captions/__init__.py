"""Caption files. Each layout has a file in `layouts`, and a row in `table.py`."""

from abivirnet.data.captions.reader import Annotations, read_captions, read_id_mapping

__all__ = ["Annotations", "read_captions", "read_id_mapping"]
