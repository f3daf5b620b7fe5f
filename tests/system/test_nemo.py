"""NEMO's binary snapshots."""

import json
from pathlib import Path

import numpy as np
import pytest

from formats import nemo, nemo_item, random_bodies, tipsy
from support import CONVERT, assert_converted, attribute, read, sample, snapshots

BODIES = random_bodies(1, [0, 4, 0, 0, 0, 0])


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("real", ["f4", "f8"])
@pytest.mark.parametrize("phase_space", [False, True])
def test_every_form(cpu, order, real, phase_space):
    bodies = random_bodies(2, [0, 3000, 0, 0, 0, 0])
    keys = bodies["ParticleIDs"].astype("i4" if real == "f4" else "i8") if phase_space else None
    Path("in.dat").write_bytes(nemo(bodies, order, real, phase_space, Key=keys))
    assert "warning" not in cpu(CONVERT).stderr
    assert_converted(bodies, ids=phase_space)
    assert attribute(snapshots()[0], "Header", "Time") == 1.25


def test_ranks_read_their_shares(cpu):
    Path("in.dat").write_bytes(nemo(BODIES))
    cpu(CONVERT, ranks=3)
    assert_converted(BODIES, ids=False)


def test_a_file_that_nemo_wrote(cpu):
    expected = json.loads(sample("../formats/sources.json").read_text())["amuse_plummer128.nemo"]
    cpu(CONVERT, "--set", f"init.file={sample('../formats/amuse_plummer128.nemo')}")
    mass, v = (read(snapshots()[0], name) for name in ("Masses", "Velocities"))
    found = {"n": len(mass), "total_mass": mass.sum(), "kinetic_energy": (mass @ v**2).sum() / 2}
    assert found == pytest.approx({key: expected[key] for key in found}, rel=1e-7)


def test_a_time_is_chosen_and_masses_come_from_an_earlier_one(cpu):
    later = random_bodies(3, [0, 4, 0, 0, 0, 0]) | {"Masses": BODIES["Masses"]}
    diagnostics = nemo_item("SnapShot", {"Parameters": {"Time": 0.05}, "Diagnostics": {"Energy": np.ones(3)}})
    whole = nemo(BODIES, time=0) + diagnostics + nemo(later, time=0.1, Mass=None) + nemo(BODIES, time=0.2)
    Path("in.dat").write_bytes(whole)
    assert "3 snapshots, from time 0 to 0.2" in cpu(CONVERT).stderr
    assert_converted(BODIES, ids=False)
    assert "is at 0.1" in cpu.refuses(CONVERT, "--set", "init.time=0.12")
    Path("in.dat").write_bytes(whole[:-30])  # as a killed run leaves it
    assert "cut short" in cpu(CONVERT, "--set", "init.time=0.1", "--fresh").stderr
    assert_converted(later, ids=False)
    assert attribute(snapshots()[0], "Header", "Time") == pytest.approx(0.1)
    assert "cut short" in cpu.refuses(CONVERT, "--set", "init.time=0.2")


def test_a_file_of_one_snapshot_must_have_the_time(cpu):
    Path("in.dat").write_bytes(tipsy(BODIES))
    assert "at time 1.25" in cpu.refuses(CONVERT, "--set", "init.time=2")
    cpu(CONVERT, "--set", "init.time=1.25")


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ({"CoordSystem": np.int32(66050)}, "CoordSystem is 66050"),
        ({"phase_space": False, "Velocity": None}, "no Velocity"),
        ({"PhaseSpace": None}, "no SnapShot with positions"),
        ({"PhaseSpace": np.ones((4, 2, 2))}, "4 rows of 6 were expected"),
        ({"PhaseSpace": np.ones((5, 2, 3))}, "Nobj claims 4 bodies"),
        ({"Mass": np.ones(3)}, "Mass holds 3 values"),
        ({"Mass": np.ones(4, "f2")}, "type 'h'"),
        ({"Key": np.ones(4, "i4")}, "init.renumber"),
    ],
)
def test_refusals(cpu, form, words):
    Path("in.dat").write_bytes(nemo(BODIES, **form))
    assert words in cpu.refuses(CONVERT)


def test_a_file_cut_anywhere_is_refused(cpu):
    whole = nemo(BODIES)
    for length in range(0, len(whole), 7):
        Path("in.dat").write_bytes(whole[:length])
        assert "in.dat" in cpu.refuses(CONVERT)
