"""The builder behind a derivation script. It records what is claimed, and checks nothing until asked."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from types import FrameType
from typing import TYPE_CHECKING, Any, Literal

from rpsym.records.document import Document, Hint, Induction, Prose, Step, Symmetry, Use, Witness
from rpsym.records.explanation import WorkedClaim
from rpsym.script.cells import current_run
from rpsym.script.deriving import requested, vouched_for, worked_out
from rpsym.script.entries import Block, direction
from rpsym.script.ledger import Ledger
from rpsym.script.quantities import lift_old_restrictions, restrictions_in
from rpsym.script.record import loading, record, running
from rpsym.terms.build import Eq, as_relations, compare
from rpsym.terms.errors import InputError
from rpsym.terms.functions import is_of_any_law
from rpsym.terms.nodes import Node, Relation, Symbol, Term, as_term, described

if TYPE_CHECKING:
    from rpsym.records.results import DerivationResult


def _calling() -> FrameType:
    """The frame that has called into this module."""
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_filename == __file__:
        frame = frame.f_back
    return frame


def _caller() -> tuple[str, int]:
    frame = _calling()
    return frame.f_code.co_filename, frame.f_lineno


class Derivation:
    """A sequence of steps under hypotheses."""

    def __init__(self, title: str = "Derivation") -> None:
        self.title = str(title)
        self._file = _caller()[0]
        self._ledger = Ledger()
        self._within: tuple[Relation, ...] | None = None  # the hypotheses of the `assuming` blocks that are open
        self._unentered: tuple[str, int] | None = None  # the place of an `assuming` that no `with` has entered
        self._script: str | None = running().get("__file__")
        self._record()

    def assume(self, *relations: Relation) -> None:
        """Add hypotheses to every later step."""
        for relation in as_relations(relations):
            for random in (x for x in relation.randoms if not is_of_any_law(x)):
                raise InputError(
                    f"the hypothesis {relation} is about the random {random}, whose law is already "
                    "fixed. Assume something about its expectation, or declare it with random_variable()."
                )
            self._ledger.register(relation)
            if self._within is None:
                self._ledger.assume(relation)
            else:
                self._within += (relation,)

    def assuming(self, *relations: Relation) -> AbstractContextManager[None]:
        """Add hypotheses to the steps of a `with` block. An `assume` inside the block ends with it."""
        self._unentered = _caller()
        return self._block(relations)

    @contextmanager
    def _block(self, relations: tuple[Relation, ...]) -> Iterator[None]:
        before, self._within, self._unentered = self._within, self._within or (), None
        try:
            self.assume(*relations)
            yield
        finally:
            self._within = before

    def claim(
        self, relation: Relation, name: str | None = None, by: Iterable[object] = (), why: str = "", lines: bool = False
    ) -> Step:
        """State one step. With `lines`, its report writes out the working."""
        return self._add("claim", relation, name, WorkedClaim if lines else Step, by=_hints(by), why=why)

    def refute(self, relation: Relation, name: str | None = None, why: str = "") -> Step:
        """State a step that is meant to be false. It passes only with a counterexample."""
        return self._add("refute", relation, name, why=why)

    def cite(self, relation: Relation, source: str, name: str | None = None) -> Step:
        """Take a result from elsewhere."""
        if not isinstance(source, str) or not source.strip():
            raise InputError('cite() needs the source as text, as in cite(relation, "Author, Title (Year)").')
        return self._add("cite", relation, name, source=source)

    def derive(
        self,
        x: object,
        name: str | None = None,
        by: Iterable[object] = (),
        why: str = "",
        lines: bool = False,
        *,
        in_terms_of: Iterable[Term] | Term = (),
        collect: Term | None = None,
    ) -> Any:
        """Find a closed form of x, and state that x equals it. The step's `.rhs` is the result.

        It is written `in_terms_of` some defined names, and in powers of the scalar to `collect`.
        With `lines`, the calculation is written out as a chain, which is returned instead.
        """
        start, hints, wish = as_term(x), _hints(by), requested(lines, in_terms_of, collect)
        for term in (start, *wish.in_terms_of):
            self._ledger.register(term)
        self._ledger.make_room(name)
        hypotheses = (*self._ledger.hypotheses(), *(self._within or ()))
        found, failure = worked_out(start, hypotheses, self._ledger.known, hints, wish, _caller())
        if failure or not lines:
            return self._add("derive", Eq(start, found[-1]), name, by=hints, why=why, unread=failure)
        chain = self.calc(start, name)
        for line in found:
            chain._link("=", line, why if line is found[0] else "", hints, "derive" if line is found[-1] else "claim")
        return chain

    def calc(self, start: object, name: str | None = None) -> Chain:
        """Begin a chain, in which each link is a step."""
        term = as_term(start)
        return Chain(self, term, self._ledger.reserve(name, "chain"), is_named=name is not None)

    def text(self, *parts: object) -> None:
        """Put prose before the next step. Formulas among the parts are typeset, and steps and chains referred to."""
        self._ledger.say(Prose(tuple(_links(x) or (x if isinstance(x, Node) else str(x)) for x in parts)))

    @contextmanager
    def theorem(
        self, title: str = "", kind: Literal["theorem", "lemma", "corollary"] = "theorem"
    ) -> Iterator[Callable[..., None]]:
        """Print a `with` block as a theorem and its proof.

        It states the block's last step or chain, or else those passed to the function that `as` binds.
        """
        if kind not in ("theorem", "lemma", "corollary"):
            raise InputError(f'kind is "theorem", "lemma" or "corollary", not {kind!r}.')
        ledger = self._ledger
        misuse = f"a {kind} needs at least one step in its block, and cannot hold another theorem."
        if ledger.block:
            raise InputError(misuse)
        block = ledger.block = Block(kind, str(title))
        stated: list[object] = []
        try:
            yield lambda *steps: stated.extend(steps)
        finally:
            ledger.block = None
        if not (steps := ledger.steps_of(block)):
            raise InputError(misuse)
        last = tuple(step for step in steps if step is steps[-1] or (step.chain and step.chain == steps[-1].chain))
        statements = tuple(map(_links, stated)) or (last,)
        inside = set(map(id, steps))
        if not all(links and all(id(ledger.current(link)) in inside for link in links) for links in statements):
            raise InputError(f"a {kind} states steps or chains made in its own block.")
        block.statements = statements

    def check(self, seed: int = 0) -> DerivationResult:
        """Prove and try every step."""
        from rpsym.check.verdicts import check_document

        return check_document(self._document(), seed=seed)

    def main(self) -> None:
        """Do what `rpsym report` does for this script: check, print the verdicts and write the LaTeX into reports/."""
        from rpsym.command.actions import run_script

        script = running()
        # At a prompt there is no script, and the record holds every earlier attempt.
        file, made = (script["__file__"], record(script)) if "__file__" in script else (self._file, {})
        documents = [replace(each._document(), file=file) for each in dict.fromkeys([*made, self])]
        if not loading.get() and (status := run_script(documents)):
            raise SystemExit(int(status))

    def __repr__(self) -> str:
        return self._document().as_text()

    def _repr_markdown_(self) -> str:
        return self._document().as_markdown()

    def _document(self) -> Document:
        return Document(self.title, self._file, *self._ledger.contents())

    def _record(self) -> None:
        record(running()).setdefault(self, _caller())

    def _add(
        self,
        kind: Literal["claim", "derive", "refute", "cite"],
        given: object,
        name: str | None,
        make: type[Step] = Step,
        is_named: bool = True,
        **details: Any,
    ) -> Step:
        relations = as_relations(given)
        if len(relations) != 1:
            raise InputError(f"a step states one relation, not {len(relations)}. Make one step for each.")
        if not isinstance(details.get("why", ""), str):
            raise InputError(f"a reason is text, not {details['why']!r:.60}. Pass hints as by=[...].")
        if self._unentered:
            raise InputError(
                "assuming() holds only in a block: write `with proof.assuming(...):`, or use assume().",
                *self._unentered,
            )
        ledger, declared = self._ledger, restrictions_in(_calling().f_globals)
        ledger.register(relations[0])
        step = make("", relations[0], self._within or (), kind, *_caller(), declared=declared, **details)
        if current_run().session:
            lift_old_restrictions((*step.formulas, *ledger.hypotheses()), running())
        step = replace(step, name=ledger.reserve(name, "step", step))
        self._record()
        return ledger.state(step, is_named and name is not None)


class Chain:
    """Links that run in one direction. As a hint it stands for all of them, and so relates its ends."""

    def __init__(self, derivation: Derivation, start: Term, name: str, is_named: bool) -> None:
        self._derivation = derivation
        self._start = start
        self._name = name
        self._is_named = is_named

    def eq(self, x: object, why: str = "", by: Iterable[object] = ()) -> Chain:
        return self._link("=", x, why, by)

    def le(self, x: object, why: str = "", by: Iterable[object] = ()) -> Chain:
        return self._link("<=", x, why, by)

    def lt(self, x: object, why: str = "", by: Iterable[object] = ()) -> Chain:
        return self._link("<", x, why, by)

    def ge(self, x: object, why: str = "", by: Iterable[object] = ()) -> Chain:
        return self._link(">=", x, why, by)

    def gt(self, x: object, why: str = "", by: Iterable[object] = ()) -> Chain:
        return self._link(">", x, why, by)

    @property
    def rhs(self) -> Term:
        """The last line so far."""
        links = self._derivation._ledger.links_so_far(self._name)
        return links[-1].item.rhs if links else self._start

    @property
    def _links(self) -> list[Step]:
        return self._derivation._ledger.links(self._name)

    def at(self, values: dict[Any, Any]) -> list[Use]:
        """The chain with symbols or indices replaced, as a hint for `by=`."""
        return [link.at(values) for link in self._links]

    def __repr__(self) -> str:
        return Document(self._name, "", tuple(self._links)).as_text()

    def _repr_markdown_(self) -> str:
        return Document(self._name, "", tuple(self._links)).as_markdown()

    def _link(
        self, op: str, x: object, why: str, by: Iterable[object], kind: Literal["claim", "derive"] = "claim"
    ) -> Chain:
        links, last = self._derivation._ledger.links_so_far(self._name), self.rhs
        if op != "=" and direction(links) not in ("", op[0]):
            raise InputError("this chain has both <= and >= links, so it says nothing about its ends. Split it.")
        name, relation = f"{self._name}.{len(links) + 1}", compare(op, last, as_term(x, last.shape))
        self._derivation._add(kind, relation, name, Step, self._is_named, by=_hints(by), why=why, chain=self._name)
        return self


def _links(given: object) -> tuple[Step, ...]:
    """The steps that a step or chain consists of. Anything else has none."""
    return (given,) if isinstance(given, Step) else tuple(given._links) if isinstance(given, Chain) else ()


def _hints(given: object) -> tuple[Hint, ...]:
    if isinstance(given, Step):
        return (Use(given),)
    if isinstance(given, Chain):
        return tuple(given.at({}))
    if isinstance(given, Hint):
        return (given,)
    if isinstance(given, Iterable) and not isinstance(given, str | Node):
        return tuple(hint for each in given for hint in _hints(each))
    raise InputError(
        f"{given!r} is not a hint. by= takes steps, step.at(...), symmetry(...), witness(...) and induction(...)."
    )


def symmetry(symbol: Symbol, image: object) -> Symmetry:
    """A hint: `image`, such as Q @ phi, has the same law as the random symbol."""
    if not (isinstance(symbol, Symbol) and symbol.law):
        raise InputError(f"symmetry() starts with a random symbol, and {symbol} is not one.")
    return Symmetry(symbol, _shaped_like(symbol, image))


def witness(variable: Symbol, value: object) -> Witness:
    """A hint: the point to try for a minimum over the variable."""
    if not isinstance(variable, Symbol):
        raise InputError(f"witness() starts with the variable of a minimum, and {variable} is not a symbol.")
    return Witness(variable, _shaped_like(variable, value))


def induction(variable: Symbol) -> Induction:
    """A hint: prove the step by induction on a natural or a dimension."""
    if not (isinstance(variable, Symbol) and "integer" in variable.flags):
        raise InputError(f"induction() takes a symbol from naturals() or dims(), and {variable} is not one.")
    return Induction(variable)


def _shaped_like(symbol: Symbol, value: object) -> Term:
    term = as_term(value, symbol.shape)
    if term.shape != symbol.shape:
        raise InputError(f"{described(term)} cannot stand for {described(symbol)}.")
    return term


class _Scratch(Derivation):
    """Working that claims nothing."""

    def _record(self) -> None:
        pass


def derive(
    x: object,
    assuming: Iterable[Relation] = (),
    *,
    in_terms_of: Iterable[Term] | Term = (),
    collect: Term | None = None,
) -> Term:
    """The closed form of x: expectations, gradients and minima worked out, collected and factored.

    It is written `in_terms_of` some defined names, and in powers of the scalar to `collect`. If none is found, x itself
    comes back. That gives a warning, and so does a result that is not proved.
    """
    scratch = _Scratch()
    scratch.assume(*as_relations(assuming))
    return vouched_for(scratch.derive(x, in_terms_of=in_terms_of, collect=collect), _caller())
