"""Normal densities, their divergences and entropies, and the claim that something has a normal law."""

from __future__ import annotations

from contextlib import suppress

from rpsym.paper.claims import laws
from rpsym.paper.claims.context import Context, Inexact
from rpsym.paper.claims.shapes import is_dimension
from rpsym.paper.claims.state import State
from rpsym.paper.facts import forms
from rpsym.paper.facts.conventions import SPREAD
from rpsym.paper.facts.statement import Statement, letters_of
from rpsym.paper.syntax import standard
from rpsym.paper.syntax.pieces import outside, spell
from rpsym.paper.syntax.tree import Name, Tree, names_in
from rpsym.terms import nodes as n
from rpsym.terms.analysis import KL, Normal, block, entropy, logpdf
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.substitution import substitute

_OTHER_MEASURE = ("given", "conditional", "conditionally", "conditioned", "conditioning", "under", "posterior")
_UNCLEAR = (
    "the second parameter of this normal law may be a deviation or a precision. Write it as a square or an inverse."
)


def value(reading: State, tree: Tree, context: Context) -> Term | None:
    """A density, a divergence or an entropy, if all its laws are known to be normal."""
    near = {word for sentence in reading.scope.sentences for word in sentence.words}
    is_entropy = standard.is_entropy(tree) and ("entropy" in near or standard.is_law(tree.parts[1]))
    if not (standard.is_density(tree) or standard.is_divergence(tree) or is_entropy):
        return None
    before = dict(reading.shapes.equal), dict(reading.unfolded)
    try:
        if standard.is_density(tree):
            law, point = parameters(reading, tree, context), reading.term(tree.parts[1], context)
            point = reading.shapes.alike((law.mean, point), "compare")[1]
            return n.Apply("exp", logpdf(settled(reading, law), point))
        found = [_law(reading, each, context) for each in tree.parts[1:]]
        reading.shapes.alike([each.cov for each in found], "compare")
        if forms.LOGARITHM in reading.scope.facts.forms:
            reading.doubts["the logarithm may have another base than e."] = None
        found = [settled(reading, each) for each in found]
        return entropy(*found) if is_entropy else KL(*found)
    except InputError:
        reading.shapes.equal = {size: before[0].get(size, size) for size in reading.shapes.equal}
        reading.unfolded = before[1]
        return None


def settled(reading: State, law: Normal) -> Normal:
    return Normal(reading.shapes.settled(law.mean), reading.shapes.settled(law.cov))


def parameters(reading: State, tree: Tree, context: Context) -> Normal:
    mean, spread = (reading.term(each, context) for each in tree.parts[-2:])
    sentence = context.setting.sentence
    inverted = isinstance(spread, n.Apply | n.Pow | n.Div)
    if _has_deviation(tree.parts[-1]) and spread.is_scalar:
        raise InputError(_UNCLEAR)
    if sentence and {"precision", "deviation", "canonical", "information"} & set(sentence.words) and not inverted:
        raise InputError(_UNCLEAR)
    if SPREAD in reading.scope.facts.conventions and not (inverted or isinstance(spread, n.Eye)):
        raise InputError(_UNCLEAR)
    if isinstance(tree.parts[-1], Name) and spread.is_scalar and not isinstance(spread, n.Eye):
        spread = (spread, spread**2, 1 / spread)[reading.scope.meaning(SPREAD, context.setting)]
    spread = reading.shapes.square(spread)
    mean = reading.shapes.alike((n.Symbol("x", (spread.shape[0], 1)), mean), "compare")[1]
    return Normal(mean, reading.shapes.settled(spread))


def _has_deviation(tree: Tree) -> bool:
    """Whether it has a sigma that is not raised, or is a root."""
    if tree.kind in ("product", "fraction", "add"):
        return any(map(_has_deviation, tree.parts))
    return tree.text in (r"\sigma", "sqrt")


def _law(reading: State, tree: Tree, context: Context) -> Normal:
    """A law that is written out, or a name for which the paper states one, with the same arguments."""
    if standard.is_law(tree) or standard.is_density(tree):
        return parameters(reading, tree, context)
    name = tree.parts[0] if tree.kind == "call" else tree
    if not isinstance(name, Name) or any(each.typed in context.bound for each in names_in(tree)):
        raise InputError("no law is stated")
    statement = next((each for each in context.scope.about([name.text]) if _gives(reading, each, tree, name)), None)
    if statement is None or statement.unread or statement.caveat or statement.sign.scripted:
        raise InputError("no law is stated")
    stated = reading.evidence.tree(statement, statement.right)
    if not (standard.is_law(stated) or standard.is_density(stated)):
        raise InputError("the law is not normal")
    inner = reading.under(statement, context)
    prepare(reading, stated, stated.parts[-2], inner)
    reading.unfolded[statement] = None
    return parameters(reading, stated, inner)


def prepare(reading: State, law: Tree, like: Tree, context: Context) -> None:
    """Choose the kinds in a law whose mean has the kind of `like`."""
    head, *_, mean, spread = law.parts
    tree = Tree("call", standard.PARAMETERS, (head, Tree("add", "", (like, mean)), spread))
    reading.prepare(tree, "=", Tree("number", "0"), context)


def _gives(reading: State, statement: Statement, use: Tree, name: Name) -> bool:
    """Whether it says what the law is. The name alone stands for a density of one argument."""
    if (
        statement.sign.text not in ("=", ":=", r"\equiv", r"\sim")
        or statement.role in ("aside", "aim")
        or statement.before
    ):
        return False
    if not spell(statement.left).startswith(name.typed):
        return False
    left = reading.evidence.head(statement) if statement.head else reading.evidence.tree(statement, statement.left)
    return left == use or any(
        a.kind == "call" and len(a.parts) == 2 and a.parts[0] == b for a, b in ((left, use), (use, left))
    )


def relation(reading: State, statement: Statement, context: Context) -> n.Relation:
    """An affine image of independent normal symbols is normal, so the claim is about its mean and covariance."""
    left, right = (reading.evidence.tree(statement, side) for side in (statement.left, statement.right))
    if not standard.is_law(right) or statement.sign.note or statement.role == "declaration":
        raise InputError(outside(r"this use of \sim"))
    if word := next((x for x in context.setting.prose if x in _OTHER_MEASURE), ""):
        raise InputError(f'the word "{word}" may make this a law under another measure.')
    if not reading.exact:
        raise Inexact(outside("the law of an opaque term"))
    _prepare_stated(reading, statement, context)
    prepare(reading, right, left, context)
    shapes, claimed = reading.shapes, parameters(reading, right, context)
    term = shapes.alike((claimed.mean, reading.term(left, context)), "compare")[1]
    claimed, symbols = settled(reading, claimed), [x for x in term.free if isinstance(x, n.Symbol)]
    _check_symbols(reading, symbols, claimed, context)
    means, spreads = {}, []
    for x in term.randoms:
        assert x.law
        mean, slope = x.law.mean, _slope(term, x)
        means[x] = (
            n.as_term(0, x.shape) if mean is None else mean if mean.shape == x.shape else mean * n.Ones(x.shape[0])
        )
        middle = [each for each in (x.law.cov,) if each is not None]
        factors = [
            *([] if x.law.var == n.as_term(1) else [x.law.var]),
            slope,
            *middle,
            slope if slope.is_scalar else slope.T,
        ]
        spreads.append(shapes.multiply(factors))
    own = substitute(term, means), shapes.add(spreads)
    return n.Compare("=", *(block([list(each)]) for each in (own, (claimed.mean, claimed.cov))))


def _prepare_stated(reading: State, claim: Statement, context: Context) -> None:
    """The laws that a claim starts from come first, since each ties a name to its parameters."""
    defining = (each for each in context.scope.about(letters_of(claim.left)) if each.role == "definition")
    for each in context.scope.about(claim.letters.union(*(each.letters for each in defining))):
        if each.role == "declaration" and each.sign.text == r"\sim":
            with suppress(InputError):
                name, law = (reading.evidence.tree(each, side) for side in (each.left, each.right))
                if standard.is_law(law):
                    prepare(reading, law, name, context)


def _check_symbols(reading: State, symbols: list[n.Symbol], claimed: Normal, context: Context) -> None:
    """A symbol without a law has to be fixed. One among the parameters is, and of any other that is a condition."""
    drawn = [x.law and x.law.kind == "gaussian" and x.shape[1] == 1 for x in symbols if x.law]
    fixed = [x for x in symbols if not x.law and not is_dimension(x)]
    if not drawn or not all(drawn) or any(laws.seems_random(reading, x, context) for x in fixed):
        raise InputError("a law is checked only of an affine image of vectors whose normal laws are stated.")
    if tied := next((x for x in fixed if laws.may_depend(reading, x, context)), None):
        raise InputError(f"{tied} may depend on the normal symbols. If it is fixed, declare it in a comment.")
    if not laws.are_independent(reading, symbols):
        raise InputError("the paper does not say that these normal symbols are independent.")
    if claimed.mean.randoms or claimed.cov.randoms:
        raise InputError(outside("a law with random parameters"))
    shown = {*claimed.mean.free, *claimed.cov.free}
    reading.fixed |= dict.fromkeys(x for x in fixed if x not in shown and reading.symbols.how.get(x.name) != "declared")


def _slope(term: Term, x: n.Symbol) -> Term:
    """The matrix of x in a column that is affine in all that is random."""
    if x not in term.free:
        return n.as_term(0, (term.shape[0], x.shape[0]))
    match term:
        case n.Symbol() if term == x:
            return n.as_term(1) if x.is_scalar else n.Eye(x.shape[0])
        case n.Add(terms):
            parts = tuple(_slope(each, x) for each in terms if x in each.free)
            return n.Add(parts) if parts[1:] else parts[0]
        case n.Neg(arg):
            return -_slope(arg, x)
        case n.Defined(body=body):
            return _slope(body, x)
        case n.Div(top, bottom) if not bottom.randoms:
            return _slope(top, x) / bottom
        case n.Mul(scale, rest) if scale.is_scalar and not scale.randoms:
            return scale * _slope(rest, x)
        case n.Mul(rest, scale) if scale.is_scalar and not scale.randoms:
            return scale * _slope(rest, x)
        case n.MatMul(left, right) | n.Mul(left, right) if not left.randoms:
            return left if right == x else left @ _slope(right, x)
        case n.MatMul(n.Transpose(left), right) if term.is_scalar and not right.randoms:
            return right.T @ _slope(left, x)
        case n.Entry(arg, (position,)) if arg.shape[1] == 1:
            return n.Unit(position, arg.shape[0]).T @ _slope(arg, x)
        case Notation("block", parts, 1):
            return Notation("block", tuple(_slope(each, x) for each in parts), 1)
    raise InputError(f"{term} is not affine in the normal symbols, so its law is not known.")
