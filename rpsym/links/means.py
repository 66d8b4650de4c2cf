"""What varies under a mean of no stated law.

Everything varies, save what also stands outside every mean of the link, or what the mean is given. That an atom outside
is fixed becomes a condition of the proof. A mean is then an operator like a sum, over a variable that names the draw.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, NamedTuple

from rpsym.terms import nodes as n
from rpsym.terms.declare import symbol
from rpsym.terms.layouts import Selector
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import SLOT, TOTAL, WAVES, Call, Over, filled, is_chance
from rpsym.terms.traversal import N, map_children, walk

_RELATION = re.compile(r"[=<>]|\\(?:le|ge|ne|in|notin|subset|prec|succ|sim)(?!f|ft)")
_RANDOM = re.compile(r"(?<![a-z_^])[A-Z]|hat|tilde")
_SET = re.compile(r"_.*(\\in|\\notin|:)(?!f|t)")
DRAWN = SLOT  # the name of the call that gives an atom's value at a draw
_ATOMIC = n.Symbol | Call | Over | n.Grad
_OPEN = ("sum", "integral", "product", "sup", "inf")
_CONSTANT = n.Eye | n.Zeros | n.Ones


def is_mean(node: n.Node) -> bool:
    return isinstance(node, Over) and node.kind == "mean"


class Conditions(NamedTuple):
    """The sign of a mean with its subscript, and the texts after its bar."""

    law: str
    items: frozenset[str]

    @property
    def is_of_the_usual_law(self) -> bool:
        return self.law == text_of(TOTAL)

    @property
    def events(self) -> frozenset[str]:
        return frozenset(filter(_RELATION.search, self.items))

    @property
    def variables(self) -> frozenset[str]:
        return self.items - self.events

    @property
    def subjects(self) -> set[str]:
        """The X of each event such as X > 0, which is random."""
        return {_RELATION.split(each)[0].strip("|") for each in self.events}

    @property
    def values(self) -> dict[str, str]:
        """The z of each Z = z. In Y = \\hat Y, X = Z and x_t = x_{t-1}, both sides are random."""
        sides = (each.split("=") for each in sorted(self.events) if _RELATION.findall(each) == ["="])
        return {a: b for a, b in sides if not (_RANDOM.search(b) or ("_" in b and a.split("_")[0] == b.split("_")[0]))}


def text_of(term: object) -> str:
    """Its LaTeX without spaces and idle braces, as a name after a bar is known by."""
    return re.sub(r"\{(\w|\\[a-zA-Z]+)\}", r"\1", str(term).replace(" ", ""))


@lru_cache(maxsize=4_000)
def conditions_of(mean: Over) -> Conditions:
    law, _, given = filled(mean.label, list(map(str, mean.limits))).partition("^{|")
    items, depth = [""], 0
    for character in given[:-1]:
        depth += (character in "{([") - (character in "})]")
        items[-1:] = [items[-1], ""] if character == "," and not depth else [items[-1] + character]
    return Conditions(text_of(law), frozenset(map(text_of, filter(None, items))))


def written(node: n.Node) -> tuple[n.Node, ...]:
    """The parts that are typed. Those of a notation are its arguments, and not its meaning."""
    return node.args if isinstance(node, Notation) else () if isinstance(node, Selector) else node.children


def atoms(node: n.Node, into_means: bool = True) -> Iterator[Term]:
    """The largest parts that have no structure of their own. A mean that is not entered is one."""
    if isinstance(node, Over) and (into_means or node.kind != "mean") and node.kind in ("mean", *_OPEN):
        yield from (each for each in atoms(node.body, into_means) if each not in node.variables)
    elif isinstance(node, _ATOMIC):
        yield from [] if isinstance(node, n.Symbol) and "integer" in node.flags else [node]
    elif not isinstance(node, _CONSTANT):
        for child in written(node):
            yield from atoms(child, into_means)


def put(part: Any, old: n.Node, new: n.Node, under_sums: bool = False) -> Any:
    """With one term for another, outside all calls and operators."""
    if part == old:
        return new
    is_closed = isinstance(part, _ATOMIC) and not (under_sums and getattr(part, "kind", "") == "sum")
    return part if is_closed else map_children(part, lambda child: put(child, old, new, under_sums))


def fixed_atoms(
    relation: n.Relation,
    may_be_fixed: Callable[[Term, Over], bool],
    is_given: Callable[[Term, Over], bool],
    more: frozenset[Term],
) -> frozenset[Term]:
    means = [part for part in walk(relation) if isinstance(part, Over) and part.kind == "mean"]
    if not means:
        return frozenset()
    outside = {*atoms(relation, into_means=False), *more}
    outside |= {x for atom in outside if isinstance(atom, Call | n.Grad) for x in _arguments(atom)}
    fixed, varying = set(), set()
    for mean in means:
        inside = {*atoms(mean.body), *atoms(mean.body, into_means=False)}
        own = {x for x in inside if (x in outside and may_be_fixed(x, mean)) or is_given(x, mean)}
        # No one takes the mean of what is fixed throughout, unless it is a mean itself.
        if own >= set(atoms(mean.body)) and not any(is_mean(x) or is_given(x, mean) for x in own):
            own = set()
        fixed |= own
        varying |= {x for x in inside - own if x in outside or any(is_given(x, other) for other in means)}
    fixed |= {x for x in outside if not is_mean(x) and all(may_be_fixed(x, mean) for mean in means)}
    return frozenset(fixed - varying)


def _arguments(atom: Call | n.Grad) -> Iterator[Term]:
    """The point of f(x) or of a gradient is fixed if the value is."""
    if is_chance(atom):
        return
    for argument in atom.args[atom.indices_count :] if isinstance(atom, Call) else [atom.at]:
        yield from atoms(argument, into_means=False)


def _outside_means(node: n.Node) -> Iterator[n.Node]:
    yield node
    for child in () if is_mean(node) else node.children:
        yield from _outside_means(child)


class Draws:
    """Rewrites each mean so that what varies under it is a function of the draw. So is a set that only means show."""

    def __init__(self, fixed: frozenset[Term], link: n.Relation) -> None:
        self._fixed = fixed
        self._sets = {(x.label, x.limits) for x in _outside_means(link) if isinstance(x, Over)}
        self.variables: dict[str, n.Symbol] = {}

    def __call__(self, formula: N) -> N:
        @cache
        def visit(part: n.Node) -> n.Node:
            part = part if isinstance(part, n.Symbol) else map_children(part, visit) if not is_mean(part) else part
            if isinstance(part, Over) and part.kind == "mean":
                draw = self.variables.setdefault(part.label, symbol(r"\omega", n.SCALAR))
                return replace(part, variables=(draw,), body=self.at(part.body, part.label))
            return part

        result: N = visit(formula)  # type: ignore[assignment]
        return result

    def at(self, formula: N, label: str) -> N:
        """A formula at one draw of the mean with this label."""
        draw = self.variables[label]

        def visit(part: n.Node, bound: frozenset[n.Symbol]) -> n.Node:
            whole = isinstance(part, n.Symbol) and "integer" in part.flags
            if part in self._fixed or part in bound or whole or (is_mean(part) and part.label == label):  # type: ignore[attr-defined]
                return self(part)
            if isinstance(part, Over) and part.kind in _OPEN:
                is_drawn = _SET.search(part.label) and (part.label, part.limits) not in self._sets
                part = replace(part, label=part.label + SLOT, limits=(*part.limits, draw)) if is_drawn else part
                return replace(part, body=visit(part.body, bound | set(part.variables)))  # type: ignore[arg-type]
            if isinstance(part, Call) and part.name in WAVES:
                return replace(part, args=tuple(Call(DRAWN, (self(x), draw), x.shape) for x in part.args))
            if isinstance(part, n.Symbol | Call | Over | n.Grad):
                flags = part.flags if isinstance(part, n.Symbol | Call) else frozenset()
                return Call(DRAWN, (self(part), draw), part.shape, flags)
            return (
                part
                if isinstance(part, n.Eye | n.Zeros | n.Ones)
                else map_children(part, lambda child: visit(child, bound))
            )

        result: N = visit(formula, frozenset())  # type: ignore[assignment]
        return result


def has_one_mean(term: n.Node) -> bool:
    """Whether it is a sum of multiples of total means, with no mean within them or beside them."""

    def has_any(part: n.Node) -> bool:
        return any(map(is_mean, walk(part)))

    match term:
        case Over("mean", label, body=body):
            return label == TOTAL and not has_any(body)
        case n.Add() | n.Neg():
            return all(map(has_one_mean, term.children))
        case Over("sum", body=body):
            return has_one_mean(body)
        case n.Mul(a, b) | n.Div(b, a) if not has_any(a):
            return has_one_mean(b)
    return False


def outside_means(node: n.Node) -> Iterator[n.Symbol | Call]:
    """The names and the calls that stand under no mean."""
    if isinstance(node, n.Symbol | Call):
        yield node
    elif not is_mean(node):
        yield from (x for child in node.children for x in outside_means(child))
