"""A cosmological run's input in each code's conventions, its snapshots as others read them, and what it refuses."""

import re
import struct
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from test_readers import python_with

from boxes import DENSITY, MODEL, sites, write_box
from support import attribute, read, slow, snapshots, treefall, write_bodies

MPC, SUN = 3.0856775814913673e24, 1.988409870698051e33
BOX, A, H = 40, 0.02, 0.68
X = sites(4, BOX) + np.random.default_rng(0).normal(size=(64, 3))
V, MASS = np.random.default_rng(1).normal(0, 300, (64, 3)), DENSITY * BOX**3 / 64
CONVERT = "units: cosmological\nstages: [init: {file: in.dat}, write]"
SWIFT_UNITS = {
    "Unit length in cgs (U_L)": MPC,
    "Unit mass in cgs (U_M)": 1e10 * SUN,
    "Unit time in cgs (U_t)": MPC / 1e5,
}


def binary(scale, has_table=True):
    """As N-GenIC, MUSIC and monofonIC write for GADGET-2, in kpc/h or Mpc/h."""
    header = struct.pack("<6i6ddd", 0, 64, 0, 0, 0, 0, 0, MASS * has_table, 0, 0, 0, 0, A, 1 / A - 1).ljust(124, b"\0")
    header = (header + struct.pack("<i4d", 1, BOX * scale, 0.31, 0.69, H)).ljust(256, b"\0")
    blocks = [
        header,
        (X * scale).astype("f4").tobytes(),
        V.astype("f4").tobytes(),
        np.arange(1, 65, dtype="u4").tobytes(),
    ]
    blocks += [] if has_table else [np.full(64, MASS, "f4").tobytes()]
    Path("in.dat").write_bytes(b"".join(struct.pack("<I", len(b)) + b + struct.pack("<I", len(b)) for b in blocks))


def with_attributes(**groups):
    with h5py.File("in.dat", "a") as f:
        for name, values in groups.items():
            f.require_group(name).attrs.update(values)


def gadget4():
    write_bodies("in.dat", 1e3 * X, V, np.full(64, MASS / 1.0003), time=A)
    model = {"Omega0": 0.31, "OmegaLambda": 0.69, "HubbleParam": H, "ComovingIntegrationOn": 1}
    units = {"UnitLength_in_cm": 3.085678e21, "UnitMass_in_g": 1.0003e10 * SUN, "UnitVelocity_in_cm_per_s": 1e5}
    with_attributes(Header={"BoxSize": 1e3 * BOX, "Redshift": 49}, Parameters=model | units)


def monofonic_for_swift():
    write_bodies("in.dat", X / H, V * np.sqrt(A), np.full(64, MASS / H), time=A)
    with_attributes(Header={"BoxSize": BOX / H, "Redshift": [49]}, Units=SWIFT_UNITS)
    return ["--set", "cosmology={omega_matter: 0.31, h: 0.68}"]


def swift():
    monofonic_for_swift()
    model = {"Omega_m": [0.31], "Omega_lambda": [0.69], "h": [H], "w_0": [-1], "w_a": [0], "Cosmological run": [1]}
    with_attributes(Header={"BoxSize": [BOX / H] * 3, "Time": [5e-5]}, Cosmology=model)


def table(header="x y z vx vy vz m", scale=1, mass=MASS):
    np.savetxt("in.dat", np.c_[(X + BOX) * scale, V, np.full(64, mass)], header=header)
    return [
        "--set",
        "cosmology={omega_matter: 0.31, h: 0.68}",
        "--set",
        "box=40000 kpc/h",
        "--set",
        "time.start=z = 49",
    ]


WRITERS = [
    lambda: binary(1e3),
    lambda: binary(1),
    lambda: binary(1e3, False),
    gadget4,
    monofonic_for_swift,
    swift,
    table,
    lambda: table("x[kpc/h] y[kpc/h] z[kpc/h] vx[km/s] vy[km/s] vz[km/s] m[Msun/h]", 1e3, 1e10 * MASS),
]


@pytest.mark.parametrize("write", WRITERS)
def test_every_codes_file_gives_the_same_box(cpu, write):
    cpu(CONVERT, *(write() or []))
    Path(snapshots()[0]).rename("in.dat")
    cpu(CONVERT, output="again")
    for path in ("in.dat", snapshots("again")[0]):
        assert read(path, "Coordinates") == pytest.approx(X % BOX, abs=1e-5)
        assert read(path, "Velocities") == pytest.approx(V, rel=1e-6)
        assert read(path, "Masses") == pytest.approx(MASS, rel=1e-6)
        header = [attribute(path, "Header", name) for name in ("Time", "BoxSize", "Omega0", "HubbleParam", "w0")]
        assert header == pytest.approx([A, BOX, 0.31, H, -1], rel=1e-9)


def test_allow_cosmological_takes_the_values_as_they_are(cpu):
    swift()
    assert "units: cosmological runs it" in cpu.refuses(CONVERT, "--set", "units=nbody")
    cpu(CONVERT, "--set", "units=nbody", "--set", "init.allow_cosmological=true")
    assert np.array_equal(read(snapshots()[0], "Coordinates"), X / H)
    assert attribute(snapshots()[0], "Header", "Time") == 0


@pytest.mark.parametrize(
    ("header", "flag", "words"),
    [
        ({"Omega0": 0.3, "OmegaLambda": 0.7}, "", "gives omega_matter = 0.31, not 0.3."),
        ({"OmegaLambda": 0.5}, "", "not flat"),
        ({"BoxSize": [40, 40, 20]}, "", "must be a cube"),
        ({"BoxSize": np.nan}, "", "not finite"),
        ({"HubbleParam": 68}, "", "cosmology.h = 68, which must be from"),
        ({"BoxSize": 0}, "", "needs box"),
        ({"Redshift": 3}, "", "needs time.start"),
        ({"OmegaBaryon": 0.049}, f"init.body_mass={MASS * (1 - 0.049 / 0.31)}", "The baryons' share is missing"),
        ({}, "box=50", "it has box = 40, and the pipeline has 50"),
        ({}, "cosmology.h=0.7", "it has cosmology.h = 0.68, and the pipeline has 0.7"),
        ({}, "time.start=z=63", "it has time.start = 0.02"),
        ({}, "init.length_unit=1 kpc/h", "does not fit the cosmology"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_by_run_and_by_check(cpu, header, flag, words):
    write_box("in.dat", X, V, BOX, A, **header)
    flags = ["--set", flag] if flag else []
    assert words in cpu.refuses(CONVERT, *flags)
    assert words in treefall("check", "p.yaml", *flags, status=2).stderr


@pytest.mark.parametrize(
    ("header", "scale", "words"),
    [
        ("x y z vx vy vz m", 1e3, "times the box of 40 Mpc/h: see init.length_unit"),
        ("x[Mpc] y[Mpc] z[Mpc] vx vy vz m", 1 / H, "its unit of length has no h"),
        ("x[Mpc/h] y[kpc/h] z[kpc/h] vx vy vz m", 1, "'Mpc/h, kpc/h' cannot be read"),
    ],
)
def test_a_table_in_another_unit_is_not_wrapped_into_the_box(cpu, header, scale, words):
    flags = table(header, scale)
    assert words in cpu.refuses(CONVERT, *flags)
    assert words in treefall("check", "p.yaml", *flags, status=2).stderr


@pytest.mark.parametrize(
    ("scale", "header", "words"),
    [
        (H, {}, "its bodies span 0.595 times the box"),
        (1 / H, {}, "its bodies span 1.29 times the box"),
        (1, {"OmegaLambda": 0}, "is taken to be flat"),
        (1, {"Time": 0.3}, "its time, 0.3, is not the scale factor"),
    ],
)
def test_a_doubtful_file_is_warned_of(cpu, scale, header, words):
    x = sites(8, BOX)
    write_box("in.dat", scale * x, 0 * x, BOX, A, **header)
    assert words in cpu(CONVERT, "--set", "time.start=z=49").stderr


@pytest.mark.parametrize(("a", "z"), [(float(np.float32(1 / 51)), 50), (1 + 2e-16, 0)])
def test_round_off_in_a_headers_time_does_not_hide_an_output(cpu, a, z):
    write_box("in.dat", X, V, BOX, a)
    cpu(CONVERT, "--set", f"write.at=[z={z}]", "--set", f"time.end=z={z}")
    assert attribute(snapshots()[0], "Header", "Time") == 1 / (1 + z)


PLAIN = f"""{MODEL}box: 40
time: {{start: z=49, end: z=40}}
stages: [init: {{profile: 2lpt, bodies: 512}}, tree, force: {{softening: 0.1}}, integrate, power, haloes, write]
"""


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("z=49", "49", "cannot go backwards"),
        ("z=49", "0", "Today is z=0"),
        ("z=49", "z=-1", "a scale factor is above 0"),
        ("z=49", "1 Gyr", "neither a scale factor nor a redshift"),
        ("end: z=40", "step: z=1", "expected a span in ln a"),
        ("box: 40", "box: 40 Mpc", "write it over h"),
        ("h: 0.68", "H0: 68", "cosmology has no key 'H0'"),
        ("h: 0.68", "h: 0.68, wa: 1", "w0 + wa must be negative"),
        (", n_s: 0.965", "", "or else cosmology.n_s"),
        ("512", "500", "such as 8^3 = 512"),
        ("2lpt", "king", "takes 2lpt, or a file"),
        ("512", "512, mass: 3", "does not go with profile: 2lpt"),
        ("512", "512, rotation: [0, 0, 5]", "init.rotation: does not go with a cosmological run"),
        ("0.1", "0.1, kernel: plummer", "must be spline"),
        ("0.1", "9", "too long for a box of 40"),
        ("integrate", "integrate: {scheme: corrected}", "scheme: does not go"),
        ("integrate", "external: {profile: plummer}, integrate", "external does not go"),
        ("power", "analyse", "analyse does not go"),
        ("power", "power: {mesh: 33}", "must be even"),
        ("box: 40", "box: 40\nG: 1", "must be within 0.1% of 43.009"),
        ("haloes", "haloes: {type: 2}", "0 bodies of this type"),
        ("units: cosmological", "units: galactic", "'z=49' needs units: cosmological"),
    ],
)
def test_a_pipeline_that_cannot_run_is_refused(cpu, old, new, words):
    assert words in cpu.refuses(PLAIN.replace(old, new))


@pytest.mark.parametrize("more", ["box: 3\nstages: [init]", "stages: [init, power]", "stages: [init: {profile: 2lpt}]"])
def test_an_isolated_run_takes_nothing_of_a_box(cpu, more):
    assert "needs units: cosmological" in cpu.refuses(more)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "holds no table"),
        ("1e-3 1 2\n1e2 3 4", "pk.dat:1: expected k and P(k), and found 3"),
        ("k P\n-3 2\n2 1", "pk.dat:2: k and P(k) must be above 0"),
        ("1e-3 1\n1 1\n0.5 1", "pk.dat:3: k must rise"),
        ("1e-3 1\nnan 1\n9 1", "pk.dat:2"),
        ("1e-3 1\n0.5 1", "the box has waves from 0.1571 to 0.8162"),
    ],
)
def test_a_bad_table_of_power_is_refused(cpu, text, words):
    Path("pk.dat").write_text(text)
    assert words in cpu.refuses(PLAIN, "--set", "init.power=pk.dat")


def test_check_shows_the_mesh_of_every_rank_and_prints_a_pipeline_that_runs(cpu):
    Path("p.yaml").write_text(PLAIN)
    assert re.search(
        r"mesh: +64\^3 cells in .*, all of it on every rank", treefall("check", "p.yaml", "--ranks", 2).stdout
    )
    cpu(treefall("check", "p.yaml").stdout, output="resolved")
    cpu(PLAIN)
    assert np.array_equal(read(snapshots()[1], "Coordinates"), read(snapshots("resolved")[1], "Coordinates"))


def test_float32_coordinates_stay_below_the_box(cpu):
    write_box("in.dat", np.full((1, 3), BOX - 1e-9), V[:1], BOX, A)
    cpu(CONVERT, "--set", "write.precision=float32")
    assert read(snapshots()[0], "Coordinates").tolist() == [[0, 0, 0]]


# Each leaves physical values in cgs.
REPORTS = {
    "yt": """
import yt
ds = yt.load("out/snapshot_0000.hdf5")
data = ds.all_data()
assert ds.cosmological_simulation and all(ds.periodicity)
seen = {name: data["PartType1", name].in_cgs().d for name in ("Coordinates", "Velocities", "Masses", "ParticleIDs")}
seen |= {"z": ds.current_redshift, "box": ds.domain_width.in_cgs().d[0]}
""",
    "pynbody": """
import pynbody
s = pynbody.load("out/snapshot_0000.hdf5")
units = {"Coordinates": ("pos", "cm"), "Velocities": ("vel", "cm s^-1"), "Masses": ("mass", "g")}
factors = s.conversion_context()
seen = {n: np.array(s[key], float) * s[key].units.ratio(unit, **factors) for n, (key, unit) in units.items()}
box = s.properties["boxsize"].ratio("cm", **s.conversion_context())
seen |= {"ParticleIDs": np.array(s["iord"]), "z": s.properties["z"], "box": box}
""",
}


@slow
@pytest.mark.parametrize("tool", REPORTS)
def test_the_libraries_take_a_snapshot_as_cosmological(cpu, tool):
    python = python_with(tool)
    write_box("in.dat", X, V, BOX, A)
    cpu(CONVERT)
    subprocess.run([python, "-c", f"import numpy as np\n{REPORTS[tool]}np.savez('seen', **seen)"], check=True)
    seen, length = np.load("seen.npz"), MPC * A / H
    rows = np.argsort(seen["ParticleIDs"])
    assert (seen["z"], seen["box"]) == pytest.approx((49, BOX * length), rel=1e-4)
    assert seen["Coordinates"][rows] == pytest.approx(X % BOX * length, rel=1e-4)
    assert seen["Velocities"][rows] == pytest.approx(V * np.sqrt(A) * 1e5, rel=1e-4)
    assert seen["Masses"] == pytest.approx(MASS * 1e10 * SUN / H, rel=1e-4)
