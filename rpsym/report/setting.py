"""Declarations and definitions in words. Each is said once, and again if its name comes to mean something else."""

from collections import ChainMap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from rpsym.report.flow import Flow
from rpsym.report.functions import clause
from rpsym.report.page import Chain, Page
from rpsym.terms import nodes as n
from rpsym.terms.declare import described_function, stated_flags
from rpsym.terms.functions import OUTCOME, Function
from rpsym.terms.opaque import Call, has_twin, named_events
from rpsym.terms.sizes import dimensions
from rpsym.terms.traversal import constant, walk
from rpsym.typeset.boxes import unmarked
from rpsym.typeset.printer import Printer
from rpsym.typeset.words import listed

_EVENT = "event"
_ADJECTIVES = {"psd": "positive semidefinite", "pd": "positive definite", "projector": "an orthogonal projector"}


def symbols(formulas: Iterable[n.Node]) -> list[n.Symbol | Function]:
    """The symbols and functions that need a declaration. The variable of a minimum has its own, under the sign."""
    formulas = tuple(formulas)
    free = {symbol for formula in formulas for symbol in formula.free}
    found: dict[n.Symbol | Function, None] = {}
    for formula in formulas:
        events = named_events(formula)
        for part in (x for x in _visible(formula, events) if isinstance(x, n.Symbol | Function)):
            if part in events:
                found[n.Symbol(part.name, flags=frozenset([_EVENT]), latex=part.latex, identity=0)] = None
            elif (isinstance(part, Function) or part.law or part in free) and not has_twin(part.name):
                found[part] = None
    return [part for part in found if part != OUTCOME]


def _visible(formula: n.Node, events: set[n.Node]) -> list[n.Node]:
    """Its parts, but for the sizes that only an event or an opaque term has. No declaration shows those."""
    parts = list(walk(formula))
    shown = {formula}.union(*(x.args if isinstance(x, Call) else () if x in events else x.children for x in parts))
    return [part for part in parts if part in shown]


class Setting:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._said: ChainMap[str, object] = ChainMap()

    @contextmanager
    def aside(self) -> Iterator[None]:
        """What is said inside a proof is not known to a reader who skips it."""
        self._said = self._said.new_child()
        yield
        self._said = self._said.parents

    def declare(self, flow: Flow, given: Iterable[n.Symbol | Function]) -> None:
        given = list(given)
        self._declare_symbols(flow, [x for x in given if isinstance(x, n.Symbol)])
        groups: dict[str, list[Function]] = {}
        for f in (f for f in given if isinstance(f, Function) and self._is_news(f, described_function(f))):
            groups.setdefault(described_function(f), []).append(f)
        for group in groups.values():
            flow.begin(f"Let {clause(self._page.printer, group, self._predicate(group[0].member, 1))}")
            self.define(flow, group)
        if any(f.is_random for group in groups.values() for f in group):
            flow.say("No law is assumed, other than that the moments of every order are finite.")

    def _declare_symbols(self, flow: Flow, given: list[n.Symbol]) -> None:
        new = [symbol for symbol in given if self._is_news(symbol, self._meaning(symbol))]
        # Sizes come in the order of the shapes that they make up.
        sizes = [
            size
            for symbol in sorted(new, key=lambda x: (x.law is not None, 1 in x.shape))
            for side in symbol.shape
            for size in dimensions(side)
            if size in new
        ]
        groups: dict[tuple[str, str, str], list[n.Symbol]] = {}
        for symbol in dict.fromkeys((*sizes, *sorted(new, key=lambda x: ("dimension" not in x.flags, x.is_scalar)))):
            if isinstance(symbol, n.Symbol) and not symbol.law:
                groups.setdefault(self._meaning(symbol), []).append(symbol)
        first = [self._clause(group) for group in groups.values() if "dimension" in group[0].flags]
        rest = [self._clause(group) for group in groups.values() if "dimension" not in group[0].flags]
        first.append(listed([each for each in rest if each.endswith("$")]))
        randoms = [symbol for symbol in new if symbol.law]
        for words in (
            ", and let ".join(filter(None, first)),
            listed([each for each in rest if not each.endswith("$")]),
            *(self._random_clause(symbol, randoms[place:]) for place, symbol in enumerate(randoms)),
        ):
            if words:
                flow.begin(f"Let {words}")
        self.define(flow, new)

    def define(self, flow: Flow, formulas: Iterable[n.Node], opening: str = "where") -> None:
        """Carry on the open sentence with the definitions that the formulas use, outermost first."""
        names = [part for part in reversed(list(walk(*formulas))) if isinstance(part, n.Defined)]
        new = [name for name in names if self._is_news(name, self._equation(name))]
        short = [self._equation(name) for name in new if self._page.fits_in_text(self._equation(name))]
        long = [name for name in new if not self._page.fits_in_text(self._equation(name))]
        words = f"{opening} {listed([self._page.inline(equation) for equation in short])}".strip()
        if long and short:
            words += " and" if len(short) == 1 else ", and"
        if new:
            (flow.carry_on if opening.islower() else flow.begin)(words)
        for place, name in enumerate(long):
            if place and place == len(long) - 1:
                flow.carry_on("and", after="")
            flow.show(self._page.display(partial(_definition, name=name, displayed=True)))

    def _is_news(self, named: n.Symbol | n.Defined | Function, meaning: object) -> bool:
        name = self._page.printer.inline(named)
        is_news = self._said.get(name) != meaning
        self._said[name] = meaning
        return is_news

    def _random_clause(self, symbol: n.Symbol, unsaid: list[n.Symbol]) -> str:
        later = {self._page.printer.inline(each) for each in unsaid}
        earlier = [
            f"${name}$"
            for name, meaning in self._said.items()
            if isinstance(meaning, tuple) and meaning[0] == "random" and name not in later
        ]
        return self._clause([symbol]) + (f", independently of {listed(earlier)}" if earlier else "")

    def _equation(self, name: n.Defined) -> str:
        start, [(sign, side)] = _definition(self._page.printer, name, displayed=False)
        return f"{start} {sign} {side}"

    def _meaning(self, symbol: n.Symbol) -> tuple[str, str, str]:
        return "random" if symbol.law else "fixed", self._page.printer.space(symbol), self._predicate(symbol, 1)

    def _clause(self, group: list[n.Symbol]) -> str:
        """What follows "let", for symbols that are declared alike."""
        first, printer = group[0], self._page.printer
        names = [unmarked(printer.inline(symbol)) for symbol in group]
        predicate = self._predicate(first, len(group))
        if _is_counting(first) or _EVENT in first.flags or (first.law and first.is_scalar):
            return f"{listed([f'${name}$' for name in names])} {predicate}"
        if first.is_scalar and "nonnegative" in first.flags and "integer" not in first.flags:
            return f"${', '.join(names)} " + ("> 0$" if "positive" in first.flags else r"\ge 0$")
        return rf"${', '.join(names)} \in {printer.space(first)}$ {predicate}".strip()

    def _predicate(self, symbol: n.Symbol, count: int) -> str:
        if symbol.law:
            return self._law(symbol, symbol.law)
        if _EVENT in symbol.flags:
            return "be an event" if count == 1 else "be events"
        if _is_counting(symbol):
            sign = "positive" if "positive" in symbol.flags else "nonnegative"
            return f"be a {sign} integer" if count == 1 else f"be {sign} integers"
        being, having = [], []
        for flag in stated_flags(symbol):
            if flag in ("positive", "nonnegative") and not symbol.is_scalar:
                having.append(f"have {flag} entries")
            elif flag == "orthonormal" and not symbol.is_square:
                having.append("have orthonormal columns")
            elif flag == "projector" and count > 1:
                being.append("orthogonal projectors")
            elif flag != "integer":
                being.append("orthogonal" if flag == "orthonormal" else _ADJECTIVES.get(flag, flag))
        return listed([*([f"be {listed(being)}"] if being else []), *having])

    def _law(self, symbol: n.Symbol, law: n.Law) -> str:
        def shown(term: n.Term | None) -> str:
            return "0" if term is None else unmarked(self._page.printer.inline(term))

        def scaled(matrix: n.Term) -> n.Term:
            return matrix if constant(law.var) == 1 else law.var * matrix

        if law.kind == "uniform":
            return rf"be uniform on $\{{1, \dots, {shown(law.var)}\}}$"
        if law.kind == "haar":
            return "be uniform among the matrices with orthonormal columns"
        if law.kind == "gaussian":
            mean_is_full = law.mean is not None and not law.mean.is_scalar
            if law.cov is None and not mean_is_full:
                normal = rf"$\mathcal{{N}}({shown(law.mean)}, {shown(law.var)})$"
                return f"have the law {normal}" if symbol.is_scalar else f"have independent {normal} entries"
            mean = f"mean ${shown(law.mean)}$" + ("" if mean_is_full or law.mean is None else " in each entry")
            if law.cov is None:
                return f"be normal with {mean} and independent entries of variance ${shown(law.var)}$"
            rows = "" if symbol.shape[1] == 1 else "independent rows of "
            return f"be normal with {mean} and {rows}covariance ${shown(scaled(law.cov))}$"
        if law.kind == "rademacher":
            size = "1" if constant(law.var) == 1 else shown(n.Apply("sqrt", law.var))
            signs = rf"$\pm {size}$ with equal probability"
            return f"be {signs}" if symbol.is_scalar else f"have independent entries, each {signs}"
        moments = ["mean $0$", f"variance ${shown(law.var)}$"]
        moments += [] if law.kurtosis is None else [f"kurtosis ${shown(law.kurtosis)}$"]
        entries = "be random with" if symbol.is_scalar else "have independent, identically distributed entries of"
        return f"{entries} {listed(moments)}"


def _is_counting(symbol: n.Symbol) -> bool:
    return {"nonnegative", "integer"} <= symbol.flags


def _definition(printer: Printer, name: n.Defined, displayed: bool) -> Chain:
    """A vector or matrix given by its entries is defined as an author would, by one entry."""
    left: n.Term = name
    right = name.body
    if isinstance(right, n.Entries):
        left, right = name[right.over], right.body
    show = printer.display if displayed else printer.inline
    return show(left), [("=", show(right))]
