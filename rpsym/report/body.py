"""A derivation as mathematical prose: the author's words, and the words that an author would put around each step."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

from rpsym.document import Document, Passage, Prose, Step
from rpsym.report.findings import MARKS, remark, worst
from rpsym.report.flow import Display, Flow, capitalised, ends_sentence, sentence
from rpsym.report.page import Page
from rpsym.report.references import References
from rpsym.report.setting import Setting, symbols
from rpsym.results import DerivationResult
from rpsym.terms.nodes import Compare, Defined, Node, Relation, Symbol
from rpsym.terms.traversal import walk
from rpsym.typeset.lines import span
from rpsym.typeset.metrics import text_width
from rpsym.typeset.words import escape, listed, prose

Run = tuple[Step, ...]
Hypotheses = tuple[Relation, ...]


@dataclass(frozen=True)
class Block:
    """Running text, or a theorem with its proof. All but `kind` is LaTeX."""

    kind: str
    text: str
    title: str = ""
    label: str = ""
    proof: str = ""


def formulas(document: Document) -> Iterator[Node]:
    """Every formula that the author wrote."""
    for item in document.items:
        if isinstance(item, Prose):
            yield from (part for part in item.parts if isinstance(part, Node))
        elif item.relation is not None:
            yield from (*item.hypotheses, item.relation)


def units(items: Sequence[Step | Prose]) -> list[Run | Prose]:
    """The items, with the links that share a display together."""
    found: list[Run | Prose] = []
    for item in items:
        if isinstance(item, Step) and found and isinstance(last := found[-1], tuple) and _follows(last[-1], item):
            found[-1] = (*last, item)
        else:
            found.append(item if isinstance(item, Prose) else (item,))
    return found


def _follows(first: Step, second: Step) -> bool:
    return (
        first.chain is not None
        and (first.chain, first.hypotheses) == (second.chain, second.hypotheses)
        and isinstance(first.relation, Compare)
        and isinstance(second.relation, Compare)
        and first.rhs == second.lhs
    )


class Body:
    def __init__(self, result: DerivationResult, page: Page, setting: Setting, references: References) -> None:
        self._document = result.document
        self._results = {each.step: each for each in result.steps}
        self._page, self._setting, self._references = page, setting, references
        self._assumed: Hypotheses = ()
        self._inside: Passage | None = None
        self._openings = _openings()

    def blocks(self) -> list[Block]:
        items, blocks, flow = self._document.items, [], Flow()
        done = self._introduce(flow)
        for passage in self._document.passages:
            self._write(flow, items[done : passage.start])
            blocks += [Block("text", flow.finish()), self._theorem(passage)]
            flow, done = Flow(), passage.stop
        self._write(flow, items[done:])
        return [block for block in (*blocks, Block("text", flow.finish())) if block.text]

    def _introduce(self, flow: Flow) -> int:
        """Write the opening prose and the declarations, and count the items that this takes."""
        document, done = self._document, 0
        for item in document.items[: min((passage.start for passage in document.passages), default=None)]:
            if not (isinstance(item, Prose) and ends_sentence(self._words(item))):
                break
            self._prose(flow, item)
            done += 1
        first: dict[str, Symbol] = {}
        for symbol in symbols(formulas(document)):
            first.setdefault(symbol.name, symbol)
        self._setting.declare(flow, first.values(), paragraph=True)
        in_steps = {part for step in document.steps for part in walk(*_stated(step))}
        in_prose = [part for part in walk(*formulas(document)) if isinstance(part, Defined) and part not in in_steps]
        self._setting.define(flow, in_prose, "Write")
        return done

    def _write(self, flow: Flow, items: Sequence[Step | Prose]) -> None:
        sequence = units(items)
        for unit, following in zip(sequence, [*sequence[1:], None], strict=False):
            if isinstance(unit, tuple):
                self._run(flow, unit)
                continue
            if isinstance(following, tuple) and not ends_sentence(self._words(unit)):
                # Nothing may come between these words and the formula that they lead to.
                self._prepare(flow, following)
            self._prose(flow, unit)

    def _words(self, item: Prose) -> str:
        return "".join(
            "\n\n".join(map(prose, re.split(r"\n\s*\n", part)))
            if isinstance(part, str)
            else self._references.to(part, self._inside)
            if isinstance(part, tuple)
            else self._page.math(part)
            for part in item.parts
        ).strip()

    def _prose(self, flow: Flow, item: Prose) -> None:
        for place, words in enumerate(filter(None, map(str.strip, self._words(item).split("\n\n")))):
            if flow.is_open and words[0].islower():
                flow.carry_on(words, is_open=False)
            else:
                flow.say(words, paragraph=bool(place) or (self._inside is None and ends_sentence(words)))

    def _prepare(self, flow: Flow, run: Run) -> None:
        """Say what has changed since the last step, in the declarations and the hypotheses."""
        step = run[0]
        if step.relation is None:
            return
        self._setting.declare(flow, symbols(part for link in run for part in _stated(link)))
        added = [hypothesis for hypothesis in step.hypotheses if hypothesis not in self._assumed]
        dropped = [hypothesis for hypothesis in self._assumed if hypothesis not in step.hypotheses]
        # A proof may use fewer hypotheses than it has. A counterexample must meet all that are in force.
        if self._inside and not added and worst([self._results[link] for link in run]) != "refuted":
            dropped = [hypothesis for hypothesis in dropped if hypothesis not in self._granted(self._inside)]
        if dropped:
            flow.begin(f"We no longer assume that {self._page.conditions(dropped)}")
        if added:
            also = " also" if len(self._assumed) > len(dropped) else ""
            flow.begin(f"Assume{also} that {self._page.conditions(added)}")
            self._setting.define(flow, added)
        self._assumed = (*(hypothesis for hypothesis in self._assumed if hypothesis not in dropped), *added)

    def _run(self, flow: Flow, run: Run) -> None:
        step = run[0]
        if step.relation is None:
            reason = sentence(capitalised(escape(step.unread or self._results[step].reason or "no reason is known")))
            flow.say(rf"\textbf{{The step at line {step.line} could not be read.}} {reason}", paragraph=True)
            return
        stated = self._inside is not None and run in self._inside.statements and step.chain is None
        self._prepare(flow, run)
        if stated and not flow.leads_in:
            self._conclude(flow, step)
            return
        reasons = [self._reason(link) for link in run]
        display = self._display(run)
        if stated:
            display.labels = [None]
        if not flow.leads_in:
            flow.say(self._opening(run, reasons))
        if any(reasons) and _notes_fit(display, reasons, self._page.room):
            display.notes, reasons = reasons, []
        flow.show(display)
        relations = [link.relation for link in run if link.relation is not None]
        self._quantify(flow, relations)
        self._setting.define(flow, relations)
        if len(run) == 1 and any(reasons):
            flow.carry_on(reasons[0] if not step.why else f"({reasons[0]})", after="" if step.why else ",")
        else:
            for link, reason in zip(run, reasons, strict=False):
                if reason:
                    flow.say(sentence(f"Step~{self._references.number(link)}{_predicate(link, reason)}"))
        for link in () if stated else run:
            remark(flow, self._page, self._results[link], self._references.number(link))

    def _display(self, run: Run) -> Display:
        relations = [link.relation for link in run if link.relation is not None]
        display = self._page.relations(relations, [MARKS[self._results[link].verdict] for link in run])
        display.labels = [self._references.labels[link] for link in run]
        return display

    def _reason(self, step: Step) -> str:
        """The author's reason, and the steps and sources that the proof rests on."""
        result = self._results[step]
        used = self._references.to(
            (use for use in result.uses if not (step.chain and (use.chain, use.file) == (step.chain, step.file))),
            self._inside,
        )
        sources = [step.source] if step.kind == "cite" else [] if used else result.sources
        basis = listed([*filter(None, [used]), *map(self._references.source, sources)])
        why = prose(step.why).strip().rstrip(".")
        return f"{why}, using {basis}" if why and basis else why or (basis and f"by {basis}")

    def _opening(self, run: Run, reasons: list[str]) -> str:
        """The words that lead to a display. If they give its reason, that is taken out of `reasons`."""
        if len(run) == 1 and reasons[0]:
            return capitalised(reasons.pop()) + (":" if run[0].why else ",")
        if run[0].kind == "refute" or worst([self._results[link] for link in run]) not in ("proved", "cited"):
            return "Consider the claim"
        return next(self._openings)

    def _quantify(self, flow: Flow, relations: Sequence[Relation]) -> None:
        """Say after a display for which draws and indices it holds."""
        indices = list(dict.fromkeys(index for relation in relations for index in relation.indices))
        surely = "almost surely" if any(relation.randoms for relation in relations) else ""
        if words := f"{surely} {self._page.for_every(indices)}".strip():
            flow.carry_on(words, after="")

    def _conclude(self, flow: Flow, step: Step) -> None:
        """The theorem has displayed this step already, so its proof gives only the reason."""
        reason, number = self._reason(step), self._references.number(step)
        alone = self._inside is not None and len(self._inside.statements) == 1
        subject = "The claim" if alone else f"Claim~{number}"
        if self._results[step].verdict not in ("proved", "conditional", "cited"):
            return
        if step.why:
            flow.say(sentence(capitalised(reason) if alone else f"For {number}: {reason}"))
        else:
            flow.say(sentence(f"{subject} follows from {reason.removeprefix('by ') or 'a direct calculation'}"))

    def _granted(self, passage: Passage) -> Hypotheses:
        """The hypotheses that all the statements of a theorem have."""
        first, *rest = map(_hypotheses, passage.statements)
        return tuple(hypothesis for hypothesis in first if all(hypothesis in others for others in rest))

    def _statement(self, passage: Passage) -> str:
        statement = Flow()
        if self._assumed:
            statement.begin(f"Assume that {self._page.conditions(self._assumed)}")
            self._setting.define(statement, self._assumed)
        pending: list[Relation] = []
        for links in passage.statements:
            if own := [hypothesis for hypothesis in _hypotheses(links) if hypothesis not in self._assumed]:
                self._setting.define(statement, pending)
                statement.say(f"If {self._page.conditions(own)}, then")
            elif not pending:
                statement.say(
                    "In any case," if links is not passage.statements[0] else "Then" if statement else "We have"
                )
            else:
                statement.carry_on("and", after="" if statement.ends_in_display else ",")
            display = self._page.relations([_ends(links)], [MARKS[worst([self._results[link] for link in links])]])
            display.labels = [self._references.labels[links]]
            statement.show(display)
            self._quantify(statement, [_ends(links)])
            pending += [*own, _ends(links)]
            if own:
                self._setting.define(statement, pending)
                pending = []
        self._setting.define(statement, pending)
        for links in passage.statements:
            number = self._references.number(links)
            if links[0].chain is None:
                remark(statement, self._page, self._results[links[0]], number)
            elif gaps := [self._references.number(link) for link in links if MARKS[self._results[link].verdict]]:
                statement.say(rf"\textbf{{The proof of {number} has a gap at {listed(gaps)}.}}")
        return statement.finish()

    def _theorem(self, passage: Passage) -> Block:
        outside, self._assumed, self._inside = self._assumed, self._granted(passage), passage
        statement, proof, self._openings = self._statement(passage), Flow(), _openings()
        with self._setting.aside():
            self._write(proof, self._document.items[passage.start : passage.stop])
        if proof.ends_in_display:
            steps = [item for item in self._document.items[passage.start : passage.stop] if isinstance(item, Step)]
            sound = not any(MARKS[self._results[step].verdict] for step in steps)
            proof.carry_on("as claimed" if sound else "which ends the argument")
        self._assumed, self._inside, self._openings = outside, None, _openings()
        title = prose(passage.title)
        if text_width(passage.title) > self._page.room - 4:
            # Most classes cannot break the heading of a theorem.
            title, statement = "", f"\\textup{{({title})}}\n{statement}"
        return Block(passage.kind, statement, title, self._references.labels[passage], proof.finish())


def _openings() -> Iterator[str]:
    yield "We have"
    yield from cycle(("Next,", "Moreover,", "Also,"))


def _stated(step: Step) -> tuple[Relation, ...]:
    return () if step.relation is None else (*step.hypotheses, step.relation)


def _hypotheses(links: Run) -> Hypotheses:
    return tuple(dict.fromkeys(hypothesis for link in links for hypothesis in link.hypotheses))


def _ends(links: Run) -> Relation:
    """What a step says, or what a chain says about its two ends."""
    relations = [link.relation for link in links if link.relation is not None]
    if len(relations) == 1:
        return relations[0]
    signs = {relation.op for relation in relations if isinstance(relation, Compare)}
    return Compare(next(sign for sign in ("<", ">", "<=", ">=", "=") if sign in signs), links[0].lhs, links[-1].rhs)


def _predicate(step: Step, reason: str) -> str:
    return f": {reason}" if step.why else f" uses {reason.removeprefix('by ')}"


def _notes_fit(display: Display, reasons: Sequence[str], room: float) -> bool:
    """Whether the reasons of a chain have room beside their lines."""
    printed = [re.sub(r"\\(eqref|cite)\{[^{}]*\}|\\ref\{[^{}]*\}", "(000)", reason) for reason in reasons]
    needed = 3 + max(map(text_width, printed))
    return len(reasons) > 1 and all(span(rows) + needed <= room for _, rows in display.layouts)
