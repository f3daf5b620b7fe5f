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
    if value.unit.is_equivalent("mas/yr"):
        raise BadInput(f"{value} is a proper motion. Give a pattern speed in km/s/kpc")
    spellings = {unit: unit for unit in UNITS.values()} | {"km/s/kpc": "km / (s kpc)"}
    for text, unit in spellings.items():
        if value.unit.is_equivalent(unit):
            return f"{float(value.to_value(unit))!r} {text}"
        if (h := littleh_in(value.unit)) is not None and (value.unit * h).is_equivalent(unit):
            return f"{float((value * h).to_value(unit))!r} {text}/h"
    raise BadInput(f"{value} is no length, mass, velocity, time or angle")


def littleh_in(unit: Any) -> Any:
    return next((base for base in unit.bases if base.name == "littleh"), None)


def is_sky_coordinate(value: Any) -> bool:
    coordinates = sys.modules.get("astropy.coordinates")
    return coordinates is not None and isinstance(value, coordinates.SkyCoord)


def observed(place: Any) -> dict[str, Any]:
    """A SkyCoord as the option of that name."""
    rates = place.data.differentials.get("s")
    if not place.isscalar or len(place.data.components) < 3 or rates is None or len(rates.components) < 3:
        raise BadInput("observed takes one SkyCoord, with a distance, proper motions and a radial velocity")
    icrs = place.icrs
    motions = {name: float(getattr(icrs, name).to_value("mas/yr")) for name in ("pm_ra_cosdec", "pm_dec")}
    return {name: spell(getattr(icrs, name)) for name in ("ra", "dec", "distance", "radial_velocity")} | motions
