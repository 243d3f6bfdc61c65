"""A Dask cluster as an executor."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from pydiar.errors import InputError, PydiarError


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """Connects to a running scheduler, which hands a lost worker's recordings to the others."""
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise PydiarError('a scheduler needs Dask: in the clone, pip install ".[dask]"') from None
    try:
        get_address_host_port(address)  # A client with a malformed one cannot be closed.
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there ({error})") from None
    with client:
        yield client.get_executor(pure=False)  # A file may change under the same path.
