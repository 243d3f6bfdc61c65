"""The `pydiar` command.

Each module here whose name has no leading underscore is the subcommand of that name, and defines
`command`. It imports the library only when it runs, which keeps `--help` quick.
"""

import importlib
import os
import pkgutil
import sys
import warnings
from typing import Any

import click

from pydiar.errors import PydiarError, PydiarWarning, SkippedInput

_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings(action="default", category=PydiarWarning):
                warnings.simplefilter("ignore", SkippedInput)  # Commands list these as errors.
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly, as `pydiar ... | head` expects.
        except (PydiarError, OSError, ImportError) as error:  # The last, if PYDIAR_ISA is wrong.
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException("ran out of memory") from None
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            os._exit(_INTERRUPTED)  # A normal exit would wait for the recordings under way.


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr, flush=True)


@click.group("pydiar", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pydiar-link")
def main() -> None:
    """Who spoke when, with one id per person across a whole collection of recordings."""
