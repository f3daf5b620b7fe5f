"""Whatever fails, the run says so, loses nothing, and can be resumed to the same bits."""

import itertools
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import FAULTY, PROGRAM, checkpoints, contents, results, slow, treefall, write_bodies

SHORT = """
time: {end: 0.04, step: 0.01}
checkpoint: {every: 1 step}
stages: [init: {file: in.hdf5}, tree, force: {softening: 0.1}, integrate, diagnose, write: {every: 0.04}]
"""


EVERY_STAGE = """
time: {end: 0.02, step: 0.01}
checkpoint: {every: 1 step}
stages: [init: {name: a, file: in.hdf5}, init: {profile: king, bodies: 20}, tree, force: {softening: 0.1},
         external: {profile: plummer}, integrate: {levels: 3}, diagnose, analyse, write: {compression: 1},
         render: {pixels: 8}]
"""


VEGETATION = """
model: vegetation
time: {end: 0.004}
checkpoint: {every: 1 step}
stages: [init: {cells: 4}, grow, diagnose, write, render: {pixels: 8}]
"""


@pytest.fixture(autouse=True)
def bodies(in_own_directory):
    # A chain, whose tree outgrows the arena's estimate, with IDs that need sorting.
    write_bodies("in.hdf5", np.outer(0.5 ** np.arange(80), [1, 0, 0]), ids=np.arange(80)[::-1])


def with_fault(run, kind, at=0, pipeline=SHORT):
    """The outcome, and the trace."""
    trace = Path("trace")
    trace.write_text("")
    env = {"FAULT_KIND": kind, "FAULT_AT": str(at), "FAULT_TRACE": str(trace)}
    return run(pipeline, program=FAULTY, env=env, status=None), trace.read_text().splitlines()


def fail_every_call(run, kind, resuming, pipeline=SHORT):
    """Returns the number of calls."""
    run(pipeline, output="unbroken")
    expected = results("unbroken")
    if resuming:  # from a damaged checkpoint's predecessor, with output to roll back
        checkpoints("unbroken")[-1].write_bytes(b"damaged")
    for at in itertools.count(1):
        shutil.rmtree("out", ignore_errors=True)
        if resuming:
            shutil.copytree("unbroken", "out")
        before = contents("out")
        result, trace = with_fault(run, kind, at, pipeline)
        fault = [line for line in trace if line.startswith("fault")]
        if not fault:
            assert result.returncode == 0
            return at - 1
        cause = {"write": "No space left", "sync": "Input/output", "rename": "Input/output", "close": "quota"}
        cause["device"] = "pinning" if "cudaHostRegister" in fault[0] else "allocate"
        assert result.returncode == 1, (at, fault, result.stderr)
        assert cause.get(kind, "out of memory") in result.stderr.splitlines()[-1]
        assert not list(Path("out").glob("*.tmp"))
        if at == 1 or contents("out") != before:  # otherwise it would be the first round's run again
            run(pipeline)
            assert results("out") == expected, (at, fault)
    raise AssertionError


@pytest.mark.parametrize("resuming", [False, True])
@pytest.mark.parametrize("kind", ["allocate", "write", "sync", "rename", "close"])
def test_every_call_may_fail(cpu, kind, resuming):
    assert fail_every_call(cpu, kind, resuming) >= 5


@slow
@pytest.mark.parametrize("kind", ["allocate", "write", "sync", "rename"])
@pytest.mark.parametrize("pipeline", [EVERY_STAGE, VEGETATION], ids=["nbody", "vegetation"])
def test_that_holds_for_every_stage(cpu, kind, pipeline):
    assert fail_every_call(cpu, kind, resuming=False, pipeline=pipeline) >= 5


def test_every_allocation_on_the_gpu_may_fail(gpu):
    assert fail_every_call(gpu, "device", resuming=False) >= 5


def test_syncs_and_renames_come_in_the_order_that_survives_a_power_cut(cpu):
    trace = with_fault(cpu, "none")[1]
    for k, line in enumerate(trace):
        if line.startswith("rename"):
            assert f"sync {line.split()[1]}.tmp" in trace[:k]
    assert trace[0] == f"sync {Path.cwd().name}"  # holds the new directory
    assert trace[trace.index("sync snapshot_0001.hdf5.tmp") :] == [
        "sync snapshot_0001.hdf5.tmp",
        "rename snapshot_0001.hdf5",
        "sync snapshots.xmf2.tmp",
        "rename snapshots.xmf2",
        "sync diagnostics.csv",
        "sync out",
        "sync checkpoint_0003.hdf5.tmp",
        "rename checkpoint_0003.hdf5",
        "sync out",
        "remove checkpoint_0001.hdf5",
    ]


def test_a_file_system_without_locks_will_do(cpu):
    result = with_fault(cpu, "lock", 1)[0]
    assert result.returncode == 0
    assert "cannot lock" in result.stderr


FILL_THEN_ENLARGE = """
mount -t tmpfs -o size=$1 none disk || exit 77
shift
"$@"; echo "status $?"
mount -o remount,size=20m disk && "$@" && cp -r disk/out resumed
"""


@pytest.mark.parametrize("size", ["8k", "60k", "150k", "260k", "400k"])
def test_a_disk_that_really_fills(cpu, size):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], check=False).returncode != 0:
        pytest.skip("cannot make a mount namespace")
    flags = ("--set", "time.end=0.2", "--set", "write.every=0.01")
    cpu(SHORT, *flags, output="unbroken")
    Path("disk").mkdir()
    command = [PROGRAM, *cpu.arguments(SHORT, *flags, output="disk/out")]
    result = treefall("-rm", "sh", "-c", FILL_THEN_ENLARGE, "sh", size, *command, program="unshare", status=None)
    if result.returncode == 77:
        pytest.skip("cannot mount a small disk")
    assert (result.returncode, result.stdout) == (0, "status 1\n"), result.stderr
    assert "No space left on device" in result.stderr
    assert results("resumed") == results("unbroken")
