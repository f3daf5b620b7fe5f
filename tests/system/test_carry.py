"""init.carry: users' own columns stay with their bodies, and keep their types."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

import formats
from support import PROGRAM, checkpoints, launcher, read, snapshots, treefall, write_bodies

# Rows of 1, 2, 4, 8, 12 and 48 bytes, and some odd ones.
SHAPES = {
    "Flag": ("?", ()),
    "Kind": ("i1", ()),
    "Galaxy": ("u2", ()),
    "Metallicity": ("f4", ()),
    "Parent": ("u8", ()),
    "Spin": ("f4", (3,)),
    "Abundances": ("f8", (6,)),
    "Colour": ("u1", (3,)),
    "Single": ("i4", (1,)),
}
CARRY = f"[{', '.join(SHAPES)}]"

# The two halves pass through each other, so nearly every body changes ranks.
CROSSING = f"""
time: {{end: 4, step: 0.125}}
checkpoint: {{every: 2 steps}}
stages:
  - init: {{file: in.hdf5, carry: {CARRY}}}
  - tree
  - force: {{softening: 0.1}}
  - external: {{profile: plummer, mass: 0.1, radius: 3}}
  - integrate: {{levels: 3}}
  - write: {{every: 0.5, fields: [potential], precision: float32}}
"""
TITLES = "x y z vx vy vz m"


def convert(carry, file="in.dat", more=""):
    return f"stages: [init: {{file: {file}, carry: {carry}{more}}}, write]"


def write_crossing(count=700):
    """Random bits, NaN among them, for bodies with shuffled IDs. Returns the values in the order of a snapshot."""
    random = np.random.default_rng(1)
    ids = random.permutation(2 * count).reshape(2, count) + 1
    expected = {name: [] for name in SHAPES}
    for kind, own, side in zip((1, 4), ids, (-1, 1), strict=True):
        x, v = random.normal(size=(count, 3)) * 0.4, random.normal(size=(count, 3)) * 0.2
        write_bodies("in.hdf5", x + np.array([2 * side, 0, 0]), v - np.array([side, 0, 0]), ids=own, kind=kind)
        with h5py.File("in.hdf5", "a") as f:
            for name, (dtype, shape) in SHAPES.items():
                size = count * np.dtype(dtype).itemsize * int(np.prod(shape))
                values = random.integers(2 if dtype == "?" else 256, size=size, dtype="u1").view(dtype)
                f[f"PartType{kind}/{name}"] = values = values.reshape(count, *shape)
                expected[name].append(values[np.argsort(own)])
    return {name: np.concatenate(parts) for name, parts in expected.items()}


def assert_carried(path, expected):
    for name, values in expected.items():
        found = read(path, name)
        assert (found.dtype, found.shape, found.tobytes()) == (values.dtype, values.shape, values.tobytes()), name


@pytest.mark.parametrize(("before", "after"), [(3, 2), (1, 4), (2, 1)])
def test_columns_of_any_width_survive_migration_a_kill_and_other_ranks(run, before, after):
    expected = write_crossing()
    command = [*launcher(before), PROGRAM, *run.arguments(CROSSING, "--set", "time.end=1000")]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as job:
        while not Path("out/snapshot_0003.hdf5").exists() and job.poll() is None:
            time.sleep(0.005)
        ranks = subprocess.run(["pgrep", "-P", str(job.pid)], capture_output=True, check=False).stdout.split()
        os.kill(int(ranks[-1]) if ranks else job.pid, signal.SIGKILL)
    assert job.returncode not in {0, 75}
    Path("in.hdf5").unlink()
    with h5py.File(checkpoints()[-1]) as f:
        end = max(4, np.ceil(f["State/time/step"][0] * 0.125) + 1)
    assert "resuming" in run(CROSSING, "--set", f"time.end={end}", ranks=after).stderr
    assert len(snapshots()) == 2 * end + 1
    for path in snapshots():
        assert_carried(path, expected)
    first = [read(path, "Coordinates")[:700, 0].mean() for path in snapshots()]
    assert first[0] < -1.9
    assert max(first) > 0.5


def test_carrying_changes_no_force_and_a_snapshot_hands_its_columns_on(cpu):
    expected = write_crossing(200)
    log = cpu(CROSSING, "--set", "time.end=0.5", "--set", "write.compression=1", ranks=2).stderr
    assert "left out" not in log
    log = cpu(CROSSING, "--set", "time.end=0.5", "--set", "init.carry=null", output="plain", ranks=2).stderr
    assert "left out: Abundances" in log
    for name in ("Coordinates", "Velocities", "Potential"):
        assert np.array_equal(read(snapshots()[1], name), read(snapshots("plain")[1], name))
    cpu(convert(CARRY, snapshots()[1]), output="again")
    assert_carried(snapshots("again")[0], expected)
    assert "init.carry was" in cpu(CROSSING, "--set", "init.carry=[Flag]", status=2).stderr


def test_bodies_that_lack_a_column(cpu):
    for kind in (0, 1, 4):
        write_bodies("in.dat", np.eye(3) * (kind + 1), ids=np.arange(3) + 10 * kind + 1, kind=kind)
    with h5py.File("in.dat", "a") as f:
        f["PartType0/Age"], f["PartType0/Order"] = np.ones(3), np.ones((3, 2))
        f["PartType4/Age"], f["PartType4/Order"] = np.array([1, 2, 3], ">f4"), np.array([-4, 5, 6], "i2")
    stages = "init: {file: in.dat, gas: drop, carry: [Age, Order]}, init: {bodies: 2, type: 4}"
    log = cpu(f"stages: [{stages}, write, write: {{name: dark, types: [1]}}]").stderr
    assert "only some bodies of type 4 have Age, and the others get NaN" in log
    with h5py.File(snapshots()[0]) as f, h5py.File("out/dark_0000.hdf5") as dark:
        assert "Age" not in f["PartType1"]
        assert "Age" not in dark["PartType1"]
        np.testing.assert_array_equal(f["PartType4/Age"], np.array([1, 2, 3, np.nan, np.nan], "f4"), strict=True)
        np.testing.assert_array_equal(f["PartType4/Order"], np.array([-4, 5, 6, 0, 0], "i2"), strict=True)
    assert "is float32 here, and float64 for other bodies" in cpu.refuses(convert("Age"))


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_snapshot_in_several_files(cpu, ranks):
    for part in range(2):
        ids = np.arange(4) * 2 + part + 1
        write_bodies(f"in.{part}.hdf5", np.outer(ids, [1, 0, 0]), ids=ids)
        with h5py.File(f"in.{part}.hdf5", "a") as f:
            f["Header"].attrs["NumFilesPerSnapshot"] = 2
            f["PartType1/Age"] = ids * 10.0
    cpu(convert("Age", "in"), ranks=ranks)
    assert_carried(snapshots()[0], {"Age": np.arange(1, 9) * 10.0})
    with h5py.File("in.1.hdf5", "a") as f:
        del f["PartType1/Age"]
    assert "in.1.hdf5: only some of the snapshot's files have /PartType1/Age" in cpu.refuses(convert("Age", "in"))


def write_table(header, *cells, separator=" "):
    rows = [separator.join([str(row), *"00000", "1", *own]) for row, own in enumerate(zip(*cells, strict=True))]
    Path("in.dat").write_text("\n".join([header, *rows]) + "\n")


def ecsv(**types):
    listed = dict.fromkeys(TITLES.split(), "float64") | types
    lines = [f"# - {{name: {name}, datatype: {kind}}}" for name, kind in listed.items()]
    return "\n".join(["# %ECSV 1.0", "# ---", "# datatype:", *lines, " ".join(listed)])


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize(
    ("header", "cells", "separator", "expected"),
    [
        (
            f"{TITLES} source_id",
            ["-1", "+2", "4295806720000000001"],
            " ",
            {"source_id": np.array([-1, 2, 4295806720000000001])},
        ),
        (f"# {TITLES} Age [Gyr]", ["1", "2", "2.5D0"], " ", {"age": np.array([1, 2, 2.5])}),
        ("x,y,z,vx,vy,vz,m,[Fe/H]", ["-1.5", "", "NaN"], ",", {"FeH": np.array([-1.5, np.nan, np.nan])}),
        ("x;y;z;vx;vy;vz;m;age", ["0,5", "NA", "inf"], ";", {"age": np.array([0.5, np.nan, np.inf])}),
        ("x\ty\tz\tvx\tvy\tvz\tm\tbirth time", ["1e3", "2", "3"], "\t", {"birth_time": np.array([1e3, 2, 3])}),
        (ecsv(age="float32"), ["1", "0.1", "nan"], " ", {"age": np.array([1, 0.1, np.nan], "f4")}),
        (ecsv(n="int8"), ["-128", "127", "0"], " ", {"n": np.array([-128, 127, 0], "i1")}),
        (ecsv(n="uint64"), ["0", "1", str(2**64 - 1)], " ", {"n": np.array([0, 1, 2**64 - 1], "u8")}),
        (ecsv(binary="bool"), ["True", "False", "1"], " ", {"binary": np.array([True, False, True])}),
    ],
    ids=["integers", "unit", "punctuation", "decimal commas", "tabs", "float32", "int8", "uint64", "bool"],
)
def test_a_column_of_a_table(cpu, header, cells, separator, expected, ranks):
    write_table(header, cells, separator=separator)
    ((name, values),) = expected.items()
    assert "left out" not in cpu(convert(name), ranks=ranks).stderr
    np.testing.assert_array_equal(read(snapshots()[0], name), values, strict=True)


def test_columns_may_be_named_by_the_pipeline_or_follow_row_names(cpu):
    write_table("", ["1", "2"], ["3.5", "4"])
    cpu(convert("[b, a]", more=", columns: [x, y, z, vx, vy, vz, m, a, b]"))
    assert_carried(snapshots()[0], {"a": np.array([1, 2]), "b": np.array([3.5, 4])})
    Path("in.dat").write_text(f'{TITLES} age\n"1" 0 0 0 0 0 0 1 7.5\n"2" 1 0 0 0 0 0 1 8.5\n')
    cpu(convert("age"), output="r")
    assert_carried(snapshots("r")[0], {"age": np.array([7.5, 8.5])})


@pytest.mark.parametrize("order", [("whole", "real"), ("real", "whole")])
def test_whole_numbers_in_one_table_join_reals_in_another(cpu, order):
    values = {"whole": ["1", "2"], "real": ["0.5", "1.5"]}
    for name in order:
        write_table(f"{TITLES} age", values[name])
        Path("in.dat").rename(name)
    cpu("stages: [{}, write]".format(", ".join(f"init: {{file: {name}, carry: age}}" for name in order)))
    assert_carried(snapshots()[0], {"age": np.array(values[order[0]] + values[order[1]], float)})


@pytest.mark.parametrize(
    ("header", "cells", "carry", "words"),
    [
        (f"{TITLES} age", ["1", "old"], "age", "in.dat:3: column 8 (age): 'old' is no float64"),
        (f"{TITLES} age", ["1", "2"], "metals", "in.dat:2: carry asks for metals, and the header names no such"),
        (f"{TITLES} M", ["1", "2"], "Mass", "init.carry: snapshots use the name Mass"),
        (f"{TITLES} age", ["1", "2"], "[age, age]", "age is listed twice"),
        (f"{TITLES} [Fe/H]", ["1", "2"], "['[Fe/H]']", "FeH finds [Fe/H]"),
        (f"{TITLES} age", ["1", "2"], "a" * 40, "at most 39"),
        (f"{TITLES} age", ["1", "2"], str([f"a{k}" for k in range(25)]), "at most 24"),
        (
            f"{TITLES} id2",
            ["4295806720000000001", "nan"],
            "id2",
            "in.dat:2: column 8 (id2): '4295806720000000001' would",
        ),
        (ecsv(n="int8"), ["1", "128"], "n", "'128' is no int8"),
        (ecsv(n="uint16"), ["1", "-1"], "n", "'-1' is no uint16"),
        (ecsv(n="float32"), ["1", "1e39"], "n", "'1e39' is no float32"),
    ],
    ids=range(11),
)
def test_a_table_that_cannot_give_a_column_is_refused(cpu, header, cells, carry, words):
    write_table(header, cells)
    assert words in cpu.refuses(convert(carry))


def test_a_name_that_fits_two_columns_is_refused_unless_one_is_exact(cpu):
    write_table(f"{TITLES} age[Gyr] age[Myr] T t", ["1"], ["2"], ["3"], ["4"])
    assert "fits 2 columns" in cpu.refuses(convert("age"))
    cpu(convert("[t, age_Myr]"))
    assert_carried(snapshots()[0], {"t": np.array([4]), "age_Myr": np.array([2])})


@pytest.mark.parametrize(
    ("dataset", "words"),
    [
        (
            {"name": "Ages", "data": np.ones(3)},
            "carry asks for Age, which none of its bodies has; the nearest is 'Ages'",
        ),
        ({"data": np.ones(2)}, "/PartType1/Age has 2 rows, for 3 bodies"),
        ({"data": np.ones((3, 2, 2))}, "neither one value nor one row"),
        ({"data": 1.0}, "neither one value nor one row"),
        ({"data": np.ones(3, "f2")}, "neither integers, float32, float64 nor booleans"),
        ({"data": np.array([b"a", b"b", b"c"])}, "neither integers"),
        ({"shape": (3,), "dtype": "f8"}, "never written"),
    ],
    ids=range(7),
)
def test_a_dataset_that_cannot_be_carried_is_refused(cpu, dataset, words):
    write_bodies("in.dat", np.eye(3))
    with h5py.File("in.dat", "a") as f:
        f["PartType1"].create_dataset(**{"name": "Age", **dataset})
    message = cpu.refuses(convert("Age"))
    assert "in.dat" in message
    assert words in message
    assert words in treefall("check", "p.yaml", status=2).stderr


def test_other_formats_are_refused(cpu):
    Path("in.dat").write_bytes(formats.tipsy(formats.random_bodies(1, [0, 3, 0, 0, 0, 0])))
    assert "carry is for tables and HDF5 files" in cpu.refuses(convert("Age"))


def test_paraview_reads_carried_columns(cpu):
    if not shutil.which("pvpython"):
        pytest.skip("pvpython is not installed")
    expected = write_crossing(50)
    cpu(CROSSING, "--set", "time.end=0.5")
    env = {"PATH": f"{Path(shutil.which('pvpython')).parent}:/usr/bin:/bin", "HOME": str(Path.cwd())}
    arguments = [Path(__file__).with_name("paraview_reader.py"), Path("out/snapshots.xmf2").resolve(), "seen.npz"]
    subprocess.run(["pvpython", *arguments], check=True, timeout=300, env=env)
    seen = np.load("seen.npz")
    for name in SHAPES.keys() - {"Parent"}:  # ParaView has no integers from 2^63 on
        np.testing.assert_array_equal(seen[f"1/{name}"], expected[name].squeeze(), name)
