"""astropy's quantities. It is never imported here: whoever has a quantity has done that."""

import sys
from typing import Any

from ._errors import BadInput

# As a pipeline spells them too.
UNITS = {"length": "kpc", "mass": "Msun", "velocity": "km/s", "time": "Myr"}


def is_quantity(value: Any) -> bool:
    units = sys.modules.get("astropy.units")
    return units is not None and isinstance(getattr(value, "unit", None), units.UnitBase)


def in_unit(value: Any, unit: Any, name: str) -> Any:
    if not is_quantity(value):
        raise BadInput(f"{name} needs a unit, since other values have one")
    units = sys.modules["astropy.units"]
    if getattr(value, "mask", None) is not None and value.mask.any():
        raise BadInput(f"{name}: some values are masked")
    try:
        return units.Quantity(value).to_value(unit)
    except units.UnitsError as error:
        raise BadInput(f"{name}: {error}") from error


def spell(value: Any) -> Any:
    """A quantity as a pipeline takes it. An angle is in degrees, and has no unit there."""
    if value.ndim > 0:
        return [spell(item) for item in value]
    for unit in ("", "deg"):
        if value.unit.is_equivalent(unit):
            return float(value.to_value(unit))
    if value.unit.is_equivalent("mas/yr"):  # a proper motion or a pattern speed
        raise BadInput(
            f"{value} is ambiguous: give a proper motion as a number of mas/yr, and a pattern speed in km/s/kpc"
        )
    for unit in (*UNITS.values(), "km/s/kpc"):
        if value.unit.is_equivalent(unit):
            return f"{float(value.to_value(unit))!r} {unit}"
    raise BadInput(f"{value} is no length, mass, velocity, time or angle")
