"""The ways in which an evaluation ends without a value."""

from rpsym.terms.nodes import Term


class NoValue(Exception):
    """The message says why. `term` is the innermost term concerned."""

    term: Term | None = None


class Undefined(NoValue):
    """The term does not exist here."""


class Undecided(NoValue):
    """The term may well exist, but its value could not be found."""


class Exhausted(Undecided):
    """The work allowed has been spent."""


class Work:
    """Counts work instead of time, so that results repeat. A unit is about one product of small fractions."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.spent = 0.0

    def spend(self, amount: float) -> None:
        if amount > self.limit - self.spent:
            # Work that is refused was not done, but asking must cost something or a loop of refusals would not end.
            self.spent += min(amount, 500)
            raise Exhausted("the evaluation needs more work than is allowed")
        self.spent += amount
