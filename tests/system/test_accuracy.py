"""The promise of force.accuracy, for every part and at every moment. scripts/accuracy_trial.py tries many more runs."""

import itertools

import h5py
import numpy as np
import pytest

from support import attribute, direct_sum, read, results, slow, snapshots, write_bodies

# The clump's bodies share one error, which swings from step to step.
CLUMP = """
time: {end: 4, step: 0.025}
stages:
  - init: {name: host, profile: hernquist, bodies: 4000}
  - init: {name: clump, bodies: 1500, mass: 1e-6, radius: 0.02, tracers: true, seed: 2,
           position: [3, 0, 0], velocity: [-0.5, 0.1, 0]}
  - tree
  - force: {softening: 0.05}
  - integrate
  - diagnose: {every: 1}
  - write: {fields: acceleration, every: 0.2}
"""


def true_and_recorded(path, name, softening):
    with h5py.File(path) as f:
        (low, high), recorded = f["Run/Components"].attrs[name], f["Run/ComponentForceErrors"].attrs[name]
    ids = read(path, "ParticleIDs")
    rows = np.flatnonzero((ids >= low) & (ids <= high))
    exact = direct_sum(read(path, "Coordinates"), read(path, "Masses"), softening, rows)[0]
    errors = np.linalg.norm(read(path, "Acceleration")[rows] - exact, axis=1) / np.linalg.norm(exact, axis=1)
    return np.quantile(errors, 0.99), recorded


@slow
@pytest.mark.parametrize(("levels", "ranks"), [(1, 1), (4, 1), (4, 3)])
def test_a_clump_of_tracers_is_within_the_target_in_every_snapshot(run, levels, ranks):
    run(CLUMP, "--set", f"integrate.levels={levels}", "--set", f"time.step={0.025 * levels}", ranks=ranks)
    true, recorded = np.array([true_and_recorded(path, "clump", 0.05) for path in snapshots()]).T
    assert len(true) == 21
    assert true.max() < 1e-3
    assert recorded == pytest.approx(true, rel=0.3, abs=2e-7)


@pytest.mark.parametrize("kind", [1, 2], ids=["of the halo's type", "of its own type"])
def test_a_small_cluster_in_a_halo_is_within_the_target(run, kind):
    run(f"""
stages:
  - init: {{name: halo, profile: hernquist, bodies: 50000}}
  - init: {{name: cluster, profile: king, bodies: 400, mass: 1e-7, radius: 2.5e-4, type: {kind}, seed: 2}}
  - tree
  - force: {{softening: 5e-5}}
  - write: {{fields: acceleration}}
""")
    true, recorded = true_and_recorded(snapshots()[0], "cluster", 5e-5)
    assert true < 1e-3
    assert recorded == pytest.approx(true, rel=0.3)
    assert kind == 1 or attribute(snapshots()[0], "PartType2", "force_error_p99") == recorded


def test_measuring_for_snapshots_leaves_the_trajectory_alone(run):
    run(CLUMP, "--set", "time.end=1", output="often")
    run(CLUMP, "--set", "time.end=1", "--set", "write.every=null")
    assert results("out")["diagnostics.csv"] == results("often")["diagnostics.csv"]
    assert read(snapshots()[-1], "Velocities").tobytes() == read(snapshots("often")[-1], "Velocities").tobytes()


def test_where_pulls_cancel_the_run_says_so_and_the_tree_returns_afterwards(run, monkeypatch):
    # On tensor cores these pulls cancel exactly, which sends the one body to the direct sum and needs no warning.
    monkeypatch.setenv("TREEFALL_TENSOR_CORES", "no")
    lattice = np.array(list(itertools.product([-1, 0, 1], repeat=3))) + np.array([0.3, 0.7, 0.1])
    write_bodies("in.hdf5", lattice, np.random.default_rng(0).normal(scale=0.3, size=(27, 3)))
    log = run("""
time: {end: 1, step: 0.01}
stages: [init: {file: in.hdf5}, tree, force: {softening: 0.1}, integrate, write]
""").stderr
    assert log.index("The exact sum takes over") < log.index("the tree takes over again")
    assert [attribute(path, "Run", "force_error_sample") for path in snapshots()] == [0, 27]


def test_lone_bodies_need_no_warning(run):
    for kind in (1, 2):
        write_bodies("in.hdf5", [[kind, 0, 0]], ids=[kind], kind=kind)
    assert "warning" not in run("stages: [init: {file: in.hdf5}, tree, force: {softening: {1: 1, 2: 0}}, write]").stderr


@pytest.mark.parametrize("option", ["accuracy", "theta"])
def test_the_direct_sum_says_that_it_has_no_use_for(cpu, option):
    log = cpu(f"stages: [init: {{bodies: 9}}, force: {{method: direct, {option}: 0.1}}, write]").stderr
    assert f"warning: force.{option} has no effect" in log
