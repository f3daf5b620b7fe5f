"""What is told without a run: the pre-flight, descriptions as JSON, and the schema, man page and completion."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import ROOT, checkpoints, snapshots, treefall, write_bodies

CLUSTER = """
time: {end: 1, step: 0.01}
stages: [init: {bodies: 1e5}, tree, force: {softening: 0.01}, integrate, diagnose, write: {every: 0.1},
         write: {name: few, every: 0.5}, render]
"""


def check(*settings, pipeline=CLUSTER, status=0):
    Path("p.yaml").write_text(pipeline)
    return treefall("check", "p.yaml", *(f"--set={setting}" for setting in settings), status=status)


def test_the_counts_and_the_disk_are_those_of_the_run(cpu):
    settings = ["init.bodies=2e4", "time.step=0.05", "force.softening=0.1", "render.pixels=16"]
    result = check(*settings)
    assert result.stderr == ""
    assert "# bodies:   20000\n# snapshots: 11\n# snapshots: 3 of few\n# frames:   2\n# steps:    20 " in result.stdout
    cpu(CLUSTER, "--set=checkpoint.every=5 steps", *(f"--set={setting}" for setting in settings))
    written = sum(path.stat().st_size for path in Path("out").iterdir()) + checkpoints()[0].stat().st_size
    assert float(re.search(r"disk: +about ([\d.]+) MiB", result.stdout)[1]) * 2**20 == pytest.approx(written, rel=0.05)


@pytest.mark.parametrize("bodies", ["1e5", "1e9"])
def test_a_step_too_long_for_the_softening(bodies):
    wanted = np.sqrt(2 * 0.025 * 1e-3 / (0.3849 / 0.589**2))  # at the Plummer sphere's strongest pull
    warning = check("force.softening=1e-3", f"init.bodies={bodies}").stderr
    assert float(re.search(r"too long for the softening.* about ([\d.]+)\.", warning)[1]) == pytest.approx(
        wanted, rel=0.15
    )
    assert "too long" not in check("force.softening=1e-3", "integrate.levels=2").stderr


def test_the_external_field_counts_for_the_step():
    assert (
        "too long"
        in check(pipeline=CLUSTER.replace("integrate", "external: {profile: plummer, mass: 100}, integrate")).stderr
    )


def test_a_run_longer_than_the_relaxation_time():
    expected = 0.138 * 1000 / np.log(0.7686 / 0.02) * 0.7686**1.5
    settings = ["init.bodies=1000", "force.softening=0.02"]
    assert float(re.search(r"encounters in about (\d+)", check(*settings, "time.end=40").stderr)[1]) == pytest.approx(
        expected, rel=0.12
    )
    assert check(*settings, "time.end=15").stderr == ""


def test_a_files_values_are_checked_and_judged():
    x = np.random.default_rng(0).normal(size=(30000, 3)) / 30
    write_bodies("in.hdf5", x)
    assert "too long for the softening" in check("init.file=in.hdf5").stderr
    write_bodies("in.hdf5", [[np.nan, 0, 0]], kind=2, ids=[0])
    assert "its position is not finite" in check("init.file=in.hdf5", status=2).stderr


@pytest.mark.parametrize("name", ["binary", "black_hole", "collapse", "encounter", "merger", "plummer", "stream"])
def test_the_shipped_pipelines_pass_without_a_warning_of_their_physics(name):
    assert not re.search("too long|relax", treefall("check", ROOT / f"pipelines/{name}.yaml").stderr)


def test_info_as_json(cpu):
    def info(path, status=0):
        return json.loads(treefall("info", path, "--json", status=status).stdout)

    name = 'a "run" \\ \n é'
    cpu(
        CLUSTER,
        "--set=init.bodies=30",
        "--set=checkpoint.every=60 steps",
        "--set=units=galactic",
        "--set=G=1",
        output=name,
    )
    assert info(snapshots(name)[1]) | {"centre_of_mass": 0, "kinetic_energy": 0} == {
        "path": str(snapshots(name)[1]),
        "kind": "bodies",
        "format": "GADGET HDF5, treefall's format 1",
        "files": 1,
        "time": 0.1,
        "count_of_type": [0, 30, 0, 0, 0, 0],
        "count": 30,
        "cosmological": False,
        "units_in_cgs": {"length": 3.0856775814913673e21, "mass": 1.988409870698051e43, "velocity": 1e5},
        "total_mass": pytest.approx(1),
        "centre_of_mass": 0,
        "kinetic_energy": 0,
    }
    assert (info(checkpoints(name)[0])["kind"], info(checkpoints(name)[0])["step"]) == ("checkpoint", 60)
    assert (info(name)["state"], info(name)["last_snapshot"]) == ("complete", "snapshot_0010.hdf5")
    checkpoints(name)[-1].write_bytes(b"damaged")
    moved = Path(name).rename("\udcff")
    run = info(moved, status=1)
    assert (run["path"], run["state"], run["time"]) == ("\ufffd", "stopped", 0.6)
    assert [checkpoint["damage"] is None for checkpoint in run["checkpoints"]] == [False, True]


def test_the_schema_takes_good_pipelines_and_refuses_mistakes():
    jsonschema, yaml = pytest.importorskip("jsonschema"), pytest.importorskip("yaml")
    schema = json.loads(treefall("export", "schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)

    def faults(text):
        return [fault.message for fault in validator.iter_errors(json.loads(json.dumps(yaml.safe_load(text))))]

    for path in ROOT.glob("pipelines/*.yaml"):
        assert faults(path.read_text()) == []
        assert path.stem == "collision" or faults(treefall("check", path).stdout) == []
    assert faults("x-a: 1\nstages: [init: {placed_at: end}, external: {centre: [[0, 1, 2, 3]]}, tree]") == []
    for stage in [
        "forse",
        "forse: ",
        "force: {softning: 1}",
        "force: {kernel: cubic}",
        "force: {accuracy: 2}",
        "init: {bodies: many}",
        "init: {bodies: 1.5}",
        "init: {position: [1, 2]}",
        "force: {softening: {7: 1}}",
        "write: {fields: [heat]}",
    ]:
        assert faults(f"stages:\n  - {stage}"), stage
    assert faults("tme: {end: 1}")
    assert faults("time: {step: 0}")


def test_the_man_page_has_every_flag_and_option():
    if not shutil.which("groff"):
        pytest.skip("groff is not installed")
    result = subprocess.run(
        ["groff", "-man", "-Tascii", "-P-cbou", "-ww"],
        input=treefall("export", "man").stdout,
        capture_output=True,
        text=True,
        check=True,
    )
    assert result.stderr == ""
    page = " ".join(result.stdout.split())
    for name, kind in re.findall(r"^    (\w+) \((.*)\)$", treefall("stages").stdout, re.MULTILINE):
        assert f"{name}: {kind}" in page
    for flag in re.findall(r"^  (--\S+)", treefall("slurm", "--help").stdout, re.MULTILINE):
        assert flag in page


@pytest.mark.parametrize(
    ("words", "offers"),
    [
        ("s", "slurm stages"),
        ("run p.yaml --f", "--fresh"),
        ("info --", "--columns --help --json --skip-lines"),
        ("run --backend c", "cpu cuda"),
        ("run --backend = a", "auto"),
        ("run --set force.k", "force.kernel="),
        ("run --set force.kernel =", "plummer spline"),
        ("run --set init.profile = k", "king"),
        ("stages an", "analyse"),
        ("export m", "man"),
        ("run p", ""),
        ("run 'a]$(touch pwned)' p", ""),
    ],
)
def test_completion(words, offers):
    script = f"""{treefall("export", "bash").stdout}
COMP_WORDS=(treefall {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _treefall; echo "${{COMPREPLY[@]}}"
"""
    result = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True)
    assert (sorted(result.stdout.split()), result.stderr) == (offers.split(), "")
    assert not Path("pwned").exists()
