"""Runs the app on the loopback address."""

import os
import socket

import uvicorn

from pydiar._utils.blas import blas_threads
from pydiar.errors import PydiarError
from pydiar.store import Store
from pydiar.web.app import create_app
from pydiar.web.guard import Guard

_ADDRESS = "127.0.0.1"


class Server:
    """It listens from the moment it is made, so its link works before `run` is under way.

    Args:
        store: The store to review.
        port: By default, any that is free.

    Raises:
        PydiarError: The store cannot be read, or the port cannot be used.
    """

    def __init__(self, store: Store, port: int = 0) -> None:
        len(store)  # A wrong folder is an error here, and not in the browser.
        self._guard = Guard(create_app(store))
        try:
            self._socket = socket.create_server((_ADDRESS, port))
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise PydiarError(f"port {port} cannot be used ({cause}); leave out --port") from None
        # Or the last packet of each answer would wait for the browser to acknowledge the first.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.origin = f"http://{_ADDRESS}:{self._socket.getsockname()[1]}"
        self.link = f"{self.origin}/?token={self._guard.token}"
        # A log of requests would hold the token.
        options = {"lifespan": "off", "ws": "none", "proxy_headers": False, "access_log": False}
        config = uvicorn.Config(self._guard, log_config=None, **options)  # type: ignore[arg-type]
        self._server = _Abrupt(config)

    def single_use_link(self) -> str:
        return f"{self.origin}/?ticket={self._guard.new_ticket()}"

    def run(self) -> None:
        """Until `stop` or Ctrl-C."""
        # BLAS's threads would spin between these small products, while `link` needs the cores.
        with self._socket, blas_threads(1):
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


class _Abrupt(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """A paused player never takes the rest of its audio. Corrections under way do finish."""
        for connection in [*self.server_state.connections]:
            connection.transport.abort()
        await super().shutdown(sockets)
