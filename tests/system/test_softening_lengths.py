"""init.softening_from: each body has its own softening length, and a pair uses the larger."""

from pathlib import Path

import h5py
import numpy as np
import pytest

import formats
from support import diagnostics, read, results, snapshots, write_bodies

CLUSTER = """
time: {end: 0.25, step: 0.0625}
stages:
  - init: {name: own, file: in.hdf5, softening_from: Length}
  - init: {bodies: 300, type: 2, mass: 0.3}
  - tree
  - force: {softening: {2: 0.03}}
  - integrate
  - diagnose
  - analyse
  - write: {every: 0.125, fields: [acceleration, potential]}
"""
CONVERT = "units: galactic\nstages: [init: {file: in.dat, softening_from: eps}, write]"


def write_cluster(count=1500):
    """Lengths over two decades, with shuffled IDs. Returns them in the order of a snapshot of CLUSTER."""
    random = np.random.default_rng(1)
    ids, lengths = 1 + random.permutation(count), 10 ** random.uniform(-2.7, -0.7, count)
    write_bodies("in.hdf5", *random.normal(scale=0.4, size=(2, count, 3)), ids=ids)
    with h5py.File("in.hdf5", "a") as f:
        f["PartType1/Length"] = lengths
    return np.concatenate([lengths[np.argsort(ids)], np.full(300, 0.03)])


def pull_over_distance(kernel, r, length):
    """For the spline, from the mass that its density encloses."""
    if kernel == "plummer":
        return (r**2 + length**2) ** -1.5
    u = np.linspace(0, 1, 20001)
    shells = u**2 * np.where(u < 0.5, 1 - 6 * u**2 + 6 * u**3, 2 * (1 - u) ** 3)
    enclosed = np.concatenate([[0], np.cumsum(shells[1:] + shells[:-1])])
    return np.interp(r / (2.8 * length), u, enclosed / enclosed[-1]) / np.maximum(r, 1e-30) ** 3


@pytest.mark.parametrize("kernel", ["plummer", "spline"])
@pytest.mark.parametrize(("ranks", "few_bodies"), [(1, "0"), (1, "2000"), (3, "0")])
def test_a_pair_uses_the_larger_length(run, kernel, ranks, few_bodies):
    lengths = write_cluster()
    run(CLUSTER, "--set", f"force.kernel={kernel}", ranks=ranks, env={"TREEFALL_FEW_BODIES": few_bodies})
    x, mass, found = (read(snapshots()[-1], name) for name in ("Coordinates", "Masses", "Acceleration"))
    assert np.array_equal(read(snapshots()[-1], "Softening"), lengths)
    offsets = x[None] - x[:, None]
    weights = pull_over_distance(kernel, np.linalg.norm(offsets, axis=-1), np.maximum.outer(lengths, lengths))
    expected = np.einsum("j,ijk,ij->ik", mass, offsets, weights)
    assert np.quantile(np.linalg.norm(found - expected, axis=1) / np.linalg.norm(expected, axis=1), 0.99) < 1e-3


@pytest.mark.parametrize(("ranks", "levels"), [(1, 1), (1, 4), (2, 4)])
def test_a_resume_gives_the_same_bits_without_the_file(run, ranks, levels):
    write_cluster()
    flags = ("--set", f"integrate.levels={levels}")
    run(CLUSTER, *flags, ranks=ranks)
    run(CLUSTER, *flags, "--max-walltime", "0.001 s", output="broken", ranks=ranks, status=75)
    Path("in.hdf5").unlink()
    run(CLUSTER, *flags, output="broken", ranks=ranks)
    assert results("broken") == results("out")


def test_each_body_steps_by_its_own_length(run):
    """In a pull of 1, a body wants a step of sqrt(2 eta length)."""
    rows = "".join(f"{x} {y} 0 0 0 0 0 {length}\n" for x, y, length in [(1, 0, 1e-1), (0, 1, 1e-2), (-1, 0, 1e-4)])
    Path("in.dat").write_text("x y z vx vy vz m eps\n" + rows)
    run("""
time: {end: 0.0625, step: 0.0625}
stages: [init: {file: in.dat, softening_from: eps}, external: {profile: point, mass: 1},
         integrate: {levels: 7, eta: 0.025}, diagnose]""")
    assert [diagnostics()[f"level_{k}"][0] for k in range(7)] == [1, 0, 1, 0, 0, 1, 0]


def test_a_snapshot_starts_a_new_run_with_its_lengths(cpu):
    lengths = write_cluster()
    cpu(CLUSTER)
    cpu(f"stages: [init: {{file: {snapshots()[-1]}, softening_from: Softening}}, write]", output="next")
    assert np.array_equal(read(snapshots("next")[0], "Softening"), lengths)


@pytest.mark.parametrize(
    ("top", "cell"),
    [
        ("x[pc] y z vx[km/s] vy vz m[Msun] eps", "250"),
        ("x[pc] y z vx[km/s] vy vz m[Msun] eps[kpc]", "0.25"),
        ("x[kpc] y z vx[km/s] vy vz m[Msun] EPS(pc)", "250"),
        ("x y z vx vy vz m eps\nkpc kpc kpc km/s km/s km/s Msun pc", "250"),
        ("x y z vx vy vz m eps", "0.25"),
    ],
)
def test_a_table_gives_them_in_their_own_unit_or_that_of_the_positions(cpu, top, cell):
    Path("in.dat").write_text(f"{top}\n1 2 3 4 5 6 7 {cell}\n")
    cpu(CONVERT)
    assert read(snapshots()[0], "Softening") == pytest.approx([0.25], rel=1e-14)


def test_a_tipsy_file_gives_them_for_every_family(cpu):
    counts = {0: 5, 1: 2, 4: 4}  # the values after the velocity
    data = formats.tipsy(formats.random_bodies(1, [1, 1, 0, 0, 1, 0]))[:32]
    for (kind, more), place in zip(counts.items(), (2, 0, 2), strict=True):
        record = np.full(7 + more, 9, ">f4")
        record[7 + place] = (1 + kind) / 8
        data += record.tobytes()
    Path("in.dat").write_bytes(data)
    cpu(CONVERT)
    assert read(snapshots()[0], "Softening").tolist() == [2 / 8, 1 / 8, 5 / 8]  # the gas becomes type 2


@pytest.mark.parametrize(
    ("top", "cell", "cause"),
    [
        ("eps", "-1", "is negative, missing or not finite"),
        ("eps", "nan", "is negative, missing or not finite"),
        ("eps", "inf", "is negative, missing or not finite"),
        ("eps", "small", "small"),
        ("h", "1", "softening_from asks for eps"),
        ("eps[pc]", "1", "the positions have none"),
    ],
)
def test_bad_lengths_are_refused(cpu, top, cell, cause):
    Path("in.dat").write_text(f"x y z vx vy vz m {top}\n0 0 0 0 0 0 1 1\n1 2 3 4 5 6 7 {cell}\n")
    message = cpu.refuses(CONVERT)
    assert "in.dat" in message
    assert cause in message


def test_a_missing_dataset_or_one_of_vectors_is_refused(cpu):
    write_cluster()
    for name in ("Size", "Velocities"):
        assert name in cpu.refuses(CLUSTER.replace("Length", name))
