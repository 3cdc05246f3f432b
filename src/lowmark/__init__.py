"""Score model outputs with checks and LLM judges, keep the lower mark, and measure the judge against people.

The public library is what this module exports, with `lowmark.radiology`, `lowmark.stats` and `lowmark.testing`.
"""

import lazy_loader

# The names are in __init__.pyi. Each loads on first use, so that `lowmark --help` waits for neither pydantic nor numpy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
