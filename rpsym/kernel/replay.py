"""The one way to a `Theorem`: replay a certificate against a claim and its hypotheses.

The theory that does it is made here and never leaves. It looks for nothing and calls nothing outside the kernel.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import InitVar, dataclass

from rpsym.kernel import certificate as moves
from rpsym.kernel.axioms import AXIOMS
from rpsym.kernel.budget import Budget, Exhausted, Unsupported
from rpsym.kernel.certificate import Certificate, Move, Statement
from rpsym.kernel.conditions import conditions, size_constraints
from rpsym.kernel.inference import RuleError
from rpsym.kernel.lemmas import instance
from rpsym.kernel.theory import Theory
from rpsym.kernel.wellformed import fits, types_of
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Relation

WORK = 3_000_000
SECONDS = 30.0
Z3_WORK = 50_000
_SEAL = object()
_MISFITS = (
    RuleError,
    Unsupported,
    InputError,
    LookupError,
    ValueError,
    AttributeError,
    TypeError,
    RecursionError,
    ArithmeticError,
    MemoryError,
)


class Rejected(Exception):
    """The certificate does not prove the claim. The message says where it fails."""


@dataclass(frozen=True, eq=False, repr=False)
class Theorem:
    statement: Statement
    certificate: Certificate
    lemmas: tuple[Theorem, ...]
    seal: InitVar[object]

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise TypeError("a theorem comes only from replaying a certificate")

    def __reduce__(self) -> tuple[object, ...]:
        """A copy is replayed too."""
        return replay, (self.certificate, self.statement.claim, self.statement.hypotheses, self.lemmas)

    def __init_subclass__(cls) -> None:
        raise TypeError("a theorem comes only from replaying a certificate")


def replay(
    certificate: Certificate,
    claim: Relation,
    hypotheses: Sequence[Relation],
    lemmas: Sequence[Theorem] = (),
    scale: float = 1.0,
) -> Theorem:
    """Raises `Rejected` unless every move holds and the claim is then a fact. `scale` multiplies the work allowed."""
    hypotheses, lemmas = tuple(hypotheses), tuple(lemmas)
    try:
        if not fits((certificate, claim, hypotheses), tuple[Certificate, Relation, tuple[Relation, ...]]):
            raise Rejected("it holds something that is no move, or no well-formed formula")
        if certificate.source.isspace():
            raise Rejected("it cites a blank source")
        if any(type(lemma) is not Theorem for lemma in lemmas):
            raise Rejected("one of its lemmas is no theorem")
        hypotheses = tuple(dict.fromkeys((*size_constraints(claim, *hypotheses), *hypotheses)))
        statements = [lemma.statement for lemma in lemmas]
        theory = Theory(Budget(int(WORK * scale), SECONDS * scale))
        for relation in (*hypotheses, *certificate.conditions, *([claim] if certificate.source else [])):
            theory.assume(relation)
        _play(theory, certificate.moves, statements)
        if not theory.knows(claim):
            raise Rejected("its moves do not reach the claim")
        if not set(certificate.conditions) <= _allowed_conditions(certificate, claim, statements):
            raise Rejected("it takes for granted what is no existence condition of the claim or of a lemma")
    except Exhausted:
        raise Rejected("replaying it takes more work than is allowed") from None
    except _MISFITS as error:
        raise Rejected(f"it is ill formed ({type(error).__name__}: {error})") from None
    sources = dict.fromkeys(filter(None, (certificate.source, *(each for s in statements for each in s.sources))))
    return Theorem(Statement(claim, hypotheses, certificate.conditions, tuple(sources)), certificate, lemmas, _SEAL)


def _allowed_conditions(certificate: Certificate, claim: Relation, lemmas: Sequence[Statement]) -> set[Relation]:
    uses = (move for move in certificate.moves if isinstance(move, moves.Use) and lemmas[move.lemma].conditions)
    return {*conditions(claim), *(c for use in uses for c in instance(lemmas[use.lemma], dict(use.values)).conditions)}


def _play(theory: Theory, played: Sequence[Move], lemmas: Sequence[Statement]) -> None:
    for number, move in enumerate(played, 1):
        try:
            done, why = _make(theory, move, lemmas), ""
        except _MISFITS as error:
            done, why = False, f" ({type(error).__name__}: {error})"
        except Rejected as error:
            done, why = False, f": within it, {error}"
        if not done:
            raise Rejected(f"move {number}, {type(move).__name__}, does not hold{why}")


def _make(theory: Theory, move: Move, lemmas: Sequence[Statement]) -> bool:
    match move:
        case moves.Apply(name, arguments):
            rule = AXIOMS[name].rule
            typed = all(fits(value, kind) for value, kind in zip(arguments, types_of(rule), strict=True))
            return typed and theory.draw(rule(*arguments)) is not None
        case moves.Use(lemma, values):
            return theory.use(instance(lemmas[lemma], dict(values)))
        case moves.Suppose(hypotheses, goal, inner):
            side = theory.fork(hypotheses)
            _play(side, inner, lemmas)
            return theory.join(side, goal)
        case moves.Restate(relation, fact):
            return theory.restate(relation, fact)
        case moves.Arithmetic(goal, facts, by_z3):
            return theory.arithmetic(goal, facts, Z3_WORK * by_z3)
        case moves.Introduce(symbol):
            theory.introduce(symbol)
        case moves.Name(part):
            theory.name(part)
        case moves.Unfold(term, value):
            return theory.unfold(term, value)
        case moves.Equate(number, source):
            theory.equate(number, source)
        case moves.Multiply(number, equation, context, at):
            theory.multiply(number, equation, context, at)
        case moves.Rewrite(equation, pattern, pivot):
            return theory.rewrite(equation, pattern, pivot)
        case moves.Eliminate(equation, atom, exponent, pivot):
            return theory.eliminate(equation, atom, exponent, pivot)
        case moves.WriteOut(dim, size):
            return theory.write_out(dim, size)
        case moves.Forget():
            theory.forget(-1)
    return True
