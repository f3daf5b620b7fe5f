"""Gravity and N-body runs on a GPU or a CPU. docs/python.md is the manual."""

from ._errors import BadInput, Failure, Stopped
from ._fields import Fields
from ._results import Catalogue, Run, Snapshot, open, plot
from ._simulation import Simulation, run
from ._solver import Field, Solver, gravity
from ._stages import Option, Step, observer, potential, stage

__all__ = [
    "BadInput",
    "Catalogue",
    "Failure",
    "Field",
    "Fields",
    "Option",
    "Run",
    "Simulation",
    "Snapshot",
    "Solver",
    "Step",
    "Stopped",
    "gravity",
    "observer",
    "open",
    "plot",
    "potential",
    "run",
    "stage",
]
