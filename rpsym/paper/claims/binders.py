"""Means, sums, integrals and extrema. Those that the prover knows become its own terms, and any other an `Over`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from rpsym.paper.claims import laws
from rpsym.paper.claims.context import Context, Inexact, OpenIndex, index_over
from rpsym.paper.claims.shapes import Clash, is_dimension, size_of
from rpsym.paper.claims.state import State
from rpsym.paper.infer.spaces import space
from rpsym.paper.syntax.markup import pieces_of
from rpsym.paper.syntax.pieces import outside
from rpsym.paper.syntax.tree import Name, Tree, names_in
from rpsym.paper.tex.tokens import tokenize
from rpsym.terms import build
from rpsym.terms import nodes as n
from rpsym.terms.declare import symbol
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import INTERVAL, RANGE, SLOT, Binder, Over, is_plain

_BINDERS: dict[str, Binder] = {"sum": "sum", "product": "product", "integral": "integral", "min": "inf", "max": "sup"}
_NO_LAW = "it has a mean of no declared law, of which only linearity is known. A comment can declare the law."


def mean(reading: State, tree: Tree, context: Context) -> Term:
    scripts, *arguments = tree.parts
    terms = [reading.term(each, context) for each in arguments]
    over = _integrated(reading, scripts, terms, context)
    named = bool(scripts.parts[0].parts or scripts.parts[2].parts) or (
        over is not None and set(over) != {x for t in terms for x in t.randoms}
    )

    def average(body: Term) -> Term:
        if over is not None:
            if body.free and not body.randoms:
                reading.doubts[f"nothing in {body} has a law, though it stands under a mean."] = None
            return n.Expect(body, over if named else body.randoms, named)
        if reading.exact:
            raise Inexact(_NO_LAW)
        reading.obstacles[_NO_LAW] = None
        subscript, _, given, _ = (
            {each.text for part in items.parts for each in names_in(part)} for items in scripts.parts
        )
        reading.means[scripts.text] = frozenset(subscript), frozenset(given)
        value = Over("mean", scripts.text, _limits(reading, scripts, context), (), body)
        with suppress(InputError):
            _note_density(reading, scripts, value, context)
        return value

    if tree.text == "E":
        return average(terms[0])
    if terms[0].shape[1] != 1:
        raise Inexact(outside("the variance of a matrix"))
    if over is not None and len(terms) == 1:
        return n.Variance(terms[0], over, named)
    a, b = (reading.shapes.add([x, n.Neg(average(x))]) for x in (terms[0], terms[-1]))
    return average(reading.shapes.multiply([a, b if b.is_scalar else n.Transpose(b)]))


def _note_density(reading: State, scripts: Tree, value: Over, context: Context) -> None:
    """A mean under q(z) is the integral of q(z) times its body."""
    named, _, given, _ = (items.parts for items in scripts.parts)
    factors = named[0].parts if len(named) == 1 and named[0].kind == "product" else named
    if given or not factors or any(each.kind != "call" for each in factors):
        return
    names = [
        each for call in factors for each in call.parts[1 : 1 + call.text.split(r"\mid")[0].split(";")[0].count(SLOT)]
    ]
    variables = [reading.term(each, context) for each in names]
    density = reading.term(named[0], context)
    reading.integrated[scripts.text] = frozenset(variables)
    if len(named) == 1 and density.is_scalar and all(isinstance(x, n.Symbol) for x in variables):
        ordered = sorted({x for x in variables if isinstance(x, n.Symbol)}, key=str)
        reading.densities.append(
            n.Compare("=", value, Over("integral", r"\int", (), tuple(ordered), n.Mul(density, value.body)))
        )


def _integrated(reading: State, scripts: Tree, terms: Sequence[Term], context: Context) -> tuple[n.Symbol, ...] | None:
    """The symbols that a mean is over, if comments give all the laws that it needs."""
    symbols = [x for term in terms for x in term.free if isinstance(x, n.Symbol) and not is_dimension(x)]
    if not (context.setting.declared.has_laws or any(x.law for x in symbols)) or not all(map(is_plain, terms)):
        return None
    if not laws.are_independent(reading, symbols) or any(
        not x.law and laws.seems_random(reading, x, context) for x in symbols
    ):
        return None
    guessed = [x for x in symbols if not x.law and reading.symbols.how.get(x.name, "declared") != "declared"]
    if guessed and not (reading.exact and any(x.law for x in symbols)):
        return None
    reading.fixed |= dict.fromkeys(x for x in guessed if not any(x in y.free for y in symbols if y.law))
    named, _, given, stated = (items.parts for items in scripts.parts)
    try:
        over, known = (
            [reading.term(each, context) for each in items]
            for items in (named, (*given, *laws.conditioned(reading, context)))
        )
    except InputError:
        return None
    if not all(isinstance(x, n.Symbol) and x.law for x in over) or not all(
        _is_known(reading, x, context) for x in known
    ):
        return None
    if stated and not (
        len(stated) == len(over)
        and all(laws.has_law(reading, x, law, context) for x, law in zip(over, stated, strict=True))
    ):
        return None
    candidates = [x for x in over if isinstance(x, n.Symbol)] or [x for term in terms for x in term.randoms]
    return tuple(x for x in dict.fromkeys(candidates) if x not in known)


def _is_known(reading: State, term: Term, context: Context) -> bool:
    """Whether a mean given this term is only a mean over fewer symbols."""
    if isinstance(term, n.Symbol) and term.law:
        return True
    symbols = (x for x in term.free if isinstance(x, n.Symbol))
    return is_plain(term) and not term.randoms and not any(laws.seems_random(reading, x, context) for x in symbols)


def _limits(reading: State, scripts: Tree, context: Context) -> tuple[Term, ...]:
    limits = scripts.parts[1].parts[: scripts.text.count(SLOT)]
    read = reading.term if scripts.text in (RANGE, INTERVAL) else reading.symbols.number
    return tuple(read(each, context) for each in limits)


def big(reading: State, tree: Tree, context: Context) -> Term:
    scripts, body = tree.parts
    names = [each for each in scripts.parts[0].parts if isinstance(each, Name)]
    names.sort(key=lambda name: name.typed if tree.text == "integral" and "_" not in scripts.text else "")
    letters = frozenset(name.text for name in names if not name.parts)
    if reading.exact:
        if tree.text in ("sum", "entries"):
            return _indexed(reading, tree, names, context)
        if tree.text.endswith(("min", "max")) and len(names) == 1:
            return _extremum(reading, tree, names[0], context)
        raise Inexact(
            outside(
                {"product": "a product over a range", "lim": "a limit", "integral": "an integral"}.get(
                    tree.text, "an extremum over several variables"
                )
            )
        )
    if tree.text == "entries":
        raise Inexact(outside("a list of entries"))
    limits = _limits(reading, scripts, context)
    if scripts.text in (RANGE, INTERVAL) and not all(each.is_scalar for each in limits):
        raise Clash("the limits of a sum or an integral have to be numbers.")
    variables = [_variable(reading, name, context, whole=scripts.text == RANGE) for name in names]
    term = reading.term(
        body, context.binding({name.typed: x for name, x in zip(names, variables, strict=True)}, letters)
    )
    random = any(isinstance(x, n.Symbol) and laws.seems_random(reading, x, context) for y in limits for x in y.free)
    kind = "other" if random else _BINDERS.get(tree.text, "other")
    if kind != "sum":
        reading.obstacles[
            outside(
                {"product": "a product over a range", "lim": "a limit", "integral": "an integral"}.get(
                    tree.text, "an extremum over a set"
                )
            )
        ] = None
    if kind in ("sup", "inf") and not term.is_scalar:
        raise Clash(f"{n.described(term)} has no least or greatest value.")
    for group in reversed([[x] for x in variables] if scripts.text == RANGE else [variables]):
        term = reading.shapes.settled(
            Over(kind if term.is_scalar or kind != "product" else "other", scripts.text, limits, tuple(group), term)
        )
    return (
        reading.opaque(SLOT, [term], variables[0].shape, outside("an extremum over a set"))
        if tree.text.startswith("arg")
        else term
    )


def _variable(reading: State, name: Name, context: Context, whole: bool) -> n.Symbol:
    """A bound letter is the same symbol as the free one, so that what is said of x_i applies under a sum over i."""
    declared = context.setting.declared.names.get(name.typed)
    own = declared if isinstance(declared, n.Symbol) else reading.symbols.plain(name, context)
    taken = any(
        own in value.free for key, value in context.bound.items() if isinstance(value, Term) and key != name.typed
    )
    if taken or own.law or own.flags - {"integer"} or (whole and not own.is_scalar):
        return n.Symbol(own.name, n.SCALAR if whole else own.shape, frozenset(["integer"] * whole), latex=own.latex)
    return own


def _indexed(reading: State, tree: Tree, names: list[Name], context: Context) -> Term:
    scripts, declared = tree.parts[0], context.setting.declared.names
    size = None
    if scripts.text == RANGE:
        low, high = scripts.parts[1].parts
        size = size_of(reading.term(high, context)) if low == Tree("number", "1") else None
    if size is None and (
        scripts.text == RANGE or any(sign in scripts.note for sign in ("=", "\\", "<", ">", ":")) or "^" in scripts.text
    ):
        raise Inexact(outside("a sum that does not run from 1 to a dimension"))
    indices: dict[str, n.Index | OpenIndex] = {}
    for name in names:
        own = declared.get(name.typed)
        indices[name.typed] = (
            index_over(name.typed, size, own)
            if size is not None
            else OpenIndex(name.typed, own if isinstance(own, n.Index) else None)
        )
    total = reading.term(tree.parts[1], context.binding(indices, frozenset(indices)))
    for typed, each in reversed(indices.items()):
        index = (each.index or each.declared) if isinstance(each, OpenIndex) else each
        if index is None:
            raise Inexact(f"the range of {typed} is not known. Write the limits, as in \\sum_{{{typed}=1}}^{{n}}.")
        total, index = reading.shapes.settled(total), reading.shapes.settled(index)
        if tree.text == "sum":
            total = build.Sum(total, index)
        else:
            total = (
                n.Entries(total.body, (index, *total.over))
                if isinstance(total, n.Entries)
                else build.entries(total, index)
            )
    return total


def _extremum(reading: State, tree: Tree, name: Name, context: Context) -> Term:
    kind, conditions = tree.text, list(tree.parts[0].parts[2].parts)
    declared = context.setting.declared.names.get(name.typed)
    if declared is not None and not isinstance(declared, n.Symbol):
        raise Inexact(outside("a minimum or maximum over an index"))
    variable = reading.symbols.plain(name, context) if declared is None else declared
    if conditions and conditions[0].text == r"\in":
        said = space(pieces_of(list(tokenize(conditions.pop(0).note))))
        if said is None:
            raise Inexact(outside("an extremum over a set"))
        rows, columns = (*(reading.symbols.size(size, context) for size in said.sizes), 1, 1)[:2]
        chosen = symbol(name.typed, (rows, columns), said.flags, latex=name.typed)
        variable = (
            variable
            if (variable.shape, variable.flags) == (chosen.shape, chosen.flags) and not variable.law
            else chosen
        )
    elif variable.law:
        variable = symbol(variable.name, variable.shape, latex=variable.latex)
    inner = context.binding({name.typed: variable}, frozenset([name.text]))
    body = reading.term(tree.parts[1], inner)
    constraints = []
    for condition in conditions:
        signs, sides = condition.text.split(), [reading.term(side, inner) for side in condition.parts]
        if len(sides) != len(signs) + 1 or not set(signs) <= {
            "=",
            "<",
            ">",
            r"\le",
            r"\ge",
            r"\succeq",
            r"\preceq",
            r"\succ",
            r"\ne",
        }:
            raise Inexact(outside("an extremum over a set"))
        constraints += [reading.shapes.relate(*link) for link in zip(signs, sides, sides[1:], strict=False)]
    variable, body = reading.shapes.settled(variable), reading.shapes.settled(body)
    if variable not in body.free:
        raise Inexact(f"what follows {kind} does not show how it depends on {name.typed}.")
    least = n.Minimum(
        n.Neg(body) if "max" in kind else body,
        variable,
        tuple(map(reading.shapes.settled, constraints)),
        kind.startswith("arg"),
    )
    return n.Neg(least) if kind == "max" else least
