"""The one error that bad input raises."""


class InputError(Exception):
    """The input cannot be used. The message is in the user's notation and gives the remedy.

    Terms do not know where they were typed, so whoever reads a file fills in `file` and `line`.
    """

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(message, file, line)
        self.message = message
        self.file = file
        self.line = line

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        return f"{place}: {self.message}" if place else self.message
