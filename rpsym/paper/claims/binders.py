"""Means, sums, integrals and extrema. Those that the prover knows become its own terms, and any other an `Over`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from rpsym.paper.claims import definitions, elementary, laws
from rpsym.paper.claims.context import Context, Inexact, OpenIndex, index_over
from rpsym.paper.claims.shapes import Clash, is_dimension, size_of
from rpsym.paper.claims.state import State
from rpsym.paper.facts import naming
from rpsym.paper.facts.statement import letters_of
from rpsym.paper.infer.spaces import space
from rpsym.paper.syntax import standard
from rpsym.paper.syntax.dots import COUNTER
from rpsym.paper.syntax.markup import pieces_of
from rpsym.paper.syntax.pieces import inside, outside, spell
from rpsym.paper.syntax.tree import Name, Tree, letter, names_in
from rpsym.paper.syntax.tree import inside as within
from rpsym.paper.tex.tokens import tokenize
from rpsym.paper.tex.vocabulary import EXPECTATIONS
from rpsym.terms import build
from rpsym.terms import nodes as n
from rpsym.terms.analysis import amax
from rpsym.terms.declare import symbol
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import (
    BOUND,
    INTERVAL,
    LIMITED,
    RANGE,
    SLOT,
    UNNAMED,
    Binder,
    Call,
    Over,
    filled,
    is_plain,
    start_of_series,
)
from rpsym.terms.probability import Conditional, Covariance
from rpsym.terms.ranges import Range, counter
from rpsym.terms.substitution import fresh
from rpsym.terms.traversal import map_children, walk

_BINDERS: dict[str, Binder] = {"sum": "sum", "product": "product", "integral": "integral", "min": "inf", "max": "sup"}
_NO_LAW = "it has a mean of no declared law. A comment can declare the law, or declare a symbol `random`."
_MAPS = frozenset("fghpq")
_VARYING = frozenset(("function", "functions", "density", "measure", "prior", "intensity"))
_CONSTANTS = ("c", r"\alpha", r"\beta", r"\lambda", r"\epsilon", r"\pi")
_SIGNS = frozenset(("positive", "nonnegative"))
_UNKNOWN = {"lim": "a limit", "union": "a union of events", "integral": "an integral"}

_MOST_LAWS = 12
_PATHS = {"brownian", "wiener", "martingale", "semimartingale", "signed"}


def mean(reading: State, tree: Tree, context: Context) -> Term:
    scripts, *arguments = tree.parts
    terms = [reading.term(each, context) for each in arguments]
    if reading.drops_means and tree.text == "E" and not context.unfolding:
        return terms[0]
    over = _integrated(reading, scripts, terms, context)
    if over is None and (known := _given(reading, scripts, terms, context)):
        return Conditional(terms[0], known) if tree.text == "E" else Covariance(terms[0], terms[-1], known)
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
            _note_density(reading, tree, value, context)
        return value

    if tree.text == "E":
        return average(terms[0])
    if terms[0].shape[1] != 1:
        raise Inexact(outside("the variance of a matrix"))
    if over is not None and len(terms) == 1:
        return n.Variance(terms[0], over, named)
    a, b = (reading.shapes.add([x, n.Neg(average(x))]) for x in (terms[0], terms[-1]))
    return average(reading.shapes.multiply([a, b if b.is_scalar else n.Transpose(b)]))


def _note_density(reading: State, tree: Tree, value: Over, context: Context) -> None:
    """A mean under q(z), or over z ~ q, is the integral or the sum of q(z) times its body."""
    scripts = tree.parts[0]
    named, _, given, stated = (items.parts for items in scripts.parts)
    is_drawn = r"\sim" in scripts.text and len(named) == 1 and isinstance(named[0], Name)
    law = _at_its_point(reading, named[0], scripts, stated) if is_drawn else named[0] if len(named) == 1 else None
    if isinstance(law, Name) and law.text in ("p", "q"):
        uses = {each for each in _calls_of(reading, law) if each.parts[0] == law}
        law = uses.pop() if len(uses) == 1 else None
    factors = () if law is None else law.parts if law.kind == "product" else (law,)
    if given or law is None or any(each.kind != "call" for each in factors):
        return
    names = [
        each for call in factors for each in call.parts[1 : 1 + call.text.split(r"\mid")[0].split(";")[0].count(SLOT)]
    ]
    reading.prepare(law, r"\ge", Tree("number", "0"), context)
    variables = [reading.term(each, context) for each in names]
    density = reading.term(law, context)
    reading.integrated[scripts.text] = frozenset(variables)
    ordered = tuple(sorted({x for x in variables if isinstance(x, n.Symbol)}, key=str))
    is_plain_law = tree.text == "E" and density.is_scalar and len(ordered) == len(variables)
    # A variable after the bar of an inner mean would not move with the integral.
    inner_means = (x for x in walk(value.body) if isinstance(x, Over) and x.kind == "mean")
    is_plain_law &= not any("^{|" in x.label for x in inner_means)
    reading.drawn |= {scripts.text: (ordered, density)} if is_plain_law else {}
    if is_plain_law and (operator := _operator(reading, value, ordered, _is_defined(reading, law, context))):
        # What is defined from the variables moves with them.
        inner = context.binding({x.name: x for x in ordered}, frozenset(each.text for each in names))
        body = n.Mul(density, reading.term(tree.parts[1], inner))
        reading.densities.append(reading.shapes.relate("=", value, Over(*operator, (), ordered, body)))


def _calls_of(reading: State, law: Name) -> Iterator[Tree]:
    """The calls in the link, and in the left sides of what is said of the law. It may be of several variables."""
    link = reading.scope.link
    said = [x for x in reading.scope.earlier(law.text) if x.left and x.left[0].text == law.text]
    sides = [reading.evidence.tree(link, side) for side in (link.left, link.right)]
    for each in said[:_MOST_LAWS]:
        sides.append(reading.evidence.head(each) if each.head else reading.evidence.tree(each, each.left))
    return (each for side in sides for each in within(side) if each.kind == "call")


def _at_its_point(reading: State, point: Tree, scripts: Tree, stated: Sequence[Tree]) -> Tree | None:
    """The density in z ~ q, z ~ q_a, z ~ q(z) or z ~ q(. | x)."""
    if not stated:
        if not (bare := re.search(r"\\sim ([pq])(_.*)?\}$", scripts.text)):
            return None
        own = _calls_of(reading, letter(bare[1])) if bare[2] else [Tree("call", f"({SLOT})", (letter(bare[1]), point))]
        script = standard.plain(filled(bare[2] or "", [each.text for each in scripts.parts[1].parts]))
        heads = ((x, x.parts[0]) for x in own if x.parts[1:] == (point,))
        return next((x for x, head in heads if standard.plain(getattr(head, "typed", "")) == bare[1] + script), None)
    law = stated[0]
    is_open = law.kind == "call" and (law.parts[1] == point or law.parts[1].text == r"\cdot")
    is_alone = law.text.startswith((f"({SLOT})", rf"({SLOT}\mid", f"({SLOT};"))
    return replace(law, parts=(law.parts[0], point, *law.parts[2:])) if is_open and is_alone else None


def _is_defined(reading: State, law: Tree, context: Context) -> bool:
    head = law.parts[0]
    found = definitions.find(reading, head, law.text, context) if isinstance(head, Name) else None
    return found is not None and standard.is_density(reading.evidence.tree(found.statement, found.statement.right))


def _operator(reading: State, mean: Over, variables: Sequence[n.Symbol], is_defined: bool) -> tuple[Binder, str] | None:
    """The link's own way to add over all values. If it has none, an integral may still serve."""
    link = reading.scope.link
    pieces = list(inside((*link.left, *link.right)))
    if any(piece.is_sign(r"\int") for piece in pieces):
        return "integral", r"\int"
    if any(piece.is_sign(r"\sum") and [spell(piece.sub)] == [x.name for x in variables] for piece in pieces):
        return "sum", rf"\sum_{BOUND}"
    scripts = {spell(piece.sub) for piece in pieces if piece.text in EXPECTATIONS and piece.sub}
    names = {piece.text for piece in pieces if piece.kind == "name"}
    is_changed = len(scripts) > 1 or (set(variables).isdisjoint(mean.body.free) and bool(scripts))
    is_changed |= any(piece.is_sign(r"\nabla") for piece in pieces) and any(x.note in ("log", "ln") for x in pieces)
    return ("integral", r"\int") if (is_changed or is_defined) and names.issuperset(x.name for x in variables) else None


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


def _given(reading: State, scripts: Tree, terms: Sequence[Term], context: Context) -> tuple[Term, ...]:
    """The terms after the bar of a mean, if comments declare all that is in it."""
    named, _, given, _ = (items.parts for items in scripts.parts)
    if not (reading.exact and given and context.setting.declared.has_laws) or named:
        return ()
    try:
        known = tuple(reading.term(each, context) for each in given)
    except InputError:
        return ()
    free = [x for term in (*terms, *known) for x in term.free if isinstance(x, n.Symbol)]
    doubtful = any(
        reading.symbols.how.get(x.name, "declared") != "declared"
        or x.name in reading.laws
        or (not x.law and laws.seems_random(reading, x, context))
        for x in free
    )
    return () if doubtful or not all(each.randoms for each in known) else tuple(map(reading.shapes.settled, known))


def _is_known(reading: State, term: Term, context: Context) -> bool:
    """Whether a mean given this term is only a mean over fewer symbols."""
    if isinstance(term, n.Symbol) and term.law:
        return True
    symbols = (x for x in term.free if isinstance(x, n.Symbol))
    return is_plain(term) and not term.randoms and not any(laws.seems_random(reading, x, context) for x in symbols)


def _limits(reading: State, scripts: Tree, context: Context) -> tuple[Term, ...]:
    limits = scripts.parts[1].parts[: scripts.text.count(SLOT)]
    read = reading.term if scripts.text in LIMITED else reading.symbols.number
    return tuple(read(each, context) for each in limits)


def big(reading: State, tree: Tree, context: Context) -> Term:
    scripts, body = tree.parts
    names = [each for each in scripts.parts[0].parts if isinstance(each, Name)]
    names.sort(key=lambda name: name.typed if tree.text == "integral" and "_" not in scripts.text else "")
    letters = frozenset(name.text for name in names if not name.parts or ":" in name.typed)
    if reading.exact:
        if tree.text in ("sum", "product") and (ranged := _ranged(reading, tree, names, context)) is not None:
            return ranged
        if tree.text in ("sum", "entries"):
            return _indexed(reading, tree, names, context)
        if tree.text.endswith(("min", "max")) and len(names) == 1:
            return _extremum(reading, tree, names[0], context)
        if tree.text == "product":
            raise Inexact("no comment declares the index of this product. Add one such as `index t over \\mathbb{N}`.")
        raise Inexact(outside(_UNKNOWN.get(tree.text, "an extremum over several variables")))
    limits = _limits(reading, scripts, context)
    if scripts.text in LIMITED and not all(each.is_scalar for each in limits):
        raise Clash("the limits of a sum or an integral have to be numbers.")
    variables = [_variable(reading, name, context, whole=scripts.text == RANGE) for name in names]
    inner = context.binding({name.typed: x for name, x in zip(names, variables, strict=True)}, letters)
    term = reading.term(body, inner)
    if tree.text == "entries":
        return reading.symbols.listed(term, variables, limits)
    if tree.text in ("sum", "integral") and reading.is_at_link and not context.unfolding:
        for member in scripts.parts[2].parts:
            with reading.unnoted(), suppress(InputError):
                reading.subsets.setdefault(scripts.text, ((*limits, *variables), reading.term(member, inner)))
    random = any(isinstance(x, n.Symbol) and laws.seems_random(reading, x, context) for y in limits for x in y.free)
    is_other = random or (tree.text == "integral" and _is_against_a_path(scripts, names, context))
    kind = "other" if is_other else _BINDERS.get(tree.text, "other")
    if kind != "sum" and tree.text != "product":
        reading.obstacles[outside(_UNKNOWN.get(tree.text, "an extremum over a set"))] = None
    if kind in ("sup", "inf") and not term.is_scalar:
        raise Clash(f"{n.described(term)} has no least or greatest value.")
    label = scripts.text
    if kind == "integral" and label != INTERVAL and _shows_none(reading, term, variables):
        # In the integral of f against a measure, the variable is not shown.
        label += "".join(rf"[d {x.name}]" for x in variables if x.name != UNNAMED)
        term = _varying(term, variables[0], _constants(context))
    if kind == "other" and label == RANGE and tree.text != "product":
        # Of an opaque operator, only the label tells which it is.
        sign = r"\sum" if tree.text in ("sum", "union") else rf"\mathrm{{{tree.text}}}"
        label = f"{sign}_{{{BOUND}={SLOT}}}^{{{SLOT}}}"
    label = label.replace(r"\sum", r"\bigcup", 1) if tree.text == "union" else label
    for group in reversed([[x] for x in variables] if scripts.text == RANGE else [variables]):
        term = reading.shapes.settled(
            Over(kind if term.is_scalar or kind != "product" else "other", label, limits, tuple(group), term)
        )
    return (
        reading.opaque(SLOT, [term], variables[0].shape, outside("an extremum over a set"))
        if tree.text.startswith("arg")
        else term
    )


def _is_against_a_path(scripts: Tree, names: Sequence[Name], context: Context) -> bool:
    """Whether the differential is that of a process, which has no sign, or of a measure on an interval."""
    letters = [*(name.text for name in names), *re.findall(r"\\int (\w)\b", scripts.text)]
    named = (x for x in context.scope.about(letters) if x.role == "mention" and x.left[0].text in letters)
    words = {word for each in named for word in each.setting.prose}
    is_path = bool(words & _PATHS) or any(each in ("W", "B") for each in letters[len(names) :])
    is_measure = "measure" in words or any(name.text in ("W", "B", "F") for name in names)
    return is_path or (is_measure and scripts.text == INTERVAL)


def _shows_none(reading: State, term: Term, variables: Sequence[n.Symbol]) -> bool:
    return set(reading.shapes.settled(term).free).isdisjoint(map(reading.shapes.settled, variables))


def _constants(context: Context) -> set[str]:
    """The letters that papers keep for constants, save those that may be functions here."""
    scope = context.scope
    defined = {spell(x.left) for x in scope.about(_CONSTANTS) if x.role == "definition" and letters_of(x.right) & _MAPS}
    usual = {x for x in _CONSTANTS if x != r"\pi" or elementary.is_pi(scope)} - defined
    return {x for x in usual if not naming.is_called(scope, frozenset([x]), _VARYING)}


def _varying(term: Term, point: n.Symbol, constants: set[str]) -> Term:
    """Each quantity as a function of the point, save whole numbers and constants."""
    if isinstance(term, n.Symbol) and ("integer" in term.flags or (term.is_scalar and term.name in constants)):
        return term
    if isinstance(term, n.Symbol | Call | Over | n.Grad):
        return Call(f"{SLOT}[{SLOT}]", (term, point), term.shape, getattr(term, "flags", frozenset()) & _SIGNS)
    return map_children(term, lambda part: _varying(part, point, constants) if isinstance(part, Term) else part)


def _variable(reading: State, name: Name, context: Context, whole: bool) -> n.Symbol:
    """A bound letter is the same symbol as the free one, so that what is said of x_i applies under a sum over i."""
    if name.typed == UNNAMED:
        return n.Symbol(UNNAMED, latex=UNNAMED)
    declared = context.setting.declared.names.get(name.typed)
    own = declared if isinstance(declared, n.Symbol) else reading.symbols.plain(name, context)
    reading.symbols.bound.add(name.typed)
    taken = any(
        own in value.free for key, value in context.bound.items() if isinstance(value, Term) and key != name.typed
    )
    if taken or own.law or own.flags - {"integer"} or (whole and not own.is_scalar):
        return n.Symbol(own.name, n.SCALAR if whole else own.shape, frozenset(["integer"] * whole), latex=own.latex)
    return own


def _ranged(reading: State, tree: Tree, names: list[Name], context: Context) -> Term | None:
    """A sum or a product whose letter a comment declares to run over the naturals, or one with dots among sequences."""
    scripts, counters = tree.parts[0], context.setting.declared.counters
    if len(names) != 1 or not (names[0].typed in counters or (counters and names[0].typed == COUNTER)):
        return None
    high: Term | None
    if scripts.text == RANGE:
        low, high = (reading.symbols.count(each, context) for each in scripts.parts[1].parts)
    elif (start := start_of_series(scripts.text)) is not None:
        low, high = n.as_term(start), None
    else:
        raise Inexact(f"the range of {names[0].typed} is not known. Write the limits.")
    t = fresh(counter(n.Symbol(names[0].typed, latex=names[0].typed)))
    body = reading.shapes.settled(reading.term(tree.parts[1], context.binding({t.name: t}, frozenset([t.name]))))
    if tree.text == "product" and not body.is_scalar:
        raise Inexact(outside("a product of matrices over a range"))
    return Range(tree.text, body, t, low, high)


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
    if (largest := _over_index(reading, tree, name, context)) is not None:
        return largest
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
    return Notation("Max", (least,)) if "max" in kind else least


def _over_index(reading: State, tree: Tree, name: Name, context: Context) -> Term | None:
    """The greatest or least of the terms for a declared index, or for one that runs from 1 to a size."""
    declared, size = context.setting.declared.names.get(name.typed), None
    match tree.parts[0].parts[2].parts:
        case () if isinstance(declared, n.Index):
            size = declared.dim
        case (Tree("relation", r"\le \le", (Tree("number", "1"), Name() as own, Name() as last)),) if own == name:
            # A letter that is no subscript may run over an interval.
            if any(name in each.indices for each in names_in(tree.parts[1])):
                size = size_of(reading.term(last, context))
    if size is None or tree.text not in ("min", "max"):
        return None
    index = index_over(name.typed, size, declared)
    body = reading.term(tree.parts[1], context.binding({name.typed: index}, frozenset([name.typed])))
    body = reading.shapes.settled(body)
    return amax(build.entries(body, index)) if tree.text == "max" else -amax(build.entries(-body, index))
