"""The laws of probability for p(a | b): it is a quotient of joint densities, and a variable can be summed out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

from rpsym.links.linear import evaluated, factors
from rpsym.paper.facts.laws import OF_LAWS, may_be_law
from rpsym.paper.facts.scope import Scope
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import BOUND, SLOT, Call, Over
from rpsym.terms.traversal import walk

_HEAD = r"(?:[pqP]|\\pi|\\mathbb\{P\}|\\mathrm\{(?:Pr|Prob|P|p)\}|\\mathsf\{[pP]\})(?:_\{[^{}|]*\})?"
_DENSITY = re.compile(rf"({_HEAD})\(((?:{SLOT}, )*{SLOT})(?:\\mid ((?:{SLOT}, )*{SLOT}))?\)")
_WHOLE_RANGE = re.compile(rf"\\int(_\{{?{BOUND}\}}?)?|\\sum_\{{?{BOUND}\}}?|\\int_\{{-\\infty\}}\^\{{\+?\\infty\}}")
_OF_KERNELS = {"proposal", "proposals", "kernel", "transition", "transitions", "metropolis"}
_ONE = n.as_term(1)


class Chances:
    """`more` are formulas that the link may be turned into."""

    def __init__(self, link: n.Relation, scope: Scope, more: Sequence[n.Relation] = ()) -> None:
        self._link = link
        calls = [part for part in walk(link, *more) if isinstance(part, Call) and _parted(part)]
        # Only a bar shows a pi to be a law, as it does in a policy or a posterior.
        is_law = any(call.name.startswith(r"\pi") and r"\mid" in call.name for call in calls)
        self._calls = calls = [call for call in calls if is_law or not call.name.startswith(r"\pi")]
        # Two values of one variable, as in q(x' | x), have no joint density that the notation could mean.
        points = (str(each) for call in calls for each in call.args[call.indices_count :])
        has_twins = any(re.search(r"prime|\*|star", each) for each in points)
        self._hold = bool(calls) and not has_twins and _are_laws(calls, link, scope)

    def laws(self) -> Iterator[n.Compare]:
        """A link with no bar gets no quotients, since its p(x, y) may be a kernel, whose arguments have an order."""
        barred = {_head(call) for call in self._calls if r"\mid" in call.name and self._hold}
        for call in (call for call in self._calls if _head(call) in barred):
            if (joint := _product(_joints(call))) != call:
                yield n.Compare("=", call, joint)
        for over in (part for part in walk(self._link) if isinstance(part, Over) and _is_over_all(part)):
            yield from _jensen(over) if self._hold else ()

    def summed_out(self, over: Over) -> Term | None:
        if not (self._hold and _is_over_all(over)):
            return None
        heads = set(map(_head, self._calls))
        if any(isinstance(x, Call) and _parted(x) and _head(x) not in heads for x in walk(over)):
            return None
        return evaluated(over, _summed_out) if (whole := _summed_out(over)) is None else whole


def _are_laws(calls: Sequence[Call], link: n.Relation, scope: Scope) -> bool:
    """The paper has to speak of chance, and to call these letters nothing else. A kernel has no joint law either."""
    letters = {"p", "q", "P", r"\pi"} & {_head(call).partition("_")[0] for call in calls}
    about = scope.about(letters)
    naming = (each.setting.sentence for each in about if each.role in ("mention", "aside", "definition"))
    near = {word for sentence in (*scope.sentences, *naming) if sentence for word in sentence.words}
    has_target = any(isinstance(part, Call) and part.name.startswith(r"\pi(") for part in walk(link))
    if near & _OF_KERNELS or ("q" in letters and (has_target or scope.facts.says(["metropolis"]))):
        return False
    is_shown = any(r"\mid" in call.name for call in calls) or scope.facts.says(OF_LAWS)
    return is_shown and all(may_be_law(letter, about) for letter in letters)


def is_density(call: Call) -> bool:
    return call.is_scalar and bool(_DENSITY.fullmatch(call.name))


def _jensen(over: Over) -> Iterator[n.Compare]:
    """The mean of a logarithm is at most the logarithm of the mean."""
    match over.body:
        case n.Mul(Call() as density, n.Apply("log", inner)) if _summed_out(replace(over, body=density)) == _ONE:
            yield n.Compare("<=", over, n.Apply("log", replace(over, body=n.Mul(density, inner))))


def _head(call: Call) -> str:
    return call.name.partition("(")[0]


def _parted(call: Call) -> tuple[Sequence[Term], Sequence[Term]] | None:
    """All its variables, and those after the bar."""
    found, own = _DENSITY.fullmatch(call.name), call.args[call.indices_count :]
    named = all(isinstance(x, n.Symbol | Call) for x in own) and len(set(own)) == len(own)
    return (own, own[found[2].count(SLOT) :]) if found and named and call.is_scalar else None


def _joint(like: Call, variables: Sequence[Term]) -> Call:
    name = f"{_head(like)}({', '.join(SLOT * len(variables))})"
    indices = like.args[: like.indices_count]
    return Call(name, (*indices, *sorted(variables, key=str)), n.SCALAR, like.flags, len(indices))


def _joints(term: Term) -> Counter[Term]:
    """The factors of a product with their powers, once each density is a quotient of joint ones."""
    powers: Counter[Term] = Counter()
    for factor, power in factors(term, 1):
        if isinstance(factor, Call) and (parts := _parted(factor)):
            for variables, own in zip(parts, (power, -power), strict=True):
                powers.update({_joint(factor, variables): own} if variables else {})
        else:
            powers[factor] += power
    return powers


def _product(powers: Counter[Term]) -> Term:
    above, below = ([x for x, power in powers.items() for _ in range(sign * power)] for sign in (1, -1))
    return reduce(n.Div, below, reduce(n.Mul, above) if above else _ONE)


def _is_over_all(over: Over) -> bool:
    """A sum with limits may leave out some values."""
    return over.kind in ("sum", "integral") and over.is_scalar and bool(_WHOLE_RANGE.fullmatch(over.label))


def _summed_out(over: Over) -> Term | None:
    powers, own = _joints(over.body), set(over.variables)
    moving = [x for x, power in powers.items() if power and not own.isdisjoint(x.free)]
    if len(moving) != 1 or powers[joint := moving[0]] != 1 or not isinstance(joint, Call):
        return None
    variables = (_parted(joint) or [()])[0]
    rest = [x for x in variables if x not in own]
    if not own <= set(variables) or any(
        not own.isdisjoint(x.free) for x in (*rest, *joint.args[: joint.indices_count])
    ):
        return None
    del powers[joint]
    powers.update([_joint(joint, rest)] if rest else [])
    return _product(powers)
