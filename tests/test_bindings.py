"""No call of a kernel, however wrong, crashes Python. `.ci/sanitize` also sees stray reads."""

import contextlib
import os
import random

import numpy as np
import pytest

from pydiar import _blas, _core

ROUNDS = int(os.environ.get("PYDIAR_FUZZ_ROUNDS", 100))
SIZES = [0, 1, 1, 2, 2, 3, 5, 7, 8, 15, 16, 17, 33, 65]
INTEGERS = [-(2**63), -(2**31) - 1, -1, 0, 1, 2, 17, 2**31 - 1, 2**31, 2**62, 2**63 - 1]
REALS = [np.nan, np.inf, -np.inf, 0.0, -1.0, 1e-44, 1e-30, 1e30, 3e38, -3e38]


def reals(*shape):
    return np.random.default_rng(0).uniform(0.1, 0.9, shape).astype(np.float32)


def indices(*shape):
    return np.zeros(shape, np.int64)


def mixture(frames, components, dimensions):
    weights = -reals(components, 2 * dimensions)
    return [reals(frames, dimensions), reals(dimensions), weights, reals(components)]


def spans(count, recordings):
    turns = np.array([(i, i + 2, i % 2) for i in range(count * recordings)], np.int64)
    return [turns.reshape(-1, 3), indices(recordings) + count]


# A right call of each entry, for three sizes. A class's last arguments go to its method.
CALLS = {
    "Convolution": lambda a, b, c: [
        *(reals(b, c, b), reals(b), 2, 2, True, True, bool(a % 2), b * (c % 2), 1, reals(4 * a, b))
    ],
    "Filterbank": lambda a, b, c: [reals(32), c, reals(b, 17), 0.97, 1e-10, reals(20 * a)],
    "band_predictors": lambda a, b, c: [reals(a, b + 1), 1, reals(b), c],
    "bottleneck_merges": lambda a, b, c: [reals(a, b) / max(a * b, 1), 10.0],
    "cheapest_path": lambda a, b, c: [[(indices(a), reals(b, c))] * 2, 2, 1.0],
    "delay_and_sum": lambda a, b, c: [reals(a, b * c + 4), indices(a, b), reals(a, b), c, 2],
    "gcc_phat": lambda a, b, c: [reals(min(a, 3), 2064 + b), 0, reals(2064), 9, 8 + c],
    "hotelling": lambda a, b, c: [reals(a, b), reals(a) + 2, [(np.eye(b), 0.5)] * a, 2],
    "inverse_cholesky": lambda a, b, c: [reals(a, 1) * np.eye(a)],
    "link_centroids": lambda a, b, c: [
        *(reals(a, b), reals(a), False, True, 0.0),
        *(np.array([[0, a - 1]]), c, 2),
    ],
    "link_distances": lambda a, b, c: [
        *(reals(a, b) if c % 2 else reals(a * (a - 1) // 2), reals(a)),
        ["average", "ward", "ward_squared"][c % 3],
    ],
    "merge_products": lambda a, b, c: [reals(a + 1, b), indices(c, 2)],
    "mixture_moments": lambda a, b, c: [*mixture(a, b, c), 1 + c],
    "mutual_products": lambda a, b, c: [reals(a, b), reals(a, b), _blas.routines, 2],
    "nearest_means": lambda a, b, c: [reals(a, c), reals(b, c)],
    "positive_inverses": lambda a, b, c: [reals(a, 1, 1) * np.eye(b), _blas.routines],
    "state_posteriors": lambda a, b, c: [reals(a, b), reals(a), reals(b)],
    "tally_errors": lambda a, b, c: [*spans(a, b), *spans(c, b), *spans(a, b), 1, False],
    "track_delays": lambda a, b, c: [reals(a, b, 15 + c), reals(a), 0.1],
}
METHODS = {
    "Convolution": ("__call__", 9),
    "Filterbank": ("log_energies", 5),
}


def call(name, arguments):
    entry = getattr(_core, name)
    if name not in METHODS:
        return entry(*arguments)
    method, first = METHODS[name]
    return getattr(entry(*arguments[:first]), method)(*arguments[first:])


def each_changed(value, change):
    """Copies of nested arguments, in each of which one has been replaced."""
    if not isinstance(value, list | tuple):
        yield from change(value)
        return
    for at, item in enumerate(value[:3] if isinstance(value[0], tuple) else value):
        for changed in each_changed(item, change):
            yield [*value[:at], changed, *value[at + 1 :]]


def hostile(value, rng):
    if isinstance(value, list | tuple):
        if not value or rng.random() < 0.1:
            return value[1:]
        at = rng.randrange(len(value))
        return [*value[:at], hostile(value[at], rng), *value[at + 1 :]]
    if isinstance(value, bool):
        return not value
    if not isinstance(value, np.ndarray):
        return rng.choice(INTEGERS if isinstance(value, int) else REALS)
    if value.ndim and rng.random() < 0.4:
        axis = rng.randrange(value.ndim)
        resized = [rng.choice(SIZES) if at == axis else n for at, n in enumerate(value.shape)]
        unaligned = np.frombuffer(b"\0" + value.tobytes(), value.dtype, offset=1)
        layouts = value.T, value[::-1], value.ravel(), value[None], np.ones(())
        return rng.choice([*layouts, np.resize(value, resized), unaligned.reshape(value.shape)])
    value, share = value.copy(), rng.choice([0.02, 0.3, 1])
    chosen = np.random.default_rng(rng.getrandbits(32)).random(value.shape) < share
    value[chosen] = rng.choice(INTEGERS if value.dtype.kind == "i" else REALS)
    return value


def test_every_entry_is_tried():
    assert {name for name in dir(_core) if name[0] != "_"} - {"isa"} == CALLS.keys()


@pytest.mark.parametrize("name", CALLS)
def test_wrong_types_and_shapes_are_refused(name):
    def wrong(value):
        yield object()
        if isinstance(value, np.ndarray):
            yield from (np.full(value.shape, "text"), np.stack([value, value]))

    right = CALLS[name](5, 4, 3)
    call(name, right)
    for arguments in each_changed(right, wrong):
        with pytest.raises((TypeError, ValueError)):
            call(name, arguments)


@pytest.mark.parametrize(
    "name", ["cheapest_path", "delay_and_sum", "link_centroids", "tally_errors"]
)
def test_wrong_indices_are_refused(name):
    def out_of_range(value):
        if isinstance(value, np.ndarray) and value.dtype.kind == "i":
            for index in -99, 99:
                changed = value.copy()
                changed.flat[-1] = index
                yield changed

    calls = list(each_changed(CALLS[name](5, 4, 3), out_of_range))
    assert calls
    for arguments in calls:
        with pytest.raises(ValueError, match=r"must|range"):
            call(name, arguments)


@pytest.mark.parametrize("name", METHODS)
def test_an_object_that_was_never_initialised_is_refused(name):
    kind, (method, first) = getattr(_core, name), METHODS[name]
    for wrong in kind.__new__(kind), None, 3:
        with pytest.raises((TypeError, ValueError)):
            getattr(kind, method)(wrong, *CALLS[name](5, 4, 3)[first:])


@pytest.mark.parametrize("name", CALLS)
def test_hostile_calls_end_in_a_result_or_an_exception(name):
    rng, results = random.Random(0), 0
    for _ in range(ROUNDS):
        arguments = CALLS[name](*rng.choices(SIZES, k=3))
        for _ in range(rng.randint(0, 2)):
            at = rng.randrange(len(arguments))
            arguments[at] = hostile(arguments[at], rng)
        with contextlib.suppress(TypeError, ValueError, RuntimeWarning):
            call(name, arguments)
            results += 1
    assert results > ROUNDS / 10  # or the checks would hide the kernels from this test
