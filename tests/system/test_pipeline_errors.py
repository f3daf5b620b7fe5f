"""A wrong pipeline gets exit status 2, with the place and the cause, and nothing is written."""

import random
import re
from pathlib import Path

import pytest

from support import has_mpi, treefall

GOOD = """time: {end: 0.1, step: 0.05}
stages:
  - init: {bodies: 10}
  - tree:
  - force: {softening: 0.1}
  - integrate:
  - write: {every: 0.1}
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("softening", "softning", "p.yaml:5:13: force has no key 'softning'; the nearest is 'softening'"),
        ("time:", "tme:", "p.yaml:1:1: a pipeline has no key 'tme'; the nearest is 'time'"),
        ("softening: 0.1", "softening: 0.1, softening: 1", "p.yaml:5:29: 'softening' is given twice"),
        ("softening: 0.1", "softening:0.1", "p.yaml:5:"),
        ("tree", "tre", "p.yaml:4:5: the nbody model has no stage 'tre'; the nearest is 'tree'"),
        ("bodies: 10", "bodies: 1.5", "p.yaml:3:20: init.bodies: must be a whole number"),
        ("bodies: 10", "bodies: 0", "init.bodies: must be at least 1"),
        ("bodies: 10", "bodies: [1]", "expected a number, not a list"),
        ("bodies: 10", "bodies: 1e15", "too large"),
        ("bodies: 10", "bodies: 1, file: a", "init.bodies: cannot be given together with file"),
        ("bodies: 10", "file: absent.dat", "absent.dat: No such file or directory"),
        ("bodies: 10", "file: p.yaml", "neither GADGET HDF5"),
        ("bodies: 10", "position: [1, 2]", "expected 3 components, not 2"),
        ("bodies: 10", "name: a.b", "a stage's name may hold only"),
        ("bodies: 10", "bodies: 10}\n  - external: {position: [1, 0, 0]", "its place is 'centre'"),
        ("bodies: 10", "name: all", "'all' means something else to --set"),
        ("bodies: 10", "name: force", "'force' means something else to --set"),
        ("softening", "epsilon", "force has no key 'epsilon'; 'treefall stages' lists them all"),
        ("every: 0.1", "every: 0.0317", "p.yaml:7:20: write.every: no step between"),
        ("step: 0.05", "step: 0.1x", "p.yaml:1:24: time.step: '0.1x'"),
        ("step: 0.05", "step: -1", "must be above 0"),
        ("step: 0.05", "step: 1e-30", "steps, and the limit is"),
        ("step: 0.05", "step: 2 Myr", "N-body units have no scale"),
        ("end: 0.1", "end: .nan", "is not a number"),
        ("end: 0.1", "end: 1.003", "Try time.step: 0.05 with time.end: 1,"),
        ("softening: 0.1", "softening: {2: 0.1}", "p.yaml:5:24: force.softening gives no length for type 1"),
        ("softening: 0.1", "softening: {stars: 0.1}", "'stars' is not a type"),
        ("softening: 0.1", "kernel: cubic", "expected plummer or spline, not 'cubic'"),
        ("softening: 0.1", "accuracy: 1e-3, theta: 0.5", "cannot be given together with theta"),
        ("  - tree:\n", "", "p.yaml:4:5: force needs a tree: put tree before it"),
        ("  - init: {bodies: 10}\n", "", "tree needs bodies: put init before it"),
        ("  - integrate:\n  - write: {every: 0.1}", "  - write:\n  - integrate:", "put integrate before it"),
        ("  - tree:\n", "  - tree:\n  - tree:\n", "p.yaml:5:5: tree can appear only once"),
        ("{softening: 0.1}", "\n    softening: 0.1", "p.yaml:6:5: 'softening' stands beside 'force': indent it"),
        ("  - tree:", "\t\t\t- tree:", "p.yaml:4:1: tabs and spaces are mixed, and no width of a tab fits"),
        ("{softening: 0.1}", "\n\t\tsoftening: 0.1", "p.yaml:6:1: tabs and spaces are mixed, and the meaning depends"),
        ("step: 0.05", "step: 0,05", "p.yaml:1:26: '05' stands alone. Inside { } a comma ends a value"),
        ("softening: 0.1", "softening: {1:0.1}", "'1:0.1' needs a space after its colon"),
        ("bodies: 10", "file: $NOT_SET/x", "the environment variable NOT_SET, which is not set"),
        ("softening: 0.1", "softening: {1: 0,5}", "'5' stands alone"),
        ("bodies: 10", "position: [0,5, 1, 2]", "so write decimal points"),
        ("bodies: 10", "bodies: '1,000'", "'1,000' is ambiguous"),
        ("bodies: 10", "bodies: 1, Bodies: 2", "'Bodies' is given twice"),
        ("bodies: 10", "mass: '1,000Msun'", "is ambiguous"),
        ("time:", "units: {length: pc, mass: '1,000 Msun', velocity: km/s}\ntime:", "is ambiguous"),
        ("bodies: 10", "<<: 5", "<< takes a map"),
        ("bodies: 10", "gas: drop", "init.gas: needs file"),
        pytest.param("time:", "#" * 2**20 + "\ntime:", "larger than the limit of 1", id="large"),
        ("time:", "units: imperial\ntime:", "p.yaml:1:8: units: expected nbody, galactic"),
        ("time:", "units: {length: pc, mass: Msun}\ntime:", "units needs a velocity"),
        ("time:", "model: mbody\ntime:", "the nearest is 'nbody'"),
        ("stages:", "---\nstages:", "p.yaml:2:1: a second YAML document"),
        ("{bodies: 10}", "*nowhere", "no anchor &nowhere"),
        ("{bodies: 10}", "&a {bodies: *a}", "no anchor &a"),
        pytest.param("{bodies: 10}", "[" * 100000, "nested more than", id="deep"),
        (GOOD, "", "expected a pipeline"),
        (GOOD, "time: {end: 1}", "'stages' must be a list"),
    ],
)
def test_mistakes_in_the_file(cpu, old, new, message):
    assert old in GOOD
    assert message in cpu.refuses(GOOD.replace(old, new))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--set", "force.softning=1"], "--set force.softning=1: force has no key 'softning'"),
        (["--set", "forse.softening=1"], "no key or stage 'forse'; the nearest is 'force'"),
        (["--set", "time.end"], "expected KEY=VALUE"),
        (["--set", "softening=1"], "as in force.softening"),
        (["--set", "end=1"], "as in time.end"),
        (["--set", "time.end=soon"], "--set time.end=soon: time.end: 'soon' is not a number"),
        (["--set", "write.fields=[potential"], "not valid YAML"),
        (["--set", "time.end="], "the value is empty"),
        (["--threads", "0"], "--threads: expected a whole number"),
        (["--backend", "opencl"], "expected auto, cuda or cpu"),
        (["--qui"], "no flag --qui"),
        (["--set"], "--set needs a value"),
        (["other.yaml"], "one word too many"),
    ],
)
def test_mistakes_on_the_command_line(cpu, flags, message):
    assert message in cpu.refuses(GOOD, *flags)


def test_stages_of_one_kind_need_names(cpu):
    assert "2 init stages; give each a name" in cpu.refuses("stages: [init, init]", "--set", "init.seed=2")


@pytest.mark.parametrize(
    ("stages", "detail", "choice"),
    [
        ("init: {file: absent}", "init.mass=2", "init.profile=king"),
        ("init, external: {preset: MWPotential2014}", "external.mass=2", "external.profile=nfw"),
    ],
)
def test_only_a_choice_on_the_command_line_displaces_a_file_or_a_preset(cpu, stages, detail, choice):
    assert "cannot be given together" in cpu.refuses(f"stages: [{stages}]", "--set", detail)
    assert "mass: 2," in treefall("check", "p.yaml", "--set", detail, "--set", choice).stdout


@pytest.mark.parametrize("start", [0, -500, 13000, 1e6])
def test_suggested_times_have_units_and_are_accepted(cpu, start):
    time = f"time: {{start: {start} Myr, end: {start + 33.3} Myr, step: 0.3 Myr}}"
    pipeline = f"units: galactic\n{time}\nstages: [init, write: {{every: 5 Myr}}]"
    step, end = re.search(r"Try (time.step: .* kyr) with (time.end: .*yr),", cpu.refuses(pipeline)).groups()
    settings = [f"--set={setting.replace(': ', '=')}" for setting in (step, end)]
    assert "# steps:    113 of 294.117647 kyr" in treefall("check", "p.yaml", *settings).stdout


@pytest.mark.parametrize(
    ("stages", "words"),
    [
        ("force: {method: direct}, integrate", "time.end is not set"),
        ("force: {method: direct, theta: 0.5}", "theta has no effect"),
        ("analyse: {percent: [0.1, 0.5, 0.9]}", "half of it is 50"),
    ],
)
def test_likely_slips_get_a_warning(stages, words):
    Path("p.yaml").write_text(f"stages: [init: {{bodies: 5}}, {stages}]")
    assert words in treefall("check", "p.yaml").stderr


def test_aliases_cannot_explode(cpu):
    lines = ["a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1]"]
    lines += [f"a{k}: &a{k} [{', '.join([f'*a{k - 1}'] * 8)}]" for k in range(1, 12)]
    assert "aliases expanded" in cpu.refuses("\n".join(lines))


def test_damaged_pipelines_never_crash():
    rng = random.Random(1)
    refused = 0
    for _ in range(300):
        text = bytearray(GOOD.encode())
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text))
            text[at : at + rng.randint(0, 6)] = rng.choices(b"{}[]:,-&*!|'\"#\n 0e.~\xff", k=rng.randint(0, 2))
        Path("p.yaml").write_bytes(text)
        result = treefall("check", "p.yaml", status=None)
        assert result.returncode == 0 or (result.returncode == 2 and "p.yaml" in result.stderr), text
        refused += result.returncode == 2
    assert 200 < refused < 300


CLEAN = """units: galactic
time:
  end: 2.5 Gyr
  step: 0.5 Myr
stages:
  - init:
      profile: king
      tracers: true
      mass: 1e9 Msun
  - init: {profile: king, mass: 1e9 Msun, seed: 2}
  - external:
      preset: MWPotential2014
  - write
"""


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("      ", "\t\t").replace("  ", "\t").encode("utf-8-sig"),
        CLEAN.replace("      ", "\t\t").replace("  - ", "-\t").replace("  ", "\t").encode(),
        CLEAN.replace("  - external:", "\t- external:\t# a stray tab").replace("end: ", "end:\t").encode(),
        CLEAN.upper().encode(),
        CLEAN.title().replace("True", "Yes").encode(),
        CLEAN.replace("2.5", "2,5").replace("0.5 ", "5D-1").replace("1e9", "1.0d+9").encode(),
        f"%YAML 1.1\n# A title\n---\n\n{CLEAN}\n\t\n...\n".encode(),
        (
            "x-dwarf: &dwarf {profile: king, mass: 1e9 Msun, seed: 1}\n"
            + CLEAN.replace("{profile: king, mass: 1e9 Msun,", "{<<: [*dwarf],").replace("profile: king", "<<: *dwarf")
        ).encode(),
    ],
    ids=range(10),
)
def test_pipelines_as_people_save_them(saved):
    Path("p.yaml").write_text(CLEAN)
    expected = treefall("check", "p.yaml").stdout
    Path("p.yaml").write_bytes(saved)
    assert treefall("check", "p.yaml").stdout == expected


def test_a_build_without_mpi_says_so_under_a_launcher(cpu):
    if has_mpi():
        pytest.skip("this treefall was built with MPI")
    assert "built without MPI" in cpu("stages: [init]", env={"SLURM_STEP_NUM_TASKS": "2"}).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_tabs_may_indent_in_any_encoding(encoding, newline):
    text = "output: G\xf6ttingen\nstages:\n\t- init:\n\t\t\tbodies: 7\n\t- write:\n"
    Path("clean.yaml").write_text(text.replace("\t", "  "), encoding="utf-8")
    Path("p.yaml").write_bytes(("\ufeff" * (encoding == "utf-16-be") + text.replace("\n", newline)).encode(encoding))
    assert treefall("check", "p.yaml").stdout == treefall("check", "clean.yaml").stdout
