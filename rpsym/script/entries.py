"""The entries of a derivation, and the steps and theorems that they come to when they are read in order."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from rpsym.records.document import LOOK_BACK, Hint, Passage, Prose, Step, Use
from rpsym.script.cells import Run
from rpsym.script.quantities import Quantities, Quantity, quantities
from rpsym.terms.nodes import Node, Relation


@dataclass(eq=False)
class Block:
    """A theorem. It states nothing until its `with` block has ended."""

    kind: Literal["theorem", "lemma", "corollary"]
    title: str
    statements: tuple[tuple[Step, ...], ...] = ()


@dataclass(eq=False)
class Entry:
    """A step as it was stated, some prose, or a hypothesis. A step has only the hypotheses of its `with` blocks."""

    item: Any
    run: Run
    block: Block | None = None
    is_named: bool = False
    # Hypotheses that stand further down, but were waiting for a step when this one was stated again.
    awaiting: tuple[Entry, ...] = ()
    is_live: bool = True
    outdated_by: str = ""  # the name that has been declared again

    @property
    def kind(self) -> type:
        return next(kind for kind in (Step, Prose, Relation) if isinstance(self.item, kind))

    @property
    def formulas(self) -> Sequence[Node]:
        if self.kind is Prose:
            return [part for part in self.item.parts if isinstance(part, Node)]
        return (*self.item.hypotheses, self.item.relation) if self.kind is Step else (self.item,)


def printed(item: object) -> str:
    """It tells what was typed, whichever declaration its symbols came from."""
    if isinstance(item, Prose):
        return item.as_markdown()
    return f"{item.kind} {item.formulas}" if isinstance(item, Step) else str(item)


class Tally:
    """`stated` has the entry of each step that was ever made, by the step's identity. It outlasts the tally.

    `elsewhere` tells what has become of a step of another derivation.
    """

    def __init__(
        self,
        stated: dict[int, tuple[Step, Entry]],
        retired: Container[Quantity],
        elsewhere: Callable[[Step], Step | None],
    ) -> None:
        self._stated, self._retired, self._elsewhere = stated, retired, elsewhere
        self._entries: list[Entry] = []
        self.quantities = Quantities()
        self.assumed: list[Entry] = []
        self.steps: dict[Entry, Step] = {}
        self.order: list[Step] = []
        self.named: dict[str, Entry] = {}
        self.chains: dict[str, list[Entry]] = {}

    def contents(self) -> tuple[tuple[Step | Prose, ...], tuple[Passage, ...]]:
        shown = [x for x in self._entries if x.kind is Step or (x.kind is Prose and not x.outdated_by)]
        items = tuple(self.steps[x] if x.kind is Step else self._prose(x.item) for x in shown)
        spans: dict[Block, tuple[int, int]] = {}
        for place, entry in enumerate(shown):
            if entry.block:
                spans[entry.block] = spans.get(entry.block, (place,))[0], place + 1
        passages: list[Passage] = []
        for block, (start, stop) in spans.items():
            statements = tuple(self._statement(links) for links in block.statements)
            inside = {id(item) for item in items[start:stop] if isinstance(item, Step) and item.relation is not None}
            is_whole = statements and all(links and inside.issuperset(map(id, links)) for links in statements)
            if is_whole and not (passages and passages[-1].stop > start):
                passages.append(Passage(block.kind, block.title, start, stop, statements))
        return items, tuple(passages)

    def current(self, step: Step) -> Step | None:
        """The step as it stands now, or what has replaced it. One of another derivation is itself."""
        if id(step) not in self._stated:
            return step
        entry = self.successor(self._stated[id(step)][1])
        return self.steps.get(entry) if entry else None

    def take(self, entry: Entry) -> None:
        self._entries.append(entry)
        for formula in () if entry.outdated_by or entry.kind is Prose else entry.formulas:
            for part in quantities(formula):
                self.quantities.note(part)
        if entry.kind is Relation:
            self.assumed.append(entry)
        if entry.kind is Step:
            step = self.steps[entry] = self._made(entry)
            self._stated[id(step)] = step, entry
            self.order.append(step)
            self.named[step.name] = entry
            if step.chain:
                self.chains.setdefault(step.chain, []).append(entry)

    def _made(self, entry: Entry) -> Step:
        step: Step = replace(entry.item, position=len(self.order))
        assumed = [*self.assumed, *(x for x in entry.awaiting if x.is_live)]
        if name := next(filter(None, (x.outdated_by for x in (entry, *assumed))), ""):
            why = f"it was stated before {name} was declared again. Run it again."
        elif (links := self.chains.get(step.chain or "")) and not _continues(links, step):
            why = "the link before it has changed. Run it again."
        else:
            hypotheses = tuple(dict.fromkeys((*(x.item for x in assumed), *step.hypotheses)))
            return replace(
                step,
                hypotheses=hypotheses,
                by=tuple(filter(None, map(self._hint, step.by))),
                declared=(*self.quantities.declared, *(x for x in step.declared if x not in self._retired)),
                unassumed=self.quantities.implied((*step.formulas, *hypotheses)),
                earlier=tuple(self.order[-LOOK_BACK:]),
            )
        return replace(step, kind="claim", relation=None, hypotheses=(), by=(), declared=(), unread=why)

    def _hint(self, hint: Hint) -> Hint | None:
        if not isinstance(hint, Use):
            return hint
        step = self.current(hint.step) if id(hint.step) in self._stated else self._elsewhere(hint.step)
        return replace(hint, step=step) if step else None

    def successor(self, entry: Entry) -> Entry | None:
        return entry if entry.is_live else self.namesake(entry)

    def namesake(self, entry: Entry) -> Entry | None:
        found = self.named.get(entry.item.name)
        return found if found and (entry.is_named or printed(found.item) == printed(entry.item)) else None

    def _statement(self, links: tuple[Step, ...]) -> tuple[Step, ...]:
        """What a step or a chain has become."""
        if all(self.current(link) is link for link in links):
            return links
        if links[0].chain and self._stated[id(links[0])][1].is_named:
            return tuple(self.steps[x] for x in self.chains.get(links[0].chain, ()))
        now = tuple(filter(None, map(self.current, links)))
        return now if len(now) == len(links) else ()

    def _prose(self, prose: Prose) -> Prose:
        def now(links: tuple[Step, ...]) -> tuple[Step, ...] | str:
            found = self._statement(links)
            return found if found and all(x.relation is not None for x in found) else "(a withdrawn step)"

        return Prose(tuple(now(part) if isinstance(part, tuple) else part for part in prose.parts))


def direction(links: Sequence[Entry]) -> str:
    """The sign < or >, or nothing if they are all equations."""
    return next((sign[0] for x in reversed(links) if (sign := x.item.relation.op) != "="), "")


def _continues(links: Sequence[Entry], link: Any) -> bool:
    sign = link.relation.op[0]
    return links[-1].item.rhs == link.lhs and (sign == "=" or direction(links) in ("", sign))
