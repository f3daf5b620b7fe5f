"""Writes the fuzzers' first inputs, with the writers of the system tests: make_seeds.py DIRECTORY"""

import itertools
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "system"))

from formats import TABLES, cylspline, gadget_binary, multipole, nemo, random_bodies, table, tipsy
from support import ROOT

few = random_bodies(1, [1, 2, 1, 0, 1, 0])
families = random_bodies(1, [1, 2, 0, 0, 1, 0])
pipelines = [path.read_bytes() for path in [*ROOT.glob("pipelines/*.yaml"), *ROOT.glob("data/*/pipeline.yaml")]]
seeds = {
    "agama": [
        multipole(lambda r: -1 / (1 + r), [1, 2, 4, 8], quadrupole=0.1).encode(),
        cylspline(lambda R, z: -1 / (1 + R * R + z * z) ** 0.5, [0, 1, 2, 3], [0, 1, 2]).encode(),
        b"[Potential]\ntype=Evolving\ninterpLinear=true\nTimestamps\n0 b\n1 c\n\0[Potential]\ntype=NFW\ncenter=d\n"
        b"rotation=[[0, 1], [1, 2]]\norientation=1,2,3\nscale=1,2\n\0[Potential x]\ntype=UniformAcceleration\nfile=d\n"
        b"[Potential y]\nfile=b\n\0# t\n0 1 2 3\n1 2 3 4\n3 0 0 0\n",
    ],
    "gadget_binary": [
        gadget_binary(few, *form, types=types)
        for *form, types in itertools.product("<>", [False, True], ["f4", "f8"], [None, 6])
    ],
    "nemo": [2 * nemo(few, *form) for form in itertools.product("<>", ["f4", "f8"], [False, True])],
    "tipsy": [tipsy(families, order, ids=ids) for order in "<>" for ids in (None, "i4", "u8")]
    + [tipsy(families, velocity="f8")],
    "table": [
        *(table(few, **form) for form in TABLES.values()),
        b"x,y,z,vx,vy,vz,m,[Fe/H],n\n1,2,3,4,5,6,7,-1.5,8\n1,2,3,4,5,6,7,NA,-9\n",
        b"# %ECSV 1.0\n# ---\n# datatype:\n# - {name: n, datatype: int8}\nx y z vx vy vz m FeH n\n1 2 3 4 5 6 7 8 9",
        table(few, top="# %ECSV 1.0\n# ---\n# datatype:\n# - name: x\n#   unit: pc\nm x y[kpc] z[pc] vx vy vz"),
    ],
    "pipeline": [
        *pipelines,
        b"model: vegetation\0grow.precipitation=[[0, 1 mm/day], [2, 3]]",
        *(text + b"\0all.softening.2=[1, {a: 2}]" for text in pipelines),
        b"x-a: &a {mass: 2,5}\nStages:\n\t- init: {<<: [*a], file: /dev/null, columns: [m, x]}\n  - write:\r\n",
        b"units: {length: pc, mass: 10^9 M_sol, velocity: km/s}\ncheckpoint: {every: 3 steps}\ntime: {end: 1}\n"
        b"stages: [init: {placed_at: 2 Myr}, external: {centre: [[0, 1, 2, 3], [1, 2, 3, 4]]}, integrate]",
    ],
    "words": [b"-1.25d+3 kpc", b"9007199254740993", b"2-12:00:00", b"a.b=[1,2],'x,y'", b"a,time\n1,2\n", b"1e10 M_sol"],
}
for target, inputs in seeds.items():
    directory = Path(sys.argv[1], target)
    directory.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(inputs):
        (directory / f"seed_{number}").write_bytes(data)
