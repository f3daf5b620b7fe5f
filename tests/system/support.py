"""Running the program as a user would, and reading and writing its files without its help."""

import contextlib
import functools
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("TREEFALL") or shutil.which("treefall") or str(ROOT / "build/treefall")
FAULTY = os.environ.get("TREEFALL_FAULTY") or str(Path(PROGRAM).with_name("tests") / "system/treefall_faulty")

LIBRARY = Path(os.environ.setdefault("TREEFALL_LIBRARY", str(Path(PROGRAM).with_name("libtreefall.so.1"))))

# The package of the checkout, for these tests and for the programs that they start.
sys.path.insert(0, str(ROOT / "src/python"))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [sys.path[0], os.environ.get("PYTHONPATH")]))

# A sanitizer's own exit status would be 1, which some tests expect.
os.environ["ASAN_OPTIONS"] = os.environ["UBSAN_OPTIONS"] = "exitcode=99"
os.environ["LSAN_OPTIONS"] = f"suppressions='{Path(__file__).with_name('leaks.supp')}':print_suppressions=0"

# Most runs here are small, and are meant for the tree. test_few_bodies.py is for the rest.
os.environ["TREEFALL_FEW_BODIES"] = "0"

slow = pytest.mark.skipif(os.environ.get("TREEFALL_SLOW_TESTS") == "no", reason="TREEFALL_SLOW_TESTS=no")
needs_terminal = pytest.mark.skipif(not Path("/dev/pts/ptmx").exists(), reason="/dev/pts is not mounted")
unsanitized = pytest.mark.skipif(
    LIBRARY.exists() and b"libasan" in LIBRARY.read_bytes(), reason="only a sanitized program can load this library"
)


def sample(name):
    """A file written by another code. Those are not part of the project."""
    path = Path(os.environ.get("TREEFALL_SAMPLES", ROOT.parent / "shared/samples")) / name
    if not path.exists():
        pytest.skip("the directory that TREEFALL_SAMPLES names lacks a file written by another code")
    return path


@functools.cache
def has_mpi():
    return "with MPI" in treefall("--version").stdout


def launcher(ranks):
    """Open MPI's, for more ranks than cores, on this machine alone. It keeps memory until the process ends."""
    if ranks == 1:
        return []
    if not has_mpi():
        pytest.skip("this treefall was built without MPI")
    flags = "--quiet --allow-run-as-root --oversubscribe --bind-to none "
    settings = "--mca pml ob1 --mca btl self,vader --mca odls_base_sigkill_timeout 0 --mca mpi_yield_when_idle 1"

    return ["env", "LSAN_OPTIONS=detect_leaks=0", "mpirun", *flags.split(), *settings.split(), "-n", str(ranks)]


def treefall(*arguments, status=0, env=None, program=PROGRAM, ranks=1, **options):
    result = subprocess.run(
        [*launcher(ranks), program, *map(str, arguments)],
        capture_output=True,
        text=True,
        errors="replace",
        env={**os.environ, **(env or {})},
        timeout=900,
        check=False,
        **options,
    )
    assert status is None or result.returncode == status, result.stderr
    return result


class Runner:
    """Runs pipelines on one back end, in the working directory."""

    def __init__(self, backend):
        self.backend = backend

    def arguments(self, pipeline, *flags, output="out"):
        if isinstance(pipeline, str):
            Path("p.yaml").write_text(pipeline, encoding="utf-8")
            pipeline = "p.yaml"
        return ["run", str(pipeline), "--backend", self.backend, "--output", output, *map(str, flags)]

    def __call__(self, pipeline, *flags, output="out", **options):
        return treefall(*self.arguments(pipeline, *flags, output=output), **options)

    def refuses(self, pipeline, *flags):
        """The message of a run that must exit with 2, and write nothing."""
        message = self(pipeline, *flags, output="runs/refused", status=2).stderr
        assert not Path("runs").exists()
        return message


def write_bodies(path, x, v=None, mass=None, ids=None, kind=1, time=0.0):
    x = np.asarray(x, float)
    with h5py.File(path, "a") as f:
        f.require_group("Header").attrs["Time"] = time
        group = f.create_group(f"PartType{kind}")
        group["Coordinates"] = x
        group["Velocities"] = np.zeros_like(x) if v is None else np.asarray(v, float)
        group["Masses"] = np.full(len(x), 1 / len(x)) if mass is None else np.asarray(mass, float)
        group["ParticleIDs"] = np.arange(1, len(x) + 1) if ids is None else ids


def snapshots(directory="out"):
    return sorted(Path(directory).glob("snapshot_*.hdf5"))


def size_of(path):
    with contextlib.suppress(FileNotFoundError):
        return Path(path).stat().st_size
    return 0


@contextlib.contextmanager
def started(run, pipeline, *flags, past=0, under=()):
    """A run in the background, once its diagnostics have grown to `past` bytes."""
    command = [*under, PROGRAM, *run.arguments(pipeline, *flags)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            while size_of("out/diagnostics.csv") < past and process.poll() is None:
                time.sleep(0.0005)
            yield process
        finally:
            process.kill()


def checkpoints(directory="out"):
    return sorted(Path(directory).glob("checkpoint_*.hdf5"))


def contents(directory):
    """None if there is no such directory."""
    return {path.name: path.read_bytes() for path in Path(directory).iterdir()} if Path(directory).exists() else None


def read(path, name):
    """One dataset of all types, one after another."""
    with h5py.File(path) as f:
        return np.concatenate([f[group][name][:] for group in sorted(f) if group.startswith("PartType")])


CONVERT = "stages: [init: {file: in.dat}, write]"


def assert_converted(bodies, ids=True):
    if not ids:
        bodies = {**bodies, "ParticleIDs": 1 + np.arange(len(bodies["kind"]))}
    rows = np.lexsort((bodies["ParticleIDs"], bodies["kind"]))
    for name in ("Coordinates", "Velocities", "Masses", "ParticleIDs"):
        assert np.array_equal(read(snapshots()[0], name), bodies[name][rows])


G, GYR = 43009.17270, 1 / 0.9777922217  # in galactic units


def field_at(run, stages, points, time=0, top="units: galactic"):
    """The potential and the acceleration that external stages give to tracers."""
    shutil.rmtree("field", ignore_errors=True)
    Path("points.hdf5").unlink(missing_ok=True)
    write_bodies("points.hdf5", points)
    run(
        f"{top}\ntime: {{start: {time}}}\nstages: [init: {{file: points.hdf5, tracers: true}}, {stages},\n"
        " write: {fields: [acceleration, potential]}]",
        output="field",
    )
    return read(snapshots("field")[0], "Potential"), read(snapshots("field")[0], "Acceleration")


def relative_errors(found, right):
    return np.linalg.norm(np.subtract(found, right), axis=-1) / np.linalg.norm(right, axis=-1)


def states(path):
    return np.hstack([read(path, "Coordinates"), read(path, "Velocities")])


def attribute(path, group, name):
    with h5py.File(path) as f:
        return f[group].attrs[name]


def diagnostics(directory="out", name="diagnostics"):
    return np.atleast_1d(np.genfromtxt(Path(directory) / f"{name}.csv", delimiter=",", names=True))


def vectors(table, name):
    return np.stack([table[f"{name}_{axis}"] for axis in "xyz"], axis=-1)


def results(directory):
    """All that a run promises to repeat bit for bit."""
    files = sorted(Path(directory).iterdir())
    found = {path.name: path.read_bytes() for path in files if path.suffix in {".csv", ".xmf2", ".png"}}
    assert "diagnostics.csv" in found
    assert found.keys() & {"snapshots.xmf2", "maps.xmf2"}
    for path in (path for path in files if path.suffix == ".hdf5" and not path.name.startswith("checkpoint")):
        with h5py.File(path) as f:
            if "biomass" in f:
                found[path.name] = [
                    f.attrs["Time"],
                    *(f[name][:].tobytes() for name in ("biomass", "head", "nutrient")),
                ]
                continue
            if path.name == "tracks.hdf5":
                found[path.name] = [f[name][:].tobytes() for name in ("Time", "Coordinates", "Velocities")]
                continue
            if "Group" in f:
                found[path.name] = [data[:].tobytes() for data in (*f["Group"].values(), f["IDs/ID"])]
                continue
            found[path.name] = [f["Header"].attrs["Time"], f["Run"].attrs["force_error_p99"]]
            for group in (g for g in f if g.startswith("PartType")):
                found.update({(path.name, group, name): data[:].tobytes() for name, data in f[group].items()})
    return found


def direct_sum(x, mass, softening, rows):
    """Accelerations and potentials with Plummer softening and G = 1."""
    acceleration, potential = np.empty((len(rows), 3)), np.empty(len(rows))
    columns = np.ascontiguousarray(x.T)
    for k, row in enumerate(rows):
        d = columns - x[row, :, None]
        square = np.einsum("ij,ij->j", d, d) + softening**2
        square[row] = np.inf
        psi = mass / np.sqrt(square)
        acceleration[k], potential[k] = d @ (psi / square), -psi.sum()
    return acceleration, potential


def energy(path, softening):
    x, v, mass = (read(path, name) for name in ("Coordinates", "Velocities", "Masses"))
    potential = direct_sum(x, mass, softening, range(len(x)))[1]
    return 0.5 * mass @ ((v * v).sum(axis=1) + potential)


def force_errors(path, softening, most=2000):
    x, mass = read(path, "Coordinates"), read(path, "Masses")
    rows = np.random.default_rng(0).permutation(len(x))[:most]
    exact = direct_sum(x, mass, softening, rows)[0]
    return np.linalg.norm(read(path, "Acceleration")[rows] - exact, axis=1) / np.linalg.norm(exact, axis=1)
