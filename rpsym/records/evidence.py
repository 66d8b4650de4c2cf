"""What the numeric trials of a step found, as plain data."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from rpsym.terms.nodes import Compare, Index, Symbol

# Rows of entries. An entry is exact, or a decimal string for a rounded or sampled value. A scalar is 1 x 1.
Value = tuple[tuple[Fraction | str, ...], ...]
Method = Literal["exact", "high-precision", "sampling"]


@dataclass(frozen=True)
class Counterexample:
    """A point at which the hypotheses hold, both sides exist and the relation fails."""

    values: tuple[tuple[Symbol | Index, Value], ...]
    lhs: Value | None
    rhs: Value | None  # None for a statement with one argument, such as psd(A)
    method: Method
    # Choices that are not values of symbols, such as the law taken for an iid symbol, and error bars.
    notes: tuple[str, ...] = ()
    # What each function without a definition was taken to be, as f(x) = formula.
    functions: tuple[Compare, ...] = ()


@dataclass(frozen=True)
class Evidence:
    satisfying: int = 0  # instances that met the declarations and hypotheses
    valid: int = 0  # of those, the instances at which all subterms existed and the relation was seen to hold
    undefined: int = 0  # of those, the instances at which some subterm did not exist
    methods: tuple[Method, ...] = ()
    counterexample: Counterexample | None = None
    # An instance, found by exact arithmetic, at which the hypotheses hold and a subterm does not exist.
    undefined_at: str = ""
    reason: str = ""  # why few or no trials were valid
    # A point at which the relation seems to fail, on grounds too weak to refute it, and what makes them weak.
    suspect: Counterexample | None = None
    doubt: str = ""
    # Of the valid instances, those at which an estimate merely did not contradict the relation, and how closely.
    close: int = 0
    closeness: str = ""

    @property
    def suspicion(self) -> str:
        """The suspect in a sentence, if there is one."""
        if self.suspect is None:
            return ""
        values = ", ".join(f"{symbol} = {value_text(value)}" for symbol, value in self.suspect.values)
        values = ", ".join(filter(None, (values, *map(str, self.suspect.functions))))
        lhs, rhs = self.suspect.lhs, self.suspect.rhs
        sides = f", with {value_text(lhs)} on the left and {value_text(rhs)} on the right" if lhs and rhs else ""
        return f"It seems to fail{' at ' * bool(values)}{values}{sides}, but that is not certain: {self.doubt}."


def value_text(value: Value) -> str:
    rows = [", ".join(map(str, row)) for row in value]
    if len(value[0]) == 1:
        return rows[0] if len(value) == 1 else f"[{', '.join(rows)}]"
    return f"[{', '.join(f'[{row}]' for row in rows)}]"
