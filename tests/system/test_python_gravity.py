"""treefall.gravity and treefall.Solver, against direct sums in NumPy."""

import contextlib
import multiprocessing
import resource
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support import direct_sum, unsanitized

import treefall  # isort: skip

pytestmark = unsanitized


@pytest.fixture
def backend(run):
    return run.backend


def clumps(count, seed=0):
    rng = np.random.default_rng(seed)
    centres = rng.integers(8, size=count)
    x = rng.normal(size=(8, 3))[centres] + rng.normal(size=(count, 3)) * np.geomspace(0.01, 0.5, 8)[centres, None]
    return x, rng.uniform(0.5, 1.5, count) / count


def exact_at(points, x, mass, softening, skips_self=False):
    """`softening` may have a value for each pair."""
    d = x[None] - points[:, None]
    square = (d * d).sum(axis=2) + softening**2
    psi = mass / np.sqrt(np.where(skips_self & (d == 0).all(axis=2), np.inf, square))
    return np.einsum("ij,ijk->ik", psi / square, d), -psi.sum(axis=1)


def errors(found, exact):
    return np.linalg.norm(np.asarray(found) - exact, axis=1) / np.linalg.norm(exact, axis=1)


def p99(field, x, mass, softening):
    rows = np.arange(0, len(x), len(x) // 1000)
    return np.quantile(errors(field.acceleration[rows], direct_sum(x, mass, softening, rows)[0]), 0.99)


@pytest.mark.parametrize("accuracy", [1e-2, 1e-3, 1e-4])
def test_the_accuracy_holds_and_is_reported(backend, accuracy):
    x, mass = clumps(20_000)
    field = treefall.gravity(x, mass, softening=1e-3, accuracy=accuracy, backend=backend)
    true = p99(field, x, mass, 1e-3)
    assert accuracy / 10 < true < accuracy
    assert field.error == pytest.approx(true, rel=0.35)
    assert field.potential[:200] == pytest.approx(direct_sum(x, mass, 1e-3, range(200))[1], rel=accuracy)


@pytest.mark.parametrize("seed", range(12))
def test_any_sizes_scales_softenings_and_points(backend, seed):
    rng = np.random.default_rng(seed)
    x, mass = clumps(int(10 ** rng.uniform(0.5, 3.8)), seed)
    length, weight, G = 10 ** rng.uniform(-8, 20), 10 ** rng.uniform(-8, 35), 10 ** rng.uniform(-8, 4)
    x, mass = (x + rng.uniform(0, 100)) * length, mass * weight
    softening = length * 10 ** rng.uniform(-4, -1.5, len(x) if seed % 2 else None)
    points = x[rng.integers(len(x), size=1500)] + 0.1 * length * rng.normal(size=(1500, 3)) if seed % 3 == 0 else None
    field = treefall.gravity(x, mass, softening=softening, at=points, G=G, backend=backend)
    targets = (x if points is None else points)[:600]
    of_pairs = np.maximum(softening, softening[:600, None]) if seed % 2 and points is None else softening
    acceleration, potential = exact_at(targets, x, G * mass, of_pairs, points is None)
    assert np.quantile(errors(field.acceleration[:600], acceleration), 0.99) < 1e-3
    assert field.potential[:600] == pytest.approx(potential, rel=2e-3)


def test_the_spline_is_newtonian_beyond_its_support(backend):
    field = treefall.gravity([[0, 0, 0]], 3, softening=1, kernel="spline", at=[[0, 0, 0], [0, 3, 0]], backend=backend)
    assert field.potential == pytest.approx([-3, -1])
    assert field.acceleration == pytest.approx(np.array([[0, 0, 0], [0, -1 / 3, 0]]))


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), offset=1).reshape(x.shape)


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        lambda x: x[::-1].copy()[::-1],
        lambda x: np.repeat(x, 2, axis=-1)[..., ::2],
        lambda x: x.astype(">f8"),
        lambda x: x.astype(np.longdouble),
        lambda x: x.astype(np.float16),
        lambda x: x.astype(np.int16),
        lambda x: x.astype(np.float32),
        lambda x: x.tolist(),
        np.ma.array,
        unaligned,
    ],
)
def test_any_layout_and_precision_gives_the_same_field(backend, form):
    rng = np.random.default_rng(0)
    x, mass = rng.integers(1000, size=(3000, 3)).astype(float), rng.integers(9, size=3000).astype(float)
    plain = treefall.gravity(x, mass, softening=1, backend=backend)
    field = treefall.gravity(form(x), form(mass), softening=1, backend=backend)
    kind = np.float32 if np.asarray(form(x)).dtype == np.float32 else np.float64
    assert field.acceleration.dtype == field.potential.dtype == kind
    assert np.array_equal(field.acceleration, plain.acceleration.astype(kind))
    assert np.array_equal(field.potential, plain.potential.astype(kind))


def test_broadcast_views_are_read_as_they_look(backend):
    line = np.broadcast_to(np.arange(2.0)[:, None], (2, 3))
    field = treefall.gravity(line, np.broadcast_to(np.arange(2.0, 4)[:1], 2), backend=backend)
    assert field.potential == pytest.approx([-2 / np.sqrt(3)] * 2)


def test_empty_single_massless_and_coincident_bodies(backend):
    none, one = np.empty((0, 3)), np.ones((1, 3))
    for x, mass, at, count in [(none, 1, None, 0), (none, [], one, 1), (one, 1, none, 0), (one, 1, None, 1)]:
        field = treefall.gravity(x, mass, at=at, backend=backend)
        assert np.array_equal(field.acceleration, np.zeros((count, 3)))
        assert np.array_equal(field.potential, np.zeros(count))
    assert not treefall.gravity(clumps(3000)[0], 0, backend=backend).acceleration.any()
    for count in (2, 3000):
        field = treefall.gravity(np.ones((count, 3)), 1, softening=0.5, backend=backend)
        assert not field.acceleration.any()
        assert field.potential == pytest.approx(-2 * (count - 1), rel=1e-5)


@pytest.mark.parametrize("count", [10, 3000])
def test_unsoftened_coincident_bodies_are_named(backend, count):
    x, mass = clumps(count)
    x[7] = x[3]
    with pytest.raises(ValueError, match="the force on row 3 from source 7 is not finite: they are 0 apart"):
        treefall.gravity(x, mass, backend=backend)
    with pytest.raises(ValueError, match="the force on row 0 from source 5 is not finite"):
        treefall.gravity(x, mass, at=x[5:], backend=backend)


def spoilt(values, row, value):
    values = np.array(values)
    values[row] = value
    return values


X, MASS = clumps(5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"positions": X.T}, r"positions: expected the shape \(n, 3\), and found \(3, 5\)"),
        ({"positions": X[0]}, r"positions: expected the shape \(n, 3\), and found \(3,\)"),
        ({"positions": 1}, r"and found \(\)"),
        ({"positions": None}, "positions: expected real numbers"),
        ({"positions": [[1, 2, 3], [1]]}, "positions: "),
        ({"positions": X + 0j}, "positions: expected real numbers, and found complex128"),
        ({"positions": spoilt(X, 2, np.nan)}, "positions: row 2 is not finite"),
        ({"positions": np.ma.masked_less(X, 0)}, "positions: some values are masked"),
        ({"masses": MASS[:1]}, r"masses: expected one number or the shape \(5,\), and found \(1,\)"),
        ({"masses": MASS[:, None]}, "masses: expected"),
        ({"masses": spoilt(MASS, 4, -1)}, "masses: row 4 is negative or not finite"),
        ({"masses": 1e308}, "the total mass is beyond"),
        ({"masses": "1"}, "masses: expected real numbers"),
        ({"softening": -1}, "softening: row 0 is negative"),
        ({"softening": spoilt(MASS, 1, np.inf)}, "softening: row 1 is negative or not finite"),
        ({"at": spoilt(X, 1, np.inf)}, "points: row 1 is not finite"),
        ({"at": [1, 2, 3]}, "at: expected the shape"),
        ({"G": 0}, "must be positive"),
        ({"G": np.nan}, "G must be positive"),
        ({"accuracy": 1}, "accuracy must be from 1e-06 to 0.1"),
        ({"kernel": "cubic"}, "kernel: expected one of plummer, spline"),
        ({"threads": -1}, "threads must be from"),
    ],
)
def test_bad_input_is_named(backend, arguments, message):
    with pytest.raises(ValueError, match=message):
        treefall.gravity(**{"positions": X, "masses": MASS, **arguments}, backend=backend)


def test_quantities_are_converted_or_refused(backend):
    u = pytest.importorskip("astropy.units")
    x, mass = [[0, 0, 0], [2, 0, 0]] * u.au, [1, 0] * u.Msun
    field = treefall.gravity(x, mass.to(u.kg), softening=1 * u.km, backend=backend)
    assert field.acceleration[1, 0].to_value("m/s2") == pytest.approx(-1.3271244e20 / (2 * 1.495978707e11) ** 2)
    elsewhere = treefall.gravity(x, mass, at=[[0, 1, 0]] * u.pc, backend=backend)
    assert elsewhere.potential[0].to_value("km2/s2") == pytest.approx(-4.30091727e-3)
    for arguments in [
        {"masses": 1},
        {"positions": x.value},
        {"softening": 1},
        {"G": 1},
        {"at": X},
        {"masses": 1 * u.s},
        {"positions": x.value * u.s},
        {"positions": list(x)},
        {"positions": x.value, "masses": 1, "at": x},
    ]:
        with pytest.raises(ValueError, match=r"unit|convertible"):
            treefall.gravity(**{"positions": x, "masses": mass, **arguments}, backend=backend)


def test_other_libraries_units_are_not_stripped():
    class WithUnits(np.ndarray):
        units = "kpc"

    with pytest.raises(ValueError, match="positions: these values have units"):
        treefall.gravity(X.view(WithUnits), MASS, backend="cpu")


def test_a_solver_holds_the_accuracy_for_moved_and_for_other_bodies(backend):
    solver = treefall.Solver(softening=1e-3, backend=backend)
    rng = np.random.default_rng(0)
    x, mass = clumps(8000)
    cube, tracers = rng.random((8000, 3)), np.concatenate([x[:4000], 30 + 0.01 * x[4000:]])
    scenes = [(x, mass), (1.001 * x, mass), (cube, mass), (tracers, mass * (np.arange(8000) < 4000)), clumps(5000)]
    for positions, masses in scenes:
        field = solver(positions, masses)
        assert field.error is None
        assert p99(field, positions, masses, 1e-3) < 1e-3
    for points in (cube[:1000], cube[:3], 3 * cube[:2000]):
        assert np.quantile(errors(solver.at(points).acceleration, exact_at(points, *scenes[-1], 1e-3)[0]), 0.99) < 1e-3


def test_a_solver_outlives_bad_input_and_uses_no_stale_sources(backend):
    solver = treefall.Solver(backend=backend)
    with pytest.raises(ValueError, match="no sources"):
        solver.at(X)
    good = solver(X, MASS)
    with pytest.raises(ValueError, match="row 0"):
        solver(2 * X, -MASS)
    with pytest.raises(ValueError, match="no sources"):
        solver.at(X + 1)
    solver.close()
    assert np.array_equal(solver(X, MASS).acceleration, good.acceleration)


def test_threads_get_the_bits_of_lone_calls(backend):
    def solve(seed):
        return treefall.gravity(*clumps(5000, seed), softening=0.01, backend=backend, threads=1 + seed % 2).potential

    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(solve, range(8))), [solve(seed) for seed in range(8)])


def test_other_threads_run_during_a_call():
    call = threading.Thread(target=treefall.gravity, args=clumps(100_000), kwargs={"backend": "cpu", "threads": 1})
    call.start()
    turns = 0
    while call.is_alive():
        time.sleep(0.001)
        turns += 1
    assert turns > 50  # with the GIL held there would be one between any two of the five calls


def potential_of_clumps(seed):
    return treefall.gravity(*clumps(5000, seed), backend="cpu", threads=2).potential


def test_a_forked_child_can_use_threads_again():
    own = potential_of_clumps(0)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.map_async(potential_of_clumps, [0]).get(60)[0], own)


def resident_bytes():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * resource.getpagesize()


def growth_over_ten_thousand_calls(backend):
    small, large = clumps(20), clumps(1600)
    solver = treefall.Solver(softening=0.01, backend=backend)
    for call in range(11_000):
        if call == 1000:
            before = resident_bytes()
        if call % 10 == 0:
            with contextlib.suppress(ValueError):
                treefall.gravity(*(large if call % 200 == 0 else small), softening=call % 20 - 5, backend=backend)
        else:
            solver(*(large if call % 100 > 97 else small))
    return resident_bytes() - before


def test_memory_is_flat_over_ten_thousand_calls(backend):
    # In a new process, since the heap that other tests leave has pages that come and go.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(growth_over_ten_thousand_calls, [backend]) < 2 << 20


@pytest.fixture(params=["cupy", "torch", "jax"])
def framework(request, backend):
    """Makes its arrays on the back end's device, in a stream that is not the default, and reads them back."""
    module = pytest.importorskip(request.param)
    if request.param == "cupy":
        if backend == "cpu":
            pytest.skip("CuPy has no arrays on the host")
        with module.cuda.Stream(non_blocking=True):
            yield module.asarray, module.asnumpy
    elif request.param == "torch":
        with module.cuda.stream(module.cuda.Stream()) if backend == "cuda" else contextlib.nullcontext():
            yield (lambda x: module.tensor(x, device=backend)), (lambda x: x.cpu().numpy())
    else:  # JAX always computes in streams of its own
        yield (lambda x: module.device_put(x, module.devices(backend)[0])), np.asarray


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_results_are_the_callers_kind_of_array_on_its_device(framework, backend, precision):
    make, fetch = framework
    x, mass = (make(values.astype(precision)) for values in clumps(30_000))
    big = make(np.ones((3000 if backend == "cuda" else 2,) * 2, np.float32))
    for _ in range(20):  # the positions are not ready for some time
        big = big @ big / len(big)
    x = (x * big[0, 0]).T.T[:, [2, 0, 1]] if "jax" not in str(type(x)) else x * big[0, 0]
    field = treefall.gravity(x, mass, softening=0.01, backend=backend)
    assert (type(field.acceleration), field.potential.device, field.potential.dtype) == (type(x), x.device, x.dtype)
    plain = treefall.gravity(fetch(x), fetch(mass), softening=0.01, backend=backend)
    assert np.array_equal(fetch(field.acceleration), plain.acceleration)
    assert np.array_equal(fetch(field.potential), plain.potential)
    strided = treefall.gravity(make(fetch(x).T.copy()).T[::2], mass[::2], at=x[:0], backend=backend)
    assert tuple(strided.acceleration.shape) == (0, 3)
    strided = treefall.gravity(make(fetch(x).T.copy()).T[::2], mass[::2], softening=0.01, backend=backend)
    plain = treefall.gravity(fetch(x)[::2], fetch(mass)[::2], softening=0.01, backend=backend)
    assert np.array_equal(fetch(strided.potential), plain.potential)


def test_arrays_on_a_gpu_are_refused_where_they_cannot_be_used(gpu):
    cupy = pytest.importorskip("cupy")
    x = cupy.asarray(X)
    for arguments, message in [
        ({"backend": "cpu"}, "the array is on a GPU, and the back end is the CPU"),
        ({"masses": cupy.ones(5, int)}, "must be float32 or float64"),
        ({"masses": cupy.broadcast_to(x[0, 0], 5)}, "broadcast view"),
        ({"positions": x / 0}, "row 0 is not finite"),
    ]:
        with pytest.raises(ValueError, match=message):
            treefall.gravity(**{"positions": x, "masses": 1, **arguments})
