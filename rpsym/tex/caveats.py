"""Tell a display that claims something for all values from one that defines, constrains or solves.

The signs of the second kind are only signs. So such a link is still checked and may be proved, but a counterexample
to it refutes nothing.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction

from rpsym.terms import nodes as n
from rpsym.terms.traversal import constant, walk
from rpsym.tex.declarations import Declarations
from rpsym.tex.pieces import Piece, inside
from rpsym.tex.scope import Scope

EQUATION = (
    "this reads as a definition, a constraint or an equation to solve, not as an identity. "
    "Put `% rpsym given` before it to assume it, or `% rpsym skip` to pass over it."
)
NEGLECTED = "the paper says that this holds only up to terms that it leaves out. Write them out, or skip the display."
_NOT_PLAIN_EQUALITY = ("d", "D", r"\mathcalD", r"\mathcalL", "law", "dist", "p", "P", "iid", "i.i.d.")
_WORKED_OUT = (n.Grad, n.Expect, n.Variance, n.Minimum)


def is_other_equality(sign: Piece) -> bool:
    """Equality in law or in probability."""
    return sign.note in _NOT_PLAIN_EQUALITY


def of_sign(sign: Piece, relation: n.Relation) -> str:
    if sign.note in ("!", "?", "set", "want") or sign.text == r"\equiv":
        return EQUATION
    if sign.note in ("c", "+", "+c", "+C", "const"):
        return NEGLECTED
    if re.fullmatch(r"\\?\w+=[^=]+", sign.note):
        return f"the {sign.note} over the sign may be a condition. State it with `% rpsym assume`, or skip the display."
    if sign.note == "(d)" and relation.randoms:
        return "(d) over the sign may mean equality in distribution, which is outside rpsym's vocabulary."
    return ""


def of_scripts(row: Sequence[Piece], scope: Scope) -> str:
    """A^2_{ij}, with the power typed first, is also a common way to write an entry of A^2."""
    for piece in inside(row):
        if piece.sub[1:] and len(piece.sup) == 1 and piece.sup[0].kind == "number":
            matrix, power, indices = scope.names.get(piece.text), piece.sup[0].token, piece.sub[0].token
            first = (power.line, power.column) < (indices.line, indices.column)
            if first and isinstance(matrix, n.Term) and matrix.is_square:
                return f"a power before the indices of {piece.text} may raise the whole matrix. Add brackets."
    return ""


def of_terms(relation: n.Relation) -> str:
    """A rounded decimal, or the mean of what has no law."""
    if isinstance(relation, n.Compare) and relation.op == "=":
        for decimal, other in ((relation.lhs, relation.rhs), (relation.rhs, relation.lhs)):
            value, exact = constant(decimal), constant(other)
            places = _places(decimal.arg if isinstance(decimal, n.Neg) else decimal)
            if value is not None and places and not other.free and (exact is None or abs(exact - value) < places):
                return "the decimal here may be rounded. Write \\approx, or the exact number."
    if isinstance(relation, n.Compare) and isinstance(relation.rhs, n.Zeros) and _may_be_trace(relation.lhs):
        return "the trace here may take in the factors after its bracket. Put brackets around all of its argument."
    for part in walk(relation):
        if isinstance(part, n.Expect | n.Variance) and part.body.free and not _is_random(relation):
            return "nothing under the expectation here has a law. Declare the random symbol, as in `gaussian var 1`."
        if isinstance(part, n.Expect | n.Variance) and any(
            x.name == r"\pi" and x.is_scalar for x in variables(relation)
        ):
            return "\\pi may be the number here, which is outside rpsym's vocabulary. If it is not, rename it."
    return ""


def vacuous_mean(relation: n.Relation, declarations: Declarations) -> str:
    """The mean of what is meant to be random, but has no law. It would be a constant, of which too much is true."""
    means = (part for part in walk(relation) if isinstance(part, n.Expect | n.Variance))
    symbols = {x for mean in means for x in variables(mean.body) if x.law is None}
    modelled = {x for x, (_, value) in declarations.assigned.items() if value is not None and value.randoms}
    suspects = symbols & (declarations.lawless | modelled) or (set() if declarations.has_laws else symbols)
    if not suspects:
        return ""
    return (
        f"{' or '.join(sorted(map(str, suspects)))} stands under an expectation, but has no law. Declare what is "
        "random with one, such as `iid var 1`, or define it from symbols that have one."
    )


def of_variables(relation: n.Relation, equations: Sequence[n.Relation]) -> str:
    """A derivative or a minimum holds the other symbols fixed, even one that an equation ties to its variable."""
    for part in (part for part in walk(relation) if isinstance(part, n.Grad | n.Minimum)):
        for equation in (each for each in equations if isinstance(each, n.Compare) and each.op == "="):
            name = _core(equation.lhs)
            tied = name != part.variable and part.variable in equation.rhs.free
            if tied and isinstance(name, n.Symbol) and name in part.body.free:
                return f"{name} may vary with {part.variable} here. If so, add `% rpsym define {name} = ...`."
    return ""


def _may_be_trace(term: n.Term) -> bool:
    """Whether this is tr(A + B) C. Only a bare 0 on the other side leaves its shape open."""
    match term:
        case n.Mul(n.Apply("tr", n.Add()), _):
            return True
        case n.MatMul(left, _):
            return _may_be_trace(left)
    return False


def _is_random(relation: n.Relation) -> bool:
    return any(isinstance(part, n.Law) for part in walk(relation))


def _places(term: n.Term) -> Fraction:
    """The unit of the last place of a decimal."""
    if not isinstance(term, n.Number) or term.value.denominator == 1:
        return Fraction(0)
    return next(Fraction(1, 10**k) for k in range(1, 1002) if 10**k % term.value.denominator == 0)


def variables(term: n.Node) -> set[n.Symbol]:
    return {x for x in term.free if isinstance(x, n.Symbol) and "dimension" not in x.flags}


def _occurrences(node: n.Node) -> Iterator[n.Node]:
    yield node
    if not isinstance(node, n.Symbol | n.Defined):
        for child in node.children:
            yield from _occurrences(child)


def _core(term: n.Term) -> n.Term:
    return _core(term.arg) if isinstance(term, n.Entry | n.Transpose) else term


def assigned(relation: n.Relation, hypotheses: Sequence[n.Relation]) -> n.Symbol | None:
    """The symbol that stands alone on the left and is absent on the right, as in y = X b + e."""
    if not isinstance(relation, n.Compare):
        return None
    name = _core(relation.lhs)
    if not isinstance(name, n.Symbol) or "dimension" in name.flags or name in relation.rhs.free:
        return None
    # A bound on a symbol may follow from any hypothesis about it, but its value only from an equation.
    fixing = [each for each in hypotheses if relation.op != "=" or getattr(each, "op", "") == "="]
    return None if any(name in each.free for each in fixing) else name


def is_equation(relation: n.Relation, hypotheses: Sequence[n.Relation], alone: bool, introduced: bool) -> bool:
    """Whether a link can only hold by restricting its symbols. `alone` says that it is a chain by itself."""
    if not isinstance(relation, n.Compare):
        return introduced or (isinstance(relation, n.Property) and isinstance(relation.arg, n.Symbol))
    # A problem being posed, as in min_w f(w) = w'w.
    least = relation.lhs.arg if isinstance(relation.lhs, n.Neg) else relation.lhs
    if isinstance(least, n.Minimum) and relation.op == "=" and least.variable in relation.rhs.free:
        return True
    assumed = {x for hypothesis in hypotheses for x in variables(hypothesis)}
    left, right = variables(relation.lhs) - assumed, variables(relation.rhs) - assumed
    zero = _is_zero(relation.lhs) or _is_zero(relation.rhs)
    averaged = isinstance(relation.lhs, n.Expect | n.Variance)
    if introduced and relation.op == "=" and zero and not averaged:
        return True
    if not alone:
        return relation.op == "=" and _is_zero(relation.lhs) and isinstance(_core(relation.rhs), n.Grad)
    if any(isinstance(part, n.Grad) and part.variable in left | right for part in walk(relation)) and zero:
        return True
    if _is_computed(relation.lhs):
        return False
    if introduced and left != right:
        return True
    # An update, such as w = w - a g.
    if isinstance(relation.lhs, n.Symbol) and isinstance(relation.rhs, n.Add) and relation.lhs in relation.rhs.terms:
        return bool(right - left)
    if left - right and right - left:
        return True
    # A symbol that occurs once cannot cancel, so it cannot be equal to a constant or bounded by one.
    counts = Counter(_occurrences(relation))
    hidden = {x for part in counts if isinstance(part, (n.Defined, *_WORKED_OUT)) for x in part.free}
    fixed = not variables(relation.lhs) or not variables(relation.rhs)
    plain = {x for x in left | right if x not in hidden and not x.flags & {"orthonormal", "projector"}}
    return fixed and any(counts[x] == 1 or (relation.op == "=" and not zero) for x in plain)


def _is_zero(term: n.Term) -> bool:
    return constant(term) == 0 or isinstance(term, n.Zeros)


def rearranges(relation: n.Relation) -> bool:
    """Whether the first link of a chain could be a stage in solving: its sides are not about the same symbols."""
    return (
        isinstance(relation, n.Compare)
        and not _is_computed(relation.lhs)
        and variables(relation.lhs) != variables(relation.rhs)
    )


def _is_computed(term: n.Term) -> bool:
    return isinstance(_core(term), n.Defined) or any(isinstance(part, _WORKED_OUT) for part in _occurrences(term))


def _changed(relation: n.Relation) -> set[n.Symbol]:
    """A symbol comes or goes across a link when its value is put in."""
    if isinstance(relation, n.Compare):
        return variables(relation.lhs) ^ variables(relation.rhs)
    return variables(relation)


def of_history(relation: n.Relation, declarations: Declarations) -> str:
    """What the paper has said before, and could not be made a hypothesis."""
    changed = _changed(relation)
    for symbol in (x for x in relation.free if isinstance(x, n.Symbol)):
        line, value = declarations.assigned.get(symbol, (0, None))
        if line and symbol in changed and (value is None or (value.randoms and _is_about_chance(relation))):
            return (
                f"line {line} gives {symbol} a value, which is not assumed. "
                f"State it with `% rpsym define {symbol} = ...`."
            )
        if symbol in declarations.retired:
            return f"this rests on an earlier declaration of {symbol}. Repeat the definitions that use it."
        if lost := declarations.lost.get(symbol):
            return f"the hypothesis at line {lost} could not be read, and this may need it."
    return ""


def _is_about_chance(relation: n.Relation) -> bool:
    return any(isinstance(part, n.Law | n.Expect | n.Variance) for part in walk(relation))


def values_put_in(relation: n.Relation, declarations: Declarations) -> list[n.Relation]:
    """The earlier displays that give a value to a symbol which comes or goes here, or to one in such a value."""
    changed = _changed(relation)
    waiting = [x for x in relation.free if isinstance(x, n.Symbol) and x in changed]
    found: list[n.Relation] = []
    while waiting:
        value = declarations.assigned.get(waiting.pop(), (0, None))[1]
        if value is not None and not value.randoms and value not in found:
            found.append(value)
            waiting += [x for x in value.free if isinstance(x, n.Symbol)]
    return found


def equations_used(relation: n.Relation, equations: Sequence[n.Relation]) -> list[n.Relation]:
    """The equations just solved that a link may go on from. A wrong gradient may still be right where it is zero."""
    if any(isinstance(part, n.Grad) for part in walk(relation)):
        return []
    return [each for each in equations if variables(each) <= variables(relation)]


def is_rule(reason: n.Relation) -> bool:
    """Whether a reason rearranges several symbols, as (AB)' = A'B' does. If it is false, it is the slip itself."""
    if not isinstance(reason, n.Compare) or reason.op != "=":
        return False
    return variables(reason.lhs) == variables(reason.rhs) and len(variables(reason.lhs)) > 1


def bears_on(statement: n.Relation, relation: n.Relation) -> bool:
    return not statement.randoms and any(x in relation.free for x in variables(statement) or statement.free)
