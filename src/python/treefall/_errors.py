"""One exception for each of the command's exit statuses."""


class BadInput(ValueError):
    """A fault in an array, a pipeline or an input file."""


class Failure(RuntimeError):
    """A failure of the machine or of a run. The run's last checkpoint still holds."""


class Stopped(RuntimeError):
    """The run has stopped before its end, with a checkpoint. The same call continues it."""


BY_STATUS: dict[int, type[Exception]] = {1: Failure, 2: BadInput, 75: Stopped}
