"""ABiViRNet: describe a video clip in a sentence. `__init__.pyi` lists the names, which load on first use."""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# Without the subpackages, so that `import *` does not start Keras.
__all__ = sorted(set(_names) - {"backbones", "cli", "data", "layers", "metrics", "models", "search", "video"})
