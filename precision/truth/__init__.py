"""The exact answer for a case: what each triangle covers, which is seen, and every true value."""

import lazy_loader

# Other packages import only the names in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
