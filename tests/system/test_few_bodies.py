"""Few bodies are summed pair by pair, without a tree."""

import numpy as np
import pytest

from support import attribute, read, results, snapshots, write_bodies

CLUSTER = """
time: {end: 0.5, step: 0.03125}
stages:
  - init: {bodies: 600}
  - init: {bodies: 50, type: 2, tracers: true, seed: 2}
  - tree
  - force: {softening: 0.02}
  - integrate
  - diagnose
  - write: {every: 0.25, fields: [acceleration]}
"""
FEW = {"TREEFALL_FEW_BODIES": "650"}
NOTE = "all pairs were summed"


@pytest.mark.parametrize("levels", [1, 4])
def test_they_are_accurate_and_resume_to_the_same_bits(run, levels):
    flags = ("--set", f"integrate.levels={levels}")
    assert NOTE in run(CLUSTER, *flags, env=FEW).stderr
    x, mass, found = (read(snapshots()[-1], name) for name in ("Coordinates", "Masses", "Acceleration"))
    offsets = x[None] - x[:, None]
    expected = np.einsum("j,ijk,ij->ik", mass, offsets, ((offsets**2).sum(-1) + 0.02**2) ** -1.5)
    assert np.max(np.linalg.norm(found - expected, axis=1) / np.linalg.norm(expected, axis=1)) < 1e-5
    assert attribute(snapshots()[-1], "Run", "force_error_p99") < 1e-5
    assert attribute(snapshots()[-1], "Run", "force_error_sample") == 650

    run(CLUSTER, *flags, "--max-walltime", "0.001 s", output="broken", env=FEW, status=75)
    run(CLUSTER, *flags, output="broken", env=FEW)
    assert results("broken") == results("out")


def test_one_more_body_or_an_opening_angle_takes_the_tree(run):
    assert NOTE not in run(CLUSTER, "--set", "time.end=0", env={"TREEFALL_FEW_BODIES": "649"}).stderr
    assert NOTE not in run(CLUSTER, "--set", "time.end=0", "--set", "force.theta=0.5", "--fresh", env=FEW).stderr


def test_a_run_goes_on_with_the_tree_on_another_device(run):
    run(CLUSTER, "--set", "time.end=0.25", env=FEW)
    assert NOTE not in run(CLUSTER).stderr
    assert 0 < attribute(snapshots()[-1], "Run", "force_error_p99") < 1e-3


def test_a_gpu_chooses_that_by_itself(gpu):
    assert NOTE in gpu(CLUSTER, env={"TREEFALL_FEW_BODIES": ""}).stderr


def test_coincident_bodies_are_named(run):
    write_bodies("in.hdf5", [[0, 0, 0], [1, 0, 0], [1, 0, 0]], ids=[4, 5, 6])
    assert "IDs 5 and 6" in run("stages: [init: {file: in.hdf5}, tree, force]", env=FEW, status=2).stderr


def test_the_limit_must_be_a_number(cpu):
    assert "TREEFALL_FEW_BODIES=1e4" in cpu(CLUSTER, env={"TREEFALL_FEW_BODIES": "1e4"}, status=2).stderr
