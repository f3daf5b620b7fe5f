"""External fields that are triaxial, turn and grow. The values are those of gala 1.11, galpy 1.12 and Agama 1.0.159."""

from pathlib import Path

import numpy as np
import pytest

from support import GYR, G, diagnostics, field_at, read, relative_errors, snapshots, states, unsanitized, write_bodies

import treefall  # isort: skip

HERE = [8, -3, 2]
NFW = "profile: nfw, mass: 60, radius: 16"
BAR = "profile: long-murali, mass: 1, half_length: 3.5, radius: 0.5, height: 0.6, rotation: [0, 0, 25]"
KNOWN = [
    (
        "profile: logarithmic, circular_speed: 172.333236284, radius: 12, axes: [1.38, 1, 1.36], rotation: [0, 0, 97]",
        HERE,
        79523.9495,
        [-1089.98076, 159.46020, -151.66335],
    ),
    ("preset: LawMajewski2010", HERE, 28439.2262, [-4534.70968, 1451.23355, -2591.83047]),
    (f"{NFW}, axes: [1, 0.9, 0.8]", HERE, -127907.8695, [-2435.41700, 1127.50787, -951.33476]),
    (f"{NFW}, axes: [1, 0.9, 0.8], flattened: density", HERE, -101554.9616, [-2063.65140, 852.43862, -630.65508]),
    ("preset: MilkyWayPotential2022", HERE, -149599.5835, [-4916.95938, 1843.85977, -2081.27244]),
    ("preset: MilkyWayPotential2022", [-20, 35, 14], -79548.6350, [423.86295, -741.76016, -300.63533]),
    (BAR, [2, 1.5, 0.3], -18386.8851, [-1127.99644, -3965.70420, -3174.31193]),
]


@pytest.mark.parametrize(("options", "point", "potential", "acceleration"), KNOWN)
def test_fields_have_the_values_of_other_codes(run, options, point, potential, acceleration):
    found = field_at(run, f"external: {{{options}}}", [point])
    assert found[0] == pytest.approx(potential, rel=2e-7)
    assert relative_errors(found[1], acceleration) < 2e-7


def test_the_second_milky_way_has_its_circular_speed(run):
    pull = field_at(run, "external: {preset: MilkyWayPotential2022}", [[8.122, 0, 0]])[1]
    assert np.sqrt(-8.122 * pull[0, 0]) == pytest.approx(229.404, abs=1e-3)


@unsanitized
@pytest.mark.parametrize("seed", range(4))
def test_any_shape_and_history_pulls_down_its_own_potential(run, seed):
    rng = np.random.default_rng(seed)
    profile = ["hernquist, flattened: density", "plummer, flattened: density", "long-murali", "miyamoto-nagai"][seed]
    stage = f"""external: {{profile: {profile}, axes: {rng.uniform(0.4, 1.5, 3).tolist()},
        pattern_speed: [[0, 1], [2, 3]],
                rotation: {rng.uniform(-180, 180, 3).tolist()}, amplitude: [[0, 0.5], [3, 2]], centre: [1, 0, -1]}}"""
    x, step = 2 * rng.normal(size=(30, 1, 3)), 1e-5
    around = x + step * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])
    Path("p.yaml").write_text(f"stages: [{stage}]")
    field = treefall.Fields("p.yaml", backend=run.backend)(around.reshape(-1, 3), 1.3)
    potential, pull = field.potential.reshape(30, 7), field.acceleration
    assert relative_errors(pull[::7], (potential[:, 4:] - potential[:, 1:4]) / (2 * step)).max() < 1e-6


TURNING = f"""
units: galactic
time: {{end: 1 Gyr, step: 0.1 Myr}}
stages:
  - init: {{file: in.hdf5, tracers: true}}
  - external: {{name: bar, {BAR}, pattern_speed: 40 km/s/kpc}}
  - external: {{profile: miyamoto-nagai, mass: 5, radius: 3, height: 0.3}}
  - external: {{{NFW}}}
  - integrate
  - diagnose: {{every: 10 Myr}}
  - write: {{fields: [potential]}}
"""
GROWTH = "bar.amplitude=[[0.2 Gyr, 0], [0.6 Gyr, 1]]"
START = [8, 0, 0.2, 20, 210, 15]


@pytest.mark.parametrize(
    ("flags", "end", "integrals"),
    [
        ([], [-1.597019, -6.975560, -0.123551, 240.33833, -28.98061, 18.95196], [-205967.929, -205967.929]),
        (
            ["--set", GROWTH],
            [-7.448919, -2.286776, -0.246714, 79.46001, -198.66942, -11.48279],
            [-200403.563, -206020.918],
        ),
    ],
)
def test_a_tracer_follows_a_turning_bar_whose_work_is_accounted_for(run, flags, end, integrals):
    write_bodies("in.hdf5", [START[:3]], [START[3:]])
    run(TURNING, *flags)
    miss = states(snapshots()[-1])[0] - end
    assert np.linalg.norm(miss[:3]) < 2e-3
    assert np.linalg.norm(miss[3:]) < 0.07
    for path, integral in zip(snapshots(), integrals, strict=True):
        x, y, _, *v = states(path)[0]
        assert np.dot(v, v) / 2 + read(path, "Potential") - 40 * (x * v[1] - y * v[0]) == pytest.approx(
            integral, rel=1e-6
        )
    table = diagnostics()
    assert abs(table["work"] / table["total"]).max() > 1e-3
    assert abs(table["energy_error"]).max() < 1e-5


def test_block_steps_account_for_the_work_too(run):
    write_bodies("in.hdf5", [START[:3], [2, 1, 0]], [START[3:], [-50, 120, 5]])
    run(
        TURNING,
        "--set",
        GROWTH,
        "--set",
        "time.step=2 Myr",
        "--set",
        "integrate.levels=8",
        "--set",
        "integrate.length=0.02",
    )
    table = diagnostics()
    assert abs(table["energy_error"]).max() < 0.01 * abs(table["work"] / table["total"]).max()


def test_a_run_backwards_retraces_a_run_forwards(run):
    write_bodies("in.hdf5", [START[:3]], [START[3:]])
    run(TURNING, "--set", GROWTH, "--set", "time.step=1 Myr")
    back = ["--set", f"init.file={snapshots()[-1]}", "--set", "time.end=0", "--set", "time.step=1 Myr"]
    assert "backwards" in run(TURNING, "--set", GROWTH, *back, output="back").stderr
    assert states(snapshots("back")[-1])[0] == pytest.approx(START, abs=1e-8)
    assert diagnostics("back")["time"][[0, -1]] == pytest.approx([GYR, 0])


def test_a_table_may_be_a_file(run):
    Path("growth.txt").write_bytes(b"\xef\xbb\xbftime,amplitude\r\n0,0\r\n2,1")
    s = 0.25
    potential = field_at(run, "external: {amplitude: growth.txt}", [[1, 0, 0]], 2 * s, top="")[0]
    assert potential == pytest.approx(-(s**3) * (10 - 15 * s + 6 * s * s))


@unsanitized
def test_python_evaluates_the_fields_of_a_pipeline(run):
    stages = [
        {"external": {"name": "point", "mass": 2, "centre": [[0, 0, 0, 0], ["1 Gyr", 1, 0, 0]]}},
        {"external": {"preset": "MilkyWayPotential2022"}},
    ]
    fields = treefall.Fields({"units": "galactic", "stages": stages}, backend=run.backend)
    assert fields([[3, 0, 0]], "1 Gyr", name="point").acceleration[0] == pytest.approx([-G / 2, 0, 0])
    assert fields([HERE]).potential == pytest.approx(-149599.5835 - 2 * G / np.linalg.norm(HERE))
    assert fields(np.empty((0, 3))).acceleration.shape == (0, 3)
    for arguments, name, message in [([[[0, 0, 0]]], None, "not finite at row 0"), ([[HERE]], "pont", "point")]:
        with pytest.raises(ValueError, match=message):
            fields(*arguments, name=name)
    with pytest.raises(ValueError, match="no external stage"):
        treefall.Fields({"stages": ["init"]})
    assert not list(Path().iterdir())


@unsanitized
def test_python_keeps_the_units_of_points():
    u = pytest.importorskip("astropy.units")
    pipeline = {"units": {"length": "pc", "mass": "Msun", "velocity": "km/s"}, "stages": [{"external": {"mass": 1e10}}]}
    field = treefall.Fields(pipeline, backend="cpu")([[2000, 0, 0]] * u.pc, 1 * u.Myr)
    assert field.potential.to_value("km2 / s2") == pytest.approx(-G / 2)
    assert field.acceleration[0, 0].to_value("km2 / (s2 kpc)") == pytest.approx(-G / 4)
