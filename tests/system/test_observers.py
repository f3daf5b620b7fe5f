"""Profiles, modes, binding, tracks, listed times, frames that follow, branches and sweeps."""

from pathlib import Path

import h5py
import matplotlib.image
import numpy as np
import pytest

from support import attribute, diagnostics, read, results, snapshots, states, vectors, write_bodies

import treefall  # isort: skip


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_profile_of_a_plummer_sphere(run, ranks):
    run("""stages: [init: {bodies: 60000, radius: 1, position: [5, 0, 0], velocity: [0, 3, 0]}, tree, force,
                    analyse: {profiles: {bins: 8, inner: 0.4, outer: 4}}]""", ranks=ranks)  # fmt: skip
    profile = {key: values[0] for key, values in treefall.open("out").profiles["all"].items()}
    r, inner, outer = profile["radius"], profile["inner"], profile["outer"]

    def mass(r):
        return r**3 / (1 + r * r) ** 1.5

    assert profile["enclosed_mass"] == pytest.approx(mass(outer), abs=0.01)
    assert profile["density"] == pytest.approx(
        (mass(outer) - mass(inner)) / (4 * np.pi / 3 * (outer**3 - inner**3)), rel=0.06
    )
    assert profile["radial_dispersion"] == pytest.approx((36 * (1 + r * r)) ** -0.25, rel=0.04)
    assert profile["circular_speed"] == pytest.approx(np.sqrt(mass(r) / r), rel=0.03)
    assert abs(profile["anisotropy"]).max() < 0.1


def write_bar(velocities, tilt=0.0):
    """A flat Gaussian, three times as long as it is wide, at 30 degrees."""
    half = np.random.default_rng(0).normal(size=(15000, 2)) @ [1.5, 0.5j] * np.exp(1j * np.pi / 6)
    z = np.concatenate([half, -half])
    up = np.array([0, np.cos(tilt), np.sin(tilt)])
    x, v = (np.outer(w.real, [1, 0, 0]) + np.outer(w.imag, up) for w in (z, velocities(z)))
    write_bodies(
        "in.hdf5",
        np.vstack([x, np.zeros((1000, 3))]) + np.array([3, 2, 1]),
        np.vstack([v, np.zeros((1000, 3))]) + 0.5,
        kind=2,
    )


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_rigid_bar_has_its_own_rate_in_any_plane(run, ranks):
    write_bar(lambda z: 0.7j * z, tilt=1)
    run(
        """stages: [init: {file: in.hdf5, tracers: true}, external: {centre: [9, 9, 9]},
            analyse: {modes: [1, 2], profiles: {}}]""",
        ranks=ranks,
    )
    modes = treefall.open("out").modes["all"]
    assert modes["pattern_speed_2"] == pytest.approx(0.7, rel=1e-6)
    assert modes["phase_2"] == pytest.approx(30, abs=1)
    assert modes["strength_2"] > 0.8
    assert modes["strength_1"] < 0.1
    assert np.isnan(modes["pattern_speed_1"])
    profile = treefall.open("out").profiles["all"]
    assert profile["rotation_speed"][0, -3:-1] == pytest.approx(0.7 * profile["radius"][0, -3:-1], rel=0.1)


def test_the_pattern_speed_is_the_rate_of_the_phase_as_bodies_drift(run):
    write_bar(lambda z: 1j * z / (1 + abs(z)) + 0.3 * z.conjugate())
    run("""{time: {end: 1e-7, step: 1e-7}, stages: [init: {file: in.hdf5, tracers: true},
            external: {mass: 1e-30, centre: [9, 9, 9]}, integrate, analyse: {modes: [2]}]}""")
    modes = diagnostics(name="modes_all")
    assert modes["pattern_speed_2"][0] == pytest.approx(np.radians(np.diff(modes["phase_2"])[0]) / 1e-7, rel=1e-3)


@pytest.mark.parametrize("tracers", ["false", "true"])
def test_stars_are_bound_to_their_halo_as_a_direct_sum_says(run, tracers):
    pipeline = """stages: [init: {name: halo, bodies: 3000, radius: 1, type: 3}, tree, force,
        analyse: {bound_to: [halo]}, write: {fields: [potential]}]""".replace(
        "tree", f"init: {{name: stars, bodies: 1000, mass: 1e-4, virial_ratio: 2e4, seed: 2, tracers: {tracers}}}, tree"
    )
    run(pipeline)
    energy = (read(snapshots()[0], "Velocities") ** 2).sum(axis=1) / 2 + read(snapshots()[0], "Potential")
    share = (energy[:1000] < 0).mean()
    assert 0.2 < share < 0.8
    assert diagnostics(name="component_stars")["bound_fraction"] == pytest.approx(share, abs=0.01)
    assert diagnostics(name="component_halo")["bound_fraction"] > 0.99
    assert "halo" in run.refuses(pipeline, "--set", "analyse.bound_to=[hallo]")


def test_the_velocity_is_that_of_the_centre(run):
    rng = np.random.default_rng(0)
    is_core = np.arange(4000)[:, None] < 1000
    write_bodies("in.hdf5", rng.normal(size=(4000, 3)) * np.where(is_core, 0.02, 1), is_core * [0.2, 0, 0])
    run("stages: [init: {file: in.hdf5}, tree, force: {softening: 0.01}, analyse]")
    table = diagnostics(name="component_all")
    assert vectors(table, "velocity")[0] == pytest.approx([0.2, 0, 0], abs=2e-3)
    assert vectors(table, "bound_velocity")[0] == pytest.approx([0.05, 0, 0], abs=2e-3)


PAIR = """
time: {end: 0.5, step: 0.0625}
stages:
  - init: {name: one, bodies: 600, type: 2}
  - init: {name: two, bodies: 400, radius: 0.1, position: [6, 0, 0], velocity: [0, 4, 0]}
  - tree
  - force: {softening: 0.05}
  - integrate: {levels: 3}
  - diagnose
  - analyse: {every: 0.25, profiles: {bins: 5}, modes: [2], bound_to: [one]}
  - track: {ids: [1000, 3, 601], every: 0.125}
  - write: {at: [0.125, 0.5]}
  - render: {centre: two, width: 2, pixels: 200, at: [0.5]}
"""


@pytest.mark.parametrize("ranks", [1, 3])
def test_tracks_pass_through_the_snapshots_and_all_of_it_resumes(run, ranks):
    run(PAIR, output="whole", ranks=ranks)
    tracks = treefall.open("whole").tracks
    assert tracks["Time"].tolist() == [0, 0.125, 0.25, 0.375, 0.5]
    assert [attribute(path, "Header", "Time") for path in snapshots("whole")] == [0.125, 0.5]
    for path, row in zip(snapshots("whole"), (1, 4), strict=True):
        rows = [read(path, "ParticleIDs").tolist().index(body) for body in (1000, 3, 601)]
        assert np.array_equal(np.hstack([tracks["Coordinates"][row], tracks["Velocities"][row]]), states(path)[rows])
    run(PAIR, "--set", "time.end=0.25", ranks=ranks)
    run(PAIR, ranks=ranks)
    assert results("out") == results("whole")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("track.ids=[1001]", "no body has the ID 1001"),
        ("track.ids=[2, 2]", "twice"),
        ("track.ids=ids.txt", "ids.txt"),
        ("render.centre=tow", "two"),
        ("analyse.modes=[2.5]", "whole"),
        ("analyse.profiles={inner: 2, outer: 1}", "inner"),
    ],
)
def test_what_cannot_be_observed_is_refused(cpu, change, cause):
    Path("ids.txt").write_text("id\n1\n2.5\n")
    assert cause in cpu.refuses(PAIR, "--set", change)


def test_a_frame_follows_a_component(run):
    run(PAIR)
    light = matplotlib.image.imread("out/frame_0000.png")[50:150, 50:150, :3].sum(axis=2)
    assert np.unravel_index(light.argmax(), light.shape) == pytest.approx((50, 50), abs=8)


def test_a_branch_keeps_the_components_and_may_take_some_types(run):
    run(PAIR)
    branch = f"stages: [init: {{file: {snapshots()[-1]}}}, tree, force: {{softening: 0.05}}, analyse, write]"
    run(branch, output="branch")
    for name in ("one", "two"):
        assert diagnostics("branch", f"component_{name}")["radius_50"] == pytest.approx(
            diagnostics(name=f"component_{name}")["radius_50"][-1]
        )
    run(branch, "--set", "init.types=[2]", output="part")
    with h5py.File(snapshots("part")[0]) as file:
        assert list(file["Run/Components"].attrs) == ["one"]
    assert read(snapshots("part")[0], "ParticleIDs").tolist() == list(range(1, 601))


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_sweep_runs_every_case_even_after_one_that_fails(cpu, ranks):
    pipeline = "stages: [init: {bodies: 5}, track: {ids: [4]}, write]"
    failed = cpu(pipeline, "--sweep", "init.bodies=4,3,6", status=2, ranks=ranks).stderr
    assert "out-init.bodies=3" in failed
    assert "1 of the 3 runs failed" in failed
    assert [len(read(snapshots(f"out-init.bodies={n}")[0], "Masses")) for n in (4, 6)] == [4, 6]
    assert cpu(pipeline, "--sweep", "init.bodies=4,6", ranks=ranks).stderr.count("is complete") == 2
    assert "many" in cpu.refuses(pipeline, "--sweep", "init.bodies=4,many")
