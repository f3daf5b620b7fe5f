"""treefall.gravity in a periodic box, against Ewald's sum with Gaussians."""

import numpy as np
import pytest

from boxes import ewald, sites
from support import unsanitized

import treefall  # isort: skip

pytestmark = unsanitized

MADELUNG = 2.8372974795
KNOWN = [  # the probe, the mass, the softening, and the field
    ([0, 0, 0], [0.25, 0, 0], 0, [14.75354042, 0, 0, -1.30593457]),
    ([0, 0, 0], [0.1, 0.2, 0.3], 0, [1.69610909, 3.25356931, 4.42895103, -0.11300990]),
    ([0, 0, 0], [0.45, 0.4, 0.05], 0, [0.49503748, 0.84256017, 0.25147593, 0.53456722]),
    ([0.995, 0.5, 0.5], [0.015, 0.51, 0.5], 0.01, [1755.578572, 877.789379, 0, -41.84405204]),
]


@pytest.mark.parametrize(("probe", "mass", "softening", "right"), KNOWN)
def test_ewalds_sum_has_its_known_values(run, probe, mass, softening, right):
    field = treefall.gravity([mass], 1, softening=softening, at=[probe], box=1, backend=run.backend)
    assert [*field.acceleration[0], *field.potential] == pytest.approx(right, rel=1e-6, abs=1e-6)
    acceleration, potential = ewald(np.array([probe]), np.array([mass]), np.ones(1), 1, softening)
    assert [*acceleration[0], *potential] == pytest.approx(right, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize(("side", "tolerance"), [(1, 1e-6), (4, 1e-6), (16, 1e-4), (18, 1e-4)])
def test_a_lattice_feels_nothing_but_madelungs_potential(run, side, tolerance):
    field = treefall.gravity(sites(side, 3 * side), 2, G=5, box=3 * side, backend=run.backend)
    assert abs(field.acceleration).max() < 1e-3 * 0.05 * 10 / 3**2
    assert field.potential == pytest.approx(MADELUNG * 10 / 3, rel=tolerance)


def draw(rng, kind, count):
    """In a unit box, but not within it."""
    if kind == "lattice":
        x = sites(round(count ** (1 / 3)), 1)
        return x + rng.normal(size=x.shape) * 0.03 / count ** (1 / 3) + rng.random(3)
    if kind == "noise":
        return rng.uniform(-2, 2, (count, 3))
    clump = rng.integers(12, size=count)
    centres = rng.random((12, 3)) * (np.arange(12) > 2)[:, None]  # some lie across a corner
    return centres[clump] + rng.normal(size=(count, 3)) * np.geomspace(0.003, 0.3, 12)[clump, None]


@pytest.mark.parametrize("seed", range(9))
def test_the_accuracy_holds_for_any_bodies_and_points(run, seed):
    rng = np.random.default_rng(seed)
    box, accuracy = 10 ** rng.uniform(-3, 5), [1e-3, 1e-2, 1e-4][seed // 3]
    x = box * draw(rng, ["lattice", "noise", "clumps"][seed % 3], rng.integers(3000, 9000))
    mass = 10 ** rng.uniform(-9, 9) * rng.uniform(1, rng.choice([1, 3]), len(x))
    softening = rng.choice([0, 1e-3, 0.03]) * box
    points = box * rng.random((900, 3)) if seed % 2 else None
    field = treefall.gravity(x, mass, softening=softening, at=points, box=box, accuracy=accuracy, backend=run.backend)
    rows = rng.permutation(len(field.potential))[:300]
    acceleration, potential = ewald((x if points is None else points)[rows], x, mass, box, softening)
    least = 0.05 * mass.sum() / box**2 / len(x) ** (1 / 3)
    size = np.maximum(np.linalg.norm(acceleration, axis=1), least)
    errors = np.linalg.norm(field.acceleration[rows] - acceleration, axis=1) / size
    assert 0 < field.error < accuracy
    assert np.percentile(errors, 98) < accuracy
    assert errors.max() < 8 * accuracy
    assert abs(field.potential[rows] - potential).max() < 3 * accuracy * abs(potential).max()


def test_the_bits_do_not_depend_on_the_threads():
    x = draw(np.random.default_rng(0), "clumps", 9000)
    one, three = (treefall.gravity(x, 1, box=1, softening=1e-3, backend="cpu", threads=n) for n in (1, 3))
    assert np.array_equal(one.acceleration, three.acceleration)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"box": 0}, "one positive number"),
        ({"box": [1, 1, 2]}, "one positive number"),
        ({"box": -1}, "box must be"),
        ({"box": np.nan}, "box must be"),
        ({"softening": 0.01, "kernel": "plummer"}, "must be spline"),
        ({"softening": 0.2}, "too long for a box"),
        ({"softening": [0.01, 0.02]}, "their own softening"),
    ],
)
def test_what_a_box_cannot_take_is_refused(options, words):
    with pytest.raises(ValueError, match=words):
        treefall.gravity([[0, 0, 0], [0.5, 0, 0]], 1, **{"box": 1} | options)


def test_a_body_on_anothers_image_is_refused():
    with pytest.raises(ValueError, match="not finite: they are 0 apart"):
        treefall.gravity([[0.25, 0, 0], [1.25, 0, 0]], 1, box=1)
