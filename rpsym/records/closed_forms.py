"""What is asked of `derive`, and what comes of it."""

from typing import NamedTuple

from rpsym.terms.nodes import Defined, Term


class Request(NamedTuple):
    lines: bool = False
    in_terms_of: tuple[Defined, ...] = ()
    collect: Term | None = None


class Working(NamedTuple):
    """Terms equal to the given one, of which the last is the result. A `failure` says why it falls short."""

    lines: list[Term]
    failure: str = ""
