"""Whether some comparisons hold at every value of some symbols, once all the others have theirs."""

import operator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rpsym.numeric.arithmetic import matrices, spaces
from rpsym.numeric.arithmetic.limits import Exhausted, NoValue, Undecided
from rpsym.numeric.arithmetic.unknowns import Unknowns
from rpsym.numeric.evaluate.judge import Status, judge
from rpsym.numeric.evaluate.scope import Scope
from rpsym.terms.nodes import Compare, Declared, Property, Relation, Symbol

_SIGNS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Throughout:
    """The statements hold, and exist, wherever the variables meet the assumptions."""

    variables: tuple[Symbol, ...]
    assumptions: tuple[Relation, ...]
    statements: tuple[Relation, ...]

    @property
    def free(self) -> list[Declared]:
        roots = (*self.variables, *self.assumptions, *self.statements)
        return [x for root in roots for x in root.free if x not in self.variables]

    def holds(self, scope: Scope) -> bool:
        """For certain. Integers are taken for reals, and a flag that is left out only adds values."""
        unknowns, values = Unknowns(scope.level + 1, scope.run.work), {}
        for x in self.variables:
            groups = spaces.coordinates(x, *scope.shape(x))
            point = [unknowns.new() for _ in groups]
            values[x] = spaces.assembled(groups, point, *scope.shape(x))
            if "nonnegative" in x.flags:
                unknowns.assume(*(u.term > 0 if "positive" in x.flags else u.term >= 0 for u in point))
        inner = scope.within(values)
        try:
            for assumption in self.assumptions:
                with suppress(NoValue):
                    unknowns.assume(*self._formulas(inner, assumption, unknowns))
            return all(self._is_shown(inner, statement, unknowns) for statement in self.statements)
        except Exhausted:
            raise
        except NoValue:
            return False

    def _is_shown(self, scope: Scope, statement: Relation, unknowns: Unknowns) -> bool:
        if set(self.variables).isdisjoint(statement.free):
            return judge(scope, statement).status == Status.HOLDS
        formulas = self._formulas(scope, statement, unknowns)
        return not formulas or unknowns.shows(unknowns.z3.And(*formulas))

    def _formulas(self, scope: Scope, relation: Relation, unknowns: Unknowns) -> list[Any]:
        found = []
        for inner in scope.each(relation.indices):
            if isinstance(relation, Property) and relation.kind == "exists":
                inner.value(relation.arg)
                continue
            op, gap = _as_comparison(inner, relation)
            entries = [unknowns.term(x) for x in matrices.flat(gap)]
            found += [unknowns.z3.Or(*(x != 0 for x in entries))] if op == "!=" else [_SIGNS[op](x, 0) for x in entries]
        return found


def _as_comparison(scope: Scope, relation: Relation) -> tuple[str, matrices.Matrix]:
    """A matrix is semidefinite if its size is 1 and it is not negative. Larger ones are not decided."""
    if isinstance(relation, Compare) and relation.op != "loewner":
        return relation.op, scope.value(relation.lhs - relation.rhs)
    if isinstance(relation, Compare):
        op, gap = ">=", scope.value(relation.rhs - relation.lhs)
    else:
        assert isinstance(relation, Property)
        op, gap = {"psd": ">=", "pd": ">", "invertible": "!="}[relation.kind], scope.value(relation.arg)
    if len(gap) > 1:
        raise Undecided("it is said of a matrix that depends on a variable")
    return op, gap
