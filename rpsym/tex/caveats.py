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
from rpsym.tex.pieces import Piece

EQUATION = (
    "this reads as a definition, a constraint or an equation to solve, not as an identity. "
    "Put `% rpsym given` before it to assume it, or `% rpsym skip` to pass over it."
)
_CUE = re.compile(
    r"\b(solv\w+|solutions?|sett?(ing)?|equat(e|ing)|zero(ing)?|vanish\w*|stationar\w+|optimality|first.order"
    r"|normal equations?|such that|subject to|constrain\w+|restrictions?|conditions?|satisf\w+|requir\w+|suppose"
    r"|assum\w+|provided|if|iff|whenever|defin\w+|let|denot\w+|choos\w+|impos\w+|rearrang\w+)\b",
    re.IGNORECASE,
)
_CONCLUDING = re.compile(r"\b(then|we have|it holds|follows)\b", re.IGNORECASE)
_NOT_PLAIN_EQUALITY = ("d", "D", r"\mathcalD", r"\mathcalL", "law", "dist", "p", "P", "iid", "i.i.d.")
_WORKED_OUT = (n.Grad, n.Expect, n.Variance, n.Minimum)


def introduces_equation(prose: str) -> bool:
    """Whether the sentence that leads to a display speaks of defining, assuming or solving."""
    sentence = re.split(r"[.!?]\s+(?=\S)", prose.strip())[-1]
    return bool(_CUE.search(_CONCLUDING.split(sentence)[-1]))


def is_other_equality(sign: Piece) -> bool:
    """Equality in law or in probability."""
    return sign.note in _NOT_PLAIN_EQUALITY


def of_sign(sign: Piece, relation: n.Relation) -> str:
    if sign.note in ("!", "?", "set", "want") or sign.text == r"\equiv":
        return EQUATION
    if sign.note == "(d)" and relation.randoms:
        return "(d) over the sign may mean equality in distribution, which is outside rpsym's vocabulary."
    return ""


def of_terms(relation: n.Relation) -> str:
    """A rounded decimal, or the mean of what has no law."""
    if isinstance(relation, n.Compare) and relation.op == "=":
        for decimal, other in ((relation.lhs, relation.rhs), (relation.rhs, relation.lhs)):
            value, exact = constant(decimal), constant(other)
            places = _places(decimal.arg if isinstance(decimal, n.Neg) else decimal)
            if value is not None and places and not other.free and (exact is None or abs(exact - value) < places):
                return "the decimal here may be rounded. Write \\approx, or the exact number."
    for part in walk(relation):
        if isinstance(part, n.Expect | n.Variance) and part.body.free and not _is_random(relation):
            return "nothing under the expectation here has a law. Declare the random symbol, as in `gaussian var 1`."
    return ""


def _is_random(relation: n.Relation) -> bool:
    return any(isinstance(part, n.Law) for part in walk(relation))


def _places(term: n.Term) -> Fraction:
    """The unit of the last place of a decimal."""
    if not isinstance(term, n.Number) or term.value.denominator == 1:
        return Fraction(0)
    return next(Fraction(1, 10**k) for k in range(1, 1002) if 10**k % term.value.denominator == 0)


def _variables(term: n.Node) -> set[n.Symbol]:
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
    assumed = {x for hypothesis in hypotheses for x in _variables(hypothesis)}
    left, right = _variables(relation.lhs) - assumed, _variables(relation.rhs) - assumed
    computed = isinstance(_core(relation.lhs), n.Defined) or any(
        isinstance(part, _WORKED_OUT) for part in _occurrences(relation.lhs)
    )
    zero = any(constant(side) == 0 or isinstance(side, n.Zeros) for side in (relation.lhs, relation.rhs))
    averaged = isinstance(relation.lhs, n.Expect | n.Variance)
    if introduced and relation.op == "=" and zero and not averaged:
        return True
    if not alone:
        return False
    if any(isinstance(part, n.Grad) and part.variable in left | right for part in walk(relation)) and zero:
        return True
    if computed:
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
    fixed = not _variables(relation.lhs) or not _variables(relation.rhs)
    plain = {x for x in left | right if x not in hidden and not x.flags & {"orthonormal", "projector"}}
    return fixed and any(counts[x] == 1 or (relation.op == "=" and not zero) for x in plain)


def of_history(relation: n.Relation, declarations: Declarations) -> str:
    """What the paper has said before, and could not be made a hypothesis."""
    symbols = [x for x in relation.free if isinstance(x, n.Symbol)]
    # A symbol comes or goes across a link when its value is put in.
    changed = _variables(relation.lhs) ^ _variables(relation.rhs) if isinstance(relation, n.Compare) else set(symbols)
    for symbol in symbols:
        if symbol in changed and (line := declarations.assigned.get(symbol)):
            return (
                f"line {line} gives {symbol} a value, which is not assumed. "
                f"State it with `% rpsym define {symbol} = ...`."
            )
        if symbol in declarations.retired:
            return f"this rests on an earlier declaration of {symbol}. Repeat the definitions that use it."
        if line := declarations.lost.get(symbol):
            return f"the hypothesis at line {line} could not be read, and this may need it."
    return ""
