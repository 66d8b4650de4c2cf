"""Entropies and mutual informations of random variables, as sums of joint entropies, and Shannon's inequalities.

They hold for discrete and for differential entropies alike. A small letter after the bar may be one value of a
variable, and P and Q are laws, so terms with those are left alone.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from rpsym.links.means import put
from rpsym.links.premises import Fact
from rpsym.paper.facts import naming
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.words import word_set
from rpsym.paper.syntax.standard import bare_letter
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import SLOT, Call
from rpsym.terms.traversal import walk

_LIST = rf"{SLOT}(?:, {SLOT})*"
_FORM = re.compile(
    rf"(?P<head>(?:\\math\w+\{{)?(?P<letter>[HhI])\}}?)\(({_LIST})(?:; ({_LIST}))?(?:\\mid ({_LIST}))?\)"
)
_SAID = re.compile(r"\b(entrop(y|ies)|mutual information)\b")
_OTHER = re.compile(
    r"\b(cross|relative|min|directed|interaction|hessian|hamiltonian|fisher|event|data|distributions)\b"
)
_NOT_SHANNON = word_set("renyi enyi nyi rényi tsallis collision gini quantum neumann")
_MOST = 4
Group = frozenset[Term]


def _parted(term: n.Node) -> tuple[str, Group, Group, Group] | None:
    """The name, the variables, those after the semicolon and those after the bar."""
    if not (isinstance(term, Call) and term.is_scalar and (found := _FORM.fullmatch(term.name))):
        return None
    terms = iter(term.args)
    own, other, given = (frozenset(next(terms) for _ in range((x or "").count(SLOT))) for x in found.groups()[2:])
    is_apt = all(map(_is_variable, term.args)) and bool(other) == (found["letter"] == "I")
    return (found["head"], own, other, given) if is_apt else None


def _is_variable(term: Term) -> bool:
    is_name = isinstance(term, n.Symbol) or (isinstance(term, Call) and term.is_member)
    letter = re.split("[_^]", getattr(term, "name", ""))[0]
    return is_name and "mathcal" not in letter and bool(re.fullmatch("[A-OR-Z]", bare_letter(letter)))


class Entropies:
    def __init__(self, link: n.Relation, scope: Scope) -> None:
        self._found = [x for part in walk(link) if (x := _parted(part))]
        heads = {x[0] for x in self._found}
        entropies = {x[0] for x in self._found if not x[2]}
        self._head = min(entropies, default="H")
        texts = naming.texts_on(scope, scope.link.letters) if heads else []
        is_said = any(map(_SAID.search, texts)) or (len(heads) == 2 and scope.facts.says(["entropy", "information"]))
        is_said |= any(x[3] for x in self._found) and scope.facts.says(["entropy", "entropies", "mutual"])
        is_said = is_said and not scope.facts.says(_NOT_SHANNON)
        # H(Y, Z) may be a cross entropy, if Z is an estimate of Y.
        is_said = is_said and not any(len(x[1]) == 2 and "hat" in "".join(map(str, x[1])) for x in self._found)
        # A discrete entropy and a differential one have no law in common.
        self._hold = (
            is_said and len(entropies) < 2 and len(heads - entropies) < 2 and not any(map(_OTHER.search, texts))
        )

    def _joint(self, group: Group) -> Term:
        if not group:
            return n.as_term(0)
        return Call(f"{self._head}({', '.join(SLOT * len(group))})", tuple(sorted(group, key=str)))

    def _information(self, own: Group, other: Group, given: Group) -> Term:
        parts = own | given, other | given, own | other | given, given
        a, b, both, rest = map(self._joint, parts)
        return a + b - both - rest

    def laws(self, term: Term) -> Iterator[Fact]:
        if self._hold and (found := _parted(term)) and (found[2] or found[0] == self._head):
            _, own, other, given = found
            value = self._information(own, other, given) if other else self._joint(own | given) - self._joint(given)
            if other or given or self._joint(own) != term:
                yield Fact(n.Compare("=", term, value), (), True)

    def written(self, link: n.Compare) -> Iterator[tuple[n.Compare, Sequence[Fact]]]:
        """The link in joint entropies, with the inequalities that say that no information is negative."""
        variables = sorted({x for _, *groups in self._found for group in groups for x in group}, key=str)
        if not self._hold or len(variables) > _MOST:
            return
        relation = link
        for part in walk(link):
            for law in self.laws(part) if isinstance(part, Call) else ():
                relation = put(relation, part, law.relation.children[1])
        rests = ((a, b, [x for x in variables if x not in (a, b)]) for a, b in combinations(variables, 2))
        groups = (
            ([a], [b], given) for a, b, rest in rests for k in range(len(rest) + 1) for given in combinations(rest, k)
        )
        yield relation, [Fact(self._information(*map(frozenset, each)) >= 0, ()) for each in groups]
