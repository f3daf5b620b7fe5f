"""The examples of docs/opening-snapshots.md, each run by its own tool, and what that tool then sees."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support import ROOT, read, slow, snapshots

PIPELINE = """
time: {end: 0.003, step: 0.001}
stages:
  - init: {bodies: 700, position: [-30, 0, 0]}
  - init: {bodies: 300, type: 4, seed: 2, mass: 0.3, profile: king}
  - tree
  - force: {softening: 0.5}
  - integrate
  - write: {every: 0.001, fields: [acceleration, potential]}
"""
KPC, SUN = 3.0856775814913673e21, 1.988409870698051e33
UNITS = {"galactic": (KPC, 1e10 * SUN, 1e5), "nbody": (KPC / 1000, SUN, 6558.14)}  # length, mass, velocity

# Each leaves the values of types 1 and 4 in cgs.
REPORTS = {
    "yt": """
data, types = ds.all_data(), ("PartType1", "PartType4")
names = ("Coordinates", "Velocities", "Masses", "ParticleIDs", "Potential")
seen = {name: np.concatenate([data[t, name].in_cgs().d for t in types]) for name in names}
seen["time"] = ds.current_time.to("s").d
assert not ds.cosmological_simulation
assert len(data["all", "particle_mass"]) == 1000
assert len(ds.sphere(ds.arr([-30, 0, 0], "code_length"), (2, "code_length"))["all", "particle_mass"]) > 500
""",
    "pynbody": """
units = {"Coordinates": ("pos", "cm"), "Velocities": ("vel", "cm s^-1"), "Masses": ("mass", "g")}
units["Potential"] = ("phi", "cm^2 s^-2")
seen = {n: np.array(s[key], float) * s[key].units.ratio(unit) for n, (key, unit) in units.items()}
seen |= {"ParticleIDs": np.array(s["iord"]), "time": time * 3.15576e16}
assert (len(s.dm), len(s.star)) == (700, 300)
assert not {"a", "h"} & {str(base) for key in ("pos", "vel", "mass") for base in getattr(s[key].units, "_bases", ())}
assert np.allclose(s["eps"], 0.5) and s["eps"].units == s["pos"].units
curve = pynbody.analysis.profile.Profile(s, rmin=3000, rmax=3001, nbins=2)["v_circ"]
distance = float(s["pos"].units.ratio("cm")) * np.mean([3000, 3001])
expected = np.sqrt(6.6743e-8 * seen["Masses"].sum() / distance)
assert np.allclose(curve.in_units("cm s^-1"), expected, rtol=0.02)
""",
}


def example(tool):
    page = (ROOT / "docs/opening-snapshots.md").read_text(encoding="utf-8")
    return re.search(rf"## {tool}\n.*?```python\n(.*?)```", page, re.DOTALL)[1]


def python_with(module):
    """With TREEFALL_READERS set, a missing module is a failure."""
    if "TREEFALL_READERS" not in os.environ:
        pytest.importorskip(module)
    return os.environ.get("TREEFALL_READERS", sys.executable)


@slow
@pytest.mark.parametrize("tool", REPORTS)
@pytest.mark.parametrize(
    ("units", "form", "ranks"), [("nbody", "precision=float64", 1), ("galactic", "precision=float32", 3)]
)
def test_the_libraries_see_counts_units_times_and_values(cpu, tool, units, form, ranks):
    python = python_with(tool)
    cpu(
        PIPELINE,
        "--set",
        f"units={units}",
        "--set",
        f"write.{form}",
        "--set",
        "write.compression=1",
        output="runs/encounter",
        ranks=ranks,
    )
    subprocess.run(
        [python, "-c", f"import numpy as np\n{example(tool)}{REPORTS[tool]}np.savez('seen', **seen)"], check=True
    )
    seen, (length, mass, speed) = np.load("seen.npz"), UNITS[units]
    rows = np.argsort(seen["ParticleIDs"])
    assert seen["time"] == pytest.approx(0.002 * length / speed, rel=1e-4)
    for name, unit in [
        ("Coordinates", length),
        ("Velocities", speed),
        ("Masses", mass),
        ("Potential", speed**2),
        ("ParticleIDs", 1),
    ]:
        assert seen[name][rows] / unit == pytest.approx(read(snapshots("runs/encounter")[2], name), rel=2e-5), name
    assert tool != "yt" or Path("yt.png").stat().st_size > 5000


UNSIO = """
import sys, numpy, unsio.input
snapshot = unsio.input.CUNS_IN(sys.argv[1], "all", float32=False)
assert snapshot.nextFrame()
numpy.savez("seen", **{name: snapshot.getData("all", name)[1] for name in ("pos", "vel", "mass")})
"""


@pytest.mark.parametrize(("precision", "ranks"), [("float64", 1), ("float32", 2)])
def test_unsio(cpu, precision, ranks):
    python = python_with("unsio")
    cpu(PIPELINE, "--set", f"write.precision={precision}", ranks=ranks)
    subprocess.run([python, "-c", UNSIO, snapshots()[1]], check=True)
    seen = np.load("seen.npz")
    for name, theirs in [("Coordinates", "pos"), ("Velocities", "vel"), ("Masses", "mass")]:
        assert np.array_equal(seen[theirs], read(snapshots()[1], name).ravel())


@pytest.mark.parametrize("units", UNITS)
def test_h5py(cpu, units):
    cpu(PIPELINE, "--set", f"units={units}", output="runs/encounter")
    seen = {}
    exec(example("h5py"), seen)
    assert (seen["time"], seen["x"].shape, seen["v"].shape, seen["mass"].sum()) == (
        0.002,
        (700, 3),
        (700, 3),
        pytest.approx(1),
    )
    assert seen["x"].mean(axis=0) == pytest.approx([-30, 0, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("units", "form", "ranks"), [("nbody", "precision=float32", 1), ("galactic", "compression=1", 3)]
)
def test_paraview_reads_every_body_field_and_time_of_a_moved_run(cpu, units, form, ranks):
    if not shutil.which("pvpython"):
        pytest.skip("pvpython is not installed")
    cpu(PIPELINE, "--set", f"units={units}", "--set", f"write.{form}", output="first & <last>", ranks=ranks)
    moved = Path("Tom's run & more/runs/encounter")
    moved.parent.mkdir(parents=True)
    Path("first & <last>").rename(moved)
    Path("script.py").write_text(example("ParaView") + Path(__file__).with_name("paraview_reader.py").read_text())
    env = {"PATH": f"{Path(shutil.which('pvpython')).parent}:/usr/bin:/bin", "HOME": str(Path.cwd())}
    arguments = [Path(name).resolve() for name in ("script.py", moved / "snapshots.xmf2", "seen.npz")]
    subprocess.run(["pvpython", *arguments], check=True, timeout=300, env=env, cwd=moved.parents[1])
    seen = np.load("seen.npz")
    assert seen["times"] == pytest.approx([0, 0.001, 0.002, 0.003])
    for number, path in enumerate(snapshots(moved)):
        assert seen[f"{number}/cells"] == 1000
        for name in ("Coordinates", "Velocities", "Masses", "ParticleIDs", "Acceleration", "Potential"):
            assert np.array_equal(seen[f"{number}/{name}"], read(path, name))
