"""Draws docs/scale.svg from the `--benchmark-json` files of test_linkage.py, given as arguments."""

import json
import sys
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure

LINES = {
    ("linkage", "separate"): ("pydiar.linkage, clustered", "C0", "-"),
    ("linkage", "noise"): ("pydiar.linkage, unclustered", "C0", "--"),
    ("cluster", "separate"): ("pydiar.cluster, clustered", "C2", "-"),
    ("fastcluster.linkage", "noise"): ("fastcluster.linkage, unclustered", "C1", "--"),
    ("fastcluster.linkage_vector", "separate"): (
        "fastcluster.linkage_vector, clustered",
        "C3",
        "-",
    ),
}


def main(paths):
    points = defaultdict(dict)
    for path in paths:
        for case in json.loads(Path(path).read_text())["benchmarks"]:
            info = case["extra_info"]
            if "peak_megabytes" in info and not info["matrix"] and info.get("jobs", 1) == 1:
                costs = case["stats"]["min"], info["peak_megabytes"]
                points[info["routine"], info["data"]][info["count"]] = costs

    figure = Figure(figsize=(9, 4), layout="constrained")
    for column, axes in enumerate(figure.subplots(1, 2)):
        for key, (label, colour, style) in LINES.items():
            counts = sorted(points[key])
            costs = [points[key][count][column] for count in counts]
            axes.loglog(counts, costs, style, color=colour, marker="o", label=label)
        axes.set(xlabel="vectors of 132", ylabel=("seconds, one core", "peak MB")[column])
        axes.grid(alpha=0.3)
    figure.legend(handles=axes.lines, loc="outside lower center", ncols=3, fontsize="small")
    figure.savefig(Path(__file__).parents[1] / "docs/scale.svg", metadata={"Date": None})


if __name__ == "__main__":
    main(sys.argv[1:])
