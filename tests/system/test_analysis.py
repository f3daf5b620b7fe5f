"""The analyse and render stages, and the forms that snapshots can take."""

import re
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from matplotlib.image import imread

from support import ROOT, diagnostics, direct_sum, read, slow, snapshots, treefall, vectors, write_bodies


def unbind(x, v, mass, frame, softening):
    mass = mass.copy()
    while True:
        lost = (mass > 0) & (((v - frame) ** 2).sum(axis=1) / 2 + direct_sum(x, mass, softening, range(len(x)))[1] > 0)
        mass[lost] = 0
        frame = mass @ v / mass.sum()
        if not lost.any():
            return mass, frame


def test_a_remnant_is_found_in_its_stream(run):
    core = "bodies: 1200, mass: 0.4, radius: 0.3, virial_ratio: 2.5, position: [20, 0, 0], velocity: [0, 9, 0]"
    run(f"stages: [init: {{{core}}}, write]", output="core")
    rng = np.random.default_rng(1)
    angle = rng.uniform(-2.5, 2.5, 1800)
    ring = np.stack([np.cos(angle), np.sin(angle), 0 * angle], axis=1)
    x = np.vstack([read(snapshots("core")[0], "Coordinates"), 20 * ring + rng.normal(0, 0.5, (1800, 3))])
    v = np.vstack([read(snapshots("core")[0], "Velocities"), 9 * np.cross([0, 0, 1], ring)])
    mass = np.full(3000, 1 / 3000)
    # The two files' IDs alternate, so neither's rows are adjacent.
    write_bodies("torn.hdf5", x, v, mass, ids=2 * rng.permutation(3000))
    write_bodies("other.hdf5", rng.normal(size=(500, 3)) - 40, ids=2 * np.arange(500) + 1)
    run("""
stages: [init: {name: other, file: other.hdf5}, init: {name: torn, file: torn.hdf5}, init,
         tree, force: {softening: 0.02}, analyse: {percent: [0.55, 25, 100]}]
""")
    row = diagnostics(name="component_torn")[0]
    centre = vectors(row, "centre")
    bound, frame = unbind(x, v, mass, [0, 9, 0], 0.02)
    r = np.linalg.norm(x - centre, axis=1)
    assert centre == pytest.approx([20, 0, 0], abs=0.15)
    assert 0.15 < bound.sum() < 0.36
    assert (row["bound_mass"], row["bound_fraction"]) == pytest.approx([bound.sum()] * 2, rel=0.01)
    assert vectors(row, "bound_velocity") == pytest.approx(frame, abs=0.01)
    assert row["bound_radius_50"] == pytest.approx(np.median(r[bound > 0]), rel=0.015)
    assert [row["radius_055"], row["radius_25"], row["radius_100"]] == pytest.approx(
        np.sort(r)[[16, 749, -1]], rel=0.02
    )
    assert vectors(diagnostics(name="component_other")[0], "centre") == pytest.approx([-40] * 3, abs=0.6)
    assert sorted(path.name for path in Path("out").glob("comp*")) == ["component_other.csv", "component_torn.csv"]


def test_the_radii_of_a_moving_plummer_sphere_without_a_name(run):
    run("stages: [init: {bodies: 1e5, position: [1e6, 0, 5], velocity: [0, -30, 0]}, analyse]")
    row = diagnostics(name="component_all")[0]
    assert vectors(row, "centre") == pytest.approx([1e6, 0, 5], abs=0.06)
    assert vectors(row, "bound_velocity") == pytest.approx([0, -30, 0], abs=1e-3)
    assert [row[f"radius_{p}"] for p in (10, 50, 90)] == pytest.approx([0.308678, 0.768571, 2.183670], rel=0.016)
    assert row["bound_fraction"] > 0.999


def test_odd_components_have_finite_rows(run):
    run("""
stages:
  - init: {name: one, bodies: 1, position: [3, 0, 0], velocity: [1, 0, 0]}
  - init: {name: dust, bodies: 2e4, tracers: true, position: [0, 7, 0]}
  - init: {name: hot, bodies: 300, profile: cube, virial_ratio: 1e6}
  - analyse
""")
    one, dust, hot = (diagnostics(name=f"component_{name}")[0] for name in ("one", "dust", "hot"))
    assert (one["centre_x"], one["velocity_x"], one["bound_mass"], one["radius_90"]) == (3, 1, 1, 0)
    assert (dust["centre_y"], dust["radius_50"], dust["bound_mass"]) == pytest.approx((7, 0.77, 0), abs=0.08)
    assert hot["bound_fraction"] == 0
    assert np.isfinite([*one, *dust, *hot]).all()


def test_analysis_and_pictures_do_not_change_the_trajectory(run):
    pipeline = """
time: {end: 0.5, step: 0.125}
stages: [init: {bodies: 2000}, tree, force: {softening: 0.01}, integrate: {levels: 6}, MORE write]
"""
    run(pipeline.replace("MORE", ""), output="bare")
    run(pipeline.replace("MORE", "analyse: {every: 0.125}, render: {every: 0.25, pixels: 50},"))
    assert np.array_equal(read(snapshots()[-1], "Velocities"), read(snapshots("bare")[-1], "Velocities"))


def lightness(path):
    """Oklab's, from 0 to 1, with the rows going upwards."""
    rgb = imread(path)[::-1].astype(float)
    linear = np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    cones = [[0.4122215, 0.5363325, 0.0514460], [0.2119035, 0.6806995, 0.1073970], [0.0883025, 0.2817188, 0.6299787]]
    return np.cbrt(linear @ np.transpose(cones)) @ [0.2104543, 0.7936178, -0.0040720]


def test_lightness_is_linear_in_the_logarithm_of_the_surface_density(run):
    run("""
stages:
  - init: {bodies: 5e4, position: [1, 0, 0], mass: 2}
  - init: {bodies: 5e3, position: [-1, 9, 2], type: 3, radius: 0.3}
  - init: {bodies: 5e3, type: 2, mass: 50}
  - write: {types: [1, 3]}
  - render: {types: [1, 3], width: 8, pixels: [80, 60], centre: [0.5, 0, 1], rotation: [-90, 0, 0], smoothing: 0,
             peak: 5, decades: 3}
""")
    x, mass = read(snapshots()[0], "Coordinates"), read(snapshots()[0], "Masses")
    density = np.histogram2d(x[:, 2] - 1, x[:, 0] - 0.5, (60, 80), [(-3, 3), (-4, 4)], weights=mass)[0] / 0.01
    found, shown = lightness("out/frame_0000.png"), density > 5 * 10**-2.5
    assert found[shown] == pytest.approx(0.12 + 0.86 * (1 + np.log10(density[shown] / 5) / 3), abs=0.012)
    assert (found[density == 0] == 0).all()
    assert density.max() > 2


def test_the_scale_stays_fixed_and_the_bar_has_its_length(run):
    run("""
units: galactic
time: {end: 20 Myr, step: 1 Myr}
stages:
  - init: {bodies: 3e4, radius: 1 kpc, virial_ratio: 30}
  - tree
  - force: {softening: 0.3}
  - integrate
  - render: {width: 30 kpc, pixels: 300}
  - render: {name: fitted, pixels: 100}
""")
    first, last = lightness("out/frame_0000.png"), lightness("out/frame_0001.png")
    assert first[100:200, 100:200].max() == pytest.approx(0.98, abs=0.01)
    assert last[100:200, 100:200].max() < 0.8
    assert (first[6:8, :100] > 0.999).sum(axis=1).tolist() == [50, 50]  # 5 kpc
    assert not np.array_equal(first[-20:, :100] > 0.999, last[-20:, :100] > 0.999)  # the time
    assert imread("out/fitted_0001.png").shape == (100, 100, 3)


def test_tracers_show_by_number(run):
    pipeline = "stages: [init, init: {tracers: true, type: 2}, render: {types: 2, pixels: 40, width: 3}]"
    assert "first frame of render is empty" in run(pipeline).stderr
    assert lightness("out/frame_0000.png").max() == 0
    run(pipeline, "--set", "render.weight=number", output="counted")
    assert lightness("counted/frame_0000.png")[20, 20] > 0.9


SERIES = """
time: {end: 1, step: 0.125}
stages:
  - init: {bodies: 5000}
  - init: {bodies: 700, type: 3, seed: 2}
  - init: {bodies: 300, type: 4, seed: 3}
  - external: {profile: plummer}
  - integrate
  - write: {name: stars, types: [1, 4], every: 0.25, precision: float32, compression: 4, fields: potential}
  - write: {fields: potential}
"""


def test_chosen_types_at_their_own_cadence_compressed_and_in_float32(run):
    run(SERIES)
    assert (len(snapshots()), len(list(Path("out").glob("stars_*.hdf5")))) == (2, 5)
    with h5py.File("out/stars_0004.hdf5") as some, h5py.File(snapshots()[-1]) as whole:
        assert list(some["Header"].attrs["NumPart_Total"]) == [0, 5000, 0, 0, 300, 0]
        assert "PartType3" not in some
        for name in (f"PartType{t}/{n}" for t in (1, 4) for n in whole["PartType1"]):
            assert some[name].compression == "gzip"
            assert some[name].dtype == (np.uint64 if "IDs" in name else np.float32)
            assert np.array_equal(some[name][:], whole[name][:].astype(some[name].dtype))
    assert Path("out/stars_0004.hdf5").stat().st_size < 0.5 * snapshots()[-1].stat().st_size
    assert "missing" not in run(SERIES, "--set", "time.end=1.25", "--set", "stars.precision=float64").stderr
    index = Path("out/stars.xmf2").read_text()
    assert re.findall(r'Precision="(.)"[^>]*>stars_000(.).hdf5:/PartType4/Coord', index) == [
        *zip("444448", "012345", strict=True)
    ]
    assert "type 4: 300" in treefall("info", "out/stars_0004.hdf5").stdout


def test_compression_keeps_the_values_on_any_number_of_threads(cpu):
    """Coordinates take five chunks, of which the last is not full."""
    pipeline = "stages: [init: {bodies: 200001}, write, write: {name: packed, compression: 1}]"
    for threads in (1, 3):
        cpu(pipeline, "--threads", threads, output=f"on_{threads}")
    packed, plain = Path("on_3/packed_0000.hdf5"), snapshots("on_3")[0]
    for name in ("Coordinates", "Velocities", "Masses", "ParticleIDs"):
        assert np.array_equal(read(packed, name), read(plain, name))
    assert packed.stat().st_size == Path("on_1/packed_0000.hdf5").stat().st_size < 0.8 * plain.stat().st_size


@pytest.mark.parametrize(
    ("stages", "words"),
    [
        ("write, write", "a second write stage needs a name"),
        ("write, write: {name: snapshot}", "is taken"),
        ("write, write: {name: snapshots}", "is taken"),
        ("render: {name: frame}, render", "is taken"),
        (f"write, write: {{name: {'a' * 25}}}", "at most 24 characters"),
        ("write: {types: [2, 3]}", "no bodies of these types"),
        ("render: {pixels: [1, 2, 3]}", "one whole number, or two"),
        ("analyse: {percent: [50, 101]}", "must be at most 100"),
    ],
)
def test_refusals(cpu, stages, words):
    assert words in cpu.refuses(f"stages: [init, {stages}]")


@slow
def test_the_shipped_jobs_run_and_are_plotted(run):
    run(ROOT / "pipelines/binary.yaml", output="binary")
    assert abs(diagnostics("binary")["energy_error"]).max() == pytest.approx(1.0525e-4, rel=1e-3)
    run(ROOT / "pipelines/merger.yaml", "--set", "all.bodies=1500", "--set", "time.end=0.5 Gyr", output="merger")
    apart = vectors(diagnostics("merger", "component_first"), "centre") - vectors(
        diagnostics("merger", "component_second"), "centre"
    )
    assert np.linalg.norm(apart, axis=1)[[0, 4]] == pytest.approx([120, 20], abs=15)
    run(ROOT / "pipelines/stream.yaml", "--set", "all.bodies=500", output="stream")
    dwarf = diagnostics("stream", "component_dwarf")[-1]
    assert 0.1 < dwarf["bound_fraction"] < 0.8
    assert vectors(dwarf, "centre") == pytest.approx([18, 0, 10], abs=6)
    run(ROOT / "pipelines/collapse.yaml", "--set", "all.bodies=500", output="coll$ap$e")
    assert diagnostics("coll$ap$e")["virial_ratio"][-32:].mean() == pytest.approx(1.1, abs=0.15)
    subprocess.run(
        [sys.executable, ROOT / "scripts/plot_runs.py", "binary", "merger", "stream", "coll$ap$e"], check=True
    )
    assert imread("runs.png").shape[:2] == (1100, 1600)


def test_a_stage_whose_name_is_in_files_keeps_it(cpu):
    cpu(SERIES)
    assert "write.name was stars" in cpu(SERIES, "--set", "stars.name=suns", status=2).stderr
    pipeline = "stages: [init: {name: a}, init: {name: b, seed: 2}, analyse]"
    cpu(pipeline, output="two")
    assert "name was a, and is now unset" in cpu(pipeline, "--set", "a.name=null", output="two", status=2).stderr


def test_a_kind_means_its_only_stage_without_a_name(cpu):
    cpu(SERIES, "--set", "write.every=0.5")
    assert (len(snapshots()), len(list(Path("out").glob("stars_*.hdf5")))) == (3, 5)


@pytest.mark.parametrize(("distance", "mass"), [(20, 0.05), (20, 0.001), (2, 0.05), (200, 0.3)])
def test_a_tight_pair_does_not_capture_the_centre(run, distance, mass):
    run("stages: [init: {bodies: 1000}, write]", output="sphere")
    x = np.vstack([read(snapshots("sphere")[0], "Coordinates"), [[distance, 0, 0], [distance + 1e-4, 0, 0]]])
    masses = np.array([0.001] * 1000 + [mass] * 2)
    write_bodies("in.hdf5", x, mass=masses)
    run("stages: [init: {file: in.hdf5}, tree, force: {softening: 1e-4}, analyse]")
    table = diagnostics(name="component_all")
    assert np.linalg.norm(vectors(table, "centre")) < 0.15
    radii = np.linalg.norm(x, axis=1)
    half = np.sort(radii)[np.searchsorted(np.cumsum(masses[np.argsort(radii)]), masses.sum() / 2)]
    assert table["radius_50"] == pytest.approx(half, rel=0.1)


def test_coincident_bodies_without_a_force_stage_get_advice_that_works(cpu):
    write_bodies("in.hdf5", [[0, 0, 0], [0, 0, 0], [1, 0, 0]])
    assert "add tree and force before it" in cpu.refuses("stages: [init: {file: in.hdf5}, analyse]")
    cpu("stages: [init: {file: in.hdf5}, tree, force: {softening: 0.1}, analyse]")


def test_a_table_of_an_earlier_release_keeps_its_columns(cpu):
    pipeline = "{time: {end: 0.002}, stages: [init: {bodies: 50}, analyse: {every: 0.001}]}"
    cpu(pipeline, "--set", "time.end=0.001")
    table = Path("out/component_all.csv")
    table.write_text("".join(line.rsplit(",", 3)[0] + "\n" for line in table.read_text().splitlines()))
    cpu(pipeline)
    assert diagnostics(name="component_all").dtype.names[-1] == "radius_90"
    assert diagnostics(name="component_all")["time"].tolist() == [0, 0.001, 0.002]
