"""The job scripts, run by bash beside stand-ins for Slurm's commands. scripts/slurm-test uses the real ones."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import PROGRAM, ROOT, checkpoints, has_mpi, needs_terminal, read, snapshots, treefall

PIPELINE = "stages: [init: {bodies: 100}, tree, force: {softening: 0.1}, integrate, diagnose: {every: 1}, write]"
AWKWARD = 'Tom\'s run & $(touch pwned) `touch pwned` "x"\n#SBATCH --hold'


@pytest.fixture(autouse=True)
def slurm(in_own_directory):
    Path("it's.yaml").write_text(PIPELINE)
    Path("bin").mkdir()
    here = Path.cwd()
    Path("bin/squeue").write_text(
        '#!/bin/sh\ncase "$*" in *%e) echo "$END";; *%V) echo "$SUBMITTED";; *) echo "$STATE";; esac\n'
    )
    Path("bin/scontrol").write_text(
        f'#!/bin/sh\necho "$*" >>{here}/calls\n[ -z "$REFUSAL" ] || {{ echo "$REFUSAL" >&2; exit 1; }}\n'
    )
    record = f"env >{here}/environment; echo $$ >{here}/step"
    Path("bin/srun").write_text(f'#!/bin/bash\n{record}\nwhile [[ $1 != */* ]]; do shift; done\nexec "$@"\n')
    for path in Path("bin").iterdir():
        path.chmod(0o755)


def start(script, *arguments, state="RUNNING", end="NONE", cwd="/", task=None, **more):
    path = f"{Path('bin').resolve()}:{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "SLURM_JOB_ID": "42", "STATE": state, "END": end, "TREEFALL": PROGRAM}
    if task is not None:
        env |= {"SLURM_ARRAY_JOB_ID": "42", "SLURM_ARRAY_TASK_ID": str(task)}
    return subprocess.Popen(["bash", Path(script).resolve(), *arguments], env=env | more, cwd=cwd)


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


def directives(*flags):
    lines = treefall("slurm", "it's.yaml", *flags).stdout.splitlines()
    return [line.removeprefix("#SBATCH ") for line in lines if line.startswith("#SBATCH")]


@pytest.mark.parametrize("count", [[], ["--gpus", 0]])
@pytest.mark.parametrize("request_", ["--gpus=h100:1", "--gres=gpu:h100:1", "--gpus-per-task=1", "-G 1"])
def test_a_request_for_gpus_replaces_the_scripts_own(request_, count):
    flags = [f"--sbatch={request_}", *count]
    assert [line for line in directives(*flags) if "gpu" in line or "-G" in line] == [request_]
    assert "--backend cuda" in treefall("slurm", "it's.yaml", *flags).stdout


@pytest.mark.parametrize(
    ("given", "lines"),
    [
        ("--comment=my run", ['--comment="my run"']),
        ('--comment=Tom\'s #1 "x" \\', ['--comment="Tom\'s #1 \\"x\\" \\\\"']),
        ("--comment='a -b c'", ["--comment='a -b c'"]),
        ("--qos long --exclusive -C a100", ["--qos long", "--exclusive", "-C a100"]),
        ("--gres=tmp:10G", ["--gres=gpu:1,tmp:10G"]),
        ("--mem-bind=local", ["--mem-bind=local"]),
    ],
)
def test_other_options_are_quoted_and_displace_nothing(given, lines):
    assert directives(f"--sbatch={given}") == directives() + lines


@pytest.mark.parametrize("given", ["--mem=1G", "--mem-per-cpu 1G", "--mem-per-gpu=1G"])
def test_a_request_for_memory_replaces_the_scripts_own(given):
    assert [line for line in directives(f"--sbatch={given}") if "--mem" in line] == [given]


def test_one_rank_is_a_step_and_so_hears_of_pre_emption():
    job = start(generate("--set", "time.end=1e6"))
    while not snapshots() and job.poll() is None:
        time.sleep(0.01)
    os.kill(int(Path("step").read_text()), signal.SIGTERM)
    assert (job.wait(timeout=60), len(checkpoints()), requeued()) == (75, 1, True)


def test_srun_gets_the_setup_and_nothing_of_an_outer_job():
    outer = {"SLURM_MEM_PER_CPU": "1", "SLURM_CPU_BIND_LIST": "0x3", "SLURM_EXPORT_ENV": "NONE"}
    assert start(generate("--setup", "export SLURM_CPU_BIND=cores"), SLURM_CPU_BIND="mask", **outer).wait() == 0
    seen = [line for line in Path("environment").read_text().splitlines() if line.startswith("SLURM_")]
    assert sorted(seen) == ["SLURM_CPU_BIND=cores", "SLURM_EXPORT_ENV=ALL", "SLURM_JOB_ID=42"]


def test_a_site_that_forbids_requeueing_is_asked_once():
    refusal = "Requested operation is presently disabled for job 42"
    job = start(generate("--set", "time.end=1e6"), end=str(int(time.time())), REFUSAL=refusal)
    assert (job.wait(timeout=25), requeued()) == (75, True)


def test_stop_holds_for_the_waiting_jobs_of_a_chain_and_not_for_later_ones():
    generate("--set", "time.end=1e6")
    now = int(time.time())
    assert start("job", end=str(now)).wait() == 75
    Path("out/STOPPED").touch()
    assert start("job", end=str(now), SUBMITTED=str(now - 60)).wait() == 75
    assert (len(checkpoints()), Path("out/STOPPED").exists()) == (1, True)
    assert start("job", end=str(now), SUBMITTED=str(now + 60)).wait() == 75
    assert (len(checkpoints()), Path("out/STOPPED").exists()) == (2, False)


def test_long_values_give_directories_that_can_be_made():
    names = [f"{'a' * 150}{middle}{'b' * 100}" for middle in "12"]
    generate("--sweep", "output=" + ",".join(names), output="G\xf6" * 40)
    assert [start("job", task=task).wait() for task in range(2)] == [0, 0]
    assert len(list(Path().glob("G*/snapshot_0000.hdf5"))) == 2


@pytest.mark.parametrize("has_terminal", [False, pytest.param(True, marks=needs_terminal)])
def test_what_is_typed_in_one_of_several_tasks_runs_on_one_rank(cpu, has_terminal):
    env = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "1", "SLURM_PROCID": "0", "SLURM_TASK_PID": "1"}
    command = [PROGRAM, *cpu.arguments(PIPELINE)]
    if has_terminal:
        command = [sys.executable, "-c", "import pty, sys; pty.spawn(sys.argv[1:])", *command]
    treefall(*command[1:], program=command[0], env=env, stdin=subprocess.DEVNULL, start_new_session=True)
    assert len(snapshots()) == 1


def test_a_job_for_a_gpu_is_warned_of_if_the_program_cannot_use_one():
    Path("p.yaml").write_text("time: {end: 1}\nstages: [init, tree, force, integrate, write]")
    lacks_cuda = "without CUDA" in treefall("--version").stdout
    assert ("pass --gpus 0" in treefall("slurm", "p.yaml").stderr) == lacks_cuda
    assert "--gpus 0" not in treefall("slurm", "p.yaml", "--gpus", 0).stderr
