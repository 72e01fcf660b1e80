"""The claim engine, and the ledger of both papers' statements."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["strategies"])
