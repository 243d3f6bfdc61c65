"""What every plot needs: matplotlib, and a file to go to."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from pydiar.errors import InputError, PydiarError
from pydiar.io.files import PathLike
from pydiar.io.output import Sources, check_output, whole_or_nothing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def require_matplotlib() -> None:
    if not find_spec("matplotlib"):
        raise PydiarError("a plot needs matplotlib: pip install matplotlib")


def check_plot(path: PathLike, inputs: Sources = ()) -> None:
    """Refuses now what would be refused after the work."""
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: a plot must end in .png, .svg or .pdf")
    check_output(path, "plot", inputs)
    require_matplotlib()


def write_figure(path: PathLike, figure: "Figure") -> None:
    with whole_or_nothing(path, "plot") as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower())
