"""Writers of other codes' formats, made from their descriptions and without treefall's help."""

import struct

import h5py
import numpy as np


def random_bodies(seed, counts):
    rng = np.random.default_rng(seed)
    n = sum(counts)
    return {
        "kind": np.repeat(np.arange(6), counts),
        "Coordinates": rng.normal(size=(n, 3)).astype("f4"),
        "Velocities": rng.normal(size=(n, 3)).astype("f4"),
        "Masses": np.where(np.repeat(np.arange(6), counts) == 2, 0.5, rng.random(n)).astype("f4"),
        "ParticleIDs": rng.permutation(3 * n)[:n],
    }


def gadget4_header(counts, order, parts, time, cosmology):
    masses = [0.5 * (kind == 2) for kind in range(len(counts))]
    form = f"{order}{2 * len(counts)}q{len(counts) + 3}di4x2q"
    return struct.pack(form, *counts, *counts, *masses, time, *cosmology[:2], parts, 0, 0)


def gadget_binary(
    bodies,
    order="<",
    labels=False,
    real="f4",
    integer="u4",
    parts=0,
    time=1.25,
    cosmology=(0, 0, 0),
    types=None,
    **more,
):
    """Type 2 has its mass in the header. The cosmology is the redshift, the box and Omega0.

    With a number of `types` the header is GADGET-4's. `more` adds blocks, replaces them, or if empty removes them.
    """
    counts = np.bincount(bodies["kind"], minlength=types or 6)
    if types:
        header = gadget4_header(counts, order, parts, time, cosmology)
    else:
        header = struct.pack(f"{order}6i6ddd", *counts, 0, 0, 0.5, 0, 0, 0, time, cosmology[0])
        header = (header.ljust(124, b"\0") + struct.pack(f"{order}idd", parts, *cosmology[1:])).ljust(256, b"\0")
    blocks = {
        b"HEAD": header,
        b"POS ": bodies["Coordinates"].astype(order + real).tobytes(),
        b"VEL ": bodies["Velocities"].astype(order + real).tobytes(),
        b"ID  ": bodies["ParticleIDs"].astype(order + integer).tobytes(),
        b"MASS": bodies["Masses"][bodies["kind"] != 2].astype(order + real).tobytes(),
    } | {name.ljust(4).encode(): data for name, data in more.items()}

    def record(data):
        return struct.pack(f"{order}I", len(data)) + data + struct.pack(f"{order}I", len(data))

    def label(name, data):
        return record(name + struct.pack(f"{order}I", len(data) + 8)) if labels else b""

    return b"".join(label(name, data) + record(data) for name, data in blocks.items() if data)


def tipsy(bodies, order=">", pad=0, position="f4", velocity="f4", ids=None):
    """Types 0, 1 and 4 are gas, dark and star. `ids` is the type of Bonsai's."""
    counts = np.bincount(bodies["kind"], minlength=5)[[0, 1, 4]]
    data = struct.pack(f"{order}d5i", 1.25, counts.sum(), 3, *counts)
    data += b"" if pad is None else struct.pack(f"{order}i", 2 if ids == "u8" else pad)
    for kind, more in [(0, 5), (1, 2), (4, 4)]:
        own = {name: values[bodies["kind"] == kind] for name, values in bodies.items()}
        fields = [("Masses", "f4", ()), ("Coordinates", position, 3), ("Velocities", velocity, 3)]
        fields += [
            ("rest", "f4", (more - (int(ids[1]) // 4 if ids else 0),)),
            *([("ParticleIDs", ids, ())] if ids else []),
        ]
        records = np.zeros(len(own["kind"]), [(name, order + form, shape) for name, form, shape in fields])
        for name in records.dtype.names:
            records[name] = own.get(name, -own["Masses"][:, None])
        data += records.tobytes()
    return data


def write_hdf5(path, bodies, **groups):
    with h5py.File(path, "w") as f:
        for kind in np.unique(bodies["kind"]):
            for name in bodies.keys() - {"kind"}:
                f[f"PartType{kind}/{name}"] = bodies[name][bodies["kind"] == kind]
        for group, attributes in groups.items():
            f.require_group(group).attrs.update(attributes)


def nemo_item(name, value, order="<"):
    """A dict is a set, and anything else is made an array."""
    single, array = (struct.pack(f"{order}H", magic) for magic in (0x0992, 0x0B92))
    if isinstance(value, dict):
        items = b"".join(nemo_item(*item, order) for item in value.items() if item[1] is not None)
        return single + b"(\0" + name.encode() + b"\0" + items + single + b")\0"
    value = np.asarray(value)
    letter = {"f4": b"f", "f8": b"d", "i4": b"i", "i8": b"l", "u1": b"c", "f2": b"h"}[value.dtype.str[1:]]
    extents = struct.pack(f"{order}{value.ndim + 1}i", *value.shape, 0) if value.ndim else b""
    head = (array if value.ndim else single) + letter + b"\0" + name.encode() + b"\0" + extents
    return head + value.astype(value.dtype.newbyteorder(order)).tobytes()


def nemo(bodies, order="<", real="f4", phase_space=True, time=1.25, **more):
    """One snapshot. `more` adds items to its particles, replaces them, or with None removes them."""
    x, v, mass = (bodies[name].astype(real) for name in ("Coordinates", "Velocities", "Masses"))
    places = {"PhaseSpace": np.stack([x, v], axis=1)} if phase_space else {"Velocity": v, "Position": x}
    snapshot = {
        "Parameters": {"Nobj": np.int32(len(x)), "Time": None if time is None else np.array(time, real)},
        "Particles": {"CoordSystem": np.int32(66306), "Mass": mass, **places, **more},
    }
    return nemo_item("History", np.frombuffer(b"a test\0", "u1"), order) + nemo_item("SnapShot", snapshot, order)


def table(bodies, top="m x y z vx vy vz", row="{}", between=" ", number=repr, newline="\n", end="\n", encoding="utf-8"):
    """`row` holds the seven numbers at its {}."""
    values = np.column_stack([bodies["Masses"], bodies["Coordinates"], bodies["Velocities"]]).tolist()
    text = "\n".join([top, *(row.format(between.join(map(number, numbers))) for numbers in values)]) + end
    return text.replace("\n", newline).encode(encoding)


def with_comma(value):
    return repr(value).replace(".", ",")


TABLES = {
    "plain": {},
    "commented header": {"top": "# m x y z vx vy vz", "end": ""},
    "numpy": {"top": "# columns: mass, x, y, z, v_x, v_y, v_z", "number": "{:.18e}".format},
    "numbered names": {"top": "#1:m 2:x 3:y 4:z 5:vx 6:vy 7:vz"},
    "Excel": {
        "top": "Mass,X,Y,Z,VX,VY,VZ",
        "between": ",",
        "newline": "\r\n",
        "encoding": "utf-8-sig",
        "end": "\n,,,,,,\n",
    },
    "Excel in German": {"top": "sep=;\nm;x;y;z;vx;vy;vz;", "row": "{};", "between": ";", "number": with_comma},
    "Excel's Unicode": {"top": "m\tx\ty\tz\tvx\tvy\tvz", "between": "\t", "number": with_comma, "encoding": "utf-16"},
    "big-endian UTF-16": {"top": "\ufeffm x y z vx vy vz", "encoding": "utf-16-be", "newline": "\r\n"},
    "quoted": {"top": '"m","x","y","z","vx","vy","vz"', "between": ",", "number": lambda v: f'"{with_comma(v)}"'},
    "old Mac": {"newline": "\r", "end": "\n\x1a"},
    "comma and space": {"top": "m, pos_x, pos_y, pos_z, vel_x, vel_y, vel_z", "between": ", "},
    "bars": {"top": "|m|x|y|z|vx|vy|vz|", "row": "| {} |", "between": " | "},
    "pandas": {"top": ",m,x,y,z,vx,vy,vz,note", "row": '7,{},"a, #b"', "between": ","},
    "Fortran": {"row": "  {}  ", "between": "   ", "number": lambda v: f"{v:+.17E}".replace("E", "D")},
    "tabs and spaces": {"top": "m\tx\t\t\ty z\tvx\tvy\tvz", "between": " \t"},
    "titles": {"top": "Run 12 of 2024, by M\xfcller\n0.5\n\n% more\nm x y z vx vy vz\n--- ---", "encoding": "latin-1"},
    "comments": {"row": "{} # one\n\n  ! two\n// three\n \t"},
    "unknown columns": {"top": "x_err m x y z vx vy vz ax", "row": "nan {} n/a"},
    "tabs around text and gaps": {
        "top": "\tname\tm\tx\ty\tz\tvx\tvy\tvz\tage",
        "row": "3\tNGC 104\t{}\t",
        "between": "\t",
    },
    "R": {"top": '"m" "x" "y" "z" "vx" "vy" "vz"', "row": '"1" {}'},
    "counted names": {"top": "# m(1) x(2) y(3) z(4) vx(5) vy(6) vz(7)"},
    "spaces in names": {"top": "Particle mass\tPos x\tPos y\tPos z\tVel x\tVel y\tVel z", "between": "\t"},
}


def rows_of(first, values):
    return "".join("\t".join(repr(float(v)) for v in (x, *row)) + "\n" for x, row in zip(first, values, strict=True))


def multipole(monopole, radii, quadrupole=0):
    """Agama's, of a function of r. The term of l = 2 and m = 0 is a share of it."""
    r, shares = np.array(radii, float), np.array([1, 0, 0, 0, 0, 0, quadrupole, 0, 0])
    slope = (monopole(r * (1 + 1e-6)) - monopole(r * (1 - 1e-6))) / (2e-6 * r)
    return (
        f"[Potential]\ntype=Multipole\ngridSizeR={len(r)}\nlmax=2\nsymmetry=None\nCoefficients\n"
        f"#Phi\n#radius\n{rows_of(r, np.outer(monopole(r), shares))}\n"
        f"#dPhi/dr\n#radius\n{rows_of(r, np.outer(slope, shares))}"
    )


def cylspline(potential, radii, heights):
    """Agama's, of a function of R and z."""
    values = potential(np.array(radii, float)[:, None], np.array(heights, float))
    return (
        f"[Potential]\ntype=CylSpline\ngridSizeR={len(radii)}\ngridSizez={len(heights)}\nmmax=0\nsymmetry=None\n"
        f"Coefficients\n#Phi\n0\t#m\n#R\t" + "\t".join(repr(float(z)) for z in heights) + "\n" + rows_of(radii, values)
    )
