import json
import time

import click

from pydiar.cli._options import jobs
from pydiar.cli._table import print_table

_BYTES_PER_CLUSTER = 6000
_COLUMNS = {
    "clusters": ("clusters", "{:,}"),
    "people": ("people", "{:,}"),
    "people_found": ("found", "{:,}"),
    "seconds": ("time", "{:.2f} s"),
    "peak_megabytes": ("peak memory", "{:,.0f} MB"),
    "pair_precision": ("pair precision", "{:.3f}"),
    "pair_recall": ("pair recall", "{:.3f}"),
    "linking_error": ("linking error", "{:.2%}"),
}


@click.group("bench")
def command() -> None:
    """Measure pydiar on this machine."""


@command.command("link")
@click.argument("sizes", metavar="[CLUSTERS]...", nargs=-1, type=click.IntRange(1))
@click.option("--threshold", type=float, help="As for `pydiar link`.")
@click.option("--seed", default=0, type=click.IntRange(0), help="Picks the collection.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list, with fractions.")
@jobs
def link(
    sizes: tuple[int, ...], threshold: float | None, seed: int, as_json: bool, jobs: int | None
) -> None:
    """Link simulated collections of these sizes.  [default: 1000 10000 100000]

    The time is that of `pydiar.link` on the recordings' summaries. The memory is the whole
    process's, the collection included. Precision and recall count pairs of speakers with one id.
    """
    from pydiar._utils.system import memory_bytes
    from pydiar.errors import InputError

    ascending = sorted(set(sizes or (1000, 10_000, 100_000)))  # the peak can only grow
    if ascending[-1] > (most := memory_bytes() // _BYTES_PER_CLUSTER):
        raise InputError(f"this machine's memory holds about {most:,} clusters")
    results = [_measure(clusters, seed, threshold, jobs) for clusters in ascending]
    if as_json:
        click.echo(json.dumps(results))
    else:
        cells = ([form.format(one[key]) for key, (_, form) in _COLUMNS.items()] for one in results)
        print_table([[head for head, _ in _COLUMNS.values()], *cells], words=0)


def _measure(
    clusters: int, seed: int, threshold: float | None, jobs: int | None
) -> dict[str, float]:
    import numpy as np

    from pydiar import api
    from pydiar._utils.system import peak_memory_bytes
    from pydiar.evaluation.pairs import count_pairs
    from pydiar.evaluation.simulation import draw_collection

    collection = draw_collection(clusters, seed)
    recordings = collection.recordings
    start = time.perf_counter()
    archive = api.link(recordings, threshold=threshold, jobs=jobs)
    seconds, peak = time.perf_counter() - start, peak_memory_bytes()
    ids = [
        name for one in archive.values() if one.speaker_table for name in one.speaker_table.speakers
    ]
    pairs = count_pairs(collection.people.tolist(), ids)
    return {
        "clusters": clusters,
        "people": int(collection.people.max()) + 1,
        "people_found": len(set(ids)),
        "seconds": seconds,
        "peak_megabytes": peak / 1e6,
        "pair_precision": pairs.precision,
        "pair_recall": pairs.recall,
        "linking_error": collection.linking_error(np.unique(ids, return_inverse=True)[1]),
    }
