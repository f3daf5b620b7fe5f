"""Whatever a file holds is taken or named, and the options that rescue a file do so in every format."""

from pathlib import Path

import h5py
import numpy as np
import pytest

from formats import gadget_binary, nemo, random_bodies, tipsy, write_hdf5
from support import CONVERT, assert_converted, read, snapshots, treefall

BODIES = random_bodies(1, [0, 5, 0, 0, 0, 0])
FORMS = ["hdf5", "gadget 1", "gadget 2", "tipsy", "nemo", "table"]


def write(form, bodies, lacking=None):
    """Where a format cannot lack a dataset, it has NaN there."""
    kept = {name: values for name, values in bodies.items() if name != lacking}
    if form == "hdf5":
        write_hdf5("in.dat", kept)
    elif form == "table":
        names = {"Masses": "m", "ParticleIDs": "id", "Coordinates": "x y z", "Velocities": "vx vy vz"}
        columns = [0 * bodies[name] + np.nan if name == lacking else bodies[name] for name in names]
        np.savetxt("in.dat", np.column_stack(columns), header=" ".join(names.values()))
    elif form == "tipsy":
        Path("in.dat").write_bytes(tipsy({"Masses": np.full(5, np.nan)} | kept, "<", ids="i4"))
    elif form == "nemo":
        masses = {"Mass": None} if lacking else {}
        Path("in.dat").write_bytes(nemo(bodies, Key=bodies["ParticleIDs"].astype("i4"), **masses))
    else:
        masses = {"MASS": b""} if lacking else {}
        Path("in.dat").write_bytes(gadget_binary(bodies, labels=form == "gadget 2", integer="i8", **masses))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("option", "mass"), [("body_mass=2", 2), ("tracers=true", 0)])
def test_a_file_without_masses_is_rescued(cpu, form, option, mass):
    write(form, BODIES, lacking="Masses")
    assert "in.dat" in cpu.refuses(CONVERT)
    cpu(CONVERT, "--set", f"init.{option}")
    assert_converted(BODIES | {"Masses": np.full(5, mass)})


@pytest.mark.parametrize("form", FORMS)
def test_a_file_with_bad_ids_is_rescued(cpu, form):
    write(form, BODIES | {"ParticleIDs": np.full(5, -1)})
    cpu(CONVERT, "--set", "init.renumber=true")
    assert_converted(BODIES, ids=False)


@pytest.mark.parametrize("labels", [False, True])
def test_48_bit_ids_are_named_and_can_be_done_without(cpu, labels):
    Path("in.dat").write_bytes(gadget_binary(BODIES, labels=labels, types=6, ID=bytes(30)))
    assert "48-bit IDs" in cpu.refuses(CONVERT)
    cpu(CONVERT, "--set", "init.renumber=true")
    assert_converted(BODIES, ids=False)


@pytest.mark.parametrize(
    ("kind", "form", "words"),
    [
        (7, {"types": 8}, "bodies of type 7"),
        (1, {"types": 2, "time": 0.25, "cosmology": (3, 50, 0)}, "cosmological"),
        (1, {"types": 6, "VEL": bytes(30)}, "16-bit"),
        (1, {"types": 6, "labels": True, "POS": b"", "IPOS": bytes(60)}, "IPOS"),
    ],
)
def test_what_gadget4_can_write_and_is_not_read(cpu, kind, form, words):
    Path("in.dat").write_bytes(gadget_binary(BODIES | {"kind": np.full(5, kind)}, **form))
    assert words in cpu.refuses(CONVERT)


@pytest.mark.parametrize("group", ["PartType6", "PartType7", "PartType12", "PartType01", "parttype2"])
def test_a_group_of_bodies_that_is_not_read_is_refused(cpu, group):
    write("hdf5", BODIES)
    with h5py.File("in.dat", "a") as f:
        f.copy("PartType1", group)
    assert f"/{group} holds bodies" in cpu.refuses(CONVERT)


@pytest.mark.parametrize("path", ["particles/0000000001", "data/0000000001"])
def test_amuse_is_named(cpu, path):
    with h5py.File("in.dat", "w") as f:
        f.create_group(path).attrs["type"] = "particles"
    assert "AMUSE" in cpu.refuses(CONVERT)


def test_the_log_and_info_name_what_is_left_out(cpu):
    def named():
        listed = treefall("info", "in.dat").stdout.split("not read:")[1].splitlines()[0].strip()
        assert f"in.dat: left out: {listed}\n" in cpu(CONVERT, "--fresh").stderr
        return listed

    write_hdf5("in.dat", BODIES | {"Metallicity": np.ones(5), "Softening": np.ones(5)}, PartType3={})
    assert named() == "Metallicity, Softening, PartType3 (no Coordinates)"
    Path("in.dat").write_bytes(gadget_binary(BODIES, labels=True, POT=bytes(20), Z=bytes(20)))
    assert named() == "POT, Z"
    Path("in.dat").write_bytes(gadget_binary(BODIES, POT=bytes(20)))
    assert named() == f"the block at byte {len(gadget_binary(BODIES))}"
    Path("in.dat").write_bytes(nemo(BODIES, Eps=np.ones(5)))
    assert named() == "Eps"
    Path("in.dat").write_bytes(tipsy(BODIES))
    assert named() == "softening lengths, potentials"
    Path("in.dat").write_text("m,x,y,z,vx,vy,vz,age\nsome words\n1.5,2,3,4,5,6,7,8\n")
    assert named() == "line 2 (taken for a title), column 8 (age)"
    write_hdf5("in.dat", BODIES)
    assert "left out" not in cpu(CONVERT, "--fresh").stderr


@pytest.mark.parametrize("seed", range(12))
def test_tipsy_with_one_part_in_float64_is_read_rightly_or_called_ambiguous(cpu, seed):
    rng = np.random.default_rng(seed)
    count = int(rng.choice([1, 2, 200]))
    bodies = random_bodies(seed, [0, count, 0, 0, 0, 0])
    bodies["Coordinates"] *= np.float32(10.0 ** rng.integers(-3, 22))
    bodies["Velocities"] *= rng.choice([0, 1, 1e7]).astype("f4")
    Path("in.dat").write_bytes(tipsy(bodies, rng.choice(["<", ">"]), **{rng.choice(["position", "velocity"]): "f8"}))
    result = cpu(CONVERT, status=None)
    if result.returncode == 0:
        assert_converted(bodies, ids=False)
    else:
        assert (count < 200, "ambiguous" in result.stderr) == (True, True)


@pytest.mark.parametrize(
    ("top", "options", "warning"),
    [
        ("m x[pc] y z vx vy vz", "", "none of mass"),
        ("m,x,y,z,vx,vy,vz\n,pc,,,,,", "", "none of velocity"),
        ("m x[kpc] y[kpc] z[lyr] vx vy vz", "length_unit: pc", "z, in 'lyr', is taken to have the same unit as x"),
        ("a b c d e f g\n# Msun pc pc pc km/s km/s km/s", "columns: m x y z vx vy vz", None),
    ],
)
def test_units_that_are_given_in_part(cpu, top, options, warning):
    Path("in.dat").write_text(f"{top}\n1.5,8000,0,0,0,0,0\n")
    log = cpu(f"units: galactic\nstages: [init: {{file: in.dat, {options}}}, write]").stderr
    assert read(snapshots()[0], "Coordinates")[0, 0] == pytest.approx(8)
    assert warning in log if warning else "warning" not in log


@pytest.mark.parametrize("options", ["", "length_unit: kpc"])
def test_each_column_has_its_own_unit(cpu, options):
    Path("in.dat").write_text("m[Msun] x[kpc] y[kpc] z[pc] vx[km/s] vy[m/s] vz[km/s]\n1 8 0 20 0 220000 0\n")
    cpu(f"units: galactic\nstages: [init: {{file: in.dat, {options}}}, write]")
    found = np.hstack([read(snapshots()[0], name)[0] for name in ("Coordinates", "Velocities")])
    assert found == pytest.approx([8, 0, 0.02, 0, 220, 0], rel=1e-14)
