"""Plots how often the linker's decisions are right, against the probability that it gives them.

The decisions are those of linking parts of each set, at once and as a store that grows.
"""

import argparse
from pathlib import Path

import numpy as np
from markdown_tables import percent, print_table
from matplotlib.figure import Figure

from pydiar.fitting.calibration import reliability
from pydiar.fitting.measure import labelled_speakers
from pydiar.fitting.sets import load_sets
from pydiar.models.model import load_model
from pydiar.pipelines.presets import build, settle

EDGES = np.array([0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in "--real", "--simulated":
        parser.add_argument(option, type=Path, nargs="+", default=[], metavar="SET")
    for option in "--preset", "--embedder", "--model":
        parser.add_argument(option, help="as for `pydiar link`")
    parser.add_argument("--plot", type=Path, metavar="SVG")
    args = parser.parse_args()
    settings = settle(preset=args.preset, embedder=args.embedder, model=args.model)
    pipeline = build(settings)
    calibration = load_model(args.model).configs[settings.preset].linking.calibration
    figure = Figure((4.2, 4), layout="constrained")
    axes, lines = figure.subplots(), []
    axes.plot([0, 100], [0, 100], ":", color="grey")
    for kind in filter(vars(args).get, ("real", "simulated")):
        sets = load_sets(pipeline, getattr(args, kind), None, False)
        found = [speakers for one in sets if (speakers := labelled_speakers(pipeline, one, 1))]
        chances, truths = reliability(calibration, found)
        bins = [np.digitize(chances, EDGES, right=True) == at for at in range(1, len(EDGES))]
        points = [(chances[own].mean(), truths[own].mean(), own.sum()) for own in bins if own.any()]
        lines += [(kind, percent(said), percent(right), count) for said, right, count in points]
        axes.plot(*100 * np.array(points).T[:2], marker="o", label=kind)
    print_table("Reliability", ("sets", "called, %", "one person, %", "decisions"), lines)
    if args.plot:
        axes.set(xlabel="probability given, %", ylabel="pairs that are one person, %")
        axes.legend()
        figure.savefig(args.plot, metadata={"Date": None})


if __name__ == "__main__":
    main()
