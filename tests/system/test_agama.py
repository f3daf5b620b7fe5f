"""Agama's potential files."""

import json
from pathlib import Path

import numpy as np
import pytest

from formats import cylspline, multipole
from support import G, field_at, relative_errors, results, sample, unsanitized

import treefall  # isort: skip

FILE = "external: {file: a.ini}"
PLUMMER = "[Potential]\ntype=Plummer\nmass=1e10\n"
NAMES = ["halo", "lopsided", "bar", "tilted_disc", "mcmillan17", "analytic", "modifiers", "composite"]
NAMES += ["evolving", "evolving_nearest"]


def published(name):
    return sample(f"../dynamics/potentials/{name}").resolve()


@unsanitized
@pytest.mark.parametrize("name", NAMES)
def test_files_give_agamas_own_values(run, name):
    cases = json.loads(published("expected.json").read_text())["cases"]
    assert {case["file"] for case in cases} == {f"{each}.ini" for each in NAMES}
    for case in (case for case in cases if case["file"] == f"{name}.ini"):
        stage = {"external": {"file": published(case["file"])}}
        fields = treefall.Fields({"units": "galactic", "stages": [stage]}, backend=run.backend)
        for point in case["points"]:
            found = fields([point["position"]], point["time"])
            assert found.potential == pytest.approx(point["potential"], rel=case["tolerance"]["potential"])
            assert relative_errors(found.acceleration, point["acceleration"]) < case["tolerance"]["acceleration"]
        for point in case["points"][::5]:  # and so in a run, whose snapshots have float32
            potential = field_at(
                run, f"external: {{file: '{published(case['file'])}'}}", [point["position"]], point["time"]
            )[0]
            assert potential == pytest.approx(point["potential"], rel=1e-5)


def test_mcmillans_milky_way(run):
    points = [[8, -3, 2], [-20, 35, 14], [8.21, 0, 1.1], [8.21, 0, 0]]
    potential, pull = field_at(run, f"external: {{file: '{published('mcmillan17.ini')}'}}", points)
    assert potential[:3] == pytest.approx([-177790.6, -100534.6, -181680.9], rel=1e-3)
    right = [[-5166.04, 1937.27, -2263.61], [493.49, -863.60, -350.71], [-6192.28, 0, -2003.17]]
    assert relative_errors(pull[:3], right).max() < 1e-3
    assert np.sqrt(-8.21 * pull[3, 0]) == pytest.approx(233.10, rel=1e-3)


def disc(R, z):
    return -1 / np.hypot(R, 1 + np.hypot(z, 0.5))


def test_expansions_give_back_the_formulas_that_they_tabulate(run):
    x = np.random.default_rng(0).normal(size=(100, 3)) * 2
    r = np.linalg.norm(x, axis=1)
    Path("a.ini").write_text(multipole(lambda r: -1 / (1 + r), np.geomspace(0.01, 100, 30), quadrupole=0.1))
    assert field_at(run, FILE, x)[0] == pytest.approx(
        -(1 + 0.05 * 5**0.5 * (3 * (x[:, 2] / r) ** 2 - 1)) / (1 + r), rel=1e-6
    )
    nodes = 0.5 * np.sinh(np.linspace(0, 5, 40))
    Path("a.ini").write_text(cylspline(disc, nodes, nodes))
    assert field_at(run, FILE, x)[0] == pytest.approx(disc(np.hypot(x[:, 0], x[:, 1]), x[:, 2]), rel=1e-4)


def test_a_file_as_users_save_it_and_in_their_units(run):
    Path("a.ini").write_bytes(
        b"\xef\xbb\xbf; mine\r\n[potential one]\r\n TYPE = plummer \r\nMass=1\r\ncenter=[1, 0, 0]"
    )
    stage = "external: {file: a.ini, mass_unit: 2e10 Msun, length_unit: 500 pc}"
    assert field_at(run, stage, [[0.5, 0, 0]])[0] == pytest.approx(-4 * G)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[Potential]\ntype=Spheroid\n", "Spheroid"),
        ("[Potential]\ntype=Multipole\nlmax=2\n", "Coefficients"),
        (PLUMMER + "#other parameters are not stored\n", "parameters"),
        (PLUMMER + "mass=2\n", "mass"),
        (PLUMMER + "scaleRadios=2\n", "scaleRadios"),
        (PLUMMER + "scaleRadius=1,5\n", "line 4: scaleRadius"),
        (PLUMMER + "center=[[1, 0, 0, 0], [0, 1, 1, 1]]\n", "center"),
        (PLUMMER + "center=gone.txt\n", "gone.txt"),
        ("[Potential]\ntype=Dehnen\ngamma=0.5\n", "gamma"),
        ("[Potential]\nfile=a.ini\n", "a.ini"),
        ("[Other]\ntype=Plummer\n", "Potential"),
        (multipole(lambda r: -1 / (1 + r), [1, 2, 4, 8])[:-40], "a.ini"),
        (multipole(lambda r: -1 / (1 + r), [1, 2, 4, 8]).replace("lmax=2", "lmax=49"), "48"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(cpu, text, cause):
    Path("a.ini").write_text(text)
    message = cpu.refuses(f"units: galactic\nstages: [init, {FILE}, write]")
    assert "a.ini" in message
    assert cause in message


def test_a_resume_needs_no_file_and_refuses_a_changed_one(run):
    pipeline = f"""{{units: galactic, time: {{end: 20 Myr, step: 1 Myr}},
        stages: [init: {{bodies: 50, mass: 0.01}}, tree,
                   force: {{softening: 0.1}}, {FILE}, integrate, diagnose, write: {{every: 10 Myr}}]}}"""
    Path("a.ini").write_text(PLUMMER + "center=path.txt\n")
    Path("path.txt").write_text("0 0 0 0\n1 50 0 0\n")
    run(pipeline, output="whole")
    run(pipeline, "--set", "time.end=10 Myr")
    Path("path.txt").write_text("0 0 0 0\n1 51 0 0\n")
    assert "path.txt has changed" in run(pipeline, status=2).stderr
    Path("a.ini").unlink()
    Path("path.txt").unlink()
    run(pipeline)
    assert results("out") == results("whole")
