"""Block steps: who takes which step, how well, and that a run stopped within a step ends in the same bits."""

import signal
import subprocess
import time

import h5py
import numpy as np
import pytest

from support import PROGRAM, checkpoints, diagnostics, force_errors, read, results, snapshots, treefall, write_bodies

HALO = """
time: {end: 1, step: 0.25}
stages:
  - init: {name: halo, profile: hernquist, bodies: 3000, black_hole_mass: 0.01}
  - tree
  - force: {softening: 0.004}
  - external: {profile: plummer, mass: 0.1, radius: 3}
  - integrate: {levels: 10}
  - diagnose
  - analyse: {every: 0.25}
  - write: {every: 0.25, fields: acceleration}
  - write: {name: hole, types: 5}
  - render: {every: 0.25, pixels: 64}
"""


def counts(table, levels=10):
    return np.stack([table[f"level_{level}"] for level in range(levels)], axis=-1)


def test_levels_follow_the_rule_and_are_counted(run):
    assert "warning" not in run(HALO, "--set", "integrate.scheme=plain").stderr
    for path, found in zip(snapshots(), counts(diagnostics()), strict=True):
        wanted = np.sqrt(2 * 0.025 * 0.004 / np.linalg.norm(read(path, "Acceleration"), axis=1))
        expected = np.bincount(np.maximum(np.ceil(np.log2(0.25 / wanted)), 0).astype(int), minlength=10)
        assert abs(found - expected).sum() <= 2  # the snapshot's float32 may tip one over
        assert found.sum() == 3001
    assert (counts(diagnostics()) > 0).sum(axis=1).min() >= 7
    assert abs(diagnostics()["energy_error"]).max() < 1e-3


@pytest.mark.parametrize("method", ["tree", "direct"])
def test_block_steps_approach_the_shared_step_as_eta_falls(run, method):
    pipeline = f"""
time: {{end: 0.5, step: 0.25}}
stages: [init: {{profile: hernquist, bodies: 500}}, tree, force: {{softening: 0.02, method: {method}, accuracy: 1e-5}},
         integrate, write]
"""
    run(pipeline, "--set", "time.step=0.0005", output="shared")
    misses = []
    for eta in (0.016, 0.001):
        run(pipeline, "--set", f"integrate={{levels: 9, eta: {eta}}}", output=f"{eta}")
        ends = [read(snapshots(name)[-1], "Coordinates") for name in ("shared", f"{eta}")]
        misses.append(np.quantile(np.linalg.norm(ends[0] - ends[1], axis=1), 0.9))
    assert misses[0] < 1e-4
    assert 8 < misses[0] / misses[1] < 32  # second order: the step goes as sqrt(eta)


def test_bodies_that_all_take_the_shortest_step_move_as_with_a_shared_one(run):
    pipeline = """
time: {end: 0.5, step: 0.25}
stages: [init: {bodies: 200}, force: {softening: 0.05, method: direct}, integrate, write]
"""
    run(pipeline, "--set", "integrate={levels: 5, eta: 1e-12, scheme: plain}", output="block")
    run(pipeline, "--set", "time.step=0.015625", output="shared")
    for name in ("Coordinates", "Velocities"):
        assert np.array_equal(read(snapshots("block")[-1], name), read(snapshots("shared")[-1], name))


def test_an_eccentric_orbit_closes_with_few_steps(run):
    write_bodies("in.hdf5", [[1.99, 0, 0]], [[0, np.sqrt(0.01 / 1.99), 0]], [0])
    report = run(f"""
time: {{end: {2 * np.pi}, step: {np.pi / 4}}}
stages: [init: {{file: in.hdf5}}, external, integrate: {{levels: 20, length: 1e-4}}, write]
""").stderr
    assert read(snapshots()[-1], "Coordinates")[0] == pytest.approx([1.99, 0, 0], abs=5e-3)
    assert int(report.split("block steps: ")[1].split()[0]) < 6000  # the shortest step would take 500,000


# The stars take hundreds of steps while the halo takes a few, so most passes are sparse.
STARS = """
time: {end: 0.25, step: 0.125}
stages:
  - init: {name: halo, bodies: 4000}
  - init: {name: stars, bodies: 12, type: 2, mass: 1e-4, radius: 0.5, velocity: [0.5, 0, 0], seed: 2}
  - tree
  - force: {softening: {1: 0.1, 2: 1e-6}, accuracy: 1e-5}
  - external: {profile: plummer, mass: 0.5, centre: [[0, 0, 0, 0], [1, 1, 0, 0]]}
  - integrate: {levels: auto}
  - diagnose
  - write
"""


def test_sparse_passes_give_the_orbits_of_the_direct_sum(run):
    run(STARS, output="tree")
    run(STARS, "--set", "force.method=direct", output="direct")
    for name in ("Coordinates", "Velocities"):
        assert abs(read(snapshots("tree")[-1], name) - read(snapshots("direct")[-1], name)).max() < 1e-5


def test_tracers_move_as_they_would_if_every_pass_drifted_them(run):
    pipeline = """
time: {end: 0.03125, step: 0.015625}
stages: [init: {bodies: 3000, tracers: true}, external: {mass: 0.1}, integrate: {levels: 14, length: 0.001}, write]
"""
    run(pipeline, output="sparse")
    run(pipeline.replace("external", "tree, external"), output="plain")  # an unused tree still reads every body
    sparse, plain = (read(snapshots(name)[-1], "Coordinates") for name in ("sparse", "plain"))
    assert 0 < abs(sparse - plain).max() < 1e-10


def test_stops_between_sparse_passes_give_the_same_bits(run):
    flags = ["--set", "time={end: 0.03125, step: 0.03125}"]
    run(STARS, *flags, output="unbroken")
    stops = 0
    while run(STARS, *flags, "--max-walltime", "0.001 s", status=None).returncode == 75:
        stops += 1
    assert stops >= 4
    assert results("out") == results("unbroken")


def test_the_accuracy_holds(run):
    run(HALO.replace("  - external: {profile: plummer, mass: 0.1, radius: 3}\n", ""), "--set", "halo.bodies=1e4")
    assert np.quantile(force_errors(snapshots()[-1], 0.004), 0.99) < 1e-3


@pytest.mark.parametrize("levels", [1, 4])
def test_too_few_levels_give_one_warning_whose_advice_works(run, levels):
    report = run(HALO, "--set", f"integrate.levels={levels}", "--set", "time.end=0.25").stderr
    assert report.count("a shorter step") == 1
    if levels > 1:
        assert f"{diagnostics()['too_fast'][0]:.0f} bodies want" in report
    advice = report.split("integrate.levels: ")[1].split(",")[0]
    assert "at time 0," not in run(HALO, "--set", f"integrate.levels={advice}", output="advised").stderr
    assert "at time 0," in run(HALO, "--set", f"integrate.levels={int(advice) - 1}", output="fewer").stderr


def clock_of(path):
    with h5py.File(path) as f:
        return f["State/time/step"][0], f["State/time/tick"][0]


@pytest.mark.parametrize("method", ["tree", "direct"])
def test_stopping_at_every_chance_gives_the_same_bits(run, method):
    flags = ["--set", f"force.method={method}", "--set", "halo.bodies=600", "--set", "time={end: 0.5, step: 0.03125}"]
    flags += ["--set", "all.every=0.03125", "--set", f"time.end={0.0625 if run.backend == 'cuda' else 0.25}"]
    run(HALO, *flags, output="unbroken")
    ticks = []
    while run(HALO, *flags, "--max-walltime", "0.001 s", status=None).returncode == 75:
        ticks.append(clock_of(checkpoints()[-1])[1])
    assert np.count_nonzero(ticks) > len(ticks) / 2 > 2
    assert results("out") == results("unbroken")


def test_kills_between_checkpoints_within_steps_give_the_same_bits(run):
    flags = ["--set", "checkpoint.every=0.02 s", "--set", "time.end=2"]
    run(HALO, *flags, output="unbroken")
    for _ in range(6):
        newest = checkpoints()[-1:]
        process = subprocess.Popen([PROGRAM, *run.arguments(HALO, *flags, "--quiet")])
        while checkpoints()[-1:] == newest and process.poll() is None:
            time.sleep(0.002)
        process.kill()
        process.wait()
    assert "resuming" in run(HALO, *flags).stderr
    assert results("out") == results("unbroken")


def test_a_signal_does_not_wait_for_the_longest_step(run):
    flags = ["--set", "time={end: 4096, step: 4096}", "--set", "all.every=4096", "--set", "integrate.levels=24"]
    process = subprocess.Popen([PROGRAM, *run.arguments(HALO, *flags, "--quiet")])
    while not snapshots() and process.poll() is None:
        time.sleep(0.01)
    time.sleep(0.2)
    process.send_signal(signal.SIGUSR1)
    assert process.wait(timeout=60) == 75
    step, tick = clock_of(checkpoints()[-1])
    assert step == 0 < tick
    assert f"time {4096 * tick / 2**30:.9g} of 4096" in treefall("info", "out").stdout
