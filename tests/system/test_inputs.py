"""Initial conditions from files."""

import json
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest

from support import attribute, read, sample, snapshots, write_bodies

CONVERT = "stages: [init: {file: in.dat}, write]"


def random_bodies(seed, counts):
    rng = np.random.default_rng(seed)
    n = sum(counts)
    return {
        "kind": np.repeat(np.arange(6), counts),
        "Coordinates": rng.normal(size=(n, 3)).astype("f4"),
        "Velocities": rng.normal(size=(n, 3)).astype("f4"),
        "Masses": np.where(np.repeat(np.arange(6), counts) == 2, 0.5, rng.random(n)).astype("f4"),
        "ParticleIDs": rng.permutation(3 * n)[:n],
    }


def gadget_binary(bodies, order="<", labels=False, real="f4", integer="u4", parts=0):
    """Type 2 has its mass in the header."""
    header = struct.pack(f"{order}6i6dd", *np.bincount(bodies["kind"], minlength=6), 0, 0, 0.5, 0, 0, 0, 1.25)
    blocks = {
        b"HEAD": (header.ljust(124, b"\0") + struct.pack(f"{order}i", parts)).ljust(256, b"\0"),
        b"POS ": bodies["Coordinates"].astype(order + real).tobytes(),
        b"VEL ": bodies["Velocities"].astype(order + real).tobytes(),
        b"ID  ": bodies["ParticleIDs"].astype(order + integer).tobytes(),
        b"MASS": bodies["Masses"][bodies["kind"] != 2].astype(order + real).tobytes(),
    }

    def record(data):
        return struct.pack(f"{order}I", len(data)) + data + struct.pack(f"{order}I", len(data))

    def label(name, data):
        return record(name + struct.pack(f"{order}I", len(data) + 8)) if labels else b""

    return b"".join(label(name, data) + record(data) for name, data in blocks.items() if data)


def assert_converted(bodies):
    rows = np.lexsort((bodies["ParticleIDs"], bodies["kind"]))
    for name in ("Coordinates", "Velocities", "Masses", "ParticleIDs"):
        assert np.array_equal(read(snapshots()[0], name), bodies[name][rows])


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("labels", [False, True])
@pytest.mark.parametrize(("real", "integer"), [("f4", "u4"), ("f8", "u4"), ("f4", "u8")])
def test_gadget_binary(cpu, order, labels, real, integer):
    bodies = random_bodies(1, [0, 9000, 50, 0, 7, 1])
    Path("in.dat").write_bytes(gadget_binary(bodies, order, labels, real, integer) + b"\n")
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


@pytest.mark.parametrize(
    "name",
    [
        "gadget2_galaxy_le.dat",
        "gadget2_gassphere_be.dat",
        "amuse_gadget_snapshot",
        "astroio_pot_acc.format2",
        "swift_glassCube_8.hdf5",
        "test_g2_snap.0",
    ],
)
def test_files_from_other_codes(cpu, name):
    expected = json.loads(sample("expected.json").read_text())[name]
    result = cpu(CONVERT, "--set", f"init.file={sample(name)}")
    x, v, mass = (read(snapshots()[0], dataset) for dataset in ("Coordinates", "Velocities", "Masses"))
    assert (len(x), mass.sum()) == pytest.approx((expected["n"], expected["total_mass"]), rel=1e-7)
    assert mass @ x / mass.sum() == pytest.approx(expected["centre_of_mass"], rel=1e-6, abs=1e-7)
    assert mass @ (v * v).sum(axis=1) / 2 == pytest.approx(expected["kinetic_energy"], rel=1e-6)
    assert ("gas particles" in result.stderr) == ("PartType0" in expected["count_per_type"])
    assert attribute(snapshots()[0], "Header", "NumPart_Total")[0] == 0
