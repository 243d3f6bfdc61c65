from contextlib import suppress
from importlib.util import find_spec
from threading import Thread

import click

from pydiar.cli import _options
from pydiar.errors import PydiarError


@click.command("review")
@_options.store
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=0,
    help="The port on 127.0.0.1.  [default: any that is free]",
)
@click.option("--no-browser", is_flag=True, help="Only print the link.")
def command(store: str, port: int, no_browser: bool) -> None:
    """Listen to a store's people and correct them, in the browser."""
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise PydiarError('the review app needs its extra: in the clone, pip install ".[review]"')
    import webbrowser

    from pydiar.store import Store
    from pydiar.web.server import Server

    server = Server(Store(store), port)
    with suppress(KeyboardInterrupt):
        click.echo(server.link)
        click.echo("Whoever has this link can hear and change the store. Ctrl-C stops.", err=True)
        if not no_browser:  # A browser in the terminal would not return until it is closed.
            Thread(target=webbrowser.open, args=[server.single_use_link()], daemon=True).start()
        server.run()
