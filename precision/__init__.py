"""How wrong an interpolated value is, where, why, and what to change."""

import lazy_loader

__version__ = "0.3.0.dev0"

# The public names are listed in __init__.pyi. Each is imported on first use, which keeps `--help` quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
