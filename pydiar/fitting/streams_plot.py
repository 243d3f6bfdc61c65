"""A picture of the speaker error around the weights that tuning chose."""

from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from pydiar._utils.arrays import Floats
from pydiar.fitting.streams import STEPS, Tuning
from pydiar.io.figures import check_plot, write_figure
from pydiar.io.files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.image import AxesImage

_ERROR = "speaker error, %"


def plot_errors(tuning: Tuning, path: PathLike) -> None:
    """Curves for two streams. For more, each slice through the chosen point, raw and smoothed."""
    check_plot(path)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    surfaces = {"raw": 100 * tuning.errors, "smoothed": 100 * tuning.smoothed}
    pairs = list(combinations(range(1, len(tuning.names)), 2))
    with rc_context({"text.parse_math": False}):
        figure = Figure((3 + 3 * max(len(pairs), 1), 6 if pairs else 4), layout="constrained")
        if pairs:
            panels = figure.subplots(2, len(pairs), squeeze=False)
            for row, (title, errors) in zip(panels, surfaces.items(), strict=True):
                for axes, pair in zip(row, pairs, strict=True):
                    image = _draw_slice(axes, tuning, errors, *pair)
                    axes.set_title(title)
            figure.colorbar(image, ax=panels, label=_ERROR, extend="max")
            figure.suptitle(f"{tuning.names[0]} has the remaining weight")
        else:
            axes, weights = figure.subplots(), tuning.grid[:, 1] / STEPS
            for title, errors in surfaces.items():
                axes.plot(weights, errors, marker=".", label=title)
            axes.axvline(weights[tuning.best], color="grey", linestyle=":", label="chosen")
            axes.set(xlabel=f"weight of {tuning.names[1]}", ylabel=_ERROR)
            axes.legend()
        write_figure(path, figure)


def _draw_slice(axes: "Axes", tuning: Tuning, errors: Floats, x: int, y: int) -> "AxesImage":
    grid, best = tuning.grid, tuning.grid[tuning.best]
    inside = np.delete(grid == best, [0, x, y], axis=1).all(axis=1)
    plane = np.full((STEPS + 1, STEPS + 1), np.nan)
    plane[grid[inside, y], grid[inside, x]] = errors[inside]
    low, high = -0.5 / STEPS, 1 + 0.5 / STEPS
    least, most = 100 * np.quantile(tuning.errors, [0, 0.8])
    image = axes.imshow(plane, origin="lower", extent=(low, high, low, high), vmin=least, vmax=most)
    axes.plot(best[x] / STEPS, best[y] / STEPS, "r+")
    axes.set(xlabel=tuning.names[x], ylabel=tuning.names[y])
    return image
