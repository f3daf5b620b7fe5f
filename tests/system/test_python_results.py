"""treefall.open, on the files of the command and of earlier versions."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from support import ROOT, diagnostics, read, snapshots

import treefall  # isort: skip

PAIR = """
time: {end: 2e-5, step: 1e-5}
stages: [init: {name: first, bodies: 200}, init: {name: second, bodies: 100, type: 2, seed: 2, position: [5, 0, 0]},
         tree, force: {softening: 0.1}, integrate, diagnose, analyse, write: {every: 1e-5},
         write: {name: stars, types: 2}, render: {pixels: 8}]
"""


def test_a_run_gives_what_its_files_hold(cpu):
    cpu(PAIR, output="<out>")
    run = treefall.open("<out>")
    assert [snapshot.time for snapshot in run.snapshots] == [0, 1e-5, 2e-5]
    last, x = run.snapshots[-1], read(snapshots("<out>")[-1], "Coordinates")
    assert np.array_equal(last["Coordinates"], x)
    assert last["ParticleTypes"].tolist() == [1] * 200 + [2] * 100
    for second in (last.of_type(2), last.component("second"), run.series("stars")[-1]):
        assert np.array_equal(second["Coordinates"], x[200:])
    assert ("Masses" in last, "Potential" in last, len(last)) == (True, False, 5)
    assert np.array_equal(run.diagnostics["total"], diagnostics("<out>")["total"])
    assert run.components["second"]["centre_x"] == pytest.approx([5, 5], abs=0.3)
    assert (run.state, run.pipeline["time"]["end"], len(run.frames)) == ("complete", 2e-5, 2)
    assert "2e-05 of 2e-05" in repr(run)
    page = run._repr_html_()
    assert ("&lt;out&gt;" in page, "<out>" in page, "data:image/png;base64,iVBOR" in page) == (True, False, True)
    figure = run.plot()
    assert np.array_equal(figure.axes[1].lines[0].get_ydata(), run.diagnostics["energy_error"])
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_a_vegetation_run_gives_its_maps(cpu):
    cpu("{model: vegetation, time: {end: 0}}")
    run = treefall.open("out")
    with h5py.File("out/map_0000.hdf5") as f:
        assert np.array_equal(run.snapshots[0]["biomass"], f["biomass"][:])
    assert (run.snapshots[0].time, run.components, "vegetation" in repr(run)) == (0, {}, True)
    assert np.array_equal(run.plot().axes[0].images[0].get_array(), run.snapshots[0]["biomass"])


def test_a_run_is_read_as_it_is_now(cpu):
    cpu(PAIR, "--max-walltime", "0.001 s", status=75)
    run = treefall.open("out")
    with open("out/diagnostics.csv", "a") as file:
        file.write("3e-5,0.2")
    assert (run.state, len(run.snapshots), len(run.diagnostics["time"])) == ("stopped", 2, 2)
    cpu(PAIR)
    assert (run.state, len(run.snapshots), len(run.diagnostics["time"])) == ("complete", 3, 3)
    Path("out/snapshot_0001.hdf5").unlink()
    with pytest.warns(UserWarning, match=r"lacks 1 of its files, from snapshot_0001\.hdf5 on"):
        assert len(run.snapshots) == 2
    Path("out/snapshot_0000.hdf5").write_bytes(b"cut")
    with pytest.raises(ValueError, match=r"snapshot_0000\.hdf5"):
        treefall.Snapshot("out/snapshot_0000.hdf5")["Masses"]
    with pytest.raises(ValueError, match="not a run directory"):
        treefall.open(".")


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_earlier_formats_open(version):
    (snapshot,) = treefall.open(ROOT / f"data/format-{version}").snapshots
    assert np.array_equal(snapshot["Coordinates"], read(snapshot.path, "Coordinates"))
    assert np.isfinite(snapshot["Coordinates"]).all()


def test_a_missing_or_misplaced_part_is_named():
    shutil.copytree(ROOT / "data/format-4", "out", copy_function=shutil.copyfile)
    Path("out/snapshot_0000.parts").chmod(0o755)
    first, second, *_ = sorted(Path("out/snapshot_0000.parts").iterdir())
    (snapshot,) = treefall.open("out").snapshots
    second.unlink()
    with pytest.raises(ValueError, match=f"{second.name}, which is missing"):
        snapshot["Masses"]
    shutil.copyfile(first, second)
    with pytest.raises(ValueError, match="a part of another file or run"):
        snapshot["Masses"]
