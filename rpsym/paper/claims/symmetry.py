"""Whether a matrix is symmetric as it is written. A function of symmetric matrices is read only of such a one."""

from collections import Counter
from collections.abc import Callable

from rpsym.paper.claims.state import State
from rpsym.paper.syntax.pieces import spell
from rpsym.terms import nodes as n
from rpsym.terms.layouts import Kron
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import LINEAR, Call, Over
from rpsym.terms.traversal import walk

_ORDERS = (r"\succ", r"\succeq", r"\prec", r"\preceq")


def is_symmetric(reading: State, term: Term, unstated: bool = False) -> bool:
    """With `unstated`, a name of which the paper states nothing counts. That it is symmetric becomes a condition."""

    def counts(atom: n.Symbol | Call) -> bool:
        ordered = (
            each
            for each in reading.scope.about(reading.symbols.letters.get(atom.name, ()))
            if each.sign.text in _ORDERS
        )
        if "symmetric" in atom.flags or any(
            {spell(each.left), spell(each.right)} == {str(atom), "0"} for each in ordered
        ):
            return True
        silent = reading.symbols.how.get(atom.name) == "inferred" and unstated
        return silent and n.Transpose(atom) not in walk(term)

    return _words(term, False, counts) == _words(term, True, counts)


def _words(term: Term, turned: bool, counts: Callable[[n.Symbol | Call], bool]) -> tuple[object, ...]:
    """The factors of the term or of its transpose, with each transpose moved in to a name."""

    def of(part: Term) -> tuple[object, ...]:
        return _words(part, turned, counts)

    if term.is_scalar:
        return ()
    match term:
        case n.Transpose(arg):
            return _words(arg, not turned, counts)
        case n.MatMul(left, right):
            return of(right) + of(left) if turned else of(left) + of(right)
        case n.Defined(body=arg) | n.Neg(arg) | n.Div(arg):
            return of(arg)
        case n.Mul(left, right):
            return of(right if left.is_scalar else left)
        case n.Add(terms):
            return (frozenset(Counter((_scale(each), of(each)) for each in terms).items()),)
        case n.Eye() | n.Apply("diag" | "sqrtm" | "logm" | "expm") | n.Variance():
            return (term,)
        case n.Zeros():
            return (0,)
        case n.Apply("inv" | "pinv" as how, arg) | n.Pow(arg, how):
            return ((how, of(arg)),)
        case n.Expect(body) | n.Sum(body):
            return ((term.bound, _scale(body), of(body)),)
        case Over(kind, label, limits, body=body) if kind in LINEAR:
            return ((label, limits, _scale(body), of(body)),)
        case Kron(left, right) | Notation("hadamard", (left, right)):
            return ((type(term), of(left), of(right)),)
        case Notation("block"):
            rows = zip(*term.rows, strict=True) if turned else term.rows
            return (tuple(tuple((_scale(each), of(each)) for each in row) for row in rows),)
        case n.Symbol() | Call() if counts(term):
            return (term,)
    return ((term, turned),)


def _scale(term: Term) -> tuple[object, ...]:
    """The scalars that `_words` leaves out."""
    match term:
        case _ if term.is_scalar:
            return (term,)
        case n.Neg(arg):
            return "-", *_scale(arg)
        case n.Div(top, bottom):
            return *_scale(top), ("/", bottom)
        case n.Mul(left, right) | n.MatMul(left, right):
            return _scale(left) + _scale(right)
        case n.Transpose(arg) | n.Defined(body=arg):
            return _scale(arg)
    return ()
