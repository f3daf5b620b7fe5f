"""Users' own stages and potentials."""

import dataclasses
import inspect
import weakref
from collections.abc import Callable, Mapping, Sequence
from ctypes import addressof, c_void_p, create_string_buffer
from types import CodeType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _library as c
from ._arrays import on_host
from ._bodies import Bodies
from ._context import Context, choice, encode
from ._errors import BadInput
from ._pipelines import to_yaml

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclasses.dataclass(frozen=True)
class Option:
    """`kind` is number, length, mass, time, velocity or text. Without a default, a pipeline must give the option.
    The function gets its value in the run's units, which are those of the bounds too."""

    kind: str = "number"
    default: Any = None
    vector: bool = False
    minimum: float = -np.inf
    maximum: float = np.inf


class Step(Bodies):
    """What a stage sees in one call: step["Masses"] gets a column, and step["Masses"] = ... sets it."""

    time: float
    elapsed: float
    """Since the stage's last call; 0 in its first."""
    G: float
    state: dict[str, float]
    """Checkpoints hold this and the next. Both start as zeros."""
    body_state: dict[str, NDArray[np.float64]]


def spell_code(code: CodeType) -> object:
    """Without its lines and its file, which change whenever a notebook's cell is run."""
    constants = [spell_code(value) if isinstance(value, CodeType) else value for value in code.co_consts]
    return (
        code.co_code,
        code.co_names,
        [sorted(map(repr, value)) if isinstance(value, frozenset) else value for value in constants],
    )


@dataclasses.dataclass(frozen=True)
class Kind:
    function: Callable[..., Any]
    role: int
    options: Mapping[str, Option]
    state: Sequence[str] = ()
    body_state: Sequence[str] = ()
    columns: Sequence[str] = ()
    like: Any = None

    def values_of_options(self, call: c.Call) -> dict[str, Any]:
        def value(option: Option, found: c.Value) -> Any:
            if option.kind == "text":
                return found.text.decode()
            return np.array(found.vector) if option.vector else found.number

        return {name: value(option, call.options[k]) for k, (name, option) in enumerate(self.options.items())}

    def add_field(self, bodies: Bodies, call: c.Call) -> None:
        result = self.function(bodies.get("Coordinates", like=self.like), call.time, **self.values_of_options(call))
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise BadInput(f"{self.function.__name__} must return (acceleration, potential)")
        bodies["Acceleration"], bodies["Potential"] = result

    def take_step(self, step: Step, call: c.Call) -> None:
        """The state passes as copies, since an array that the function kept would outlive the run's memory."""
        shape = (call.bodies, len(self.body_state))
        held = np.ctypeslib.as_array(call.body_state, shape) if self.body_state else np.empty(shape)
        step.time, step.elapsed, step.G = call.time, call.elapsed, call.G
        step.state = {name: call.state[k] for k, name in enumerate(self.state)}
        step.body_state = {name: held[:, k].copy() for k, name in enumerate(self.body_state)}
        row = self.function(step, **self.values_of_options(call))
        row = {} if row is None else row
        for what, found, declared in (
            ("state", step.state, self.state),
            ("body_state", step.body_state, self.body_state),
            ("columns", row, self.columns),
        ):
            if not isinstance(found, Mapping) or found.keys() != set(declared):
                raise BadInput(f"{self.function.__name__} declares the {what} {list(declared)}, and gave {found!r}")
        for k, name in enumerate(self.state):
            call.state[k] = float(step.state[name])
        for k, name in enumerate(self.body_state):
            held[:, k] = on_host(step.body_state[name], name)
        for k, name in enumerate(self.columns):
            call.row[k] = float(row[name])

    def version(self) -> bytes:
        """Changes with the function's own code, and with the plain values that it takes from around it."""
        around = inspect.getclosurevars(self.function)
        values = {
            name: value
            for name, value in {**around.globals, **around.nonlocals}.items()
            if isinstance(value, float | int | str)
        }
        return repr((spell_code(self.function.__code__), sorted(values.items()), self.state, self.body_state)).encode()

    def add_to(self, context: Context, name: str) -> None:
        listener, owner = context.listener, weakref.proxy(context)
        message = create_string_buffer(b"it raised an exception")

        def callback(user: object, call: Any) -> int | None:
            step = Step(owner, c_void_p(call.contents.run))
            succeeded = listener.guard(
                self.add_field if self.role == c.POTENTIAL else self.take_step, step, call.contents
            )
            step._run = c_void_p()
            return None if succeeded else addressof(message)

        options = [
            c.Option(
                encode(key),
                choice(f"{name}.{key}", option.kind, c.OPTION_KINDS),
                option.vector,
                None if option.default is None else to_yaml(option.default).encode(),
                option.minimum,
                option.maximum,
            )
            for key, option in self.options.items()
        ]
        described = c.Stage(
            name=encode(name),
            role=self.role,
            call=c.Callback(callback),
            options=(c.Option * (len(options) + 1))(*options),
            version=self.version(),
            state_values=len(self.state),
            values_per_body=len(self.body_state),
            columns=c.texts([encode(column) for column in self.columns]) if self.columns else None,
        )
        context.callbacks.append(described)
        context.check(c.library().treefall_add_stage(context.handle, described))


# By name, so that a notebook's cell can define one anew.
REGISTERED: dict[str, Kind] = {}


def register(role: int, options: Mapping[str, Option] | None, **details: Any) -> Callable[[Function], Function]:
    if any(isinstance(value, str) for value in details.values()):
        raise BadInput("state, body_state and columns are lists of names")

    details |= {key: sorted(details[key]) for key in ("state", "body_state") if key in details}  # kept by position

    def decorate(function: Function) -> Function:
        if not inspect.isfunction(function):
            raise BadInput(f"expected a function that was made with def, and found {function!r}")
        kind = Kind(function, role, dict(options or {}), **details)
        kind.add_to(Context("cpu", 0, None), function.__name__)  # a fault shows now, and spoils no other run
        REGISTERED[function.__name__] = kind
        return function

    return decorate


def stage(
    *,
    options: Mapping[str, Option] | None = None,
    state: Sequence[str] = (),
    body_state: Sequence[str] = (),
    columns: Sequence[str] = (),
) -> Callable[[Function], Function]:
    """Makes function(step, **options) a stage of that name, which may set Coordinates, Velocities and Masses.

    `state` names its numbers, and `body_state` its arrays with a value for each body. With `columns`, the function
    returns a dict of their values, which becomes a row of NAME.csv.
    """
    return register(c.STAGE, options, state=state, body_state=body_state, columns=columns)


def observer(
    *,
    options: Mapping[str, Option] | None = None,
    state: Sequence[str] = (),
    body_state: Sequence[str] = (),
    columns: Sequence[str] = (),
) -> Callable[[Function], Function]:
    """As `stage`, for one that changes no bodies, and so may be added when a run is resumed."""
    return register(c.OBSERVER, options, state=state, body_state=body_state, columns=columns)


def potential(*, options: Mapping[str, Option] | None = None, like: Any = None) -> Callable[[Function], Function]:
    """Makes function(positions, time, **options) an external field of that name.

    It returns (acceleration, potential). The positions are NumPy's, or of the kind of `like` and on its device.
    """
    return register(c.POTENTIAL, options, like=like)
