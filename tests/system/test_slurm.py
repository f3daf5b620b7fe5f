"""The job scripts, run by bash beside stand-ins for Slurm's commands. scripts/slurm-test uses the real ones."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import PROGRAM, ROOT, checkpoints, has_mpi, read, snapshots, treefall

PIPELINE = "stages: [init: {bodies: 100}, tree, force: {softening: 0.1}, integrate, diagnose: {every: 1}, write]"
AWKWARD = 'Tom\'s run & $(touch pwned) `touch pwned` "x"\n#SBATCH --hold'


@pytest.fixture(autouse=True)
def slurm(in_own_directory):
    Path("it's.yaml").write_text(PIPELINE)
    Path("bin").mkdir()
    Path("bin/squeue").write_text('#!/bin/sh\ncase "$*" in *%e) echo "$END";; *) echo "$STATE";; esac\n')
    Path("bin/scontrol").write_text(f'#!/bin/sh\necho "$*" >>{Path("calls").resolve()}\n')
    for path in Path("bin").iterdir():
        path.chmod(0o755)


def start(script, *arguments, state="RUNNING", end="NONE", cwd="/", task=None):
    path = f"{Path('bin').resolve()}:{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "SLURM_JOB_ID": "42", "STATE": state, "END": end, "TREEFALL": PROGRAM}
    if task is not None:
        env |= {"SLURM_ARRAY_JOB_ID": "42", "SLURM_ARRAY_TASK_ID": str(task)}
    return subprocess.Popen(["bash", Path(script).resolve(), *arguments], env=env, cwd=cwd)


def generate(*flags, output="out"):
    Path("job").write_text(treefall("slurm", "it's.yaml", "--gpus", 0, "--output", output, *flags).stdout)
    return "job"


def requeued():
    return Path("calls").exists() and Path("calls").read_text() == "requeue 42\n"


def test_the_directives():
    flags = ["--time", "36 h", "--partition", "gpu,long", "--account", "astro", "--sbatch=--qos=long", "--threads", 8]
    lines = treefall("slurm", "it's.yaml", *flags, "--setup", "module load hdf5").stdout.splitlines()
    directives = {line.split()[1] for line in lines[: lines.index("")] if line.startswith("#SBATCH")}
    assert directives >= {
        "--job-name=treefall-it_s",
        "--time=1-12:00:00",
        "--partition=gpu,long",
        "--account=astro",
        "--qos=long",
        "--gres=gpu:1",
        "--cpus-per-task=8",
        "--signal=B:USR1@300",
        "--requeue",
        "--open-mode=append",
    }
    assert "module load hdf5" in lines
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    "flags", [["--partition", "a\nrm -r x"], ["--account", "a b"], ["--sbatch=--a\nb"], ["--gpus", 2], ["--set", "x=1"]]
)
def test_bad_requests_print_no_script(flags):
    assert treefall("slurm", "it's.yaml", *flags, status=2).stdout == ""


def test_several_ranks_get_nodes_gpus_and_srun():
    result = treefall("slurm", "it's.yaml", "--ranks", 8, "--nodes", 2, status=0 if has_mpi() else 2)
    if not has_mpi():
        assert "--with-mpi" in result.stderr
        return
    words = {"--nodes=2", "--ntasks=8", "--ntasks-per-node=4", "--gres=gpu:4", "command=(srun"}
    assert words <= set(result.stdout.split())
    assert "multiple" in treefall("slurm", "it's.yaml", "--ranks", 8, "--nodes", 3, status=2).stderr


def test_names_stay_text_and_a_finished_run_is_not_requeued():
    assert start(generate("--set", "time={end: '0.01'}", output=AWKWARD)).wait() == 0
    assert len(snapshots(AWKWARD)) == 2
    assert not requeued()
    assert not Path("pwned").exists()


def test_a_failed_run_is_not_requeued():
    generate()
    Path("it's.yaml").unlink()
    assert start("job").wait() == 2
    assert not requeued()


def test_the_end_of_the_job_is_passed_on():
    assert start(generate("--set", "time.end=1e6"), end=str(int(time.time()))).wait() == 75
    assert requeued()


@pytest.mark.parametrize("shipped", [False, True])
@pytest.mark.parametrize(
    ("way", "state", "again"),
    [
        ("SIGUSR1", "RUNNING", True),
        ("SIGTERM", "RUNNING", False),
        ("STOP", "RUNNING", False),
        ("SIGUSR1", "COMPLETING", False),
    ],
)
def test_only_the_time_limit_requeues(shipped, way, state, again):
    if shipped:
        job = start(ROOT / "pipelines/job.sbatch", "it's.yaml", "out", "--set", "time.end=1e6", state=state, cwd=".")
    else:
        job = start(generate("--set", "time.end=1e6"), state=state)
    while not snapshots() and job.poll() is None:
        time.sleep(0.01)
    if way == "STOP":
        Path("out/STOP").touch()
    else:
        job.send_signal(getattr(signal, way))
    assert job.wait(timeout=60) == 75
    assert len(checkpoints()) == 1
    assert requeued() == again


def test_the_shipped_script_refuses_to_start_afresh_for_ever():
    assert start(ROOT / "pipelines/job.sbatch", "it's.yaml", "out", "--fresh", cwd=".").wait() == 2


def test_a_sweep_is_an_array_of_all_combinations():
    generate(
        "--set",
        "init.seed=5",
        "--sweep",
        "init.bodies=10,2e1",
        "--sweep",
        "init.position=[0,0,0],[9, 0, 0]",
        output="a b/",
    )
    assert "#SBATCH --array=0-3\n" in Path("job").read_text()
    assert [start("job", task=task).wait() for task in range(5)] == [0, 0, 0, 0, 2]
    for bodies, shift in [("10", 0), ("10", 9), ("2e1", 0), ("2e1", 9)]:
        directory = Path(f"a b-init.bodies={bodies}+init.position={shift}_0_0")
        x = read(snapshots(directory)[0], "Coordinates")
        assert (len(x), x[:, 0].mean()) == pytest.approx((float(bodies), shift))
        assert "seed: 5" in (directory / "pipeline.yaml").read_text()


def test_a_task_requeues_itself_alone():
    generate("--sweep", "time.end=1e6,2e6")
    assert start("job", end=str(int(time.time())), task=1).wait() == 75
    assert Path("calls").read_text() == "requeue 42_1\n"


def test_swept_values_stay_text():
    generate("--sweep", f"output='x,{AWKWARD[5:]}'")
    assert start("job", task=0).wait() == 0
    assert not Path("pwned").exists()


def test_the_memory_of_an_array_is_that_of_its_largest_run():
    def memory(*flags):
        return next(line for line in treefall("slurm", "it's.yaml", *flags).stdout.split() if line.startswith("--mem"))

    assert memory("--sweep", "init.bodies=10,1e7,100") == memory("--set", "init.bodies=1e7") != memory()


@pytest.mark.parametrize(
    ("sweeps", "words"),
    [
        (["init.bodies=10,-1"], "init.bodies=-1: init.bodies: must be at least 1"),
        (["init.bodies=10,"], "the value is empty"),
        (["init.bodies=10,10"], "would share the directory"),
        (["init.bodies"], "expected KEY=A,B"),
        (["init.seed=1,2", "init.seed=3"], "swept twice"),
        ([f"init.{key}=" + ",".join(map(str, range(1, 41))) for key in ("seed", "mass")], "at most 1000 runs"),
    ],
)
def test_bad_sweeps_print_no_script(sweeps, words):
    result = treefall("slurm", "it's.yaml", *(f"--sweep={sweep}" for sweep in sweeps), status=2)
    assert (result.stdout, words in result.stderr) == ("", True)
