"""External potentials, tracers, and orbits that end where they were asked to."""

from pathlib import Path

import numpy as np
import pytest

from support import diagnostics, direct_sum, read, snapshots, treefall, vectors, write_bodies


def from_density(density, r):
    """The potential of a round density of total mass 1, by quadrature."""
    grid = np.geomspace(1e-60, 1e2, 400001)
    shells = 4 * np.pi * density(grid) * grid**3
    inside, outside = np.cumsum(shells) - shells / 2, np.cumsum((shells / grid)[::-1])[::-1] - shells / grid / 2
    return -(np.interp(r, grid, inside) / r + np.interp(r, grid, outside)) / inside[-1]


def power_law(slope):
    return lambda x, r: 3 * from_density(lambda s: s**-slope * np.exp(-((s / 2) ** 2)), r)


POTENTIALS = {
    "profile: point, mass: 3": lambda x, r: -3 / r,
    "profile: plummer, mass: 3, radius: 2": lambda x, r: -3 / np.hypot(r, 2),
    "profile: hernquist, mass: 3, radius: 2": lambda x, r: -3 / (r + 2),
    "profile: nfw, mass: 3, radius: 2": lambda x, r: -3 * np.log1p(r / 2) / r,
    "profile: nfw, mass: 3, radius: 2, concentration: 9": lambda x, r: -3 * np.log1p(r / 2) / r / (np.log(10) - 0.9),
    "profile: miyamoto-nagai, mass: 3, radius: 2, height: 0.3": lambda x, r: (
        -3 / np.sqrt(x[:, 0] ** 2 + x[:, 1] ** 2 + (2 + np.hypot(x[:, 2], 0.3)) ** 2)
    ),
    "profile: logarithmic, circular_speed: 3, radius: 2, flattening: 0.8": lambda x, r: (
        4.5 * np.log(4 + x**2 @ [1, 1, 0.8**-2])
    ),
    **{f"profile: power-law, mass: 3, radius: 2, exponent: {slope}": power_law(slope) for slope in (0, 1.8, 2, 2.5)},
}


@pytest.mark.parametrize("options", POTENTIALS)
def test_each_profile_has_its_potential_and_its_gradient(run, options):
    rng = np.random.default_rng(0)
    x, centre = rng.normal(size=(200, 3)) * np.geomspace(0.05, 30, 200)[:, None], np.array([1, -2, 0.5])
    write_bodies("in.hdf5", x + centre)
    run(f"""stages: [init: {{file: in.hdf5}}, external: {{{options}, centre: {centre.tolist()}}},
                     write: {{fields: [acceleration, potential]}}]""")

    def potential(at):
        return POTENTIALS[options](at, np.linalg.norm(at, axis=1))

    step = 3e-3 * np.minimum(np.linalg.norm(x, axis=1), 1 if "miyamoto" in options else np.inf)
    pull = np.stack([potential(x - np.outer(step, e)) - potential(x + np.outer(step, e)) for e in np.eye(3)], 1)
    pull /= 2 * step[:, None]
    assert read(snapshots()[0], "Potential") == pytest.approx(potential(x), rel=1e-6)
    wrong = np.linalg.norm(read(snapshots()[0], "Acceleration") - pull, axis=1) / np.linalg.norm(pull, axis=1)
    assert wrong.max() < (2e-2 if "power" in options else 2e-4)  # the quadrature's slope is coarse
    assert np.median(wrong) < 2e-4


def test_the_nfw_circular_speed_peaks_at_its_radius(run):
    r = 2.1625816 * np.array([0.99, 1, 1.01, 1e-5, 0])
    write_bodies("in.hdf5", np.outer(r, [1, 0, 0]))
    run("stages: [init: {file: in.hdf5}, external: {profile: nfw}, write: {fields: [acceleration, potential]}]")
    pull = -read(snapshots()[0], "Acceleration")[:, 0].astype(float)
    assert -np.divide(*np.polyfit(r[:3], (r * pull)[:3], 2)[1::-1]) / 2 == pytest.approx(2.1625816, rel=2e-4)
    assert pull[3:] == pytest.approx([0.5 - 2 * r[3] / 3, 0], rel=1e-6)
    assert read(snapshots()[0], "Potential")[4] == -1


@pytest.mark.parametrize(
    ("preset", "speeds"),
    [
        ("MWPotential2014", [140.4610, 222.6960, 220.0000, 197.6111, 176.0575, 155.3839]),
        ("MilkyWayPotential", [153.0818, 230.2823, 231.7614, 214.2869, 194.0349, 172.0685]),
    ],
)
@pytest.mark.parametrize(("units", "kpc"), [("galactic", 1), ("{length: pc, mass: Msun, velocity: km/s}", 1000)])
def test_the_milky_way_rotation_curves(run, preset, speeds, units, kpc):
    r = kpc * np.array([1, 4, 8, 20, 50, 100])
    write_bodies("in.hdf5", [*np.outer(r, [1, 0, 0]), [8 * kpc, 0, 1.1 * kpc]])
    run(f"""
units: {units}
stages: [init: {{file: in.hdf5}}, external: {{preset: {preset}}}, write: {{fields: acceleration}}]
""")
    a = read(snapshots()[0], "Acceleration")
    assert np.sqrt(-r * a[:-1, 0]) == pytest.approx(speeds, abs=1e-4)
    if preset == "MWPotential2014":
        assert a[-1] * kpc == pytest.approx([-5595.5749, 0, -1936.9351], abs=1e-3)


TRACER = """
units: galactic
time: {end: 1, step: 2e-5}
stages:
  - init: {bodies: 1, tracers: true, position: [20, 0, 0], velocity: [0, 100, 80]}
  - external: {preset: MWPotential2014}
  - integrate
  - diagnose: {every: 0.01}
  - write
"""


def test_an_orbit_in_the_milky_way(run):
    run(TRACER)
    assert read(snapshots()[-1], "Masses") == [0]
    assert read(snapshots()[-1], "Coordinates")[0] == pytest.approx([9.073844, 15.586424, 8.728960], abs=1e-4)
    assert diagnostics()["kinetic"][0] == 8200  # per unit mass
    assert abs(diagnostics()["energy_error"]).max() < 1e-6


@pytest.mark.parametrize(("levels", "tolerance"), [(1, 1e-9), (6, 0.02)])
def test_a_body_placed_at_the_end_arrives_there(run, levels, tolerance):
    run(
        TRACER,
        *("--set", "init.placed_at=end", "--set", "time={start: -1, end: 0, step: 0.001}"),
        *("--set", f"integrate={{levels: {levels}, length: 0.001}}"),
        *("--set", "external.centre=[[-1, 5, 0, 0], [0, 0, 0, 0]]"),
    )
    assert read(snapshots()[-1], "Coordinates")[0] == pytest.approx([20, 0, 0], abs=tolerance)
    assert read(snapshots()[-1], "Velocities")[0] == pytest.approx([0, 100, 80], abs=10 * tolerance)
    assert np.linalg.norm(read(snapshots()[0], "Coordinates")[0] - [20, 0, 0]) > 5


def test_a_moving_centre_takes_its_orbit_along(run):
    warnings = run("""
time: {end: 6.283185307179586, step: 0.002}
stages:
  - init: {bodies: 1, position: [1, 0, 0], velocity: [0, 1, 0.5]}
  - external: {centre: [[0, 0, 0, 0], [2, 0, 0, 1], [8, 0, 0, 4]]}
  - external: {name: faint, mass: 1e-30, centre: [[0, 0, 0, 0], [1, 1, 1, 1]]}
  - integrate
  - write
""").stderr
    assert read(snapshots()[-1], "Coordinates")[0] == pytest.approx([1, 0, np.pi], abs=1e-4)
    assert "faint.centre covers the times from 0 to 1" in warnings
    assert "external.centre" not in warnings


def test_fields_add_up_and_can_be_written_apart_and_the_energy_counts_them(run):
    run("""
time: {end: 4, step: 0.01}
stages:
  - init: {bodies: 800, position: [3, 0, 0], velocity: [0, 1, 0]}
  - init: {bodies: 200, type: 2, tracers: true, seed: 2}
  - tree
  - force: {softening: 0.1, accuracy: 1e-4}
  - external: {profile: plummer, mass: 5}
  - external: {profile: hernquist, mass: 2, radius: 3}
  - integrate
  - diagnose
  - write: {fields: [acceleration, potential, self_potential, external_potential]}
""")
    last, table = snapshots()[-1], diagnostics()
    x, v, mass = (read(last, name) for name in ("Coordinates", "Velocities", "Masses"))
    r = np.linalg.norm(x, axis=1)
    own_pull, own = direct_sum(x, mass, 0.1, range(len(x)))
    external, pull = -5 / np.hypot(r, 1) - 2 / (r + 3), -x * (5 / np.hypot(r, 1) ** 3 + 2 / (r + 3) ** 2 / r)[:, None]
    assert read(last, "SelfPotential") == pytest.approx(own, rel=1e-4)
    assert read(last, "ExternalPotential") == pytest.approx(external, rel=1e-6)
    assert read(last, "Potential") == pytest.approx(own + external, rel=1e-4)
    assert read(last, "Acceleration") == pytest.approx(own_pull + pull, abs=2e-4)
    assert table["self_potential"][-1] == pytest.approx(mass @ own / 2, rel=1e-4)
    assert table["external_potential"][-1] == pytest.approx(mass @ external)
    assert table["total"] == pytest.approx(table["kinetic"] + table["potential"])
    assert table["virial_ratio"][-1] == pytest.approx(
        -mass @ (v * v).sum(1) / (mass @ (own / 2 + (x * pull).sum(1))), rel=1e-4
    )
    assert abs(table["energy_error"]).max() < 5e-5
    assert vectors(table, "angular_momentum")[-1] == pytest.approx(vectors(table, "angular_momentum")[0], abs=1e-4)


@pytest.mark.parametrize(
    ("stages", "words"),
    [
        ("init, external: {preset: MWPotential2014}", "N-body units have no scale"),
        ("init, external: {preset: MWPotential2014, mass: 2}", "cannot be given together with preset"),
        ("init, external: {profile: nfw, height: 2}", "external.height: does not go with profile: nfw"),
        ("init, external: {centre: [[0, 1, 2, 3], [0, 1, 2, 3]]}", "row 2: its time is not later"),
        ("init, external: {centre: [[0, 1, 2]]}", "row 1: expected [time, x, y, z]"),
        ("init, tree, force, integrate, external", "put external before it"),
        ("init: {bodies: 1}, external, write", "not finite at the body with ID 1"),
        ("init, external, write: {fields: self_potential}", "needs a force stage"),
        ("init, tree, force, write: {fields: external_potential}", "needs an external stage"),
        ("init, external, integrate: {levels: 3}", "integrate.length"),
    ],
)
def test_refusals(cpu, stages, words):
    assert words in cpu.refuses(f"stages: [{stages}]")


def test_a_profile_from_the_command_line_displaces_the_options_of_another(cpu):
    cpu("stages: [init, external: {profile: miyamoto-nagai, height: 2}]")
    assert "height" not in treefall("check", "p.yaml", "--set", "external.profile=nfw").stdout


def test_an_extended_run_keeps_its_placing_and_its_pipeline_repeats_it(cpu):
    flags = ("--set", "init.placed_at=end", "--set", "time.step=0.001")
    cpu(TRACER, *flags)
    cpu(TRACER, *flags, "--set", "time.end=2")
    cpu(Path("out/pipeline.yaml"), output="again")
    assert np.array_equal(read(snapshots()[-1], "Coordinates"), read(snapshots("again")[-1], "Coordinates"))
    assert "placed_at was 1, and is now 2" in cpu(TRACER, *flags, "--set", "init.placed_at=2", status=2).stderr


def test_the_virial_ratio_does_not_depend_on_where_the_host_is(run):
    run("""
stages: [init: {tracers: true, radius: 1, position: [50, 0, 0]},
         external: {profile: plummer, centre: [50, 0, 0]}, diagnose]
""")
    assert diagnostics()["virial_ratio"][0] == pytest.approx(1, abs=0.02)


def test_a_spoilt_energy_is_warned_of(cpu):
    pipeline = "time: {end: 3, step: 0.1}\nstages: [init: {tracers: true, bodies: 500}, external, integrate, diagnose]"
    assert cpu(pipeline).stderr.count("the steps are too long") == 1


def test_a_disc_is_in_balance_in_a_rigid_halo(cpu):
    cpu("""
stages: [init: {profile: galaxy, star_share: 1, bodies: 5e4, halo: nfw}, tree, force,
         external: {profile: nfw, mass: 0.96, radius: 6, concentration: 10}, diagnose, write]
""")
    assert read(snapshots()[0], "Masses").sum() == pytest.approx(0.04)
    assert diagnostics()["virial_ratio"][0] == pytest.approx(1, abs=0.015)


@pytest.mark.parametrize("gravity", ["", "tree, force: {softening: 0.1}, "])
def test_steps_that_nothing_looks_at_give_the_same_bits(run, gravity):
    """Those take the field, both kicks and the drift in one pass over memory."""
    for every in ("2 Myr", "40 Myr"):
        run(
            "units: galactic\ntime: {end: 40 Myr, step: 2 Myr}\n"
            "stages: [init: {bodies: 500, mass: 1e10 Msun, radius: 5 kpc}, "
            f"{gravity}external: {{preset: MWPotential2014}}, external: {{profile: plummer, mass: 1, radius: 2}}, "
            f"integrate, diagnose: {{every: {every}}}, write]",
            output=every,
        )
    for name in ("Coordinates", "Velocities"):
        assert np.array_equal(read(snapshots("2 Myr")[-1], name), read(snapshots("40 Myr")[-1], name))
