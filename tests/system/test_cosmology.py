"""Cosmological runs against linear theory, exact solutions and a run of GADGET-4."""

import importlib
import json
import signal
import time
from pathlib import Path

import h5py
import matplotlib.image
import numpy as np
import pytest

from boxes import DENSITY, GROWTH, MODEL, G, ewald, friends, nearest, power_by_sums, sites, write_box
from support import (
    attribute,
    checkpoints,
    diagnostics,
    read,
    results,
    sample,
    size_of,
    slow,
    snapshots,
    started,
    treefall,
    unsanitized,
)

DRAWN = f"""{MODEL}box: 20
time: {{start: z=63, end: z=0, step: 0.1}}
stages:
  - init: {{profile: 2lpt, bodies: 4096}}
  - tree
  - force: {{softening: 30 kpc/h}}
  - integrate
  - diagnose
  - power: {{at: [z=1, z=0], mesh: 32}}
  - haloes: {{at: [z=0], min_bodies: 5}}
  - write: {{at: [z=63, z=1, z=0], fields: [acceleration, potential]}}
  - render: {{every: 1.5, pixels: 32, depth: 5}}
"""


def drawn(run, side, *flags, box=200, output="out", **options):
    """The displacements, and the velocities in the same units, by site."""
    stages = f"stages: [init: {{profile: 2lpt, bodies: {side**3}}}, write]"
    run(f"{MODEL}box: {box}\ntime: {{start: z=63}}\n{stages}", *flags, output=output, **options)
    path, speed = snapshots(output)[0], 100 * np.sqrt((0.31 * 64**3 + 0.69) / 64)
    assert np.array_equal(read(path, "ParticleIDs"), 1 + np.arange(side**3))
    return nearest(read(path, "Coordinates") - sites(side, box), box), read(path, "Velocities") / speed


def orders(shift, rate):
    second = (rate - 0.9999954 * shift) / (1.9999909 - 0.9999954)
    return shift - second, second


def transform(field):
    side = round(len(field) ** (1 / 3))
    n = np.stack(np.meshgrid(*[np.fft.fftfreq(side, 1 / side)] * 3, indexing="ij"), axis=-1)
    waves = np.fft.fftn(field.reshape(side, side, side, 3), axes=(0, 1, 2)) / side**3
    return n, waves * np.exp(-1j * np.pi * n.sum(axis=-1, keepdims=True) / side)


def contrast(shift, rate, box=200):
    n, waves = transform(orders(shift, rate)[0])
    return n, -2j * np.pi / box * (n * waves).sum(axis=-1) / GROWTH[1 / 64]


def test_the_second_order_follows_from_the_first(run):
    first, second = orders(*drawn(run, 16))
    n, waves = transform(first)
    k, turn = 2 * np.pi * n / 200, np.exp(1j * np.pi * n.sum(axis=-1) / 16)
    shear = [[np.fft.ifftn(1j * k[..., i] * waves[..., j] * turn).real * 16**3 for i in range(3)] for j in range(3)]
    source = sum(shear[i][i] * shear[j][j] - shear[i][j] ** 2 for i, j in [(0, 1), (1, 2), (2, 0)])
    k2 = np.where(n.any(axis=-1) & (n > -8).all(axis=-1), (k * k).sum(axis=-1), np.inf)
    right = np.fft.ifftn(-1j * k * (np.fft.fftn(source) / k2)[..., None], axes=(0, 1, 2)).real * -0.4285715
    assert second == pytest.approx(right.reshape(-1, 3), abs=2e-3 * abs(right).max())


def test_a_seed_gives_the_same_waves_at_any_resolution_and_on_ranks(run):
    _, coarse = contrast(*drawn(run, 8, output="coarse"))
    fine = drawn(run, 20, output="fine")
    shared = np.ix_(*[np.arange(-3, 4)] * 3)
    assert contrast(*fine)[1][shared] == pytest.approx(coarse[shared], abs=1e-5 * abs(coarse).max())
    assert contrast(*drawn(run, 8, "--set", "init.paired=true"))[1] == pytest.approx(-coarse, abs=1e-6)
    assert not np.allclose(contrast(*drawn(run, 8, "--set", "init.seed=2", output="other"))[1], coarse, atol=1e-3)
    assert np.array_equal(drawn(run, 20, output="ranks", ranks=3), fine)


@pytest.mark.parametrize("fixed", [True, False])
def test_the_waves_have_the_tables_power(run, fixed):
    Path("pk.dat").write_bytes(b"# k (h/Mpc)  P (Mpc/h)^3\r\n1e-4 1e6\r\n1D2 1\r\n")
    flags = ["--set", "init.power=pk.dat", "--set", "cosmology.sigma8=null", "--set", f"init.fixed={fixed}"]
    n, waves = contrast(*drawn(run, 32, *flags))
    kept = n.any(axis=-1) & (n > -16).all(axis=-1)
    ratio = abs(waves[kept]) ** 2 * 200**3 / (100 / (2 * np.pi / 200 * np.linalg.norm(n[kept], axis=-1)))
    assert ratio.mean() == pytest.approx(1, abs=1e-4 if fixed else 0.03)
    assert ratio.std() == pytest.approx(0 if fixed else 1, abs=1e-3 if fixed else 0.04)


def test_cambs_table_has_its_sigma8(cpu):
    Path("p.yaml").write_text(DRAWN)
    note = treefall("check", "p.yaml", "--set", f"init.power={sample('../cosmology/linear_power.txt')}").stderr
    assert float(note.split("sigma8 = ")[1][:7]) == pytest.approx(0.81014, abs=3e-5)


@pytest.mark.parametrize(("energy", "growth"), [((-1, 0), 0.6084071), ((-0.8, -0.6), 0.6143844)])
def test_the_largest_waves_grow_as_linear_theory_says(run, energy, growth):
    flags = ["box=8000", "init.bodies=32768", "time={start: 0.5, end: 1}", "force.softening=5", "all.at=[0.5, 1]"]
    flags += ["haloes.at=[1]", f"cosmology.w0={energy[0]}", f"cosmology.wa={energy[1]}"]
    run(DRAWN, *(word for flag in flags for word in ("--set", flag)))
    early, late = (diagnostics(name=f"power_000{k}")["power"][0] for k in (0, 1))
    assert np.sqrt(early / late) == pytest.approx(growth, rel=2e-3)


@slow
def test_a_pancake_collapses_as_a_lattice_must(run):
    q, k, a = sites(32, 100), 2 * np.pi / 100, 1 / 64
    shift = -GROWTH[a] * np.sin(k * q) / k * [1, 0, 0]
    write_box("in.hdf5", q + shift, shift * 0.9999954 * 100 * np.sqrt(a * (0.31 / a**3 + 0.69)), 100, a)
    run(
        "units: cosmological\ntime: {end: 0.5}\n"
        "stages: [init: {file: in.hdf5}, tree, force: {softening: 0.1}, integrate, write]"
    )
    x = read(snapshots()[1], "Coordinates")
    assert x[7 * 1024 : 8 * 1024, 0] == pytest.approx(13.7817, abs=5e-3)
    assert abs(x - q)[:, 1:].max() < 0.01


def check_forces(path, softening, count=200):
    x, mass, a, box = (
        read(path, "Coordinates"),
        read(path, "Masses"),
        *(attribute(path, "Header", n) for n in ("Time", "BoxSize")),
    )
    rows = np.random.default_rng(0).permutation(len(x))[:count]
    pairs = np.maximum.outer(softening[rows], softening) if np.ndim(softening) else softening
    acceleration, potential = ewald(x[rows], x, G * mass, box, pairs)
    errors = np.linalg.norm(a * a * read(path, "Acceleration")[rows] - acceleration, axis=1)
    least = 0.05 * G * mass.sum() / box**2 / len(x) ** (1 / 3)
    assert np.percentile(errors / np.maximum(np.linalg.norm(acceleration, axis=1), least), 98) < 1e-3
    assert abs(read(path, "Potential")[rows] - potential).max() < 1e-3 * abs(potential).max()
    assert 0 <= x.min() <= x.max() < box


def check_haloes(catalogue, path, fewest, length, kind=1):
    box, a = attribute(path, "Header", "BoxSize"), attribute(path, "Header", "Time")
    with h5py.File(path) as f:
        x, v, ids, mass = (f[f"PartType{kind}/{n}"][:] for n in ("Coordinates", "Velocities", "ParticleIDs", "Masses"))
    labels = friends(x, box, length)
    sizes = np.bincount(labels)
    largest = np.argsort(-sizes, kind="stable")[: (sizes >= fewest).sum()]
    assert len(largest) > 3
    with h5py.File(catalogue) as f:
        assert f["Group/GroupLen"][:].tolist() == f["Group/GroupLenType"][:, kind].tolist() == sizes[largest].tolist()
        assert f["Header"].attrs["Ngroups_Total"] == len(largest)
        for k, label in enumerate(largest):
            rows, first = labels == label, f["Group/GroupOffsetType"][k, kind]
            assert np.array_equal(f["IDs/ID"][first : first + sizes[label]], ids[rows])
            assert nearest(x[rows] - f["Group/GroupPos"][k], box).mean(axis=0) == pytest.approx(0, abs=1e-9)
            assert f["Group/GroupVel"][k] == pytest.approx(a**1.5 * v[rows].mean(axis=0))
            assert f["Group/GroupMass"][k] == pytest.approx(mass[rows].sum())


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_drawn_box_has_its_forces_power_and_haloes(run, ranks):
    run(DRAWN, "--set", "time.step=0.04", ranks=ranks)
    assert [attribute(path, "Header", "Time") for path in snapshots()] == [1 / 64, 0.5, 1]
    for path in snapshots():
        check_forces(path, 0.03)
    check_haloes("out/haloes_0000.hdf5", snapshots()[2], 5, 0.2 * 20 / 16)
    found, (k, power, modes) = diagnostics(name="power_0001"), power_by_sums(read(snapshots()[2], "Coordinates"), 20, 8)
    assert (found["k"], found["modes"]) == (pytest.approx(k), pytest.approx(modes))
    assert found["power"] == pytest.approx(power, rel=3e-4)
    assert found["shot_noise"] == pytest.approx(20**3 / 4096)
    table = diagnostics()
    assert np.diff(np.log(table["time"])).max() <= 0.04
    assert table["redshift"] == pytest.approx(1 / table["time"] - 1)
    assert 0 < abs(table["energy_error"]).max() < 4e-3
    assert len(list(Path("out").glob("frame_*.png"))) == 4


@slow
@pytest.mark.parametrize("ranks", [1, 3])
def test_box_a_ends_as_in_gadget4(run, ranks):
    """The tolerances are twice or more what two runs of GADGET-4 differ by."""
    folder = sample("../cosmology/box_a")
    run(
        f"units: cosmological\ntime: {{end: z=0}}\nstages: [init: {{file: {folder}/start.hdf5}}, tree,\n"
        " force: {softening: 0.05}, integrate, diagnose, power: {at: [z=1, z=0]}, haloes: {at: [z=1, z=0]},\n"
        " write: {at: [z=1, z=0, z=63], fields: [acceleration, potential]}]",
        ranks=ranks,
    )
    start = snapshots()[0]
    assert read(start, "Acceleration")[0] / 64**2 == pytest.approx([308.316, -788.846, -258.084], abs=0.5)
    assert read(start, "Potential")[0] == pytest.approx(2347.73, rel=1e-4)
    for k, right in enumerate(json.loads((folder / "reference.json").read_text())["outputs"]):
        limits, x = right["tolerances"], read(snapshots()[k + 1], "Coordinates")
        off = abs(diagnostics(name=f"power_000{k}")["power"] / right["power"] - 1)
        assert off[:4].max() < limits["power, bins 1-4"]
        assert off[4:16].max() < limits["power, bins 5-16"]
        assert off.max() < limits["power, bins from 17"]
        members = attribute(f"out/haloes_000{k}.hdf5", "Header", "Nids_Total")
        assert members == pytest.approx(sum(right["sizes"]), rel=limits["bodies in groups"])
        theirs = read(folder / right["positions"], "Coordinates")[
            np.argsort(read(folder / right["positions"], "ParticleIDs"))
        ]
        assert np.median(np.linalg.norm(nearest(x - theirs, 50), axis=1)) < limits["bodies, median distance"] * 50 / 32
    last = diagnostics()[-1]
    assert (last["kinetic"], last["potential"]) == pytest.approx((1.168e11, -1.84e11), rel=0.02)
    assert abs(last["energy_error"]) < 4e-3


def test_on_gadget4s_positions_the_groups_and_the_power_are_its_own(run):
    folder = sample("../cosmology/box_a")
    right = json.loads((folder / "reference.json").read_text())["outputs"][1]
    x = read(folder / "z0.hdf5", "Coordinates")
    write_box("in.hdf5", x, 0 * x, 50, 1)
    run("units: cosmological\nstages: [init: {file: in.hdf5}, power, haloes]")
    assert diagnostics(name="power_0000")["power"] == pytest.approx(right["power"], rel=1e-3)
    with h5py.File("out/haloes_0000.hdf5") as f:
        assert f["Group/GroupLen"][:].tolist() == right["sizes"]


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_zoom_of_two_masses_has_its_forces_and_haloes(run, ranks):
    rng, coarse = np.random.default_rng(1), sites(12, 12)
    inside = (abs(nearest(coarse, 12)) < 2).all(axis=1)
    fine = (coarse[inside, None] + sites(4, 1) - 0.5).reshape(-1, 3)
    fine += 0.1 * np.sin(2 * np.pi * fine[:, [1, 2, 0]] / 3) + rng.normal(0, 0.02, fine.shape)
    write_box("in.hdf5", fine, 0 * fine, 12, 0.1, mass=np.full(len(fine), DENSITY / 64))
    with h5py.File("in.hdf5", "a") as f:
        f["PartType2/Coordinates"], f["PartType2/Velocities"] = coarse[~inside], 0 * coarse[~inside]
        f["PartType2/ParticleIDs"] = 10**6 + np.arange((~inside).sum())
        f["Header"].attrs["MassTable"] = [0, 0, DENSITY, 0, 0, 0]
    run(
        "units: cosmological\ntime: {end: 0.6, step: 0.05}\nstages: [init: {file: in.hdf5}, tree,\n"
        " force: {softening: {1: 0.01, 2: 0.04}}, integrate, haloes: {min_bodies: 4, linking_length: 0.6},\n"
        " write: {fields: [acceleration, potential]}]",
        ranks=ranks,
    )
    for path in snapshots():
        check_forces(path, np.repeat([0.01, 0.04], [len(fine), (~inside).sum()]))
    check_haloes("out/haloes_0001.hdf5", snapshots()[1], 4, 0.6 / 4)
    assert attribute(snapshots()[1], "Header", "MassTable") == pytest.approx([0, DENSITY / 64, DENSITY, 0, 0, 0])


def test_the_direct_sum_and_the_tree_give_one_run(run):
    flags = ["--set", "init.bodies=512", "--set", "time.end=z=3", "--set", "all.at=[z=3]"]
    run(DRAWN, *flags, "--set", "time.step=0.03", output="tree")
    run(DRAWN, *flags, "--set", "time.step=0.03", "--set", "force.method=direct")
    assert (
        abs(nearest(read(snapshots()[0], "Coordinates") - read(snapshots("tree")[0], "Coordinates"), 20)).max() < 2e-3
    )


def test_sparse_passes_keep_a_tight_pair_on_its_orbit(run):
    """Its physical radius stays, so its comoving one shrinks as 1 / a."""
    x = sites(16, 16)
    x[:2], v = [[0.01, 0.5, 1], [15.99, 0.5, 1]], np.zeros_like(x)
    circular, hubble = np.sqrt(G * DENSITY / (2 * 0.02 * 0.9)), 0.9 * 0.01 * 100 * np.sqrt(0.31 / 0.9**3 + 0.69)
    v[:2] = np.array([[-hubble, circular, 0], [hubble, -circular, 0]]) / np.sqrt(0.9)
    write_box("in.hdf5", x, v, 16, 0.9)
    log = run(
        "units: cosmological\ntime: {end: 1}\n"
        "stages: [init: {file: in.hdf5}, tree, force: {softening: 0.001}, integrate, write]"
    ).stderr
    assert int(log.split("block steps: ")[1].split()[0]) > 300
    pair = read(snapshots()[1], "Coordinates")[:2]
    assert np.linalg.norm(nearest(pair[0] - pair[1], 16)) == pytest.approx(0.02 * 0.9, rel=3e-3)


@pytest.mark.parametrize("ranks", [1, 2])
def test_stops_within_steps_resume_to_the_same_bits(run, ranks):
    run(DRAWN, output="unbroken", ranks=ranks)
    for share in (0.2, 0.4, 0.6, 0.7, 0.75) if ranks == 1 else ():
        mark = share * size_of("unbroken/diagnostics.csv")
        with started(run, DRAWN, "--set", "checkpoint.every=0.01 s", "--quiet", past=mark) as process:
            newest = checkpoints()[-1:]
            while checkpoints()[-1:] == newest and process.poll() is None:
                time.sleep(0.002)
            process.kill()
            assert process.wait() == -signal.SIGKILL
    if ranks > 1:
        run(DRAWN, "--set", "checkpoint={every: 31 steps, keep: 9}", ranks=ranks)
        checkpoints()[-1].unlink()
    assert "resuming" in run(DRAWN, ranks=ranks).stderr
    assert results("out") == results("unbroken")
    assert "z=0 of z=0" in treefall("info", "out").stdout


def test_a_run_is_extended_and_gets_new_outputs(run):
    first = DRAWN.replace("  - haloes: {at: [z=0], min_bodies: 5}\n", "")
    assert "lists z=0, which the run does not pass" in run(first, "--set", "time.end=z=1").stderr
    run(DRAWN, "--set", "haloes.at=[z=0.37]")
    assert attribute("out/haloes_0000.hdf5", "Header", "Redshift") == pytest.approx(0.37, abs=1e-12)
    assert [attribute(path, "Header", "Time") for path in snapshots()] == [1 / 64, 0.5, 1]
    assert "haloes at z=0.37" in treefall("info", "out/haloes_0000.hdf5").stdout
    assert "cosmology was" in run(DRAWN, "--set", "cosmology.h=0.7", status=2).stderr


def test_an_extension_starts_with_a_step_that_the_levels_fit(run):
    run(DRAWN, "--set", "time.end=0.5001")
    run(DRAWN)
    a = diagnostics()["time"]
    first = np.flatnonzero(a == 0.5001)[0]
    assert a[first + 1] < 0.50021 < 0.52 < a[first + 2]


@unsanitized
def test_python_plots_the_whole_box(cpu):
    cpu(DRAWN, "--set", "time.end=z=1")
    picture, _, power, _ = importlib.import_module("treefall").open("out").plot().axes
    assert np.array_equal(power.lines[0].get_ydata(), diagnostics(name="power_0000")["power"])
    assert (picture.get_xlim(), picture.get_ylim(), picture.get_xlabel()) == ((0, 20), (0, 20), "x (Mpc/h) at z = 1")


def test_a_frame_shows_its_slab_across_the_edge(run):
    x = np.array([[9.6, 5.2, 0.4], [2.5, 2.5, 5]])
    write_box("in.hdf5", x, 0 * x, 10, 1)
    frame = "render: {pixels: 10, centre: [0, 5, 9.9], depth: 2, smoothing: 0}"
    run(f"units: cosmological\nstages: [init: {{file: in.hdf5}}, {frame}]")
    assert np.argwhere(matplotlib.image.imread("out/frame_0000.png")[..., :3].any(axis=2)).tolist() == [[4, 4]]
