"""A resume may change the block steps, and add stages that only observe."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml

from support import ROOT, attribute, checkpoints, contents, diagnostics, read, results, snapshots, write_bodies

BARE = """
time: {end: 0.5, step: 0.125}
stages:
  - init: {name: halo, profile: hernquist, bodies: 600, black_hole_mass: 0.01}
  - init: {name: dwarf, bodies: 200, mass: 0.1, radius: 0.1, position: [2, 0, 0]}
  - tree
  - force: {softening: 0.01}
  - integrate: {levels: auto}
"""
WATCHED = BARE + "  - diagnose\n  - write: {every: 0.25}\n"
ALL = (
    WATCHED.replace("  - diagnose\n", "  - analyse: {every: 0.25}\n  - diagnose\n")
    + "  - write: {name: hole, types: 5}\n  - render: {every: 0.25, pixels: 32}\n"
)
LONGER = ("--set", "time.end=1")


def final_bodies(directory):
    with h5py.File(checkpoints(directory)[-1]) as f:
        return [f["Fields"][name][:].tobytes() for name in ("bodies", "velocities")]


def test_auto_goes_as_deep_as_the_bodies_want(run):
    assert "warning" not in run(WATCHED, output="auto").stderr
    run(WATCHED, "--set", "integrate.levels=12", output="enough")
    assert final_bodies("auto") == final_bodies("enough")
    assert diagnostics("auto")["level_5"].max() > 0
    assert "a whole number or auto, not 'Auto'" in run.refuses(WATCHED, "--set", "integrate.levels=Auto")


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(("before", "after"), [(1, 9), (3, 9), (9, 3), (9, 1)])
def test_levels_may_change(run, before, after, ranks):
    run(WATCHED, "--set", f"integrate.levels={before}", ranks=ranks)
    early = diagnostics()
    report = run(WATCHED, *LONGER, "--set", f"integrate.levels={after}", ranks=ranks).stderr
    table = diagnostics()
    assert np.array_equal(table[:5], early)
    assert np.array_equal(table["time"], np.arange(9) / 8)
    assert ("keeps its columns" in report) == (after > before)
    assert ("a shorter step" in report) == (after < before)
    with h5py.File(checkpoints()[-1]) as f:
        levels = f["Fields/levels"][:]
    assert levels.max() == after - 1 if after < before else levels.max() >= 5
    if before > 1:
        counted = [table[f"level_{level}"][-1] for level in range(before)]
        assert np.array_equal(counted, np.bincount(np.minimum(levels, before - 1), minlength=before))


def stop_within_a_step(run):
    while True:
        run(WATCHED, "--max-walltime", "0.001 s", status=75)
        with h5py.File(checkpoints()[-1]) as f:
            if f["State/time/tick"][0] % 2**26:
                return


@pytest.mark.parametrize("change", ["levels=5", "levels=1", "eta=0.005"])
def test_a_change_within_a_step_lets_every_body_end_its_step(run, change):
    stop_within_a_step(run)
    run(WATCHED, "--set", f"integrate.{change}")
    run(WATCHED, output="unchanged")
    assert np.array_equal(diagnostics()["time"], np.arange(5) / 8)
    found, expected = (read(snapshots(name)[1], "Velocities") for name in ("out", "unchanged"))
    assert 0 < np.median(np.linalg.norm(found - expected, axis=1)) < 2e-3


def test_the_scheme_may_not_change(cpu):
    cpu(WATCHED)
    report = cpu(WATCHED, *LONGER, "--set", "integrate.scheme=plain", status=2).stderr
    assert "integrate.scheme was corrected, and is now plain" in report


def test_a_run_from_the_first_release_stays_plain(cpu):
    shutil.copytree(ROOT / "data/format-3", "out", copy_function=shutil.copyfile)
    pipeline = yaml.safe_load(Path("out/pipeline.yaml").read_text())
    shutil.copyfile("out/pipeline.yaml", "old.yaml")
    for extension in (1, 2):
        cpu(Path("old.yaml"), "--set", f"time.end={pipeline['time']['end'] * (1 + extension)}")
        assert "scheme: plain" in Path("out/pipeline.yaml").read_text()
        with h5py.File(checkpoints()[-1]) as f:
            assert "levels" in f["Fields"]
            assert "histories" not in f["Fields"]


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("method", ["tree", "direct"])
def test_added_observers_see_what_they_would_have_seen(run, method, ranks):
    flags = ("--set", f"force.method={method}")
    run(ALL, *flags, *LONGER, output="whole", ranks=ranks)
    run(BARE, *flags, ranks=ranks)
    run(ALL, *flags, "--set", "time.end=0.75", ranks=ranks)
    run(ALL, *flags, *LONGER, ranks=ranks)
    assert final_bodies("out") == final_bodies("whole")
    assert [attribute(path, "Header", "Time") for path in snapshots()] == [0.75, 1]
    assert np.array_equal(read(snapshots()[-1], "Velocities"), read(snapshots("whole")[-1], "Velocities"))
    for name in ("component_halo", "component_dwarf"):
        assert np.array_equal(diagnostics("out", name), diagnostics("whole", name)[-2:])
    table = diagnostics()
    assert np.array_equal(table["total"], diagnostics("whole")["total"][-4:])
    assert table["energy_error"] == pytest.approx(1 - table["total"] / table["total"][0], abs=1e-12)
    assert {"frame_0001.png", "hole_0001.hdf5"} <= results("out").keys()


def test_an_added_diagnose_reports_no_error_before_its_first_row(cpu):
    cpu(BARE)
    assert "energy error" not in cpu(WATCHED, *LONGER, "--max-walltime", "0.001 s", status=75).stderr
    assert "energy error" in cpu(WATCHED, *LONGER).stderr
    assert diagnostics()["energy_error"][0] == 0


def test_stages_that_were_there_go_on_beside_added_ones(cpu):
    cpu(WATCHED, *LONGER, output="whole")
    cpu(WATCHED)
    cpu(ALL, *LONGER)
    assert results("whole").items() <= results("out").items()


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (
            BARE,
            BARE.replace("  - integrate", "  - external\n  - integrate"),
            "stage 5 was integrate, and is now external",
        ),
        (WATCHED, WATCHED.replace("  - diagnose\n", ""), "stage 6 was diagnose, and is now write"),
        (BARE + "  - write: {name: a}", BARE + "  - write: {name: b}", "write.name was a, and is now b"),
        (BARE + "  - write: {name: a}", BARE + "  - write: {name: a}\n  - write", "the first one's name"),
    ],
    ids=["a force", "a removal", "a new name", "a second series"],
)
def test_other_changes_of_stages_are_refused(cpu, before, after, words):
    cpu(before)
    files = contents("out")
    assert words in cpu(after, *LONGER, status=2).stderr
    assert contents("out") == files


def test_analyse_is_not_added_where_it_might_mistake_the_components(cpu):
    x = np.random.default_rng(0).normal(size=(20, 3))
    write_bodies("odd.hdf5", x[:10], ids=np.arange(1, 20, 2))
    write_bodies("even.hdf5", x[10:], ids=np.arange(2, 21, 2))
    pipeline = """
time: {end: 0.5, step: 0.125}
stages:
  - init: {name: odd, file: odd.hdf5}
  - init: {name: even, file: even.hdf5}
  - force: {softening: 0.1, method: direct}
  - integrate
"""
    cpu(pipeline)
    assert "which init each body came from" in cpu(pipeline + "  - analyse", *LONGER, status=2).stderr


def test_the_vegetation_takes_observers_too(run):
    bare = "model: vegetation\ntime: {end: 2}\nstages:\n  - init: {cells: 16}\n  - grow\n"
    watched = bare + "  - diagnose\n  - write\n  - render\n"
    run(watched, "--set", "time.end=4", output="whole")
    run(bare)
    run(watched, "--set", "time.end=4")
    assert np.array_equal(diagnostics(), diagnostics("whole")[-2:])
    assert results("out")["map_0000.hdf5"] == results("whole")["map_0001.hdf5"]
    assert "frame_0000.png" in results("out")
