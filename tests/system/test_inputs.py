"""Initial conditions from files."""

import json
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest

from formats import TABLES, gadget_binary, random_bodies, table, tipsy, write_hdf5
from support import CONVERT, assert_converted, attribute, read, sample, snapshots, treefall, write_bodies

HEAD, ROW = "m x y z vx vy vz\n", "1 2 3 4 5 6 7\n"


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("labels", [False, True])
@pytest.mark.parametrize(("real", "integer"), [("f4", "u4"), ("f8", "u4"), ("f4", "u8")])
@pytest.mark.parametrize("types", [None, 6, 9], ids=["GADGET-2", "GADGET-4", "GADGET-4 with more types"])
def test_gadget_binary(cpu, order, labels, real, integer, types):
    bodies = random_bodies(1, [0, 9000, 50, 0, 7, 1])
    Path("in.dat").write_bytes(gadget_binary(bodies, order, labels, real, integer, types=types) + b"\n")
    cpu(CONVERT)
    assert_converted(bodies)
    assert attribute(snapshots()[0], "Header", "Time") == 1.25


def test_a_snapshot_in_parts(cpu):
    bodies = random_bodies(2, [0, 30, 20, 0, 1, 0])
    for part in range(3):
        Path(f"v1.5.{part}").write_bytes(gadget_binary({k: v[part::3] for k, v in bodies.items()}, parts=3))
    cpu(CONVERT, "--set", "init.file=v1.5.1")
    assert_converted(bodies)
    Path("v1.5.2").unlink()
    assert "v1.5.2: No such file" in cpu.refuses(CONVERT, "--set", "init.file=v1.5.0")


def test_gadget_hdf5_in_its_looser_forms(run):
    bodies = random_bodies(3, [0, 40, 20, 0, 0, 0])
    with h5py.File("in.dat", "w", userblock_size=1024) as f:
        f.create_group("Header").attrs.update(Time=[2], MassTable=[0, 0, 0.5])
        for kind in (1, 2):
            own = {name: values[bodies["kind"] == kind] for name, values in bodies.items()}
            f.create_dataset(f"PartType{kind}/Coordinates", data=own["Coordinates"].ravel(), compression="gzip")
            f[f"PartType{kind}/Velocity"] = own["Velocities"].astype(">f8")
            f[f"PartType{kind}/ParticleIDs"] = own["ParticleIDs"].astype("i4")
        f["PartType1/Masses"] = bodies["Masses"][:40]
    run(CONVERT)
    assert_converted(bodies)
    assert attribute(snapshots()[0], "Header", "Time") == 2


def test_a_snapshot_is_an_input(cpu):
    cpu("time: {start: 3}\nstages: [init: {bodies: 50, type: 3}, write]", output="first")
    cpu(CONVERT, "--set", f"init.file={snapshots('first')[0]}")
    assert attribute(snapshots()[0], "Header", "Time") == 3
    assert np.array_equal(read(snapshots()[0], "Velocities"), read(snapshots("first")[0], "Velocities"))


def test_several_inits_keep_ids_unique(cpu):
    write_bodies("odd.hdf5", np.eye(3), ids=[5, 1, 3])
    write_bodies("even.hdf5", 2 * np.eye(3), ids=[2, 4, 6])
    result = cpu("""
stages:
  - init: {file: odd.hdf5}
  - init: {file: even.hdf5}
  - init: {file: odd.hdf5, position: [10, 0, 0]}
  - init: {bodies: 2}
  - write
""")
    assert read(snapshots()[0], "ParticleIDs").tolist() == [1, 2, 3, 4, 5, 6, 7, 9, 11, 12, 13]
    assert read(snapshots()[0], "Coordinates")[:9, 0].tolist() == [0, 2, 0, 0, 1, 0, 10, 10, 11]
    assert result.stderr.count("raised by 6") == 1


@pytest.mark.parametrize(
    ("dataset", "value", "words"),
    [
        ("Coordinates", np.nan, "type 1, row 2 (ID 3): its position"),
        ("Velocities", -np.inf, "type 1, row 2 (ID 3): its velocity"),
        ("Masses", np.nan, "row 2 (ID 3): its mass is not finite"),
        ("Masses", -1, "row 2 (ID 3): its mass is negative"),
        ("ParticleIDs", 1, "two bodies have the ID 1"),
        ("ParticleIDs", -4, "row 2 (ID -4)"),
    ],
)
def test_bad_values_are_named(run, dataset, value, words):
    write_bodies("in.dat", np.eye(4, 3))
    with h5py.File("in.dat", "a") as f:
        f["PartType1"][dataset][2] = value
    message = run.refuses(CONVERT)
    assert "in.dat" in message
    assert words in message


@pytest.mark.parametrize("method", ["tree", "direct"])
def test_unsoftened_bodies_in_one_place_are_named(run, method):
    write_bodies("in.dat", [[0, 0, 0], [1, 2, 3], [4, 0, 0], [1, 2, 3]], ids=[10, 20, 30, 40])
    assert "IDs 20 and 40" in run.refuses(f"stages: [init: {{file: in.dat}}, tree, force: {{method: {method}}}, write]")


def test_a_collision_in_the_run_fails_it_and_keeps_its_snapshots(run):
    write_bodies("in.dat", [[-1, 0, 0], [1, 0, 0]], [[1, 0, 0], [-1, 0, 0]], [1e-30, 1e-30])
    pipeline = "time: {end: 2, step: 0.25}\nstages: [init: {file: in.dat}, tree, force, integrate, write: {every: 0.5}]"
    assert "at time 1: the force between the bodies with IDs 1 and 2" in run(pipeline, status=1).stderr
    assert [attribute(path, "Header", "Time") for path in snapshots()] == [0, 0.5]


@pytest.mark.parametrize(
    ("dataset", "values", "words"),
    [
        ("Velocities", None, "/PartType1/Velocities is missing"),
        ("Masses", None, "MassTable gives no mass"),
        ("Masses", np.ones(5), "holds 5 values"),
        ("Coordinates", np.ones((3, 4)), "4 rows of 3 were expected"),
        ("Coordinates", np.ones((4, 2)), "three columns"),
        ("Masses", np.array([b"a"] * 4), "cannot read /PartType1/Masses"),
    ],
)
def test_malformed_hdf5_is_refused(cpu, dataset, values, words):
    write_bodies("in.dat", np.eye(4, 3))
    with h5py.File("in.dat", "a") as f:
        del f["PartType1"][dataset]
        if values is not None:
            f["PartType1"][dataset] = values
    assert words in cpu.refuses(CONVERT)


@pytest.mark.parametrize("labels", [False, True])
def test_a_binary_file_cut_anywhere_is_refused(cpu, labels):
    whole = gadget_binary(random_bodies(4, [0, 5, 3, 0, 0, 0]), labels=labels)
    for length in range(0, len(whole), 13):
        Path("in.dat").write_bytes(whole[:length])
        assert "in.dat" in cpu.refuses(CONVERT)


def test_a_header_that_claims_too_much_is_refused(cpu):
    whole = gadget_binary(random_bodies(4, [0, 5, 3, 0, 0, 0]))
    Path("in.dat").write_bytes(whole[:8] + struct.pack("<i", 10**9) + whole[12:])
    assert "the header calls for 3000000009 values" in cpu.refuses(CONVERT)


SAMPLES = {
    "gadget2_galaxy_le.dat": [],
    "gadget2_gassphere_be.dat": [],
    "amuse_gadget_snapshot": [],
    "astroio_pot_acc.format2": [],
    "bonsai_model3_child_compact.tipsy": [],
    "changa_king_soft.bin": [],
    "swift_glassCube_8.hdf5": [],
    "mcluster_plummer_1000.txt": [],
    "nemo_nbody0_input.txt": ["--set", "init.columns=m x y z vx vy vz"],
    "test_g2_snap.0": ["--set", "init.allow_cosmological=true"],
}


@pytest.mark.parametrize("name", SAMPLES)
def test_files_from_other_codes(cpu, name):
    expected = json.loads(sample("expected.json").read_text())[name]
    result = cpu(CONVERT, "--set", f"init.file={sample(name)}", *SAMPLES[name])
    x, v, mass = (read(snapshots()[0], dataset) for dataset in ("Coordinates", "Velocities", "Masses"))
    found = {
        "total_mass": mass.sum(),
        "centre_of_mass": mass @ x / mass.sum(),
        "kinetic_energy": (mass @ v**2).sum() / 2,
    }
    told = json.loads(
        treefall("info", "--json", sample(name), *["--columns=m,x,y,z,vx,vy,vz"] * ("nemo" in name)).stdout
    )
    assert len(x) == told["count"] == expected["n"]
    for key in found:  # some of the expected sums were made in float32
        assert found[key] == pytest.approx(expected[key], rel=1e-7, abs=1e-14)
        assert told[key] == pytest.approx(expected[key], rel=1e-7, abs=1e-14)
    assert (told["time"], told["cosmological"]) == (expected["time"], "g2_snap" in name)
    assert ("gas particles" in result.stderr) == ("PartType0" in expected["count_per_type"])
    assert attribute(snapshots()[0], "Header", "NumPart_Total")[0] == 0


def test_a_block_of_over_4_gib_is_surveyed():
    n, head = 400_000_000, gadget_binary(random_bodies(1, [0, 0, 1, 0, 0, 0]))[:264]
    with Path("in.dat").open("wb") as f:  # a sparse file
        f.write(head[:12] + struct.pack("<i", n) + head[16:])
        for size in (12 * n, 12 * n, 4 * n):
            f.write(struct.pack("<I", size % 2**32))
            f.seek(size, 1)
            f.write(struct.pack("<I", size % 2**32))
    assert f"type 2: {n}" in treefall("info", "in.dat").stdout


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"pad": None},
        {"order": "<", "pad": 32550},
        {"order": "<", "pad": 2},
        {"position": "f8"},
        {"velocity": "f8"},
        {"order": "<", "velocity": "f8"},
        {"position": "f8", "velocity": "f8"},
        {"order": "<", "ids": "i4"},
        {"order": "<", "ids": "u8"},
    ],
    ids=str,
)
def test_tipsy(cpu, form):
    bodies = random_bodies(5, [0, 2500, 0, 0, 30, 0])
    bodies["ParticleIDs"] += 2**40 if form.get("ids") == "u8" else 2 * 10**8
    Path("in.dat").write_bytes(tipsy(bodies, **form))
    cpu(CONVERT)
    assert_converted(bodies, ids="ids" in form)
    assert attribute(snapshots()[0], "Header", "Time") == 1.25


def test_tipsy_that_is_cut_or_claims_too_much_is_refused(cpu):
    whole = tipsy(random_bodies(5, [2, 3, 0, 0, 1, 0]))
    for length in range(0, len(whole), 11):
        Path("in.dat").write_bytes(whole[:length])
        assert "in.dat" in cpu.refuses(CONVERT)
    Path("in.dat").write_bytes(struct.pack(">d6i", 0, 10**9, 3, 0, 10**9, 0, 0) + whole[32:])
    assert "claims 1000000000 bodies" in cpu.refuses(CONVERT)


@pytest.mark.parametrize("form", ["binary", "parts", "hdf5", "tipsy", "table"])
def test_gas_is_kept_with_a_warning_or_dropped(cpu, form):
    bodies = random_bodies(6, [4, 3, 0, 0, 2, 0])
    if form == "hdf5":
        write_hdf5("in.dat", bodies)
    elif form == "parts":  # named by their stem
        for part in range(2):
            Path(f"in.dat.{part}").write_bytes(gadget_binary({k: v[part::2] for k, v in bodies.items()}, parts=2))
    elif form == "table":
        columns = [bodies[name] for name in ("kind", "ParticleIDs", "Masses", "Coordinates", "Velocities")]
        np.savetxt("in.dat", np.column_stack(columns), header="type id m x y z vx vy vz")
    else:
        Path("in.dat").write_bytes(gadget_binary(bodies) if form == "binary" else tipsy(bodies, "<", ids="i4"))
    assert "warning" not in cpu(CONVERT, "--set", "init.gas=drop").stderr
    assert_converted({name: values[4:] for name, values in bodies.items()})
    assert "4 gas particles become collisionless bodies of type 2" in cpu(CONVERT, "--fresh").stderr
    assert_converted({**bodies, "kind": np.where(bodies["kind"] == 0, 2, bodies["kind"])})


MPC, SUN = 3.0856775814913673e24, 1.988409870698051e33
GADGET_UNITS = {"UnitLength_in_cm": MPC, "UnitMass_in_g": SUN, "UnitVelocity_in_cm_per_s": 1e7}
DIALECTS = {
    "GADGET-4": {
        "Header": {"NumPart_ThisFile": np.array([0, 5], "u8")},
        "Parameters": {**GADGET_UNITS, "ComovingIntegrationOn": 0},
    },
    "AREPO": {
        "Header": {**GADGET_UNITS, "Omega0": 1, "Redshift": 15, "BoxSize": 10, "HubbleParam": 0},
        "Parameters": GADGET_UNITS,
    },
    "GIZMO": {
        "Header": {
            "UnitLength_In_CGS": MPC,
            "UnitMass_In_CGS": SUN,
            "UnitVelocity_In_CGS": 1e7,
            "ComovingIntegrationOn": False,
        }
    },
    "SWIFT": {
        "Header": {"NumPart_ThisFile": [0, 5, 0, 0, 0, 0, 0], "BoxSize": [1, 1, 1], "NumFilesPerSnapshot": [1]},
        "Units": {
            "Unit length in cgs (U_L)": [MPC],
            "Unit mass in cgs (U_M)": [SUN],
            "Unit time in cgs (U_t)": [MPC / 1e7],
        },
        "Cosmology": {"Cosmological run": [0]},
    },
    "as text": {
        "Header": {},
        "Parameters": {
            k: kind(str(v)) for (k, v), kind in zip(GADGET_UNITS.items(), (str, np.bytes_, str), strict=True)
        },
    },
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_declared_units_are_converted_unless_the_run_has_none(cpu, dialect):
    bodies, groups = random_bodies(7, [0, 5, 0, 0, 0, 0]), DIALECTS[dialect]
    write_hdf5("in.dat", bodies, **{**groups, "Header": {**groups["Header"], "Time": 2}})
    assert "taken as they are" in cpu(CONVERT).stderr
    assert_converted(bodies)
    assert (
        "lengths times 1000, masses times 1e-10, velocities times 100"
        in cpu(CONVERT, "--set", "units=galactic", "--fresh").stderr
    )
    rows = np.argsort(bodies["ParticleIDs"])
    for name, factor in [("Coordinates", 1e3), ("Masses", 1e-10), ("Velocities", 100)]:
        assert read(snapshots()[0], name) == pytest.approx(factor * bodies[name][rows].astype(float), rel=1e-14)
    assert attribute(snapshots()[0], "Header", "Time") == pytest.approx(20)


def test_a_snapshot_goes_through_other_units_and_back(cpu):
    pipeline = "time: {start: 3}\nstages: [init: {bodies: 50}, force: {method: direct}, diagnose, write]"
    cpu(pipeline, "--set", "units=galactic", output="first")
    cpu(
        CONVERT,
        "--set",
        "units={length: au, mass: kg, velocity: m/s}",
        "--set",
        f"init.file={snapshots('first')[0]}",
        output="second",
    )
    cpu(CONVERT, "--set", "units=galactic", "--set", f"init.file={snapshots('second')[0]}")
    assert attribute(snapshots("second")[0], "Header", "Time_GYR") == pytest.approx(3 * 0.9777922217)
    for name in ("Coordinates", "Velocities", "Masses"):
        assert read(snapshots()[0], name) == pytest.approx(read(snapshots("first")[0], name), rel=1e-14)


def test_units_can_be_stated_and_tipsys_g_is_watched(cpu):
    bodies = random_bodies(8, [0, 3, 0, 0, 0, 0])
    Path("in.dat").write_bytes(tipsy(bodies))
    assert "made for G = 1" in cpu("units: galactic\n" + CONVERT).stderr
    assert_converted(bodies, ids=False)
    assert "warning" not in cpu("units: galactic\n" + CONVERT, "--fresh", "--set", "init.mass_unit=2.325e5 Msun").stderr
    assert read(snapshots()[0], "Masses") == pytest.approx(2.325e-5 * bodies["Masses"])


@pytest.mark.parametrize(
    ("groups", "reason"),
    [
        ({"Parameters": {"ComovingIntegrationOn": 1}}, "/Parameters/ComovingIntegrationOn is set"),
        ({"Header": {"ComovingIntegrationOn": True}}, "/Header/ComovingIntegrationOn is set"),
        ({"Cosmology": {"Cosmological run": [1]}}, "Cosmological run is set"),
        ({"Header": {"Time": 0.25, "Redshift": 3, "Omega0": 0.3, "BoxSize": 50}}, "scale factor"),
        ({"Header": {"Time": 1, "Redshift": 0, "Omega0": 0.3, "BoxSize": 50}}, "scale factor"),
        ({"Header": {"Time": 1 / 11, "Redshift": 10}}, "scale factor"),
        ({"Header": {"Time": 1, "Redshift": 0, "Omega0": 1, "BoxSize": 0}}, None),
        ({"Header": {"Time": 0, "Redshift": 15, "Omega0": 1, "BoxSize": 9}}, None),
        ({"Header": {"Time": 1, "Omega0": 1, "BoxSize": 9}, "Parameters": {"ComovingIntegrationOn": 0}}, None),
        (None, "scale factor"),
    ],
)
def test_cosmological_snapshots_are_refused_unless_allowed(cpu, groups, reason):
    bodies = random_bodies(9, [0, 3, 0, 0, 0, 0])
    if groups:
        write_hdf5("in.dat", bodies, **groups)
    else:
        Path("in.dat").write_bytes(gadget_binary(bodies, ">", time=0.5, cosmology=(1, 100, 0.3)))
    if reason:
        assert reason in cpu.refuses(CONVERT)
    cpu(CONVERT, *["--set", "init.allow_cosmological=yes"] * bool(reason))
    assert_converted(bodies)
    assert reason is None or attribute(snapshots()[0], "Header", "Time") == 0


def test_hdf5_in_parts_with_swifts_black_holes_and_arepos_tracers(cpu):
    bodies = random_bodies(10, [0, 6, 0, 0, 0, 1])
    for part in range(2):
        own = {name: values[part::2] for name, values in bodies.items()}
        write_hdf5(f"snap.{part}.hdf5", own, Header={"NumFilesPerSnapshot": 2, "NumPart_ThisFile": [0, 3, 0, 9]})
        with h5py.File(f"snap.{part}.hdf5", "a") as f:
            f["PartType3/ParentID"] = np.arange(9)
            if "PartType5" in f:
                f.move("PartType5/Masses", "PartType5/DynamicalMasses")
    cpu(CONVERT, "--set", "init.file=snap")
    assert_converted(bodies)
    with h5py.File("snap.1.hdf5", "a") as f:
        f["Header"].attrs["Time"] = 7
    assert "its time or its number of parts" in cpu.refuses(CONVERT, "--set", "init.file=snap")


def test_a_scripts_single_mass_and_repeated_ids(cpu):
    write_bodies("in.dat", np.eye(3), mass=2.5)
    write_bodies("in.dat", 2 * np.eye(3), kind=2)
    assert "init.renumber" in cpu.refuses(CONVERT)
    cpu(CONVERT, "--set", "init.renumber=true")
    assert read(snapshots()[0], "ParticleIDs").tolist() == [1, 2, 3, 4, 5, 6]
    assert read(snapshots()[0], "Masses")[:3].tolist() == [2.5] * 3


@pytest.mark.parametrize("chunks", [None, (1000, 3)])
def test_hdf5_that_claims_more_than_it_holds_is_refused(cpu, chunks):
    write_hdf5("in.dat", random_bodies(11, [0, 3, 0, 0, 0, 0]), Header={"NumPart_ThisFile": [0, 10**12]})
    assert "claims 1000000000000 bodies of type 1, and the file holds 3" in cpu.refuses(CONVERT)
    with h5py.File("in.dat", "w") as f:
        for name in ("Coordinates", "Velocities"):
            f.create_dataset(f"PartType1/{name}", (10**9, 3), "f4", chunks=chunks, compression=chunks and "gzip")
        if chunks:
            f["PartType1/Coordinates"][:5] = 1
    assert "does not hold their values" in cpu.refuses(CONVERT)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is empty"),
        (b"\x1f\x8b\x08\x00", "gzip"),
        (bytes(range(256)), "neither GADGET HDF5"),
        (b"x" * 70000, "longer than the limit"),
        (b"(Particle\n  N = 2\n(Log\n", "Starlab"),
        (b"\x93NUMPY\x01\x00v\x00{'descr': '<f8'}", "NumPy array"),
        (b"PK\3\4" + bytes(26) + b"arr_0.npy", "NumPy .npz"),
        (b"SIMPLE  =                    T", "FITS"),
        (struct.pack(">d6i", 0, 2, 3, 0, 1, 0, 0) + bytes(36), "Tipsy header gives a total of 2 bodies"),
    ],
    ids=range(9),
)
def test_other_files_are_named_for_what_they_are(cpu, data, words):
    Path("in.dat").write_bytes(data)
    assert words in cpu.refuses(CONVERT)


@pytest.mark.parametrize("form", TABLES)
def test_tables_as_people_save_them(cpu, form):
    bodies = random_bodies(12, [0, 1500, 0, 0, 0, 0])  # several buffers long
    Path("in.dat").write_bytes(table(bodies, **TABLES[form]))
    assert "warning" not in cpu(CONVERT).stderr
    assert_converted(bodies, ids=False)


@pytest.mark.parametrize("digits", [3, 15, 17, 19, 25])
def test_every_number_is_rounded_as_python_rounds_it(cpu, digits):
    rng = np.random.default_rng(digits)
    values = rng.normal(size=6000) * 10.0 ** np.concatenate([rng.integers(-12, 30, 5400), rng.integers(-320, 300, 600)])
    words = [f"{v:.{digits - 1}e}" for v in values] + [str(2**53 + k) for k in range(1, 13)]  # the last are ties
    words += ["0." + "0" * 900 + "1e901", "9007199254740993." + "0" * 900 + "1", "-.5", "5.", "1.5-103", "+1q2"]
    Path("in.dat").write_text(
        "x y z vx vy vz\n" + "\n".join(" ".join(words[k : k + 6]) for k in range(0, len(words), 6))
    )
    cpu(CONVERT, "--set", "init.body_mass=2")
    found = np.hstack([read(snapshots()[0], "Coordinates"), read(snapshots()[0], "Velocities")]).ravel()
    assert found.tolist() == [*map(float, words[:-2]), 1.5e-103, 100]


@pytest.mark.parametrize(
    "top",
    [
        "#Mass_[Msun]\tx_[pc]\t\t\ty_[pc]\tz_[pc]\tvx_[m/s]\tvy_[m/s]\tvz_[m/s]",
        "m (M_sol) x (pc) y (pc) z (pc) vx (m s^-1) vy (m s^-1) vz (m s^-1)",
        "m_msun x_pc y_pc z_pc vx/m/s vy/m/s vz/m/s",
        "#mass x y z vx vy vz\n#MSun parsec parsec parsec m/s m/s m/s",
        "m x y z vx vy vz\n[1 Msun] [pc] [pc] [pc] [m s^-1] [m s^-1] [m s^-1]",
        "#m x y z vx vy vz\n#MSun pc pc pc m * s**-1 m * s**-1 m * s**-1",
        "# m [Msun] x y z [pc] vx vy vz [m/s]\n# m x y z vx vy vz",
        "# - {name: m, unit: solMass, a: b}\n# - {name: y, unit: pc}\n# - {name: vz, unit: m / s}\nm x y z vx vy vz",
        "|m|x|y|z|vx|vy|vz|\n|real|real|real|real|real|real|real|\n|solMass|pc|pc|pc|m / s|m / s|m / s|",
        "m[Msun] x[pc] y[1e-3 kpc] z[kpc] vx[km/s] vy[cm/s] vz[m/s]",
        "# %ECSV 1.0\n# ---\n# datatype:\n"
        + "".join(
            f"# - name: {name}\n#   unit: {unit}\n#   meta: !!omap\n#   - {{unit: kg}}\n"
            for name, unit in zip(HEAD.split(), ["solMass", *["pc"] * 3, *["'m / s'"] * 3], strict=True)
        )
        + "# meta: {a: 1, A: 2}\n"
        + HEAD,
        "m[10^0 Msun] x[1e-3 kpc] y[1e-3 kpc] z[1e-3 kpc] vx[m/s] vy[m/s] vz[m/s]",
    ],
)
@pytest.mark.parametrize("columns", ["null", "[m, x, y, z, vx, vy, vz]"])
def test_a_tables_units_are_converted(cpu, top, columns):
    Path("in.dat").write_text(f"{top}\n1e10 1000 2000 0 0 0 3000\n")
    cpu("units: galactic\n" + CONVERT, "--set", f"init.columns={columns}")
    found = [read(snapshots()[0], name)[0] for name in ("Masses", "Coordinates", "Velocities")]
    assert np.hstack(found) == pytest.approx([1, 1, 2, 0, 0, 0, 3])


def test_columns_give_the_order_and_a_count_line_is_checked(cpu):
    Path("in.dat").write_text("2 0.03 2.5 5 0.01\n9 1 2 3 4 5 6 0.5 9007199254740993 0\n9 1 2 4 4 5 6 0.25 3 0\n")
    assert "in.dat:2: no header names" in cpu.refuses(CONVERT)
    assert "first 9 of its 10" in cpu(CONVERT, "--set", "init.columns=[skip, X, y, z, vx, vy, vz, Mass, id]").stderr
    assert read(snapshots()[0], "ParticleIDs").tolist() == [3, 2**53 + 1]
    assert read(snapshots()[0], "Masses").tolist() == [0.25, 0.5]


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (HEAD + ROW + "1 2 3 4 5 6\n", "", "in.dat:3: this line has 6 cells, and the first row, on line 2, has 7"),
        (HEAD + ROW + "END\n", "", "in.dat:3: this line has 1 cells"),
        (HEAD + "1 2 x 4 5 6 7\n" + ROW, "", "in.dat:2: column 3 (y): 'x' is not a finite number"),
        (HEAD + "1 nan nan nan nan nan nan\n" + ROW, "", "in.dat:2: column 2 (x): 'nan'"),
        (HEAD + "0.1 2 3 4\n" + ROW, "", "in.dat:2: this line is too short for a row"),
        (HEAD + ROW + "1 2 3 ***** 5 6 1e999\n", "", "column 4 (z): '*****'"),
        (HEAD + ROW + "1 2 3 4 5 6 1e999\n", "", "column 7 (vz): '1e999'"),
        (HEAD + "-1 2 3 4 5 6 7\n", "", "in.dat:2: column 1 (m): '-1' is negative"),
        (
            HEAD + "1.5 2 3 4 5 6 7\n1,234 2 3 4 5 6 7\n",
            "",
            "in.dat:3: decimal points and commas are mixed, here and on line 2",
        ),
        (HEAD + "1,234.5 2 3 4 5 6 7\n", "", "'1,234.5' is not a finite number"),
        (HEAD + ",".join(["1,5"] * 7), "", "Decimal commas need semicolons"),
        (",".join(["1,5"] * 7), "columns: m x y z vx vy vz", "If these are decimal commas"),
        (HEAD + "1,2,3,,5,6,7\n", "", "column 4 (z): '' is not"),
        ("1000000000\n" + HEAD + ROW, "", "claims 1000000000 bodies, where the table has 1"),
        ("x y z vx vy vz\n1 2 3 4 5 6\n", "", "init.body_mass"),
        ("m M x y z vx vy vz\n0 " + ROW, "", "two columns are named as m"),
        ("m x[pc] y[kpc] z vx vy vz\n" + ROW, "", "the unit of z is in doubt"),
        (
            "m x[pc] y z vx vy vz\n" + ROW + "# m x[kpc] y z vx vy vz\n" + ROW,
            "",
            "in.dat:3: this line gives x another unit",
        ),
        ("name,m,x,y,z,vx,vy,vz\nhole,4e6,0,0,0,,,\nS2,1.5,2,3,4,5,6,7\n", "", "in.dat:2: column 6 (vx): '' is not"),
        ("name;m;x;y;z;vx;vy;vz\nhole;4e6;;;;;;\nS2;1.5;2;3;4;5;6;7\n", "", "in.dat:2: column 3 (x): '' is not"),
        ("name " + HEAD + "hole 4e6 0 0 0\nS2 " + ROW, "", "in.dat:2: this first row has 5 cells"),
        ("hole,4e6,0,,,,,\nS2,1.5,2,3,4,5,6,7\n", "columns: skip m x y z vx vy vz", "in.dat:1: column 4 (y)"),
        *((f"{name} x y z vx vy vz\n" + ROW, "", "no column is named m") for name in ("M_G", "m_g", "M[mag]")),
        ("# %ECSV 1.0\n# ---\n# datatype:\n# - {name: x, unit: pc\n" + HEAD + ROW, "", "ECSV list of columns"),
        ("m[stone] x y z vx vy vz\n" + ROW, "", "its unit 'stone' cannot be read: state init.mass_unit"),
        ("id " + HEAD + "1.5 " + ROW, "", "column 1 (id): '1.5' is not a whole number"),
        ("type " + HEAD + "6 " + ROW, "", "is not a type"),
        (ROW, "columns: [m, x, y, z, vx, vu, vz]", "columns names no vy"),
        (ROW, "columns: [id, m, x, y, z, vx, vy, vz]", "columns has 8 names"),
        (HEAD, "", "under the header on line 1 there is no row"),
        (HEAD + "1.0-10.5-12.5-13.5 4 5 6\n" + ROW, "", "in.dat:2: this first row has 4 cells"),
        ("1.5,2.5,3.5,NA,NA,NA,NA\n" + ROW, "columns: m x y z vx vy vz", "in.dat:1: column 4 (z): 'NA'"),
        (HEAD + "1.5,,,,,,1\n" + ROW, "", "in.dat:2:"),
        (HEAD + "1.0 6*0.0\n" + ROW, "", "in.dat:2: this first row has 2 cells"),
        (HEAD + ROW + "#DIV/0! 2 3 4 5 6 7\n", "", "in.dat:3: column 1: '#DIV/0!' is a spreadsheet's error"),
        (HEAD + ROW + "# x y z vx vy vz m\n" + ROW, "", "in.dat:3: this header gives another order"),
        (HEAD + '"1,000",2,3,4,5,6,7\n', "", "in.dat:2: a comma here may be decimal"),
        (HEAD + "# Mjup pc pc pc km/s km/s km/s\n" + ROW, "columns: m x y z vx vy vz", "its unit 'Mjup'"),
        (HEAD + "0 " + ROW, "", "with skip for an index"),
    ],
)
def test_a_doubtful_table_gets_its_line_and_the_cause(cpu, text, options, words):
    Path("in.dat").write_text(text)
    assert words in cpu.refuses(f"units: galactic\nstages: [init: {{file: in.dat, {options}}}, write]")


def test_columns_keeps_the_units_of_other_names_and_warns_of_a_header_that_differs(cpu):
    pipeline = "units: galactic\nstages: [init: {file: in.dat, columns: m x y z vx vy vz, velocity_unit: m/s}, write]"
    Path("in.dat").write_text("# M[Msun] X[pc] Y[pc] Z[pc] U V W\n" + ROW)
    assert "lengths times 0.001, masses times 1e-10, velocities times 0.001" in cpu(pipeline).stderr
    Path("in.dat").write_text(",x,y,z,vx,vy,vz,mass\n0,1.5,2,3,4,5,6,7\n")
    assert (
        "the header on line 1 gives another order"
        in cpu(pipeline.replace("m x y z vx vy vz", "x y z vx vy vz m"), "--fresh").stderr
    )
    Path("in.dat").write_text("0,1,2,3,4,5,6\n1.5,2,3,4,5,6,7\n")
    cpu(pipeline, "--fresh")
    assert read(snapshots()[0], "Masses").tolist() == [1.5]


def test_a_virtual_snapshot_needs_its_sources(cpu):
    bodies = random_bodies(13, [0, 4, 0, 0, 0, 0])
    write_hdf5("part.hdf5", bodies)
    with h5py.File("part.hdf5") as part, h5py.File("in.dat", "w") as f:
        for data in part["PartType1"].values():
            layout = h5py.VirtualLayout(data.shape, data.dtype)
            layout[...] = h5py.VirtualSource(data)
            f.create_virtual_dataset(data.name, layout)
    cpu(CONVERT)
    assert_converted(bodies)
    Path("part.hdf5").unlink()
    assert "part.hdf5, which is missing" in cpu.refuses(CONVERT)


def test_what_else_an_hdf5_file_can_get_wrong(cpu):
    bodies = random_bodies(14, [0, 4, 0, 0, 0, 0])
    for part in range(2):
        write_hdf5(f"in.dat.{part}", bodies, Header={"NumFilesPerSnapshot": 2, "NumPart_Total": [0, 12]})
    assert "claims 12 bodies of type 1 in all, and there are 8" in cpu.refuses(CONVERT)
    write_hdf5("in.dat", bodies, Header={"UnitLength_in_cm": "3e18 cm"})
    assert "state init.length_unit" in cpu.refuses("units: galactic\n" + CONVERT)
    write_hdf5("in.dat", bodies, Parameters={"GravityConstantInternal": 1.0})
    assert "made for G = 1" in cpu("units: galactic\n" + CONVERT).stderr
    with h5py.File("in.dat", "a") as f:
        del f["PartType1/Masses"]
        f.create_dataset("PartType1/Masses", data=np.ones(4), compression="lzf")
    assert "compressed with 'lzf'" in cpu.refuses(CONVERT)
    with h5py.File("in.dat", "a") as f:
        f["PartType2/Masses"] = np.ones(4)
    assert "/PartType2/Coordinates is missing" in cpu.refuses(CONVERT)


def test_equal_masses_may_be_compressed_to_next_to_nothing(cpu):
    write_bodies("in.hdf5", np.random.default_rng(0).random((20000, 3)))
    with h5py.File("in.hdf5", "a") as f:
        del f["PartType1/Masses"]
        f.create_dataset("PartType1/Masses", data=np.full(20000, 0.5), chunks=20000, scaleoffset=3, compression=9)
        assert f["PartType1/Masses"].id.get_storage_size() < 8 * 20000 / 1100
    assert "mass:           10000\n" in treefall("info", "in.hdf5").stdout


@pytest.mark.parametrize("name", ["Masses", "Coordinates"])
@pytest.mark.parametrize("compression", [None, 1])
def test_a_dataset_that_lacks_one_chunk_is_refused(cpu, name, compression):
    write_bodies("in.hdf5", np.random.default_rng(0).random((95, 3)))
    with h5py.File("in.hdf5", "a") as f:
        values = f["PartType1"].pop(name)[:]
        chunks = (10, 2)[: values.ndim]
        f["PartType1"].create_dataset(name, values.shape, "f8", chunks=chunks, compression=compression)[:90] = values[
            :90
        ]
    assert f"/PartType1/{name}" in cpu.refuses("stages: [init: {file: in.hdf5}, write]")
