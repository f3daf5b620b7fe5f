"""Orbits, equilibria and conservation, against known answers."""

import h5py
import numpy as np
import pytest

from support import (
    ROOT,
    attribute,
    diagnostics,
    energy,
    force_errors,
    read,
    results,
    sample,
    slow,
    snapshots,
    write_bodies,
)


def orbit(period, steps, method="direct"):
    return f"""
time: {{end: {period!r}, step: {period / steps!r}}}
stages: [init: {{file: in.hdf5}}, tree, force: {{method: {method}}}, integrate, diagnose, write]
"""


@pytest.mark.parametrize(("steps", "error"), [(1000, 1.0525e-4), (2000, 2.6318e-5)])
@pytest.mark.parametrize(("method", "tolerance"), [("direct", 1e-4), ("tree", 0.05)])
def test_kepler(run, steps, error, method, tolerance):
    write_bodies("in.hdf5", [[0.75, 0, 0], [-0.75, 0, 0]], [[0, 0.2886751346, 0], [0, -0.2886751346, 0]])
    # A GPU's tree may use up the accuracy asked, and the energy is judged to 1e-5 of itself.
    run(orbit(2 * np.pi, steps, method), *(["--set", "force.accuracy=1e-5"] if method == "tree" else []))
    table = diagnostics()
    assert len(table) == steps + 1
    assert table["total"][0] == pytest.approx(-0.125, rel=1e-6)
    assert table["angular_momentum_z"] == pytest.approx(0.21650635, rel=1e-6)
    assert abs(table["total"] / table["total"][0] - 1).max() == pytest.approx(error, rel=tolerance)
    assert abs(table["energy_error"]).max() == pytest.approx(error, rel=tolerance)


@pytest.mark.parametrize(("steps", "error"), [(1000, 8.13e-5), (2000, 2.04e-5)])
def test_figure_eight(run, steps, error):
    x, v = np.array([0.97000436, -0.24308753, 0]), np.array([-0.93240737, -0.86473146, 0])
    write_bodies("in.hdf5", [x, -x, 0 * x], [-v / 2, -v / 2, v], [1, 1, 1])
    run(orbit(6.32591398, steps))
    first, last = (read(path, "Coordinates") for path in snapshots())
    assert diagnostics()["total"][0] == pytest.approx(-1.28714199, abs=1e-8)
    assert np.linalg.norm(last - first, axis=1).max() == pytest.approx(error, rel=5e-3)


def test_outputs_land_on_their_times_with_velocities_in_step(run):
    write_bodies("in.hdf5", [[0.5, 0, 0], [-0.5, 0, 0]], [[0, 0.5, 0], [0, -0.5, 0]])  # a circle, omega = 1
    result = run("""
time: {end: 1, step: 0.03}
stages: [init: {file: in.hdf5}, tree, force, integrate, write: {every: 0.1}]
""")
    assert "the step is 0.025" in result.stderr
    assert [attribute(path, "Header", "Time") for path in snapshots()] == [k / 10 for k in range(11)]
    for k, path in enumerate(snapshots()):
        c, s = np.cos(k / 10) / 2, np.sin(k / 10) / 2
        assert read(path, "Coordinates")[0] == pytest.approx([c, s, 0], abs=2e-4)
        assert read(path, "Velocities")[0] == pytest.approx([-s, c, 0], abs=2e-4)  # half a step off is 6e-3


def test_plummer_sphere_is_in_henon_units(run):
    run("stages: [init: {bodies: 1e5}, tree, force, diagnose, write]")
    radii = np.linalg.norm(read(snapshots()[0], "Coordinates"), axis=1)
    assert np.quantile(radii, [0.1, 0.5, 0.9]) == pytest.approx([0.308678, 0.768571, 2.183670], rel=0.016)
    row = diagnostics()[0]
    assert (row["kinetic"], row["potential"], row["virial_ratio"]) == pytest.approx((0.25, -0.5, 1), rel=0.01)
    assert [row[f"{name}_{a}"] for name in ("centre", "momentum") for a in "xyz"] == pytest.approx([0] * 6, abs=1e-12)


@pytest.mark.parametrize(("profile", "binding"), [("sphere", 0.6), ("cube", 0.470578), ("plummer", 3 * np.pi / 32)])
def test_profiles_scale_with_their_options(run, profile, binding):
    run(f"""
units: {{length: pc, mass: Msun, velocity: km/s}}
stages:
  - init: {{profile: {profile}, bodies: 5e4, mass: 1e4 Msun, radius: 0.002 kpc, virial_ratio: 0.5,
           position: [1 kpc, 0, -3]}}
  - tree
  - force
  - diagnose
""")
    row = diagnostics()[0]
    assert row["potential"] == pytest.approx(-binding * 4.300917270e-3 * 1e8 / 2, rel=0.015)
    assert row["virial_ratio"] == pytest.approx(0.5, rel=0.02)
    assert (row["centre_x"], row["centre_z"]) == pytest.approx((1000, -3))


@slow
def test_a_cold_sphere_halves_its_radius_on_time_and_keeps_its_accuracy(run):
    run("""
time: {end: 0.9089138, step: 0.005}
stages: [init: {profile: sphere, bodies: 2e4}, tree, force: {softening: 0.01}, integrate,
         write: {fields: acceleration}]
""")
    first, last = (np.linalg.norm(read(path, "Coordinates"), axis=1) for path in snapshots())
    assert np.median(last / first) == pytest.approx(0.5, abs=0.015)
    assert np.quantile(force_errors(snapshots()[-1], 0.01), 0.99) < 1e-3


@slow
@pytest.mark.parametrize("seed", [1, 2, 18])
def test_the_accuracy_holds_through_a_bounce_and_is_recorded(run, seed):
    run(f"""
time: {{end: 2, step: 0.005}}
stages: [init: {{profile: cube, bodies: 1e4, seed: {seed}}}, tree, force: {{softening: 0.02}}, integrate,
         write: {{at: [0, 0.5, 1, 1.125, 1.25, 1.375, 1.5, 2], fields: acceleration}}]
""")
    for path in snapshots():
        found = np.quantile(force_errors(path, 0.02), 0.99)
        assert found < 1e-3
        assert attribute(path, "Run", "force_error_p99") == pytest.approx(found, abs=4e-4)
        assert attribute(path, "Header", "Time") == attribute(path, "Run", "force_error_time")


def test_a_smaller_angle_gives_a_smaller_error(run):
    found = []
    for theta in (0.8, 0.5, 0.25):
        run(
            "stages: [init, tree, force: {accuracy: 1e-2}, write: {fields: acceleration}]",
            "--set",
            f"force.theta={theta}",
            output=f"{theta}",
        )
        found.append(np.quantile(force_errors(snapshots(f"{theta}")[0], 0), 0.99))
        assert attribute(snapshots(f"{theta}")[0], "Run", "force_error_p99") == pytest.approx(found[-1], rel=0.4)
    assert 2e-2 > found[0] > 2 * found[1] > 8 * found[2]


@slow
def test_plummer_sphere_conserves_energy(run):
    run(ROOT / "pipelines/plummer.yaml", "--set", "write.every=2")
    energies = np.array([energy(path, 0.05) for path in snapshots()])
    assert abs(energies / energies[0] - 1).max() < 2.5e-5
    assert diagnostics()["total"][0] == pytest.approx(energies[0], rel=1e-4)


def test_the_centre_drifts_less_with_better_forces(run):
    drift = []
    for option in ("accuracy=1e-2", "accuracy=1e-4", "method=direct"):
        run(
            """
time: {end: 283, step: 0.125}  # 100 crossing times
stages: [init: {bodies: 600}, tree, force: {softening: 0.15}, integrate, diagnose: {every: 1}]
""",
            "--set",
            f"force.{option}",
            output=option,
        )
        table = diagnostics(option)
        drift.append(np.sqrt(sum(table[f"centre_{a}"] ** 2 for a in "xyz")).max())
    assert drift[0] < 0.3
    assert drift[1] < drift[0] / 10
    assert drift[2] < 1e-12


MIXED = """
time: {end: 0.5, step: 0.01}
stages:
  - init: {bodies: 7e4}
  - init: {bodies: 3000, type: 4, profile: cube, mass: 0.1}
  - tree
  - force: {kernel: spline, softening: {1: 0.02, 4: 0.05}, accuracy: 1e-2}
  - integrate
  - diagnose
  - write: {fields: [acceleration, potential]}
"""


def test_runs_repeat_bit_for_bit_whatever_the_threads(run):
    run(MIXED, "--threads", 1, "--set", "time.end=0.1", output="one")
    run(MIXED, "--threads", 8, "--set", "time.end=0.1", output="eight")
    assert results("one") == results("eight")


def test_output_does_not_change_the_trajectory(run):
    small = MIXED.replace("7e4", "3000")
    run(small, output="rare")
    run(small, "--set", "write.every=0.05", "--set", "write.fields=[]", "--set", "diagnose.every=0.25", output="often")
    for name in ("Coordinates", "Velocities"):
        assert np.array_equal(read(snapshots("rare")[-1], name), read(snapshots("often")[-1], name))


@slow
def test_the_galaxy_collision(run):
    run(ROOT / "pipelines/collision.yaml", "--set", f"init.file={sample('gadget2_galaxy_le.dat')}")
    assert abs(diagnostics()["energy_error"]).max() < 5e-4
    assert len(snapshots()) == 31
    with h5py.File(snapshots()[-1]) as f:
        assert f["Header"].attrs["Time_GYR"] == pytest.approx(3, rel=1e-14)
        assert f["Run"].attrs["force_error_p99"] < 1e-3
        stars = f["PartType2/Coordinates"][:]
    assert np.linalg.norm(np.median(stars[:10000], axis=0) - np.median(stars[10000:], axis=0)) < 5  # merged
