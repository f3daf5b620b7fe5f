"""Free fields, friction, and placing. The values are those of SciPy's integrators, galpy 1.12 and astropy 8.0."""

import re

import numpy as np
import pytest

from support import GYR, diagnostics, read, results, slow, snapshots, states, vectors

TRACER = "init: {bodies: 1, tracers: true, position: [10, 0, 0], velocity: [0, 200, 0]}"
LMC = [-0.614, -41.020, -26.833, -69.856, -221.688, 214.153]


def orbit(name):
    table = diagnostics(name=f"orbit_{name}")
    return np.stack([table[key] for key in ("x", "y", "z", "vx", "vy", "vz")], 1)


def assert_at(state, right, kpc, km_per_s):
    assert state[:3] == pytest.approx(right[:3], abs=kpc)
    assert state[3:] == pytest.approx(right[3:], abs=km_per_s)


@pytest.mark.parametrize(
    ("rule", "end"),
    [
        ("half_mass_radius: 3", [-20.9540, -13.5517, -5.6466, 174.6869, -92.9093, -38.7122]),
        ("coulomb_logarithm: 3", [7.6664, -12.7139, -5.2975, 196.7745, 88.8551, 37.0230]),
    ],
)
def test_a_satellite_sinks(run, rule, end):
    run(f"""{{units: galactic, time: {{end: 2 Gyr, step: 10 Myr}}, stages: [{TRACER},
        external: {{name: host, profile: hernquist, mass: 100, radius: 30}},
        external: {{name: point, centre: [60, 0, 0], velocity: [0, 120, 50],
            friction: {{host: host, {rule}}}}}, integrate]}}""")
    assert_at(orbit("point")[-1], end, 0.05, 0.5)


def test_the_drag_has_the_value_that_the_hosts_dispersion_gives(run):
    run(f"""{{units: galactic, time: {{end: 1e-6, step: 1e-6}}, stages: [{TRACER},
        external: {{name: host, profile: hernquist, mass: 100, radius: 30}},
        external: {{name: point, centre: [60, 0, 0], velocity: [0, 120, 50], friction: {{host: host,
            half_mass_radius: 3}}}},
        integrate]}}""")
    assert np.diff(orbit("point"), axis=0)[0, 4:] / 1e-6 == pytest.approx([-16.95866, -7.06611], rel=2e-4)


@pytest.mark.parametrize(
    ("reflex", "friction", "apart", "host"),
    [
        (
            True,
            True,
            [18.722, 229.050, 68.744, 13.190, -7.441, -76.774],
            [18.672, 24.746, -82.298, -12.003, -27.635, 44.233],
        ),
        (
            True,
            False,
            [9.808, 167.806, 71.526, 19.572, 56.589, -63.721],
            [19.420, 28.943, -83.212, -12.685, -33.529, 43.539],
        ),
        (False, True, [43.665, 307.969, -7.513, -2.705, -89.001, -51.428], None),
        (False, False, [35.085, 263.425, 5.886, 4.002, -47.744, -57.106], None),
    ],
)
def test_the_lmc_is_rewound_with_the_milky_way(run, reflex, friction, apart, host):
    run(f"""{{units: galactic, time: {{start: -2 Gyr, end: 0, step: 1 Myr}}, stages: [
        init: {{bodies: 1, tracers: true, position: [30, 0, 9], velocity: [0, 180, 40], placed_at: end}},
        external: {{name: mw, preset: MilkyWayPotential, {"velocity: [0, 0, 0], placed_at: end" * reflex}}},
        external: {{name: lmc, profile: hernquist, mass: 15, radius: 17, centre: {LMC[:3]}, velocity: {LMC[3:]},
                    placed_at: end, {"friction: {host: mw}" * friction}}}, integrate, diagnose, write]}}""")
    assert_at(orbit("lmc")[0] - (orbit("mw")[0] if reflex else 0), apart, 0.1, 0.1)
    assert_at(orbit("lmc")[-1], LMC, 1e-6, 1e-6)
    if reflex:
        assert_at(orbit("mw")[0], host, 0.1, 0.1)
    assert_at(states(snapshots()[-1])[0], [30, 0, 9, 0, 180, 40], 1e-6, 1e-6)
    assert abs(diagnostics()["energy_error"]).max() < 1e-4


@pytest.mark.parametrize(
    ("seen", "state"),
    [
        (
            [229.019, -0.121, 21.94, -2.730, -2.654, -58.6],
            [7.197059, 0.223645, 15.725603, -45.68780, -149.93821, -11.30431],
        ),
        (
            [81.28, -69.78, 49.6, 1.858, 0.385, 262.2],
            [-0.614361, -41.020367, -26.832975, -69.85588, -221.68751, 214.15272],
        ),
    ],
)
def test_observed_coordinates_are_astropys(run, seen, state):
    keys = dict(zip(("ra", "dec", "distance", "pm_ra_cosdec", "pm_dec", "radial_velocity"), seen, strict=True))
    run(f"{{units: galactic, stages: [init: {{bodies: 1, observed: {keys}}}, write]}}")
    assert_at(states(snapshots()[0])[0], state, 2e-6, 2e-5)


KEPLER = """{units: galactic, time: {end: 0.506611 Gyr, step: 0.05 Myr},
    stages: [init: {name: one, bodies: 1, mass: 100},
    init: {name: two, bodies: 1, mass: 25, orbit: {about: one, pericentre: 20, eccentricity: 0.9, separation: 150}},
    force: {method: direct}, integrate, write]}"""


def test_a_kepler_orbit_reaches_its_pericentre(run):
    run(KEPLER)
    first, last = (states(path) for path in snapshots())
    assert_at(first[1] - first[0], [-124.444444, -83.747121, 0, 210.001491, 26.468760, 0], 2e-6, 2e-6)
    assert [100, 25] @ first == pytest.approx(np.zeros(6), abs=1e-9)
    assert_at(last[1] - last[0], [20, 0, 0, 0, 714.6565, 0], 2e-3, 0.05)


@pytest.mark.parametrize(
    ("change", "cause"), [("separation=19", "pericentre"), ("separation=381", "apocentre"), ("about=on", "one")]
)
def test_an_impossible_orbit_is_refused(cpu, change, cause):
    assert cause in cpu.refuses(KEPLER, "--set", f"two.orbit.{change}")


SATELLITE = """
units: galactic
time: {start: -2 Gyr, end: 0, step: 5 Myr}
stages:
  - init: {name: dwarf, profile: plummer, bodies: 2000, mass: 1, radius: 1.5, position: [40, 0, 0],
           velocity: [0, 150, 50],
           placed_at: end, friction: {host: host}}
  - tree
  - force: {softening: 0.15}
  - external: {name: host, profile: hernquist, mass: 100, radius: 30}
  - integrate: {levels: auto}
  - diagnose
  - analyse: {every: 500 Myr}
  - write: {every: 1 Gyr}
"""


@slow
def test_a_live_satellite_that_is_rewound_with_friction_arrives(run):
    told = re.search(r"missed where it was placed by ([\d.]+) (k?pc)", run(SATELLITE).stderr)
    table = diagnostics(name="component_dwarf")
    x, v = vectors(table, "centre"), vectors(table, "bound_velocity")
    miss, spin = np.linalg.norm(x[-1] - [40, 0, 0]), np.linalg.norm(np.cross(x, v), axis=1)
    assert miss < 3
    assert float(told[1]) * {"kpc": 1, "pc": 1e-3}[told[2]] == pytest.approx(miss, rel=0.01)
    assert spin[-1] < 0.8 * spin[0]
    assert abs(diagnostics()["energy_error"]).max() < 5e-3


@pytest.mark.parametrize("ranks", [1, 2])
def test_friction_and_free_fields_resume_to_the_same_bits(run, ranks):
    flags = ["--set", "dwarf.bodies=300", "--set", "dwarf.placed_at=-1.9 Gyr", "--set", "host.velocity=[5, 0, 0]",
             "--set", "write.every=50 Myr", "--set", "analyse.every=50 Myr"]  # fmt: skip
    run(SATELLITE, *flags, "--set", "time.end=-1.9 Gyr", output="whole", ranks=ranks)
    for end in (-1.95, -1.9):
        run(SATELLITE, *flags, "--set", f"time.end={end} Gyr", ranks=ranks)
    assert results("out") == results("whole")


def test_placing_beside_a_live_host_follows_its_field(run):
    run(f"""{{units: galactic, time: {{end: 0.3 Gyr, step: 2 Myr}}, stages: [
        init: {{name: host, profile: hernquist, bodies: 3000, mass: 100, radius: 10}},
        init: {{name: probe, bodies: 1, tracers: true, position: [60, 0, 0], velocity: [0, 200, 0],
            placed_at: {0.3 * GYR}}},
        tree, force: {{softening: 1}}, integrate, write]}}""")
    start, end = (read(path, "Coordinates")[-1] for path in snapshots())
    assert start[0] < 40
    assert np.linalg.norm(end - [60, 0, 0]) < 3
