"""What a worker says while it is at work."""

from typing import NamedTuple


class Notice(NamedTuple):
    """Tells whoever times a script that a computation with its own limit starts at a file and line, or has ended."""

    place: tuple[str, int] | None
    seconds: float = 0.0
