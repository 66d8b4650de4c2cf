"""What a derivation has been told, in order.

A script only adds to the end. At a prompt or in a notebook, a later run may replace what an earlier one said. All the
steps are then made afresh from the entries that are left, as a script would make them. So none keeps a hypothesis, a
lemma or a declaration that has been taken back.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable, Sequence
from itertools import count, takewhile

from rpsym.records.document import Passage, Prose, Step, Use
from rpsym.script.cells import Run, current_run
from rpsym.script.entries import Block, Entry, Tally, printed
from rpsym.script.quantities import Quantity, quantities
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Defined, Node, Relation


class Ledger:
    def __init__(self) -> None:
        self._origin = self._run = current_run()
        self._entries: list[Entry] = []
        self._ended = 0  # the runs that were over when it last looked
        self._place = 0  # of the next entry
        self._replaced: Run | None = None  # the run of the step that this one has last replaced
        self._stated: dict[int, tuple[Step, Entry]] = {}  # by the identity of each step that was handed out
        self._retired: set[Quantity] = set()
        # The names that may not be used again: those of this run.
        self._taken: set[str] = set()
        self._reserved: dict[str, Run] = {}
        self._met: dict[str, Quantity] = {}
        self.block: Block | None = None
        self._is_rebuilding = False
        self._borrows = False  # whether a hint is a step of another derivation at this prompt
        self._rebuild()
        if self._origin.session:
            self._origin.session.ledgers.append(self)

    # Reading

    @property
    def is_interactive(self) -> bool:
        """Whether the run at hand comes after the one that made the derivation."""
        return self._run.follows(self._origin)

    @property
    def known(self) -> Iterable[Quantity]:
        return self._tally.quantities.named.values()

    def hypotheses(self) -> tuple[Relation, ...]:
        """Those that the next step would have."""
        return tuple(dict.fromkeys(x.item for x in (*self._before(Relation), *self._awaiting()) if not x.outdated_by))

    def links(self, chain: str) -> list[Step]:
        self.catch_up()
        return [self._tally.steps[entry] for entry in self._tally.chains.get(chain, ())]

    def links_so_far(self, chain: str) -> Sequence[Entry]:
        """Those that come before the next entry."""
        self.catch_up()
        links = self._tally.chains.get(chain, [])
        return links if self._place == len(self._entries) else [x for x in links if x in self._entries[: self._place]]

    def contents(self) -> tuple[tuple[Step | Prose, ...], tuple[Passage, ...]]:
        self._refresh()
        return self._tally.contents()

    def current(self, step: Step) -> Step | None:
        return self._tally.current(step)

    def steps_of(self, block: Block) -> list[Step]:
        """Those that have just been written in it."""
        entries = (self._entries[place] for place in reversed(range(self._place)))
        written = takewhile(lambda x: x.block is block or not x.is_live or self.is_interactive, entries)
        return [self._tally.steps[x] for x in written if x.block is block and x in self._tally.steps][::-1]

    # Writing

    def catch_up(self) -> None:
        """Take back what the cells said that have since been run again or deleted."""
        if (session := self._origin.session) and session.ended != self._ended:
            self._ended, self._met = session.ended, {}
            # If the cell that made the derivation no longer does, it has been put to another use.
            self._withdraw([x for x in self._live() if x.run.is_over and x.run is not self._origin])
        if (run := current_run()) is self._run:
            return
        self._run, self._replaced, self._place = run, None, len(self._entries)
        if self.is_interactive:
            self._taken, self._met = set(), {}
            own = [k for k, x in enumerate(self._entries) if run.cell and x.run.cell == run.cell and not x.is_live]
            self._place = own[-1] + 1 if own else self._place

    def register(self, formula: Node) -> None:
        """Refuse two quantities that would print alike, unless the first is from an earlier run."""
        self.catch_up()
        for part in quantities(formula):
            if part in self._retired:
                raise InputError(
                    f"this uses an earlier declaration of {part.name}, which has been declared again since. "
                    f"Run again whatever was declared or defined with {part.name}."
                )
            if self._met.setdefault(part.name, part) != part:
                raise InputError(
                    f"two different quantities are named {part.name}, so the printed formulas would be ambiguous. "
                    "Declare it once and reuse it, or rename one."
                )
            if (old := self._tally.quantities.named.get(part.name, part)) != part:
                self._retire(old)
            self._tally.quantities.note(part)

    def assume(self, hypothesis: Relation) -> None:
        if not self._repeats(hypothesis, self._before(Relation)):
            self._insert(Entry(hypothesis, self._run, self.block))

    def say(self, prose: Prose) -> None:
        self.catch_up()
        # Words that lead to a step may well be used twice.
        is_sentence = self.is_interactive and printed(prose).rstrip().endswith((".", "!", "?"))
        if not self._repeats(prose, self._live() if is_sentence else self._lead_in(self._place)):
            self._insert(Entry(prose, self._run, self.block))

    def reserve(self, name: str | None, default: str, stated: Step | None = None) -> str:
        """A name for the next step or chain. What an earlier run stated under it, or in the same words, is replaced."""
        self.catch_up()
        if name is None and stated and (twin := self._twin(stated)):
            name = twin.item.name
        if name is None:
            steps = self._before(Step) if self.is_interactive else self._tally.order
            names = (f"{default}-{number}" for number in count(len(steps) + 1))
            name = next(filter(self._is_free, names))
        elif not isinstance(name, str) or not name.strip():
            raise InputError(f"a step's name is text, not {name!r}. Pass hints as by=[...].")
        elif name in self._taken:
            raise InputError(f'two steps are named "{name}". Give each its own name.')
        self.make_room(name)
        self._taken.add(name)
        self._reserved[name] = self._run
        return name

    def _is_free(self, name: str) -> bool:
        """A chain holds its name before it has a link."""
        is_held = name in self._reserved and not self._reserved[name].is_over
        return not (is_held or name in self._tally.named or name in self._tally.chains)

    def make_room(self, name: object) -> None:
        """Take back the step or the chain that an earlier run has given this name."""
        if not isinstance(name, str) or name in self._taken:
            return
        if name in self._tally.named:
            self._make_way([self._tally.named[name]])
        # If its first link is gone, the cell that began the chain is running again, and other cells go on with it.
        elif name in self._tally.chains and f"{name}.1" in self._tally.named:
            self._make_way(self._tally.chains[name])

    def state(self, step: Step, is_named: bool) -> Step:
        """Add a step whose name is reserved, and give it what it has from the entries before it."""
        if self.is_interactive:
            self._forget_outdated_hypotheses()
            hinted = (self._stated.get(id(hint.step)) for hint in step.by if isinstance(hint, Use))
            needed = [self._tally.successor(entry) for _, entry in filter(None, hinted)]
            needed += self.links_so_far(step.chain) if step.chain else []
            self._place = max([self._place, *(self._entries.index(x) + 1 for x in needed if x)])
        self._insert(entry := Entry(step, self._run, self.block, is_named, self._awaiting()))
        if self.is_interactive and step.chain and not is_named:
            self._drop_twin_chain(step.chain)
        return self._tally.steps[entry]

    # Replacing

    def _repeats(self, item: Relation | Prose, earlier: Iterable[Entry]) -> bool:
        """Whether an earlier run has said the same, which this one then takes over."""
        for entry in earlier if self.is_interactive else ():
            if self._run.may_repeat(entry.run) and entry.kind is not Step and printed(entry.item) == printed(item):
                entry.item, entry.run, entry.outdated_by, entry.block = item, self._run, "", self.block or entry.block
                self._rebuild()
                return True
        return False

    def _twin(self, step: Step) -> Entry | None:
        """An earlier run's step without a name that says the same."""
        steps = self._tally.steps if self.is_interactive else ()
        unnamed = (x for x in steps if not (x.is_named or x.item.chain) and self._run.may_repeat(x.run))
        return next((x for x in unnamed if printed(x.item) == printed(step)), None)

    def _drop_twin_chain(self, chain: str) -> None:
        def says(links: Sequence[Entry]) -> list[tuple[str, str]]:
            return [(printed(x.item), "" if x.outdated_by else str(self._tally.steps[x].hypotheses)) for x in links]

        own = says(self._tally.chains[chain])
        for links in list(self._tally.chains.values()):
            is_rival = not links[0].is_named and self._run.may_repeat(links[0].run) and links[0].item.chain != chain
            if is_rival and says(links) in (own, [(text, "") for text, _ in own]):
                self._withdraw(links)

    def _make_way(self, old: Sequence[Entry]) -> None:
        """Take back a step or a chain, and go to its place. The words and hypotheses that led to it follow suit."""
        first, gone = old[0], list(old)
        name = first.item.chain or first.item.name
        if first.block and self.block not in (None, first.block):
            first.block.statements = ()
        above = self._live(self._entries[: self._entries.index(first)])
        own = [x for x in self._live() if x.run is self._run]
        lead = self._lead_in(self._place)
        moved = [x for x in lead if x.run is self._run and x.kind is Prose]
        if self._run.may_repeat(first.run):
            self._replaced = first.run
            words = [x for x in self._lead_in(self._entries.index(first)) if x.kind is Prose and x not in lead]
            gone += [x for x in words if moved and x.run is first.run]
            gone += [x for x in lead if x not in moved and printed(x.item) in [printed(y.item) for y in words]]
            assumed = [x for x in above if x.kind is Relation and x.run is first.run]
            if assumed and any(x.kind is Relation for x in own):
                gone, moved = [*gone, *assumed], [x for x in lead if x.run is self._run]
            elif assumed:
                # Without the names of cells, a deleted `assume` looks just like a step that is mended alone.
                _warn(
                    f"this still assumes {', '.join(str(x.item) for x in assumed)}, from the input that stated "
                    f'"{name}" before. To drop a hypothesis, create the derivation again.'
                )
        else:
            _warn(f'this replaces the step "{name}" of another cell.')
        if not any(x.kind is Step for x in own) or self._entries.index(first) >= self._place:
            self._entries = [x for x in self._entries if x not in moved]
            self._place = self._entries.index(first)
            self._entries[self._place : self._place] = moved
            self._place += len(moved)
        self._withdraw(gone)

    def _retire(self, old: Quantity) -> None:
        # A definition has no identity, and may rightly come back.
        self._retired |= set() if isinstance(old, Defined) else {old}
        for entry in self._live():
            if any(old in quantities(formula) for formula in entry.formulas):
                entry.outdated_by = entry.outdated_by or old.name
        self._rebuild()

    def _forget_outdated_hypotheses(self) -> None:
        outdated = [x for x in self._before(Relation) if x.outdated_by]
        for entry in outdated:
            _warn(
                f"{entry.item} is no longer assumed, since {entry.outdated_by} has been declared again. "
                "If you need it, assume it again, and then state this step again."
            )
        self._withdraw(outdated)

    def _withdraw(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            entry.is_live = False
        if entries:
            self._rebuild()

    def _insert(self, entry: Entry) -> None:
        following = self._live(self._entries[self._place :])[:1]
        for old in following if entry.kind is not Step else ():
            old.is_live = not (old.kind is entry.kind and old.run is self._replaced)
        if entry.kind is Step and entry.block is None:
            # A step that is mended alone stays in its theorem.
            same = (x for x in self._entries[self._place :] if x.kind is Step and not x.is_live)
            names = entry.item.chain, entry.item.name
            entry.block = next((x.block for x in same if (x.item.chain or x.item.name) in names), None)
        self._entries.insert(self._place, entry)
        self._place += 1
        self._rebuild() if following else self._tally.take(entry)

    def _rebuild(self) -> None:
        self._tally, self._is_rebuilding = Tally(self._stated, self._retired, self._elsewhere), True
        try:
            for entry in self._live():
                self._tally.take(entry)
        finally:
            self._is_rebuilding = False
        for part in self._met.values():
            self._tally.quantities.note(part)

    # Other derivations

    def _elsewhere(self, step: Step) -> Step | None:
        """What has become of a step of another derivation. If its cell has made a new derivation, that one counts."""
        ledgers: list[Ledger] = self._origin.session.ledgers if self._origin.session else []
        if (owner := next((x for x in ledgers if id(step) in x._stated), None)) is None:
            return step
        self._borrows, entry, origin = True, owner._stated[id(step)][1], owner._origin
        latest = [x._origin for x in ledgers if x is owner or (origin.is_over and x._origin.cell == origin.cell)][-1]
        for ledger in [owner] if latest is origin else [x for x in ledgers if x._origin is latest]:
            ledger._refresh()
            if found := ledger._tally.successor(entry) if ledger is owner else ledger._tally.namesake(entry):
                return ledger._tally.steps.get(found)
        return None

    def _refresh(self) -> None:
        """One that is being rebuilt shows only the steps that it has so far, so no hint is circular."""
        if not self._is_rebuilding:
            self.catch_up()
            if self._borrows:
                self._rebuild()

    # Looking around

    def _live(self, entries: Iterable[Entry] | None = None) -> list[Entry]:
        return [x for x in (self._entries if entries is None else entries) if x.is_live]

    def _before(self, kind: type) -> list[Entry]:
        if kind is Relation and self._place == len(self._entries):
            return self._tally.assumed
        return [x for x in self._live(self._entries[: self._place]) if x.kind is kind]

    def _lead_in(self, place: int) -> list[Entry]:
        """The prose and hypotheses between a place and the step before it."""
        entries = (self._entries[k] for k in reversed(range(place)) if self._entries[k].is_live)
        return list(takewhile(lambda x: x.kind is not Step, entries))[::-1]

    def _awaiting(self) -> tuple[Entry, ...]:
        below = self._entries[self._place :]
        last = [x for x in self._lead_in(len(self._entries)) if x in below] if below else []
        return tuple(x for x in last if x.kind is Relation and x.run is not self._replaced and not x.outdated_by)


def _warn(message: str) -> None:
    """At the user's line, whichever method that has called."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)
