"""The samples in data/ of a release's boxes, fields, catalogues and tracks. test_resume.py has the older formats."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import support
import treefall


def resumed_and_unbroken(run, name, end):
    """The sample's run, taken on to a later end, and the same from its start."""
    kept = support.ROOT / "data" / name
    shutil.copytree(kept, ".", dirs_exist_ok=True, copy_function=shutil.copyfile)
    Path().chmod(0o755)
    Path("out").mkdir()
    for path in Path().glob("*.hdf5"):
        path.rename("out" / path)
    assert "resuming" in run(Path("pipeline.yaml"), "--set", f"time.end={end}").stderr
    run(Path("pipeline.yaml"), "--set", f"time.end={end}", output="unbroken")
    return treefall.open("out"), treefall.open("unbroken")


def test_a_box_resumes_and_its_catalogue_opens(run):
    resumed, unbroken = resumed_and_unbroken(run, "box-1.1", "z=0.9")
    before, after = (snapshot["Coordinates"] for snapshot in resumed.snapshots)
    assert np.median(abs(after - unbroken.snapshots[1]["Coordinates"])) < 0.1 * np.median(abs(after - before))
    kept, anew = resumed.haloes[0], unbroken.haloes[0]
    assert kept["GroupLen"][0] == len(kept.members(0)) == pytest.approx(anew["GroupLen"][0], rel=0.1)
    assert kept["GroupPos"][0] == pytest.approx(anew["GroupPos"][0], abs=0.05)


def test_free_fields_tracks_and_own_columns_resume(run):
    assert treefall.open(support.ROOT / "data/fields-1.1").tracks["Coordinates"].shape == (5, 2, 3)
    resumed, unbroken = resumed_and_unbroken(run, "fields-1.1", "80 Myr")
    for name in "Coordinates", "Softening":
        assert resumed.snapshots[1][name] == pytest.approx(unbroken.snapshots[1][name], abs=1e-3)
    assert resumed.snapshots[1].of_type(4)["age"].tolist() == [1.5, 4, 11]
    assert resumed.tracks["Coordinates"] == pytest.approx(unbroken.tracks["Coordinates"], abs=1e-3)
    assert resumed.diagnostics["work"][-1] == pytest.approx(unbroken.diagnostics["work"][-1], rel=1e-3)
