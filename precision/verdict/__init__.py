"""The one judge. Checks read tiles and find symptoms, under one policy."""

import lazy_loader

# Other packages import only the names in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
