"""Pipelines that are dicts, as YAML. Their arrays become input files, so all that init does for a file holds."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ._arrays import on_host
from ._errors import BadInput
from ._units import UNITS, in_unit, is_quantity, is_sky_coordinate, observed, spell

DIMENSIONS = {"Coordinates": "length", "Velocities": "velocity", "Masses": "mass", "Softening": "length"}
STANDARD = (*DIMENSIONS, "ParticleIDs", "ParticleTypes")


def plain(value: Any) -> Any:
    if is_quantity(value):
        return spell(value)
    if is_sky_coordinate(value):
        return observed(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.float32):
        return float(str(value))
    if callable(value):
        raise BadInput(f"a pipeline gives a stage of yours by its name, as text, and found {value!r}")
    return on_host(value, f"the {type(value).__name__} in the pipeline").tolist()


def with_proper_motions(value: Any, key: object = None) -> Any:
    """Only its key tells a proper motion from a pattern speed."""
    if isinstance(value, Mapping):
        return {name: with_proper_motions(item, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_proper_motions(item) for item in value]
    is_proper_motion = str(key).endswith(("pm_ra_cosdec", "pm_dec")) and is_quantity(value)
    return in_unit(value, "mas/yr", str(key)) if is_proper_motion else value


def to_yaml(value: Any, key: str | None = None) -> str:
    """JSON is YAML."""
    return json.dumps(with_proper_motions(value, key), default=plain, ensure_ascii=False)


def overrides(values: Mapping[str, Any] | None) -> list[str]:
    """As --set takes them."""
    if not isinstance(values or {}, Mapping):
        raise BadInput('set takes a dict, such as {"time.end": 2}')
    return [
        f"{key}={value if isinstance(value, str) else to_yaml(value, key)}" for key, value in (values or {}).items()
    ]


def take_arrays(given: Any, options: dict[str, Any]) -> dict[str, NDArray[Any]]:
    """Checks them, and gives the options of an init what their units and their names imply."""
    if not isinstance(given, Mapping) or not {"Coordinates", "Velocities"} <= given.keys():
        raise BadInput("init.arrays must be a dict with Coordinates and Velocities, and usually Masses")
    has_units = any(is_quantity(given.get(name)) for name in DIMENSIONS)
    arrays = {}
    for name, values in given.items():
        if not isinstance(name, str) or not name.replace("-", "_").isidentifier():
            raise BadInput(f"init.arrays: {name!r} cannot name a dataset")
        for standard in STANDARD:
            if name != standard and name.lower().rstrip("es") == standard.lower().rstrip("es"):
                raise BadInput(f"init.arrays: {name} would be a column of your own. Did you mean {standard}?")
        if has_units and name in DIMENSIONS:
            unit = UNITS[DIMENSIONS[name]]
            if options.setdefault(f"{DIMENSIONS[name]}_unit", f"1 {unit}") != f"1 {unit}":
                raise BadInput(f"init.{DIMENSIONS[name]}_unit cannot go with arrays that have units")
            values = in_unit(values, unit, f"init.arrays.{name}")
        arrays[name] = on_host(values, f"init.arrays.{name}")
    count = len(np.atleast_1d(arrays["Coordinates"]))
    for name, values in arrays.items():
        if values.ndim == 0 and name in ("Masses", "Softening", "ParticleTypes"):
            values = arrays[name] = np.full(count, values)
        wanted = (count, 3) if name in ("Coordinates", "Velocities") else (count,)
        if values.shape[: None if name in STANDARD else 1] != wanted:
            raise BadInput(f"init.arrays.{name}: expected the shape {wanted}, and found {values.shape}")
        if name in DIMENSIONS:
            arrays[name] = values.astype(np.float64, copy=False)
    if not np.isin(arrays.setdefault("ParticleTypes", np.ones(count, np.int8)), range(1, 6)).all():
        raise BadInput("init.arrays.ParticleTypes must be from 1 to 5")
    if np.any(arrays.get("ParticleIDs", 0) % 1):
        raise BadInput("init.arrays.ParticleIDs must be whole numbers")
    if "Softening" in arrays:
        options.setdefault("softening_from", "Softening")
    if carried := [name for name in arrays if name not in STANDARD]:
        options.setdefault("carry", carried)
    return arrays


def name_after_contents(arrays: dict[str, NDArray[Any]]) -> str:
    """A resume compares the names of input files, and so notices other arrays."""
    digest = hashlib.sha256()
    for name, values in sorted(arrays.items()):
        digest.update(name.encode())
        digest.update(np.ascontiguousarray(values).reshape(-1).view(np.uint8).data)
    return f"arrays_{digest.hexdigest()[:16]}"


def write_arrays(arrays: dict[str, NDArray[Any]], path: Path) -> None:
    types = arrays["ParticleTypes"]
    present = np.unique(types)
    if len(present) > 1:  # so that the IDs are the rows of the arrays, from 1
        arrays = {"ParticleIDs": np.arange(1, len(types) + 1), **arrays}
    with h5py.File(path, "w") as file:
        file.create_group("Header").attrs["Time"] = 0.0
        for kind in present:
            rows = types == kind if len(present) > 1 else slice(None)
            for name in sorted(arrays.keys() - {"ParticleTypes"}):
                file[f"PartType{int(kind)}/{name}"] = arrays[name][rows]


def with_files(pipeline: Mapping[str, Any], directory: Path, is_resuming: bool) -> dict[str, Any]:
    """The same pipeline, with each init's arrays in a file of that directory. A resume needs only its name."""
    stages = pipeline.get("stages")
    if not isinstance(stages, list | tuple):
        return dict(pipeline)
    stages = list(stages)
    for number, stage in enumerate(stages):
        if not (isinstance(stage, Mapping) and isinstance(stage.get("init"), Mapping) and "arrays" in stage["init"]):
            continue
        options = dict(stage["init"])
        if "file" in options:
            raise BadInput("init.arrays cannot be given together with file")
        arrays = take_arrays(options.pop("arrays"), options)
        options["file"] = directory / name_after_contents(arrays)
        if not is_resuming:
            write_arrays(arrays, options["file"])
        stages[number] = {**stage, "init": options}
    return {**pipeline, "stages": stages}
