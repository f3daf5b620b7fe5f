"""One run on several MPI ranks. On a GPU they share the card."""

import contextlib
import fcntl
import os
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

import formats
from support import (
    FAULTY,
    PROGRAM,
    ROOT,
    attribute,
    checkpoints,
    diagnostics,
    direct_sum,
    force_errors,
    launcher,
    read,
    results,
    snapshots,
    treefall,
    write_bodies,
)

STATE = ("Coordinates", "Velocities", "Masses", "ParticleIDs")

FORCES = "stages: [{}, tree, force: {{softening: {}}}, write: {{fields: [acceleration, potential]}}]"

# The two pass through each other, so nearly every body changes ranks. Every stage is in it.
MERGER = """
time: {end: 4, step: 0.125}
checkpoint: {every: 4 steps}
stages:
  - init: {name: large, bodies: 1100, position: [-2, 0, 0], velocity: [1, 0, 0]}
  - init: {name: small, bodies: 400, type: 4, seed: 2, mass: 0.4, radius: 0.2,
           position: [2, 0.3, 0], velocity: [-1, 0, 0]}
  - init: {bodies: 50, type: 2, seed: 3, tracers: true}
  - tree
  - force: {softening: {1: 0.1, 2: 0.1, 4: 0.05}}
  - external: {profile: plummer, mass: 0.1, radius: 3}
  - integrate: {levels: 5, eta: 0.01}
  - diagnose: {every: 0.5}
  - analyse: {every: 1}
  - write: {every: 1, fields: [acceleration, potential]}
  - render: {every: 2, pixels: 32}
"""
SHORT = """
time: {end: 0.4, step: 0.05}
checkpoint: {every: 2 steps}
stages: [init: {bodies: 600}, tree, force: {softening: 0.1}, integrate, diagnose, write: {every: 0.2}]
"""


def with_one_faulty(run, pipeline, rank, ranks, output="out", **faults):
    arguments = run.arguments(pipeline, output=output)
    programs = [
        ["env", *(f"FAULT_{k.upper()}={v}" for k, v in faults.items()), FAULTY] if r == rank else [PROGRAM]
        for r in range(ranks)
    ]
    command = [word for program in programs for word in (":", "-n", "1", *program, *arguments)]
    return subprocess.run(
        [*launcher(ranks)[:-2], *command[1:]], capture_output=True, text=True, timeout=120, check=False
    )


def assert_same_bodies(path, other, tolerance=0):
    for name in STATE:
        np.testing.assert_allclose(read(path, name), read(other, name), rtol=0, atol=tolerance, err_msg=name)


@pytest.mark.parametrize(
    ("ranks", "inits", "accuracy"),
    [
        (2, "init: {bodies: 30000}", 1e-3),
        (3, "init: {bodies: 20000, profile: galaxy}", 1e-4),
        (4, "init: {bodies: 15000, profile: cube}, init: {bodies: 15000, radius: 0.01, position: [1, 0, 0]}", 1e-3),
        (4, "init: {bodies: 10000, profile: hernquist, position: [1e6, 0, 0]}", 1e-2),
    ],
)
def test_forces_meet_the_accuracy(run, ranks, inits, accuracy):
    printed = run(FORCES.format(inits, 1e-3), "--set", f"force.accuracy={accuracy}", ranks=ranks).stderr
    assert np.percentile(force_errors(snapshots()[0], 1e-3, most=1000), 99) < accuracy
    x, mass = read(snapshots()[0], "Coordinates"), read(snapshots()[0], "Masses")
    rows = range(0, len(x), 200)
    assert read(snapshots()[0], "Potential")[rows] == pytest.approx(direct_sum(x, mass, 1e-3, rows)[1], rel=accuracy)
    assert "warning" not in printed


@pytest.mark.parametrize("seed", range(6))
def test_forces_among_random_clumps_with_three_softening_lengths(run, seed):
    rng = np.random.default_rng(seed)
    scale = 10 ** rng.uniform(-6, 12)
    for kind in (1, 2, 3):
        sizes = rng.integers(1, 700, size=4)
        x = np.concatenate([rng.random(3) + 10 ** rng.uniform(-6, 0) * rng.normal(size=(n, 3)) for n in sizes])
        mass = np.repeat([1, *10 ** rng.uniform(-4, 0, 2), 0], sizes)
        write_bodies("in.hdf5", scale * x, mass=mass, ids=10000 * kind + np.arange(len(x)), kind=kind)
    softening = f"{{1: 0, 2: {scale * 1e-2}, 3: {scale * 1e-5 * (seed % 2)}}}"
    flags = ["--set", f"force.kernel={'spline' if seed % 3 else 'plummer'}"]
    run(FORCES.format("init: {file: in.hdf5}", softening), *flags, ranks=2 + seed % 3)
    run(Path("p.yaml"), *flags, "--set", "force.method=direct", output="exact")
    found, exact = (read(snapshots(name)[0], "Acceleration").astype(float) for name in ("out", "exact"))
    assert np.percentile(np.linalg.norm(found - exact, axis=1) / np.linalg.norm(exact, axis=1), 99) < 1e-3


def test_the_direct_sum_takes_several_rounds(run):
    run(
        "stages: [init: {bodies: 5000}, force: {method: direct, softening: 0.01}, write: {fields: [acceleration]}]",
        ranks=3,
    )
    assert force_errors(snapshots()[0], 0.01, most=500).max() < 2e-7


@pytest.mark.parametrize("ranks", [2, 3, 4])
def test_a_merger_keeps_every_body_and_agrees_with_one_rank(run, ranks):
    printed = run(MERGER, ranks=ranks).stderr
    run(MERGER, "--set", "time.end=1", output="one")
    for path in snapshots():
        for name in ("ParticleIDs", "Masses"):
            assert np.array_equal(read(path, name), read(snapshots("one")[0], name))
    assert np.abs(diagnostics()["energy_error"]).max() < 2e-3

    # A body that took another's velocity or level on its way would be far from its twin.
    assert_same_bodies(snapshots()[0], snapshots("one")[0], 1e-12)
    assert_same_bodies(snapshots()[1], snapshots("one")[1], 0.02)
    for name in ("diagnostics", "component_large", "component_small"):
        found, expected = diagnostics(name=name), diagnostics("one", name)
        for column in expected.dtype.names:
            slack = 3 if column.startswith(("level", "too_fast")) else 0.03
            assert found[column][: len(expected)] == pytest.approx(expected[column], abs=slack), (name, column)
    assert Path("out/frame_0000.png").read_bytes() == Path("one/frame_0000.png").read_bytes()
    for group, name in [("Header", "BoundingBox"), ("Header", "NumPart_Total"), ("Run/Components", "small")]:
        assert attribute(snapshots()[0], group, name) == pytest.approx(attribute(snapshots("one")[0], group, name))
    assert not re.search(r"(?m)^(warning: .*)\n(.*\n)*\1$", printed)


def test_ranks_get_equal_work_and_not_equal_numbers(run):
    """Tracers far from all mass are cheap."""
    inits = "init: {bodies: 30000}, init: {bodies: 7000, seed: 2, tracers: true, profile: cube, position: [99, 99, 99]}"
    pipeline = f"time: {{end: 0.012, step: 0.001}}\nstages: [{inits}, tree, force: {{softening: 0.01}}, integrate]"
    assert float(re.search(r"had (\S+)% more work", run(pipeline, ranks=3).stderr)[1]) < 5


def test_ranks_without_bodies(run):
    write_bodies("in.hdf5", [[-0.5, 0, 0], [0.5, 0, 0]], [[0, -0.5, 0], [0, 0.5, 0]])
    pipeline = """
time: {end: 1, step: 0.0625}
stages: [init: {file: in.hdf5}, tree, force, integrate: {levels: 3, length: 0.01},
         diagnose, analyse, write, render: {pixels: 8}]
"""
    run(pipeline, ranks=4)
    run(pipeline, "--set", "time.end=2", ranks=3)
    assert read(snapshots()[-1], "Coordinates")[1] == pytest.approx([0.5 * np.cos(2), 0.5 * np.sin(2), 0], abs=1e-3)
    assert diagnostics(name="component_all")["bound_mass"] == pytest.approx(1)


def test_ranks_with_tracers_alone(run):
    run(
        FORCES.format("init: {bodies: 30}, init: {bodies: 3000, seed: 2, tracers: true, position: [3, 0, 0]}", 0.01),
        ranks=4,
    )
    assert force_errors(snapshots()[0], 0.01, most=500).max() < 3e-3


def test_bodies_that_position_cannot_divide(run):
    x = np.zeros((3000, 3))
    x[::10] = np.random.default_rng(0).normal(size=(300, 3))
    write_bodies("in.hdf5", x)
    assert "at one spot" in run(FORCES.format("init: {file: in.hdf5}", 0.1), ranks=4).stderr
    assert np.percentile(force_errors(snapshots()[0], 0.1, most=500), 99) < 1e-3


def test_a_system_that_leaves_its_grid_stays_balanced(run):
    flags = ["--set", "init={bodies: 4000, profile: sphere, velocity: [20, 0, 0]}", "--set", "time.end=1"]
    run(SHORT, *flags, "--set", "write.fields=[acceleration]", ranks=3)
    assert np.percentile(force_errors(snapshots()[-1], 0.1, most=500), 99) < 1e-3
    with h5py.File(checkpoints()[-1]) as f:
        low, high = f["State/domain/grid"][:, 0]
    assert low < 20 < high


def start_merger(run, ranks, *flags):
    """Returns once it is under way, with the process of its last rank."""
    command = [*launcher(ranks), PROGRAM, *run.arguments(MERGER, *flags)]
    job = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    while not snapshots() and job.poll() is None:
        time.sleep(0.005)
    children = subprocess.run(["pgrep", "-P", str(job.pid)], capture_output=True, check=True).stdout.split()
    return job, int(children[-1])


@pytest.mark.parametrize("ranks", [2, 4])
def test_a_resume_on_as_many_ranks_repeats_every_bit(run, ranks):
    run(MERGER, "--set", "time.end=2", output="unbroken", ranks=ranks)
    for _ in range(2):  # within the first step
        run(MERGER, "--set", "time.end=2", "--max-walltime", "0.001 s", ranks=ranks, status=75)
    run(MERGER, "--set", "time.end=2", "--threads", 2, ranks=ranks)
    assert results("out") == results("unbroken")
    checkpoints()[-1].unlink()  # back to the end of a step, with cuts that have followed the work
    assert "resuming" in run(MERGER, "--set", "time.end=2", ranks=ranks).stderr
    assert results("out") == results("unbroken")


def test_a_resume_on_other_numbers_of_ranks(run):
    run(MERGER, "--set", "time.end=1", output="one")
    run(MERGER, "--set", "time.end=1", "--max-walltime", "0.001 s", ranks=4, status=75)
    run(MERGER, "--set", "time.end=1", "--max-walltime", "0.001 s", ranks=3, status=75)
    run(MERGER, "--set", "time.end=1", "--max-walltime", "0.001 s", status=75)
    run(MERGER, "--set", "time.end=1", ranks=2)
    assert_same_bodies(snapshots()[-1], snapshots("one")[-1], 0.02)
    assert diagnostics(name="component_small")["radius_50"] == pytest.approx(
        diagnostics("one", "component_small")["radius_50"], rel=0.01
    )
    assert len(list(Path("out").glob("checkpoint_*.parts"))) <= len(checkpoints())


@pytest.mark.parametrize("ranks", [1, 3])
def test_components_survive_from_format_2(cpu, ranks):
    kept = ROOT / "data/format-2"
    Path("out").mkdir()
    shutil.copyfile(kept / "checkpoint_0020.hdf5", "out/checkpoint_0020.hdf5")
    cpu(kept / "pipeline.yaml", ranks=ranks)
    cpu(kept / "pipeline.yaml", output="anew")
    for name in ("component_large", "component_small"):
        resumed, anew = diagnostics(name=name), diagnostics("anew", name)
        steady = [key for key in anew.dtype.names if not key.startswith("velocity")]  # that of a few central bodies
        assert list(resumed[steady][-1]) == pytest.approx(list(anew[steady][-1]), abs=0.03)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_to_one_rank_stops_all(run, name):
    job, last = start_merger(run, 3, "--set", "time.end=1000")
    os.kill(last, getattr(signal, name))
    printed = job.communicate(timeout=120)[1]
    assert (job.returncode, printed.count("stopped at time")) == (75, 1)
    assert "can be resumed" in treefall("info", "out").stdout


def test_only_the_first_rank_judges_the_time_limit(cpu):
    """The others never time a checkpoint, and would stop far too early."""
    first = [*launcher(2)[:-1], "1", PROGRAM, *cpu.arguments(SHORT)]
    second = [":", "-n", "1", PROGRAM, *cpu.arguments(SHORT, "--max-walltime", "0.001 s")]
    assert subprocess.run([*first, *second], timeout=120, check=False).returncode == 0


@pytest.mark.parametrize(("rank", "file", "earlier"), [(2, "2.hdf5", 3), (0, "checkpoint_0001.hdf5", 0)])
def test_a_rank_killed_in_a_checkpoint(run, rank, file, earlier):
    """In the second: before its own part has a name, or before the file that joins all parts has."""
    assert with_one_faulty(run, SHORT, rank, 4, output="unbroken", trace="trace").returncode == 0
    renamed = [line.split()[1] for line in Path("trace").read_text().splitlines() if line.startswith("rename")]
    at = [number for number, name in enumerate(renamed, 1) if name == file][earlier]
    assert with_one_faulty(run, SHORT, rank, 4, kind="rename", at=at, kills=1).returncode not in {0, 75}
    assert len(checkpoints()) == 1
    shutil.copytree("out", "fewer")
    assert "checkpoint_0000.hdf5" in run(SHORT, ranks=4).stderr
    assert results("out") == results("unbroken")
    run(SHORT, output="fewer", ranks=3)
    assert_same_bodies(snapshots("fewer")[-1], snapshots("unbroken")[-1], 1e-3)
    assert sorted(path.name for path in Path("fewer/snapshot_0002.parts").iterdir()) == ["0.hdf5", "1.hdf5", "2.hdf5"]


@pytest.mark.parametrize("harm", ["delete", "flip"])
def test_a_checkpoint_with_a_bad_part_is_passed_over(cpu, harm):
    cpu(SHORT, ranks=3)
    whole = results("out")
    part = checkpoints()[-1].with_suffix(".parts") / "2.hdf5"
    data = bytearray(part.read_bytes())
    data[len(data) // 2] ^= 1
    part.unlink() if harm == "delete" else part.write_bytes(data)
    assert "2.hdf5" in treefall("info", "out", status=1).stdout
    assert cpu(SHORT, ranks=3).stderr.count("DAMAGED") == 1
    assert results("out") == whole


@pytest.mark.parametrize(
    ("kind", "at"), [("write", 1), ("sync", 3), ("rename", 4), ("allocate", 60), ("allocate", 100)]
)
def test_a_failure_of_one_rank_ends_all_with_its_message(cpu, kind, at):
    failed = with_one_faulty(cpu, SHORT, 1, 3, kind=kind, at=at)
    assert failed.returncode == 1
    assert [line[:16] for line in failed.stderr.splitlines() if line.startswith("treefall:")] == ["treefall: rank 1"]
    cpu(SHORT, ranks=3)
    assert len(snapshots()) == 3


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"x": (599, np.nan)}, r"row 599 \(ID 600\): its position is not finite"),
        ({"ids": (599, 1)}, r"two bodies have the ID 1\."),
        ({"x": ([0, 599], 0.5)}, "IDs (1 and 600|600 and 1)"),
    ],
)
def test_bad_input_that_one_rank_finds(cpu, change, words):
    values = {"x": np.random.default_rng(0).normal(size=(600, 3)), "ids": np.arange(1, 601)}
    for name, (rows, value) in change.items():
        values[name][rows] = value
    write_bodies("in.hdf5", **values)
    printed = cpu(FORCES.format("init: {file: in.hdf5}", 0), ranks=3, status=2).stderr
    assert printed.count("treefall:") == 1
    assert re.search(words, printed)
    assert not Path("out").exists()


def test_every_format_is_read_in_shares(cpu):
    bodies = formats.random_bodies(1, [3, 40, 2, 0, 17, 1])
    families = formats.random_bodies(2, [4, 30, 0, 0, 11, 0])
    for part in range(2):
        half = {name: values[part::2] for name, values in formats.random_bodies(3, [0, 31, 8, 0, 0, 0]).items()}
        Path(f"parts.{part}").write_bytes(formats.gadget_binary(half, parts=2))
    Path("gadget").write_bytes(formats.gadget_binary(bodies, labels=True, real="f8"))
    Path("bonsai").write_bytes(formats.tipsy(families, order="<", ids="u4"))
    families["ParticleIDs"][-1] = families["ParticleIDs"][0]  # then they are no IDs
    Path("tipsy").write_bytes(formats.tipsy(families, order="<", ids="u4"))
    Path("table").write_bytes(formats.table(bodies))
    write_bodies("hdf5", bodies["Coordinates"], ids=2**62 + bodies["ParticleIDs"], kind=3)
    inits = ", ".join(f"init: {{file: {name}}}" for name in ("gadget", "bonsai", "tipsy", "table", "parts.0", "hdf5"))
    pipeline = f"stages: [{inits}, init: {{file: gadget, gas: drop}}, write]"
    cpu(pipeline, output="one")
    cpu(pipeline, ranks=4)
    cpu(f"stages: [init: {{file: {snapshots()[0]}}}, write]", output="again", ranks=3)
    for name in STATE:
        assert read(snapshots()[0], name).tobytes() == read(snapshots("one")[0], name).tobytes()
        assert read(snapshots("again")[0], name).tobytes() == read(snapshots("one")[0], name).tobytes()


def few_open_files():
    resource.setrlimit(resource.RLIMIT_NOFILE, (60, 60))


def test_parts_are_never_read_as_zeros(cpu):
    """HDF5 does so if it finds one locked, cannot open one more file, or is told to look elsewhere."""
    cpu(SHORT, ranks=3)
    shutil.copytree("out", "calm")
    cpu(SHORT, "--set", "time.end=0.6", output="calm")

    hostile = {"HDF5_USE_FILE_LOCKING": "TRUE", "HDF5_VDS_PREFIX": str(Path("decoy").resolve())}
    with contextlib.ExitStack() as held:
        for part in Path("out").glob("*.parts/1.hdf5"):
            fcntl.flock(held.enter_context(part.open()), fcntl.LOCK_EX)
            decoy = "decoy" / part.relative_to("out")
            decoy.parent.mkdir(parents=True)
            shutil.copyfile(part.with_name("2.hdf5"), decoy)
        cpu(SHORT, "--set", "time.end=0.6", env=hostile, preexec_fn=few_open_files)
        cpu("stages: [init: {file: out/snapshot_0002.hdf5}, write]", output="copy", env=hostile)
    assert results("out") == results("calm")
    assert_same_bodies(snapshots("copy")[0], snapshots("calm")[2])
    assert "raise ulimit -n" in treefall("info", snapshots()[2], status=2, preexec_fn=few_open_files).stderr


def test_a_snapshots_parts_are_looked_for_beside_it_alone():
    shutil.copytree(ROOT / "data/format-3", "run", copy_function=shutil.copyfile)
    for directory in ("run", "run/snapshot_0000.parts"):
        Path(directory).chmod(0o755)
    Path("link.hdf5").symlink_to("run/snapshot_0000.hdf5")
    assert "mass:           1.2\n" in treefall("info", "link.hdf5").stdout
    shutil.copyfile("run/snapshot_0000.hdf5", "alone.hdf5")
    for part in Path("run/snapshot_0000.parts").iterdir():
        shutil.copyfile(part, part.name)
    assert "0.hdf5, which is missing" in treefall("info", "../alone.hdf5", cwd="run", status=2).stderr
    assert "part of a checkpoint" in treefall("info", "run/checkpoint_0020.parts/0.hdf5", status=2).stderr
    Path("run/snapshot_0000.parts/1.hdf5").write_bytes(Path("1.hdf5").read_bytes()[:-100])
    assert "1.hdf5" in treefall("info", "link.hdf5", status=2).stderr


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_launcher_that_gives_only_a_rank(cpu, ranks):
    command = [*launcher(2)[:-1], str(ranks), "env", "-u", "OMPI_COMM_WORLD_SIZE", PROGRAM, *cpu.arguments(SHORT)]
    printed = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stderr
    assert ("2 ranks share the run" in printed) == (ranks == 2)


def test_the_memory_of_a_rank_falls_and_counts_pass_32_bits():
    Path("p.yaml").write_text(SHORT)

    def gibibytes(ranks):
        printed = treefall("check", "p.yaml", "--set", "init.bodies=1e10", "--ranks", ranks).stdout
        assert "10000000000" in printed
        return float(re.search(r"GPU: (\S+) GiB", printed)[1])

    assert gibibytes(64) == pytest.approx(gibibytes(16) / 4, rel=0.02)
    assert "too large" in treefall("check", "p.yaml", "--set", "init.bodies=1e10", "--ranks", 4, status=2).stderr


def test_vegetation_takes_one_rank(cpu):
    printed = cpu(ROOT / "pipelines/maze.yaml", ranks=2, status=2).stderr
    assert printed.count("the vegetation model takes one rank") == 1


def test_open_mpis_own_answer_on_device_memory_is_final(gpu):
    def second_line(**env):
        return gpu(SHORT, "--fresh", ranks=2, env=env).stderr.splitlines()[1]

    assert second_line(MPICH_GPU_SUPPORT_ENABLED="1", MV2_USE_CUDA="1") == second_line()
