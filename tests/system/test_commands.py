"""The commands, their messages and their exit statuses."""

import contextlib
import os
import pty
import re
import resource
import subprocess
from pathlib import Path

import pytest

from support import PROGRAM, ROOT, needs_terminal, snapshots, treefall

SMALL = "time: {end: 0.01}\nstages: [init: {bodies: 200}, tree, force: {softening: 0.1}, integrate, write]"
NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "SLURM_JOB_GPUS": "", "SLURM_STEP_GPUS": "", "SLURM_GPUS_ON_NODE": ""}


def test_check_prints_a_pipeline_and_its_needs_and_writes_nothing():
    Path("p.yaml").write_text(SMALL)
    printed = treefall("check", "p.yaml", "--set", "init.bodies=1e6", env=NO_GPU).stdout
    assert "bodies: 1000000" in printed
    assert "accuracy: 0.001" in printed
    assert 150 < float(re.search(r"on a GPU: ([\d.]+) MiB", printed)[1]) * 2**20 / 1e6 < 220
    assert [path.name for path in Path().iterdir()] == ["p.yaml"]
    Path("again.yaml").write_text(printed)
    assert treefall("check", "again.yaml").stdout == printed


def test_overrides_reach_named_stages_and_maps():
    Path("p.yaml").write_text(
        "stages: [init: &a {type: 2}, init: {name: b}, init: *a, tree, force: {softening: {1: 1}}]"
    )
    printed = treefall("check", "p.yaml", "--set", "b.seed=7", "--set=force.softening.2=0.5").stdout
    assert re.findall(r"seed: (\d), type: (\d)", printed) == [("1", "2"), ("7", "1"), ("1", "2")]
    assert "softening: {1: 1, 2: 0.5}" in printed


def test_an_override_reaches_a_stage_that_an_earlier_one_brought():
    Path("p.yaml").write_text(SMALL)
    assert "bodies: 7," in treefall("check", "p.yaml", "--set", "stages=[init, write]", "--set", "init.bodies=7").stdout


def test_stages_lists_the_options_and_the_manual_repeats_it():
    assert "accuracy (number, from 1e-06 to 0.1)" in treefall("stages", "force").stdout
    assert "nearest is 'force'" in treefall("stages", "forse", status=2).stderr
    assert treefall("stages").stdout.strip() in (ROOT / "docs/options.md").read_text()


def test_help_and_wrong_commands():
    assert "--threads N" in treefall("run", "--help").stdout == treefall("help", "run").stdout
    assert re.match(r"treefall \d+\.\d+", treefall("--version").stdout)
    assert "usage" in treefall(status=2).stderr
    assert "nearest is 'run'" in treefall("rum", status=2).stderr
    assert "absent.yaml: No such file" in treefall("run", "absent.yaml", status=2).stderr


def test_the_back_end_without_a_gpu():
    Path("p.yaml").write_text(SMALL)
    assert "needs a usable GPU" in treefall("run", "p.yaml", "--backend", "cuda", env=NO_GPU, status=2).stderr
    assert "was given a GPU" in treefall("run", "p.yaml", env={**NO_GPU, "SLURM_JOB_GPUS": "0"}, status=1).stderr
    assert not Path("runs").exists()
    assert "running on the CPU" in treefall("run", "p.yaml", env=NO_GPU).stderr


def test_auto_takes_the_gpu(gpu):
    Path("p.yaml").write_text(SMALL)
    assert "running on the GPU" in treefall("run", "p.yaml").stderr


def test_a_run_ends_with_a_table_unless_it_is_quiet(run):
    result = run(SMALL)
    shares = dict(re.findall(r"^(\w[\w :-]*?) +[\d.]+ +[\d.]+ +([\d.]+)%$", result.stderr, re.MULTILINE))
    assert {"tree", "force", "integrate", "write", "total"} <= set(shares)
    assert sum(map(float, shares.values())) == pytest.approx(200, abs=1)
    assert "\r" not in result.stderr
    assert result.stdout == run(SMALL, "--quiet", output="quiet").stderr == ""


@needs_terminal
def test_a_terminal_gets_a_bar(cpu):
    reader, writer = pty.openpty()
    command = [PROGRAM, *cpu.arguments(SMALL, "--set", "time.end=1e5")]
    with subprocess.Popen(command, stderr=writer, env={**os.environ, "TERM": "xterm"}) as process:
        os.close(writer)
        seen = b""
        with contextlib.suppress(OSError):
            while b" left" not in seen:
                seen += os.read(reader, 4096)
        process.kill()
    os.close(reader)
    assert re.search(rb"\r\[[#.]{20}\] +\d+% +time [\d.]+ +step \d+/100000000 .* left", seen)


def test_a_run_too_large_for_the_device_is_refused(run):
    message = run.refuses(SMALL, "--set", "init.bodies=2e9")
    needed, free = map(int, re.search(r"needs (\d+) bytes .* and (\d+) bytes .* are free", message).groups())
    assert needed > 2e9 * (100 if run.backend == "cuda" else 150) > free > 0
    assert ("GPU's memory" in message) == (run.backend == "cuda")


def test_a_limit_on_the_hosts_memory_is_seen(cpu):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    if treefall("--version", status=None, preexec_fn=limit).returncode != 0:
        pytest.skip("a sanitizer needs more address space")
    assert (
        "too large for the host's memory" in cpu(SMALL, "--set", "init.bodies=1e7", status=2, preexec_fn=limit).stderr
    )


def test_the_first_example_runs(run):
    result = run(ROOT / "pipelines/encounter.yaml", "--set", "time.end=0.5")
    assert "open out/snapshots.xmf2 in ParaView" in result.stderr
    assert "warning" not in result.stderr
    assert len(snapshots()) == 3


def test_bench_reports_phases_that_add_up_and_errors_within_those_asked(run):
    printed = treefall("bench", "--backend", run.backend, "--bodies", "1e4").stdout
    rows = [[float(word.rstrip("%")) for word in line.split()[1:]] for line in printed.splitlines()[3:9]]
    assert [row[0] for row in rows] == [1e-2, 1e-3, 1e-4] * 2
    for asked, median, p99, step, *phases, _cost, _share in rows:
        assert 0 < median < p99 < asked
        assert sum(phases) == pytest.approx(step, abs=0.005)
