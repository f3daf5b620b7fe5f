"""What a run leaves in its directory."""

import resource
from pathlib import Path

import h5py
import numpy as np
import pytest

from support import attribute, direct_sum, read, results, snapshots, treefall, write_bodies

GALAXY = """
units: galactic
time: {end: 25 Myr, step: 5 Myr}
stages:
  - init: {bodies: 300, mass: 1e11 Msun, radius: 3 kpc}
  - init: {bodies: 200, type: 4, seed: 2, name: stars}
  - tree
  - force: {softening: 500 pc}
  - integrate
  - diagnose
  - write: {every: 10 Myr, fields: [acceleration, potential]}
"""
DATASETS = ("Coordinates", "Velocities", "Masses", "ParticleIDs", "Acceleration", "Potential")


def test_a_snapshot_has_the_documented_layout(run):
    run(GALAXY)
    assert [attribute(p, "Header", "Time_GYR") for p in snapshots()] == pytest.approx([0, 0.01, 0.02, 0.025])
    with h5py.File(snapshots()[-1]) as f:
        header, record = f["Header"].attrs, f["Run"].attrs
        assert set(f) == {"Config", "Header", "PartType1", "PartType4", "Run"}
        assert header["NumPart_ThisFile"].tolist() == header["NumPart_Total"].tolist() == [0, 300, 0, 0, 200, 0]
        assert (header["BoxSize"], header["NumFilesPerSnapshot"], f["Config"].attrs["VORONOI"]) == (0, 1, 1)
        assert (header["UnitLength_in_cm"], header["UnitMass_in_g"]) == (3.0856775814913673e21, 1.988409870698051e43)
        assert header["BoundingBox"][2, 1] == 2 * abs(read(snapshots()[-1], "Coordinates")).max()
        assert (record["format_version"], record["step"], record["force_error_sample"]) == (1, 5, 500)
        assert record["device"].startswith(b"GPU" if run.backend == "cuda" else b"CPU")
        assert f["Run/pipeline"][()] == Path("out/pipeline.yaml").read_bytes()
        assert [f["PartType4"][name].dtype.str[1:] for name in DATASETS] == ["f8", "f8", "f8", "u8", "f4", "f4"]
        assert f["PartType4/Acceleration"].attrs["to_cgs"] == pytest.approx(1e10 / 3.0856775814913673e21)
        assert f["PartType4/ParticleIDs"][:].tolist() == list(range(301, 501))


@pytest.mark.parametrize(("setting", "constant"), [("G=null", 43009.1727), ("G=43018.71", 43018.71)])
def test_written_forces_belong_to_written_positions(run, setting, constant):
    run(GALAXY, "--set", "force.method=direct", "--set", setting)
    last = snapshots()[-1]
    acceleration, potential = direct_sum(read(last, "Coordinates"), read(last, "Masses"), 0.5, range(500))
    assert read(last, "Acceleration") == pytest.approx(constant * acceleration, rel=2e-7)
    assert read(last, "Potential") == pytest.approx(constant * potential, rel=2e-7)


def test_the_resolved_pipeline_repeats_the_run(run):
    name = 'it\'s: a "file" #1 & more, é.hdf5'
    write_bodies(name, np.random.default_rng(1).normal(size=(100, 3)), time=1e-3)
    pipeline = GALAXY.replace("bodies: 300, mass: 1e11 Msun, radius: 3 kpc", "name: halo")
    run(pipeline, "--set", f"halo.file={name}", "--set", "time.start=5 Myr", "--set", "force.theta=0.4", output="a: b")
    run(Path("a: b/pipeline.yaml"), output="again")
    assert results("a: b") == results("again")


def test_a_long_series_ends_with_a_complete_index(cpu):
    cpu("time: {end: 251, step: 1}\nstages: [init: {bodies: 1}, write: {every: 1}]")
    assert Path("out/snapshots.xmf2").read_text().count("<Time ") == len(snapshots()) == 252


def test_a_failed_write_fails_the_run_and_leaves_no_part_of_a_file(cpu):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30000, 30000))

    message = cpu(GALAXY, status=1, preexec_fn=limit).stderr
    assert "snapshot_0000.hdf5" in message
    assert "File too large" in message
    assert not list(Path("out").glob("snapshot*"))


def test_the_default_directory_and_input_paths():
    Path("inputs").mkdir()
    write_bodies("inputs/in.hdf5", np.eye(3))
    Path("inputs/my.run.yaml").write_text("stages: [init: {file: in.hdf5}, write]")
    treefall("run", "inputs/my.run.yaml")
    assert len(snapshots("runs/my.run")) == 1


@pytest.mark.parametrize("flags", [[], ["--fresh"]])
@pytest.mark.parametrize("name", ["thesis.tex", "snapshot_0000.hdf5"])
def test_other_peoples_files_are_left_alone(cpu, flags, name):
    Path("out").mkdir()
    Path("out", name).write_text("precious")
    assert "--output" in cpu(GALAXY, *flags, status=2).stderr
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {name: "precious"}


def test_fresh_keeps_the_earlier_runs(cpu):
    cpu(GALAXY)
    first = results("out")
    cpu(GALAXY, "--fresh", "--set", "stars.seed=3", output="out/")
    cpu(GALAXY, "--fresh")
    assert results("out.1") == results("out") == first != results("out.2")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("~/runs/x", "my home/runs/x"),
        ("$SCRATCH/x", "scratch/x"),
        ("${SCRATCH}_2/job_$JOB", "scratch_2/job_7"),
        ("a~/cost$money$1", "a~/cost$money$1"),
    ],
)
def test_paths_are_expanded_as_in_a_shell(typed, meant):
    env = {"HOME": str(Path("my home").resolve()), "SCRATCH": "scratch", "JOB": "7"}
    Path("p.yaml").write_text(f"output: '{typed}'\nstages: [init: {{bodies: 3}}, write]")
    treefall("run", "p.yaml", "--backend", "cpu", env=env)
    Path("p.yaml").write_text(f"stages: [init: {{file: '{typed}/snapshot_0000.hdf5'}}, write]")
    treefall("run", "p.yaml", "--backend", "cpu", "--output=~/again", env=env)
    assert np.array_equal(*(read(snapshots(path)[0], "Coordinates") for path in (meant, "my home/again")))


def test_an_unset_variable_is_refused_unless_a_run_is_already_there(cpu):
    pipeline = "output: $NOT_SET/x\nstages: [init: {bodies: 3}, write]"
    Path("p.yaml").write_text(pipeline)
    assert "p.yaml:1:9: output: " in treefall("run", "p.yaml", status=2).stderr
    cpu(pipeline, output="$NOT_SET/x")
    assert "is complete" in treefall("run", "p.yaml", "--backend", "cpu").stderr


@pytest.mark.parametrize("init", ["mass: 2e43", "mass: 1e-45", "position: [1e39, 0, 0]", "file: in.hdf5"])
def test_values_beyond_float32_are_refused_before_the_run(cpu, init):
    write_bodies("in.hdf5", np.eye(3), mass=[1, 2e43, 1])
    pipeline = f"stages: [init: {{{init}}}, write: {{precision: float32}}]"
    assert "beyond the range of float32" in cpu.refuses(pipeline)
    assert "beyond the range of float32" in treefall("check", "p.yaml", status=2).stderr
    cpu(pipeline, "--set", "write.precision=float64")


@pytest.mark.parametrize("level", [0, 1])
def test_a_value_that_outgrows_float32_fails_the_run(cpu, level):
    pipeline = """
time: {end: 1e10, step: 1e10}
stages: [init: {bodies: 1, velocity: [1e30, 0, 0]}, force: {method: direct}, integrate, write: {precision: float32}]
"""
    message = cpu(pipeline, "--set", f"write.compression={level}", status=1).stderr
    assert "Coordinates has a value that is too large for float32" in message
    assert len(snapshots()) == 1


def test_a_ratio_of_nothing_is_nan_without_a_sign(cpu):
    cpu("stages: [init: {bodies: 1, profile: cube}, force: {method: direct}, diagnose]")
    assert "nan" in Path("out/diagnostics.csv").read_text().splitlines()[1].split(",")
    assert "-nan" not in Path("out/diagnostics.csv").read_text()


def test_the_header_has_what_other_codes_insist_on(cpu):
    cpu(GALAXY)
    with h5py.File(snapshots()[0]) as f:
        header = dict(f["Header"].attrs)
    flags = ["Cooling", "Entropy_ICs", "Feedback", "Metals", "Sfr", "StellarAge"]
    expected = {f"Flag_{flag}": 0 for flag in flags} | {"Flag_DoublePrecision": 1}
    expected |= {"Omega0": 0, "OmegaLambda": 0, "HubbleParam": 1, "SofteningComovingType4": 0.5}
    assert {name: header[name] for name in expected} == pytest.approx(expected)
    assert header["NumPart_ThisFile"].dtype == header["NumPart_Total"].dtype == np.uint32
