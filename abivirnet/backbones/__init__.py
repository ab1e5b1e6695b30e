"""Networks that turn frames into features. `table.py` lists them, and `__init__.pyi` the public names."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
