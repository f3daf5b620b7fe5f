"""However a run is stopped, it ends with the results of an unbroken one."""

import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

from support import (
    PROGRAM,
    ROOT,
    Runner,
    attribute,
    checkpoints,
    contents,
    diagnostics,
    energy,
    read,
    results,
    size_of,
    slow,
    snapshots,
    started,
    treefall,
    write_bodies,
)

# A collapse, so that the accuracy is checked and calibrated anew on the way.
LONG = """
time: {end: 6, step: 0.005}
checkpoint: {every: 7 steps}
stages:
  - init: {profile: cube, bodies: 2000}
  - init: {bodies: 200, type: 2, mass: 0.1}
  - tree
  - force: {softening: {1: 0.05, 2: 0.02}, accuracy: 1e-2}
  - integrate
  - diagnose
  - write: {every: 0.1, fields: [acceleration, potential]}
"""
SHORT = """
time: {end: 1, step: 0.05}
checkpoint: {every: 8 steps}
stages: [init: {file: in.hdf5}, tree, force: {softening: 0.1}, integrate, diagnose, write: {every: 0.1}]
"""


@pytest.fixture(autouse=True)
def bodies(in_own_directory):
    write_bodies("in.hdf5", np.random.default_rng(0).normal(size=(100, 3)))


@pytest.fixture(scope="module")
def unbroken_runs():
    return {}


@pytest.fixture
def unbroken(run, unbroken_runs):
    if run.backend not in unbroken_runs:
        run(LONG, output="unbroken")
        unbroken_runs[run.backend] = results("unbroken")
    return unbroken_runs[run.backend]


@slow
def test_fifty_kills(run, unbroken):
    rng = random.Random(1)
    marks = sorted(rng.random() * 0.8 * len(unbroken["diagnostics.csv"]) for _ in range(50))
    for kill, mark in enumerate([1, *marks[1:]]):
        in_start_up = kill % 5 == 1
        with started(run, LONG, past=0 if in_start_up else max(mark, size_of("out/diagnostics.csv") + 1)) as process:
            time.sleep(rng.random() * (0.02 if in_start_up else 0.003))
            process.kill()
            assert process.wait() == -signal.SIGKILL, process.stderr.read()
    assert "resuming" in run(LONG).stderr
    assert results("out") == unbroken
    assert len(checkpoints()) == 2
    assert not list(Path("out").glob("*.tmp"))


@pytest.mark.parametrize("way", ["SIGUSR1", "SIGTERM", "SIGINT", "SIGHUP", "SIGXCPU", "STOP"])
@slow
def test_orderly_stops(run, unbroken, way):
    flags = ("--set", "checkpoint.every=1 h")
    for share in (0.001, 0.2, 0.4):
        with started(
            run, LONG, *flags, past=max(share * len(unbroken["diagnostics.csv"]), size_of("out/diagnostics.csv") + 1)
        ) as process:
            if way == "STOP":
                Path("out/STOP").touch()
            else:
                process.send_signal(getattr(signal, way))
            assert process.wait() == 75, process.stderr.read()
        with h5py.File(checkpoints()[-1]) as f:
            assert f["State/time/step"][0] + 1 == len(diagnostics())  # no step is lost
        assert Path("out/STOPPED").exists() == (way == "STOP")
        if way == "STOP":  # it is looked for only a few times a second, in which a fast run gets far
            break
    run(LONG, *flags)
    assert results("out") == unbroken
    assert not list(Path("out").glob("STOP*"))


def test_a_run_under_nohup_outlives_a_hangup(cpu):
    with started(cpu, LONG, "--set", "time.end=1", past=1, under=["nohup"]) as process:
        process.send_signal(signal.SIGHUP)
        assert process.poll() is None
        assert process.wait() == 0, process.stderr.read()


@pytest.mark.parametrize("limit", ["flag", "job"])
@slow
def test_time_limits(run, unbroken, limit):
    flags = ("--max-walltime", "0.001 s") if limit == "flag" else ()
    env = {"SLURM_JOB_END_TIME": str(int(time.time()) + 5)} if limit == "job" else {}
    for steps in (1, 2, 3):
        assert "time limit" in run(LONG, *flags, env=env, status=75).stderr
        assert len(diagnostics()) == steps + 1  # even a start that has no time makes progress
    run(LONG, "--max-walltime", "24:00:00", "--set", "checkpoint.every=0.05 s")
    assert results("out") == unbroken


def test_checkpoints_by_wall_time_are_written_and_pruned(cpu):
    cpu(SHORT, "--set", "time.end=100", "--set", "write.every=null", "--set", "checkpoint={every: 0.001 s, keep: 3}")
    assert len(checkpoints()) == 3
    assert checkpoints()[0].name > "checkpoint_0000.hdf5"


def test_a_complete_run_is_left_alone_and_a_later_end_extends_it(run):
    run(SHORT, "--set", "time.end=2", output="unbroken")
    run(SHORT)
    before = contents("out")
    assert "is complete" in run(SHORT).stderr
    assert "is complete" in run(SHORT, "--set", "time.end=0.5").stderr
    assert "Try 2.05" in run(SHORT, "--set", "time.end=2.01", status=2).stderr
    assert contents("out") == before
    Path("in.hdf5").unlink()
    run(SHORT, "--set", "time.end=2")
    assert results("out") == results("unbroken")


def test_a_stopped_run_is_told_how_to_close_early(cpu):
    cpu(SHORT, "--max-walltime", "0.001 s", status=75)
    assert cpu(SHORT, "--set", "time.end=0").stderr.count("set time.end to 0.1\n") == 1


def test_a_run_of_no_steps_can_be_extended(cpu):
    cpu(SHORT, "--set", "time.step=0.03", output="unbroken")
    cpu(SHORT, "--set", "time.step=0.03", "--set", "time.end=0")
    cpu(SHORT, "--set", "time.step=0.03")
    assert results("out") == results("unbroken")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (["force.softening=0.2", "G=2"], ["force.softening was 0.1, and is now 0.2", "G was 1, and is now 2"]),
        (["force.softening={1: 0.3}"], ["was 0.1, and is now {1: 0.3}"]),
        (["force.theta=0.5"], ["force.accuracy was 0.001, and is now unset", "force.theta was unset, and is now 0.5"]),
        (["time.step=0.025", "time.start=-1"], ["time.step was 0.05", "time.start was 0"]),
        (["units=galactic"], ["units was nbody, and is now galactic"]),
        (["init.file=other.hdf5"], ["in.hdf5, and is now", "other.hdf5"]),
        (["stages=[init: {file: in.hdf5}, write]"], ["stage 2 was tree, and is now write"]),
        (["write.every=0.07"], ["does not land on an output after 0.07"]),
    ],
)
def test_changed_physics_is_refused(cpu, changes, words):
    cpu(SHORT)
    before = contents("out")
    message = cpu(SHORT, "--set", "time.end=2", *(f"--set={change}" for change in changes), status=2).stderr
    assert [w for w in words if w not in message] == []
    assert contents("out") == before


def test_a_rewritten_input_is_refused(cpu):
    write_bodies("in.hdf5", np.random.default_rng(1).normal(size=(20000, 3)), kind=2, ids=np.arange(20000) + 200)
    cpu(SHORT, "--set", "time.end=0")
    with h5py.File("in.hdf5", "a") as f:
        f["PartType2/Masses"][1500] = 1
    assert "in.hdf5 has changed" in cpu(SHORT, status=2).stderr


def test_harmless_changes_and_moves_are_accepted(cpu):
    cpu(SHORT, "--set", "time.end=2", output="unbroken")
    cpu(SHORT, output="first")
    Path("elsewhere").mkdir()
    for name in ("in.hdf5", "p.yaml"):
        shutil.move(name, "elsewhere")
    Path("first").rename("out")
    changes = ["time.end=2", "write.every=0.5", "write.fields=potential", "diagnose.every=0.25", "checkpoint.keep=5"]
    cpu(Path("elsewhere/p.yaml"), "--threads", 3, *(f"--set={change}" for change in changes))
    assert [attribute(path, "Header", "Time") for path in snapshots()[9:]] == [0.9, 1, 1.5, 2]
    assert diagnostics()["time"][-6:].tolist() == [0.95, 1, 1.25, 1.5, 1.75, 2]
    assert Path("out/snapshots.xmf2").read_text().count('Name="Potential"') == 2
    assert np.array_equal(read(snapshots()[-1], "Velocities"), read(snapshots("unbroken")[-1], "Velocities"))


def test_a_run_may_change_its_back_end(cpu, gpu):
    cpu(SHORT, "--set", "time.end=3", output="unbroken")
    for end, run in enumerate((cpu, gpu, cpu), start=1):
        run(SHORT, "--set", f"time.end={end}")
    assert read(snapshots()[-1], "Coordinates") == pytest.approx(
        read(snapshots("unbroken")[-1], "Coordinates"), abs=1e-3
    )


def test_two_runs_cannot_share_a_directory(cpu):
    endless = ("--set", "time.end=1e6", "--set", "write.every=null")
    with started(cpu, SHORT, *endless, past=1) as first:
        for flags in ((), ("--fresh",)):
            assert "another run is using out" in cpu(Path("p.yaml"), *endless, *flags, status=2).stderr
        assert "state:        running" in treefall("info", "out").stdout
        assert first.poll() is None


def test_a_snapshot_held_open_does_not_stop_the_run(cpu):
    cpu(SHORT, output="unbroken")
    cpu(SHORT)
    checkpoints()[-1].unlink()
    with h5py.File(snapshots()[-1]), h5py.File(checkpoints()[-1]):
        cpu(SHORT)
    assert results("out") == results("unbroken")


def test_damage_anywhere_is_caught_or_harmless(cpu):
    cpu(SHORT, output="unbroken")
    cpu(SHORT, "--set", "time.end=0.5", output="half")
    expected, whole = results("unbroken"), checkpoints("half")[-1].read_bytes()
    rng = random.Random(2)
    cuts = [whole[:length] for length in (0, 7, 100, len(whole) // 2, len(whole) - 1)]
    places = rng.sample(range(len(whole)), 120)
    flips = [whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :] for at in places]
    caught = 0
    for damaged in cuts + flips:
        shutil.rmtree("out", ignore_errors=True)
        shutil.copytree("half", "out")
        checkpoints()[-1].write_bytes(damaged)
        fell_back = "DAMAGED CHECKPOINT" in cpu(SHORT, "--quiet").stderr
        assert fell_back or len(damaged) == len(whole)
        assert fell_back == Path("out/checkpoint_0001.hdf5.damaged").exists()
        assert results("out") == expected
        caught += fell_back
    assert caught > 100  # the rest fell into unused space


@pytest.mark.parametrize(("fate", "words"), [("damaged", "no checkpoint in out is usable"), ("lost", "none of its")])
def test_without_a_usable_checkpoint_nothing_starts_over(cpu, fate, words):
    cpu(SHORT)
    for path in checkpoints():
        path.write_bytes(b"junk") if fate == "damaged" else path.unlink()
    before = contents("out")
    assert words in cpu(SHORT, status=1).stderr
    assert contents("out") == before
    cpu(SHORT, "--fresh")
    assert contents("out.1") == before


def test_a_fresh_start_that_is_refused_moves_nothing(cpu):
    cpu(SHORT)
    before = contents("out")
    write_bodies("bad.hdf5", [[0, 0, np.nan]])
    cpu(SHORT, "--fresh", "--set", "init.file=bad.hdf5", status=2)
    assert contents("out") == before


def test_a_later_format_is_not_mistaken_for_damage(cpu):
    cpu(SHORT)
    with h5py.File(checkpoints()[-1], "a") as f:
        f["Checkpoint"].attrs["format_version"] = 99
    assert "use a later one" in cpu(SHORT, status=2).stderr


def test_lost_diagnostics_do_not_stop_the_run(cpu):
    cpu(SHORT)
    Path("out/diagnostics.csv").write_bytes(Path("out/diagnostics.csv").read_bytes()[:-20])
    assert "has lost rows" in cpu(SHORT, "--set", "time.end=1.1").stderr
    assert diagnostics()["time"][-3:].tolist() == [0.95, 1.05, 1.1]


def test_a_ruined_state_gets_no_checkpoint(run):
    write_bodies("fast.hdf5", [[0, 0, 0], [1, 0, 0]], [[1e308, 0, 0], [0, 0, 0]])
    flags = ("--set", "init.file=fast.hdf5", "--set", "time.end=4", "--set", "checkpoint.every=1 step")
    run(SHORT, *flags, status=1)
    for path in checkpoints():
        with h5py.File(path) as f:
            assert all(np.isfinite(values[:]).all() for values in f["Fields"].values())


def test_info_tells_how_far_a_run_is(cpu):
    cpu(SHORT, "--max-walltime", "0.001 s", status=75)
    assert "stopped; can be resumed" in treefall("info", "out").stdout
    cpu(SHORT)
    report, errors = treefall("info", "out").stdout, diagnostics()["energy_error"]
    assert report.count("verifies") == 2
    for words in ("complete", "time 1 of 1, step 20 of 20 (100%)", "up to snapshot_0010.hdf5"):
        assert words in report
    assert f"{errors[-1]:.2e} at time 1; largest in size {abs(errors).max():.2e}" in report
    assert "step 20 of 20" in treefall("info", checkpoints()[-1]).stdout
    assert "type 1: 100" in treefall("info", snapshots()[-1]).stdout
    checkpoints()[-1].write_bytes(checkpoints()[-1].read_bytes()[:-1])
    report = treefall("info", "out", status=1).stdout
    assert "DAMAGED" in report
    treefall("info", checkpoints()[-1], status=1)
    assert "type 1: 100" in treefall("info", shutil.copyfile(snapshots()[0], "checkpoint_1.hdf5")).stdout
    assert "step 16 of 20 (80%)" in report
    assert "not a run directory" in treefall("info", ".", status=2).stderr


@pytest.mark.parametrize("kept", sorted((ROOT / "data").glob("format-*")), ids=lambda path: path.name)
def test_files_of_every_released_format_resume_and_open(run, kept):
    Path("out").mkdir()
    for path in kept.rglob("*.hdf5"):
        copy = "out" / path.relative_to(kept)
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(path, copy)
    first = snapshots()[0]
    run(kept / "pipeline.yaml", "--set", "time.end=1")
    Runner("cpu")(
        f"""
time: {{end: 1, step: 0.01}}
stages: [init: {{file: {first}}}, force: {{method: direct, softening: 0.1}}, integrate, write]
""",
        output="exact",
    )
    for name in ("Coordinates", "Velocities", "Masses", "ParticleIDs"):
        assert read(snapshots()[-1], name) == pytest.approx(read(snapshots("exact")[-1], name), abs=1e-3)
    assert diagnostics()["energy_error"][-1] == pytest.approx(
        1 - energy(snapshots()[-1], 0.1) / energy(first, 0.1), abs=2e-5
    )


def test_fresh_from_inside_the_directory_keeps_the_earlier_run(cpu):
    cpu(SHORT)
    before = contents("out")
    cpu(Path("../p.yaml"), "--fresh", "--set", "time.end=0.1", output=".", cwd="out")
    assert contents("out.1") == before
    assert len(snapshots()) == 2


def test_fresh_does_not_start_from_a_file_that_it_would_move(cpu):
    cpu(SHORT)
    assert "lies in the run directory" in cpu(SHORT, "--fresh", "--set", f"init.file={snapshots()[1]}", status=2).stderr


def test_constant_output_does_not_starve_checkpoints(cpu):
    cpu(SHORT, "--set", "time.end=10", "--set", "write.every=0.05", "--set", "checkpoint.every=0.001 s")
    assert checkpoints()[-1].name > "checkpoint_0005.hdf5"


def test_a_run_whose_directory_is_moved_leaves_its_successor_alone(cpu):
    with started(
        cpu, SHORT, "--set", "time.end=1e5", "--set", "write.every=200", "--set", "checkpoint.every=1 h", past=9000
    ) as first:
        first.send_signal(signal.SIGSTOP)
        Path("out").rename("moved")
        cpu(Path("p.yaml"))
        before = contents("out")
        first.send_signal(signal.SIGCONT)
        assert first.wait() == 1
    assert contents("out") == before


def test_an_unreadable_checkpoint_is_not_taken_for_a_damaged_one(cpu):
    cpu(SHORT)
    newest = checkpoints()[-1]
    newest.unlink()
    newest.symlink_to(newest.name)  # even root cannot open a link to itself
    assert "Too many levels" in cpu(SHORT, status=1).stderr
    assert len(snapshots()) == 11


def test_the_recorded_pipeline_repeats_an_extended_run(cpu):
    flags = ("--set", "time.step=0.3", "--set", "write.every=null")
    cpu(SHORT, *flags)
    cpu(SHORT, *flags, "--set", "time.end=1.5")
    cpu(Path("out/pipeline.yaml"), output="again")
    assert Path("again/diagnostics.csv").read_text() == Path("out/diagnostics.csv").read_text()
    assert "is complete" in cpu(Path("out/pipeline.yaml")).stderr


def test_snapshots_that_are_gone_are_left_out_of_the_index(cpu):
    cpu(SHORT)
    snapshots()[3].write_bytes(b"cut")
    snapshots()[2].unlink()
    assert "2 earlier snapshots are missing" in cpu(SHORT, "--set", "time.end=1.1").stderr
    assert Path("out/snapshots.xmf2").read_text().count("<Time ") == 10


def test_a_log_may_lie_in_the_directory(cpu):
    Path("out").mkdir()
    with Path("out/log").open("w") as log:
        subprocess.run([PROGRAM, *cpu.arguments(SHORT)], stderr=log, check=True)
    assert len(snapshots()) == 11


def test_a_job_script_is_refused_what_its_job_would_be(cpu):
    cpu(SHORT)
    Path("in.hdf5").unlink()
    treefall("slurm", "p.yaml", "--output", "out", "--set", "time.end=2")
    assert "G was 1" in treefall("slurm", "p.yaml", "--output", "out", "--set", "G=2", status=2).stderr
