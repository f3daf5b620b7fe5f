"""The commands, pipelines and code that the manual shows.

test_readers.py runs the examples of opening-snapshots.md, test_library.py those of python.md and c.md, and
scripts/install-test the commands that build treefall.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

from support import PROGRAM, ROOT, diagnostics, has_mpi, launcher, slow, treefall, write_bodies

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
BUILDS = ("scripts/quickstart", "autoreconf", "cc ")
ONE_STEP = '[[ $1 == run ]] && set -- "$@" --max-walltime 0.001s\n{} "$@" || (($? == 75))'


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language=r"\w+"):
    return re.findall(rf"^```({language})\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def save(pipeline):
    name = re.match(r"# (\S+\.yaml)", pipeline)[1]
    Path(name).write_text(pipeline, encoding="utf-8")
    return name


def provide(name, script):
    Path("bin", name).write_text(f"#!/bin/bash\n{script}\n")
    Path("bin", name).chmod(0o755)


def shell(command):
    env = {**os.environ, "PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"}
    result = subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True, env=env)
    status = re.search(r"# exits with (\d+)", command)
    assert result.returncode == (int(status[1]) if status else 0), (command, result.stderr)
    return result.stderr


@pytest.fixture(autouse=True)
def desk(in_own_directory):
    """The user's own files, and an sbatch that only reads its script."""
    Path("bin").mkdir()
    provide("sbatch", 'script=$(cat "$@") && [[ $script == *"#SBATCH"* ]] && bash -n <<<"$script"')
    for kind in (1, 2):
        write_bodies("galaxies.dat", [[100 * kind, 0, 0]], ids=[kind], kind=kind)
    Path("halo.dat").write_text("1 2 3 4 5 6 7")
    Path("galaxy.yaml").write_text("time: {end: 1}\nstages: [init: {bodies: 50}, tree, force, integrate, write]")
    Path("pipelines").symlink_to(ROOT / "pipelines")


def follow(tutorial):
    lacks_cuda = "without CUDA" in treefall("--version").stdout
    on_cpus = '[[ $1 == slurm ]] && set -- "$@" --gpus 0\n' * lacks_cuda  # as the tutorial says
    provide("treefall", f'{on_cpus}exec {shlex.quote(PROGRAM)} "$@"')
    for language, block in blocks(tutorial, "yaml|python|sh"):
        if language == "yaml":
            save(block)
        elif language == "python":
            subprocess.run([sys.executable, "-c", block], check=True)
        else:
            assert "warning" not in "".join(map(shell, block.splitlines()))


@slow
def test_the_first_box():
    follow("docs/first-box.md")
    assert "haloes at z=0" in treefall("info", "runs/box/haloes_0000.hdf5").stdout
    assert imread("box.png").std() > 0


@slow
def test_the_first_galaxy():
    follow("docs/first-galaxy.md")
    bound = diagnostics("runs/dwarf", "component_dwarf")["bound_fraction"]
    assert (len(bound), bound[0] > 0.99, 0.3 < bound[-1] < 0.9) == (41, True, True)
    assert "time 2 Gyr of 2 Gyr" in treefall("info", "runs/dwarf").stdout
    assert np.shape(imread("dwarf.png"))[:2] == np.shape(imread(ROOT / "docs/dwarf.png"))[:2]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh|yaml") and "first-" not in page])
def test_the_pipelines_and_commands_of_a_page_take_their_first_step(page):
    provide("treefall", ONE_STEP.format(shlex.quote(PROGRAM)))
    for name, table in re.findall(r"^```text\n# (\S+\.csv)\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE):
        Path(name).write_text(table, encoding="utf-8")
    for _, pipeline in blocks(page, "yaml"):
        assert "warning" not in shell(f"treefall run {save(pipeline)} --output first --fresh")
    for _, block in blocks(page, "sh"):
        if block.startswith(BUILDS):
            continue
        if "mpirun" in block:
            if not has_mpi():
                pytest.skip("this treefall was built without MPI")
            provide("mpirun", f'PATH=${{PATH#*:}} {shlex.join(launcher(2)[:-2])} "$1" "$2" "bin/$3" "${{@:4}}"')
        if "ffmpeg" in block:
            if not shutil.which("ffmpeg"):
                pytest.skip("ffmpeg is not installed")
            shell("treefall run pipelines/merger.yaml --set all.bodies=100")
        for command in block.splitlines():
            shell(command)


@pytest.mark.parametrize("path", sorted(ROOT.glob("pipelines/*.yaml")), ids=lambda path: path.stem)
def test_the_commands_in_the_shipped_pipelines_are_accepted(path):
    provide("treefall", f'[[ $1 == run ]] && set -- check "${{@:2}}"\nexec {shlex.quote(PROGRAM)} "$@"')
    shutil.copyfile(path, path.name)
    shutil.copyfile("galaxies.dat", "galaxy_littleendian.dat")
    shell(f"treefall run {path.name}")
    for command in re.findall(r"^#.*  (treefall .*)", path.read_text(), re.MULTILINE):
        shell(command.replace("/path/to/", ""))


@pytest.mark.parametrize("page", PAGES)
def test_links_and_commands_in_the_text_exist(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", text_of(page)):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-").replace("'", "") for heading in headings]
    for name, rest in re.findall(r"`(?:build/)?treefall ([a-z]+)([^`]*)`", text_of(page)):
        usage = treefall(name, "--help").stdout
        assert [flag for flag in re.findall(r"--[\w-]+", rest) if f"{flag} " not in usage] == []


def in_build(variables):
    rule = f"show: ; @echo {variables}"
    command = ["make", "-s", "-C", Path(PROGRAM).parent, "--no-print-directory", "--eval", rule, "show"]
    env = {**os.environ, "MAKEFLAGS": ""}
    return subprocess.run(command, capture_output=True, text=True, check=True, env=env).stdout.strip()


def test_the_worked_example_adds_a_stage():
    """Compiles the new file and the registry as the build would, and links them with the rest."""
    build = Path(PROGRAM).parent
    if not (build / "libtreefall.a").exists():
        pytest.skip("this treefall is not in its build directory")
    ((_, source),), ((_, patch),) = (blocks("docs/contributing.md", language) for language in ("c", "diff"))
    shutil.copytree(ROOT / "src/nbody", "src/nbody", copy_function=shutil.copyfile)
    Path("src/nbody").chmod(0o755)
    subprocess.run(["patch", "-p0"], input=patch, text=True, check=True)
    Path("src/nbody/aperture.c").write_text(source)
    here = shlex.quote(str(Path.cwd()))
    compiler = in_build("$(CC) $(DEFS) -I. $(AM_CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) $(LDFLAGS)").replace(
        " -D", f" -I{here} -D", 1
    )
    rest = in_build("$(treefall_OBJECTS) $(LDADD) $(LIBS)")
    command = f"{compiler} -O0 -o {here}/treefall {here}/src/nbody/aperture.c {here}/src/nbody/model.c {rest}"
    subprocess.run(command, shell=True, cwd=build, check=True)

    Path("p.yaml").write_text("time: {end: 0.002}\nstages: [init: {radius: 2}, aperture: {radius: 2, every: 0.001}]")
    treefall("run", "p.yaml", "--max-walltime", "0.001 s", program="./treefall", status=75)
    treefall("run", "p.yaml", program="./treefall")
    assert diagnostics("runs/p", "aperture")["mass"] == pytest.approx([2**-1.5] * 3, abs=0.015)
    assert "radius (length, above 0)" in treefall("stages", "aperture", program="./treefall").stdout
