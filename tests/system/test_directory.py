"""A run's files prove what they are, and the run touches no others."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

from support import FAULTY, PROGRAM, checkpoints, contents, launcher, read, results, snapshots, treefall

SHORT = """
time: {end: 0.4, step: 0.05}
checkpoint: {every: 4 steps}
stages: [init: {bodies: 200}, tree, force: {softening: 0.1}, integrate, diagnose, write: {every: 0.1},
         render: {every: 0.1, pixels: 8}]
"""
ENDLESS = ("--set", "time.end=1e6", "--set", "write.every=null", "--set", "render.every=null")
LONGER = ("--set", "time.end=0.6")


def part(path, number):
    return Path(path).with_suffix(".parts") / f"{number}.hdf5"


@contextlib.contextmanager
def running(run, **env):
    command = [FAULTY, *run.arguments(SHORT, *ENDLESS)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | env) as process:
        try:
            while not checkpoints() and process.poll() is None:
                time.sleep(0.005)
            yield process
        finally:
            process.kill()


@pytest.fixture
def two_runs(cpu):
    cpu(SHORT, "--set", "init.seed=2", output="other", ranks=2)
    cpu(SHORT, ranks=2)


def wrong_part(kind, files):
    newest = files()[-1]
    sources = {"run": part(files("other")[-1], 1), "file": part(files()[-2], 1), "place": part(newest, 0)}
    shutil.copyfile(sources[kind], part(newest, 1))


@pytest.mark.usefixtures("two_runs")
@pytest.mark.parametrize("kind", ["run", "file", "place", "joined file"])
def test_a_checkpoint_with_a_misplaced_part_is_damaged(cpu, kind):
    whole = results("out")
    shutil.copyfile(*checkpoints()) if kind == "joined file" else wrong_part(kind, checkpoints)
    assert "another run, file or place" in treefall("info", "out", status=1).stdout
    assert cpu(SHORT, ranks=2).stderr.count("DAMAGED") == 1
    assert results("out") == whole


@pytest.mark.usefixtures("two_runs")
@pytest.mark.parametrize("kind", ["run", "file", "place"])
def test_a_snapshot_with_a_misplaced_part_is_refused_and_h5py_sees_nan(cpu, kind):
    wrong_part(kind, snapshots)
    assert "another run, file or place" in cpu.refuses(f"stages: [init: {{file: {snapshots()[-1]}}}, write]")
    assert np.isnan(read(snapshots()[-1], "Masses")).tolist() == [False] * 100 + [True] * 100


@pytest.mark.usefixtures("two_runs")
def test_parts_are_found_beside_the_real_file(cpu):
    """The links lie among another run's parts of the same names, which is also the working directory."""
    for files in (snapshots, checkpoints):
        link, real = files("other")[-1], files()[-1]
        link.unlink()
        link.symlink_to(real.resolve())
    treefall("info", checkpoints()[-1].name, cwd="other")
    Path("copy.yaml").write_text(f"stages: [init: {{file: other/{snapshots()[-1].name}}}, write]")
    cpu(Path("../copy.yaml"), output="../copy", cwd="other")
    assert np.array_equal(read(snapshots("copy")[0], "Velocities"), read(snapshots()[-1], "Velocities"))


def test_equal_runs_on_ranks_give_equal_files(cpu):
    cpu(SHORT, ranks=2)
    Path("out").rename("out.1")
    cpu(SHORT, ranks=2)
    for path in (snapshots()[-1], part(snapshots()[-1], 1)):
        assert path.read_bytes() == ("out.1" / path.relative_to("out")).read_bytes()


def test_the_lock_holds_where_flock_does_not_and_names_its_holder(cpu):
    with running(cpu, FAULT_LOCAL="flock", SLURM_JOB_ID="4711") as first:
        message = cpu(SHORT, *ENDLESS, program=FAULTY, env={"FAULT_LOCAL": "flock"}, status=2).stderr
        assert f"process {first.pid} on {socket.gethostname()}, in Slurm job 4711" in message
        assert "state:        running" in treefall("info", "out").stdout
    assert "resuming" in cpu(SHORT, *ENDLESS, "--max-walltime", "0.01 s", status=75).stderr


def test_where_no_lock_holds_the_later_run_takes_over(cpu):
    local = {"FAULT_LOCAL": "flock fcntl"}
    with running(cpu, **local) as first:
        flags = ("--set", "checkpoint.keep=1000", "--max-walltime", "0.5 s")
        cpu(SHORT, *ENDLESS, *flags, program=FAULTY, env=local, status=75)
        assert first.wait(timeout=60) == 1
        assert "another run has taken it over" in first.stderr.read()
    times = np.loadtxt("out/diagnostics.csv", delimiter=",", skiprows=1)[:, 0]
    assert np.diff(times) == pytest.approx(0.05)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_resume_removes_only_what_the_run_wrote_and_says_what(cpu, ranks):
    cpu(SHORT, *LONGER, output="unbroken", ranks=ranks)
    cpu(SHORT, ranks=ranks)
    checkpoints()[-1].unlink()
    far = ["snapshot_9999.hdf5", "snapshot_9999.parts/0.hdf5", "frame_0100.png", "snapshot_9998.hdf5.tmp"]
    in_the_way = ["snapshot_0005.hdf5", "frame_0006.png"]
    for name in [*far, *in_the_way]:
        Path("out", name).parent.mkdir(exist_ok=True)
        Path("out", name).write_text("mine")
    log = cpu(SHORT, *LONGER, ranks=ranks).stderr
    assert "removed snapshot_0003.hdf5 to snapshot_0004.hdf5" in log
    assert "removed frame_0003.png to frame_0004.png" in log
    assert "shortened diagnostics.csv" in log
    for name in [*far, *(f"aside.1/{name}" for name in in_the_way)]:
        assert Path("out", name).read_text() == "mine"
        Path("out", name).unlink()
    assert all(f"moved it to out/aside.1/{name}" in log for name in in_the_way)
    assert results("out") == results("unbroken")


def test_a_checkpoint_and_a_table_of_ones_own_are_kept(cpu):
    cpu(SHORT, "--set", "checkpoint.every=1 step")
    Path("out/checkpoint_0001.hdf5").write_text("mine")
    Path("out/diagnostics.csv").write_text("my,own\n" * 1000)
    cpu(SHORT, *LONGER, "--set", "checkpoint.every=1 step")
    assert [path.name[-9:-5] for path in checkpoints()] == ["0001", "0010", "0011"]
    assert Path("out/aside.1/diagnostics.csv").read_text() == "my,own\n" * 1000


@pytest.mark.parametrize("links", ["-al", "-as"])
def test_resuming_a_linked_copy_leaves_the_original_alone(cpu, links):
    cpu(SHORT)
    before = contents("out")
    subprocess.run(["cp", links, Path("out").resolve(), "copy"], check=True)
    checkpoints("copy")[-1].unlink()
    cpu(SHORT, *LONGER, output="copy")
    assert contents("out") == before
    assert len(snapshots("copy")) == 7


def test_a_linked_copy_of_a_live_run_is_a_run_of_its_own(cpu):
    with running(cpu) as first:
        first.send_signal(signal.SIGSTOP)  # so that no file vanishes under cp
        subprocess.run(["cp", "-al", "out", "copy"], check=True)
        assert "state:        stopped" in treefall("info", "copy").stdout
        cpu(SHORT, *ENDLESS, "--max-walltime", "0.01 s", output="copy", status=75)
        assert "state:        running" in treefall("info", "out").stdout


@pytest.mark.parametrize("closed", ["2>&-", ">&- 2>&-", "<&- >&- 2>&-"])
def test_the_log_goes_into_no_file_if_its_stream_is_closed(cpu, closed):
    cpu(SHORT, output="open")
    subprocess.run(["sh", "-c", f'exec "$@" {closed}', "sh", PROGRAM, *cpu.arguments(SHORT)], check=True)
    assert results("out") == results("open")


def test_a_rank_that_sees_an_earlier_directory_writes_nothing_into_it(cpu):
    """Two working directories stand for two nodes' views of one path."""
    Path("stale").mkdir()
    cpu(SHORT, output="stale/out")
    before = contents("stale/out")
    arguments = [PROGRAM, *cpu.arguments(Path("p.yaml").resolve(), "--fresh")]
    command = [*launcher(2)[:-1], "1", *arguments, ":", "-n", "1", "--wdir", Path("stale").resolve(), *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert (result.returncode, "file system that all nodes share" in result.stderr) == (1, True)
    assert contents("stale/out") == before


def test_a_part_alone_is_still_a_snapshot(cpu):
    cpu(SHORT, ranks=2)
    with h5py.File(part(snapshots()[0], 1)) as f:
        assert f["PartType1/ParticleIDs"][:].tolist() == list(range(101, 201))
