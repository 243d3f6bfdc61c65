"""A collection on disk, which grows, remembers names and takes corrections."""

from pydiar.store.adding import Addition
from pydiar.store.facade import Store

__all__ = ["Addition", "Store"]
