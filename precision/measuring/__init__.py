"""A case drawn by the pipeline and set beside its truth: tiles, the error table and the budget."""

import lazy_loader

# Other packages import only the names in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
