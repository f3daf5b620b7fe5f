"""The models that init draws: their profiles, their placing, and that they stay as they are."""

import h5py
import numpy as np
import pytest

from support import ROOT, diagnostics, read, results, slow, snapshots, treefall, write_bodies

SHARES = np.array([0.1, 0.5, 0.9])


def draw(run, options, *flags):
    run(f"stages: [init: {{{options}}}, write]", "--fresh", *flags)
    return (read(snapshots()[0], name) for name in ("Coordinates", "Velocities", "Masses"))


def round_potential_energy(r, mass):
    order = np.argsort(r)
    return -(mass[order] * (np.cumsum(mass[order]) - mass[order]))[1:] @ (1 / r[order][1:])


def test_a_hernquist_sphere(cpu):
    x, v, mass = draw(cpu, "profile: hernquist, bodies: 2e6")
    r = np.linalg.norm(x, axis=1)
    assert np.quantile(r, SHARES) == pytest.approx([0.462475, 2.414214, 18.486833], rel=0.006)
    assert mass @ (v * v).sum(axis=1) / 2 == pytest.approx(1 / 12, rel=0.003)
    assert round_potential_energy(r, mass) == pytest.approx(-1 / 6, rel=0.003)
    shell = abs(r - 1) < 0.1
    assert np.mean(((x * v).sum(axis=1) / r)[shell] ** 2) == pytest.approx(0.08684411, rel=0.012)
    assert np.mean(v[shell] ** 2) == pytest.approx(0.08684411, rel=0.008)
    assert ((v * v).sum(axis=1) / 2 < 1 / (1 + r)).mean() > 0.9999
    assert mass @ v == pytest.approx([0, 0, 0], abs=1e-13)


@pytest.mark.parametrize(("w0", "half_mass_radius"), [(3, 0.8388), (6, 0.8038), (12, 0.9786)])
def test_king_models_are_in_henon_units(cpu, w0, half_mass_radius):
    x, v, mass = draw(cpu, f"profile: king, w0: {w0}, bodies: 5e5")
    r = np.linalg.norm(x, axis=1)
    assert np.median(r) == pytest.approx(half_mass_radius, rel=0.006)
    assert (mass @ (v * v).sum(axis=1) / 2, round_potential_energy(r, mass)) == pytest.approx((0.25, -0.5), rel=0.006)


@pytest.mark.parametrize("concentration", [4, 10, 40])
def test_an_nfw_halo_has_the_usual_inner_mass_and_ends(cpu, concentration):
    def enclosed(x):
        return np.log1p(x) - x / (1 + x)

    x, v, mass = draw(cpu, f"profile: nfw, concentration: {concentration}, mass: 3, radius: 2, bodies: 5e5")
    r = np.linalg.norm(x, axis=1)
    for inner in (0.5, concentration / 3):
        assert mass[r < 2 * inner].sum() == pytest.approx(3 * enclosed(inner) / enclosed(concentration), rel=0.025)
    assert mass.sum() == pytest.approx(3)
    assert r.max() < 2 * 2.3 * concentration
    assert mass @ (v * v).sum(axis=1) == pytest.approx(-round_potential_energy(r, mass), rel=0.006)


def test_a_black_hole_raises_the_speeds_as_the_jeans_equation_says(cpu):
    x, v, mass = draw(cpu, "profile: hernquist, black_hole_mass: 0.05, bodies: 1e6, type: 2")
    with h5py.File(snapshots()[0]) as f:
        assert {name: len(f[name]["Masses"]) for name in f if "Part" in name} == {"PartType2": 10**6, "PartType5": 1}
    assert (mass[-1], *x[-1], *v[-1]) == (0.05, 0, 0, 0, 0, 0, 0)
    r, s = np.linalg.norm(x, axis=1), np.geomspace(1e-3, 1e4, 20000)
    weight = (1 / (1 + s) ** 2 + 0.05 / s**2) / (1 + s) ** 3 * np.log(s[1] / s[0])
    dispersion2 = np.cumsum(weight[::-1])[::-1] * s * (1 + s) ** 3
    for low, high in [(0.03, 0.1), (0.1, 0.3), (1, 3)]:
        shell = (low < r) & (r < high)
        assert np.mean(v[shell] ** 2) == pytest.approx(np.interp(r[shell], s, dispersion2).mean(), rel=0.03)


def test_the_same_seed_draws_the_same_bodies_on_any_number_of_threads(cpu):
    pipeline = """stages: [init: {profile: galaxy, halo: nfw, black_hole_mass: 1e-4, bodies: 4e4},
                          init: {profile: king}, tree, force, diagnose, write]"""
    cpu(pipeline, "--threads", 1, output="one")
    cpu(pipeline, "--threads", 7, output="seven")
    assert results("one") == results("seven")


def drifts(run, options, bodies):
    """The change of the three radii by the last 2 of 20 crossing times, GM^2.5 / (2 |E|)^1.5, and their noise."""
    x, v, mass = draw(run, f"{options}, bodies: {bodies}")
    r, crossing = np.linalg.norm(x, axis=1), float(mass.sum() ** 2.5 / (mass @ (v * v).sum(axis=1)) ** 1.5)
    spread = np.sqrt(SHARES * (1 - SHARES) / bodies)
    of_positions = np.log(np.quantile(r, SHARES + 3 * spread) / np.quantile(r, SHARES - 3 * spread)) / 6
    # By the virial theorem, a radius also moves by the share that the kinetic energy within it is off.
    within = ((v[r < radius] ** 2).sum(axis=1) for radius in np.quantile(r, SHARES))
    noise = np.hypot(of_positions, [speed2.std() / speed2.mean() / np.sqrt(len(speed2)) for speed2 in within])
    softening = float(np.quantile(r, 0.1)) / 20
    run(
        f"""
time: {{end: {20 * crossing}, step: {crossing / 16}}}
stages: [init: {{{options}, bodies: {bodies}}}, tree, force: {{kernel: spline, softening: {softening}}},
         integrate: {{levels: 12}}, diagnose, analyse: {{every: {crossing / 4}}}]
""",
        output="evolved",
    )
    table = diagnostics("evolved", "component_all")
    radii = np.stack([table[f"radius_{percent}"] for percent in (10, 50, 90)], axis=1)
    return radii[-8:].mean(axis=0) / radii[0] - 1, noise


MODELS = [
    "profile: plummer",
    "profile: king, w0: 3",
    "profile: king, w0: 7",
    "profile: hernquist",
    "profile: hernquist, black_hole_mass: 1e-3",
    "profile: nfw",
]


@pytest.mark.parametrize("options", MODELS)
def test_spheres_keep_their_radii_for_twenty_crossing_times(gpu, options):
    drift, _ = drifts(gpu, options, 200000)
    print(options, drift)
    assert abs(drift).max() < 0.02


@slow
@pytest.mark.parametrize("options", ["profile: king, w0: 3", "profile: nfw"])
def test_few_bodies_keep_them_within_the_noise(cpu, options):
    drift, noise = drifts(cpu, options, 5000)
    assert (abs(drift) < np.maximum(3 * noise, 0.02)).all(), (drift, noise)


GALAXY = """
units: galactic
time: {end: 0, step: 5 Myr}
stages:
  - init: {profile: galaxy, bodies: 1e6, mass: 1e12 Msun, radius: 3 kpc, toomre_q: 1.5}
  - tree
  - force: {kernel: spline, softening: {1: 150 pc, 2: 50 pc, 3: 50 pc}}
  - integrate: {levels: 7}
  - diagnose
  - write: {types: 2, fields: acceleration}
"""


def disc_shape(path):
    """The scale length fitted from 1 to 4 of them, and the median height, about the disc's own centre and plane."""
    x, v = read(path, "Coordinates"), read(path, "Velocities")
    x, v = x - np.median(x, axis=0), v - v.mean(axis=0)
    spin = np.cross(x, v).sum(axis=0)
    z = x @ spin / np.linalg.norm(spin)
    counts, edges = np.histogram(np.sqrt((x * x).sum(axis=1) - z * z), np.linspace(3, 12, 19))
    middle = (edges[1:] + edges[:-1]) / 2
    return np.array([-1 / np.polyfit(middle, np.log(counts / middle), 1)[0], np.median(abs(z))])


@pytest.mark.parametrize(("halo", "q"), [("hernquist", 1.5), ("nfw", 2)])
def test_a_disc_has_its_shape_and_its_q_and_is_held_up(run, halo, q):
    run(GALAXY, "--set", f"init.halo={halo}", "--set", f"init.toomre_q={q}", "--set", "force.accuracy=1e-2")
    x, v, a, mass = (read(snapshots()[0], name) for name in ("Coordinates", "Velocities", "Acceleration", "Masses"))
    assert (len(x), mass.sum()) == (225000, pytest.approx(3))
    assert disc_shape(snapshots()[0]) == pytest.approx([3, 0.45 * np.arctanh(0.5)], rel=0.015)
    assert diagnostics()["virial_ratio"][0] == pytest.approx(1, abs=0.01)
    assert (v * v).sum(axis=0) / -(x * a).sum(axis=0) == pytest.approx([1, 1, 1], abs=0.03)  # the virial tensor

    R = np.hypot(x[:, 0], x[:, 1])
    outwards, speed2 = (x * v)[:, :2].sum(axis=1) / R, -(x * a)[:, :2].sum(axis=1)
    found = []
    for radius in (3, 6, 7.5, 12):
        ring, plane = abs(R - radius) < 0.5, (abs(R - radius) < 1.5) & (abs(x[:, 2]) < 0.15)
        slope, level = np.polyfit(R[plane] - radius, speed2[plane], 1)
        kappa = np.sqrt(slope / radius + 2 * level / radius**2)
        found.append(outwards[ring].std() * kappa / (3.36 * 43009.17 * mass[ring].sum() / (2 * np.pi * radius)))
    assert min(found) == pytest.approx(q, rel=0.04)
    assert np.cross(x, v)[:, 2].mean() > 0


def test_an_isolated_disc_keeps_its_shape_for_a_gigayear(gpu):
    gpu(GALAXY, "--set", "time.end=1 Gyr", "--set", "write.every=250 Myr")
    shapes = np.array([disc_shape(path) for path in snapshots()])
    print(shapes / shapes[0], abs(diagnostics()["energy_error"]).max())
    assert (abs(shapes / shapes[0] - 1) < [0.1, 0.2]).all()


def test_a_file_can_be_typed_turned_moved_and_boosted(cpu):
    write_bodies("in.hdf5", [[1, 2, 3]], [[4, 5, 6]], kind=5)
    write_bodies("in.hdf5", [[0, 0, 1]], ids=[2], kind=1)
    cpu("""
stages:
  - init: {name: plain, file: in.hdf5}
  - init: {name: turned, file: in.hdf5, type: 3, rotation: [90, 0, 90], position: [10, 0, 0], velocity: [0, 0, 1]}
  - write
""")
    with h5py.File(snapshots()[0]) as f:
        assert f["PartType3/Coordinates"][:] == pytest.approx(np.array([[13, 1, 2], [11, 0, 0]]))
        assert f["PartType3/Velocities"][0] == pytest.approx([6, 4, 6])
        assert {name: list(ids) for name, ids in f["Run/Components"].attrs.items()} == {
            "plain": [1, 2],
            "turned": [3, 4],
        }


def test_one_override_reaches_every_stage_that_states_the_option(cpu):
    pipeline = "stages: [init: {bodies: 5}, init: {bodies: 6, mass: 2}, init: {seed: 2}, write]"
    assert cpu(pipeline, "--set", "all.bodies=7").stderr.count("give it another seed") == 1
    assert (
        "softening: {1: 0.5, 2: 3,"
        in treefall("check", ROOT / "pipelines/merger.yaml", "--set", "all.softening.2=3").stdout
    )
    assert len(read(snapshots()[0], "Masses")) == 10014
    assert "no stage" in treefall("check", "p.yaml", "--set", "all.bodys=7", status=2).stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("profile: king, black_hole_mass: 0.1", "does not go with profile: king"),
        ("profile: galaxy, disc_mass: 2", "more than the total mass"),
        ("profile: galaxy, bodies: 2", "too few"),
        ("profile: galaxy, concentration: 5", "needs halo: nfw"),
    ],
)
def test_refusals(cpu, options, words):
    assert words in cpu.refuses(f"stages: [init: {{{options}}}, write]")


@pytest.mark.parametrize("seed", range(12))
def test_any_galaxy_is_finite_and_near_virial_balance(cpu, seed):
    def decades(low, high):
        return 10 ** rng.uniform(low, high)

    rng = np.random.default_rng(seed)
    halo = f"halo: nfw, concentration: {decades(0.3, 2)}" if seed % 2 else "halo: hernquist"
    disc = decades(-2.5, -0.5)
    bulge = [0, 1 - disc, decades(-3, -0.5), decades(-3, -0.5)][seed % 4]
    cpu(f"""
stages:
  - init: {{profile: galaxy, bodies: 3e4, {halo}, halo_radius: {decades(0, 1.5)}, bulge_mass: {bulge},
           disc_mass: {disc},
           bulge_radius: {decades(-1.5, 0.3)}, disc_height: {decades(-1.7, -0.3)}, toomre_q: {rng.uniform(0.5, 2.5)}}}
  - tree
  - force: {{accuracy: 0.03}}
  - diagnose
""")
    assert diagnostics()["virial_ratio"][0] == pytest.approx(1, abs=0.06)
