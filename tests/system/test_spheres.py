"""Spheres of several components, and discs' centres. The dispersions are from the Jeans equation, by quadrature."""

from pathlib import Path

import numpy as np
import pytest

from support import ROOT, diagnostics, read, slow, snapshots, states, treefall

DWARF = "profile: plummer, mass: 0.001, radius: 0.25, equilibrium_in: [halo]"
HALO = "external: {name: halo, profile: nfw, mass: 0.05, radius: 1}"
INNER, OUTER = [0.05, 0.1, 0.25, 0.5, 1, 2], [0.1, 0.3, 1, 3, 10]


def draw(run, options, others="", bodies=1000000):
    return run(f"{{units: galactic, stages: [init: {{name: stars, bodies: {bodies}, {options}}}, {others} write]}}")


@pytest.mark.parametrize(
    ("options", "radii", "dispersions", "anisotropy"),
    [
        (DWARF, INNER, [11.993, 11.033, 9.883, 9.678, 9.883, 9.834], lambda r: 0),
        (f"{DWARF}, anisotropy: -0.3", INNER, [9.246, 9.389, 9.058, 9.054, 9.314, 9.300], lambda r: -0.3),
        (
            "profile: hernquist, anisotropy_radius: 1.5",
            OUTER,
            [62.700, 72.063, 73.095, 59.283, 36.379],
            lambda r: r * r / (r * r + 2.25),
        ),
        ("profile: zhao, anisotropy: 0.3", OUTER, [79.368, 79.740, 67.720, 48.860, 29.701], lambda r: 0.3),
    ],
)
def test_spheres_have_the_dispersions_of_the_jeans_equation(run, options, radii, dispersions, anisotropy):
    draw(run, options, f"{HALO}," * ("halo" in options))
    x, v = np.hsplit(states(snapshots()[0]), 2)
    r = np.linalg.norm(x, axis=1)
    radial = ((x * v).sum(axis=1) / r) ** 2
    for radius, dispersion in zip(radii, dispersions, strict=True):
        shell = abs(np.log(r / radius)) < 0.1
        noise = shell.sum() ** -0.5
        assert np.sqrt(radial[shell].mean()) == pytest.approx(dispersion, rel=3 * noise + 3e-3)
        tangential = ((v[shell] ** 2).sum(axis=1) - radial[shell]).mean() / 2
        assert 1 - tangential / radial[shell].mean() == pytest.approx(anisotropy(radius), abs=7 * noise)


@pytest.mark.parametrize("seed", range(3))
def test_any_zhao_sphere_has_its_mass_profile(run, seed):
    alpha, beta, gamma = np.random.default_rng(seed).uniform([0.5, 2.5, 0.3], [2, 5, 2])
    draw(run, f"profile: zhao, slopes: [{alpha}, {beta}, {gamma}], cutoff: 10", bodies=40000)
    grid = np.geomspace(1e-8, 100, 20000)
    enclosed = np.cumsum(
        grid ** (3 - gamma) * (1 + grid**alpha) ** ((gamma - beta) / alpha) * np.exp(-((grid / 10) ** 2))
    )
    r = np.sort(np.linalg.norm(read(snapshots()[0], "Coordinates"), axis=1))
    assert abs(np.interp(r, grid, enclosed / enclosed[-1]) - np.linspace(0, 1, len(r))).max() < 0.01


def test_a_slightly_negative_distribution_is_clipped_with_a_warning(cpu):
    assert "negative" in draw(cpu, DWARF, f"{HALO},", 100).stderr


@pytest.mark.parametrize(
    ("options", "is_negative"),
    [
        ("profile: hernquist, anisotropy_radius: 0.21", False),
        ("profile: hernquist, anisotropy_radius: 0.19", True),
        ("profile: plummer, radius: 1, anisotropy_radius: 0.76", False),
        ("profile: plummer, radius: 1, anisotropy_radius: 0.72", True),
        (f"{DWARF}, anisotropy: -0.3", False),
        ("profile: zhao, slopes: [2, 5, 0.1], mass: 0.001, radius: 0.25, equilibrium_in: [halo]", False),
    ],
)
def test_the_distribution_turns_negative_at_the_known_limits(cpu, options, is_negative):
    message = cpu(f"{{units: galactic, stages: [init: {{bodies: 100, {options}}}, {HALO}, write]}}", status=None).stderr
    assert ("negative" in message) == is_negative


def test_a_clearly_negative_distribution_is_refused(cpu):
    message = cpu.refuses("stages: [init: {name: stars, anisotropy: 0.5}, write]")
    assert "stars" in message
    assert "negative" in message


def test_a_heavy_disc_rotates_in_its_centre(run):
    draw(run, """profile: galaxy, mass: 40, disc_mass: 5, radius: 3, disc_height: 0.5, toomre_q: 1.3, bulge_mass: 0,
                 halo_radius: 30, star_share: 1""", bodies=300000)  # fmt: skip
    x, y, _, vx, vy, _ = states(snapshots()[0]).T
    R = np.hypot(x, y)
    rings = [abs(R - radius) < 0.25 for radius in (0.5, 1, 2, 3, 6)]
    assert [((x * vy - y * vx) / R)[ring].mean() for ring in rings] == pytest.approx([36, 56, 88, 112, 152], abs=5)
    assert [((x * vx + y * vy) / R)[ring].std() for ring in rings] == pytest.approx([91, 90, 83, 75, 50], abs=3)


def test_check_warns_of_stars_that_will_collapse_in_their_halo():
    Path("p.yaml").write_text((ROOT / "pipelines/dwarf.yaml").read_text())
    assert "equilibrium" not in treefall("check", "p.yaml").stderr
    Path("p.yaml").write_text(Path("p.yaml").read_text().replace("equilibrium_in: [halo], ", ""))
    warnings = treefall("check", "p.yaml").stderr
    assert "stars starts far from equilibrium" in warnings
    assert "halo starts" not in warnings


@slow
def test_stars_in_equilibrium_with_a_live_halo_stay_put_and_bound(run):
    run(ROOT / "pipelines/dwarf.yaml", "--set", "time.end=300 Myr")
    table = diagnostics(name="component_stars")
    assert table["radius_50"] == pytest.approx(table["radius_50"][0], rel=0.05)
    assert table["bound_fraction"].min() > 0.99
