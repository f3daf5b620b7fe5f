"""A context of the library, and what crosses into it and back: statuses, messages, exceptions and signals."""

import contextlib
import os
import signal
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator
from ctypes import c_void_p
from typing import Any

from . import _library as c
from ._errors import BY_STATUS, BadInput


def choice(name: str, value: str, choices: tuple[str, ...]) -> int:
    if value not in choices:
        raise BadInput(f"{name}: expected one of {', '.join(choices)}, and found {value!r}")
    return choices.index(value)


def encode(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise BadInput(f"{text!r} holds a null character")
    return encoded


class Listener:
    """Takes the library's callbacks. No exception can pass through C, so the first waits here."""

    def __init__(self) -> None:
        self.handle = c_void_p()
        self.exception: BaseException | None = None

    def guard(self, function: Callable[..., object], *arguments: Any) -> bool:
        """Returns whether the function succeeded. If not, a run stops when it next can."""
        try:
            function(*arguments)
        except BaseException as exception:
            self.exception = self.exception or exception
            if self.handle:
                c.library().treefall_stop(self.handle)
            return False
        return True

    def note(self, message: str) -> None:
        pass

    def warn(self, message: str) -> None:
        warnings.warn(message, stacklevel=1)

    def progress(self, time: float, done: float) -> None:
        pass

    def rest(self) -> None:
        pass


class Context:
    def __init__(self, backend: str, gpu: int, threads: int | None, listener: Listener | None = None) -> None:
        self.listener = own = listener or Listener()
        self.handle = own.handle
        self.lock = threading.RLock()
        setup = c.Setup(
            backend=choice("backend", backend, c.BACKENDS),
            gpu=gpu,
            threads=threads or 0,
            log=c.Log(lambda _, is_warning, text: own.guard(own.warn if is_warning else own.note, os.fsdecode(text))),
            progress=c.Progress(lambda _, time, done: own.guard(own.progress, time, done)),
        )
        self.callbacks: list[object] = [setup]  # which must live as long as the library may call them
        status = c.library().treefall_open(setup, self.handle)
        self.close = weakref.finalize(self, c.library().treefall_close, self.handle)
        self.check(status)

    def check(self, status: int) -> None:
        exception, self.listener.exception = self.listener.exception, None
        if exception:
            raise exception
        if status != 0:
            raise BY_STATUS[status](os.fsdecode(c.library().treefall_error(self.handle)))

    @contextlib.contextmanager
    def checkpoint_on_signals(self) -> Iterator[None]:
        """A signal that would end the program stops the run first, and then has its usual effect."""
        arrived: list[int] = []

        def defer(number: int, frame: object) -> None:
            if number == signal.SIGINT and arrived:  # a user's stage may never return
                raise KeyboardInterrupt
            arrived.append(number)
            c.library().treefall_stop(self.handle)

        numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)
        usual = {
            number: signal.signal(number, defer)
            for number in (numbers if threading.current_thread() is threading.main_thread() else ())
            if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler)
        }
        try:
            yield
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)
            if arrived and usual[signal.Signals(arrived[0])] is signal.default_int_handler:
                raise KeyboardInterrupt from None
            if arrived:
                signal.raise_signal(arrived[0])
