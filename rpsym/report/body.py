"""A derivation as mathematical prose: the author's words, and the words that an author would put around each step."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, groupby

from rpsym.records.document import Passage, Prose, Step
from rpsym.records.explanation import WorkedLine
from rpsym.records.results import DerivationResult, StepResult
from rpsym.report.findings import MARKS, remark, worst
from rpsym.report.flow import Flow, capitalised, ends_sentence, sentence
from rpsym.report.page import Page
from rpsym.report.reasons import Reasons
from rpsym.report.references import References
from rpsym.report.runs import Run, ends, formulas, hypotheses, is_chain, relations, runs
from rpsym.report.setting import Setting, symbols
from rpsym.terms.functions import Function
from rpsym.terms.nodes import Defined, Relation, Symbol
from rpsym.terms.traversal import walk
from rpsym.typeset.metrics import text_width
from rpsym.typeset.printer import indices_in
from rpsym.typeset.words import listed

_SILENCE = Prose(())
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh")


@dataclass(frozen=True)
class Block:
    """Running text, or a theorem with its proof. All but `kind` is LaTeX."""

    kind: str
    text: str
    title: str = ""
    label: str = ""
    proof: str = ""


class Body:
    def __init__(
        self, result: DerivationResult, page: Page, setting: Setting, references: References, reasons: Reasons
    ) -> None:
        self._document = result.document
        self._results = {each.step: each for each in result.steps}
        self._page, self._setting, self._references, self._reasons = page, setting, references, reasons
        self._assumed: tuple[Relation, ...] = ()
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
        first: dict[str, Symbol | Function] = {}
        for symbol in symbols(formulas(document)):
            first.setdefault(symbol.name, symbol)
        self._setting.declare(flow, first.values())
        in_steps = set(walk(*hypotheses(document.steps), *relations(document.steps)))
        in_prose = [part for part in walk(*formulas(document)) if isinstance(part, Defined) and part not in in_steps]
        self._setting.define(flow, in_prose, "Write")
        return done

    def _write(self, flow: Flow, items: Sequence[Step | Prose]) -> None:
        # A theorem has displayed these steps already. Its proof shows one again only if the author's words lead to it.
        stated = {run for run in self._inside.statements if run[0].chain is None} if self._inside else set()
        concludes = {run for run in stated if not self._has_chain(run[0])}
        sequence, lead = runs(items, stated), _SILENCE
        concluded: list[Step] = []
        for unit, following in zip(sequence, [*sequence[1:], None], strict=False):
            if isinstance(unit, tuple) and unit in concludes and lead is _SILENCE:
                concluded += unit
                if following not in concludes:
                    self._conclude(flow, concluded)
                    concluded = []
            elif isinstance(unit, tuple):
                goes_on = isinstance(following, Prose) and self._words(following)[:1].islower()
                self._run(flow, unit, lead, unit in stated, goes_on)
                lead = _SILENCE
            else:
                lead = _SILENCE if ends_sentence(self._words(unit) or ".") else unit
                if isinstance(following, tuple) and lead is unit:
                    # Nothing may come between these words and the formula that they lead to.
                    self._prepare(flow, following)
                self._prose(flow, unit)

    def _words(self, item: Prose) -> str:
        shown = ""
        for part in item.parts:
            if isinstance(part, str):
                shown += "\n\n".join(map(self._page.prose, re.split(r"\n\s*\n", part)))
            else:
                shown += self._references.to(part, self._inside) if isinstance(part, tuple) else self._page.math(part)
        return shown.strip()

    def _prose(self, flow: Flow, item: Prose) -> None:
        for place, words in enumerate(filter(None, map(str.strip, self._words(item).split("\n\n")))):
            if flow.is_open and words[0].islower():
                flow.carry_on(words, is_open=False)
            else:
                flow.say(words, paragraph=bool(place) or (self._inside is None and ends_sentence(words)))

    def _prepare(self, flow: Flow, run: Run) -> None:
        """Say what has changed since the last step, in the declarations and the hypotheses."""
        if not relations(run):
            return
        needed = hypotheses(run)
        self._setting.declare(flow, symbols((*needed, *relations(run))))
        added = [hypothesis for hypothesis in needed if hypothesis not in self._assumed]
        dropped = [hypothesis for hypothesis in self._assumed if hypothesis not in needed]
        # A proof may use fewer hypotheses than it has. A counterexample must meet all that are in force.
        if self._inside and self._mark(run) != MARKS["refuted"]:
            dropped = [hypothesis for hypothesis in dropped if hypothesis not in _granted(self._inside)]
        if dropped and added:
            flow.begin(f"Now assume only that {self._reasons.assumed(needed)}")
            dropped, added = list(self._assumed), list(needed)
        elif dropped:
            flow.begin(f"We no longer assume that {self._page.conditions(dropped)}")
        elif added:
            flow.begin(f"Assume{' also' if self._assumed else ''} that {self._reasons.assumed(added)}")
        self._setting.define(flow, added)
        self._assumed = (*(hypothesis for hypothesis in self._assumed if hypothesis not in dropped), *added)

    def _run(self, flow: Flow, run: Run, lead: Prose, again: bool, goes_on: bool) -> None:
        """`again`, if a theorem has displayed it already. `goes_on`, if the author's sentence does after it."""
        if not relations(run):
            reason = sentence(capitalised(self._page.message(run[0].unread or "no reason is known")))
            fate = "could not be read" if run[0].origin else "is not checked"
            flow.say(rf"\textbf{{The step at line {run[0].line} {fate}.}} {reason}", paragraph=True)
            return
        self._prepare(flow, run)
        labels = [None if again else self._references.labels[step] for step in run]
        if run[0].is_underived:
            self._question(flow, run, lead, labels)
        elif (explanation := self._results[run[0]].explanation) and explanation.is_chain:
            self._worked_chain(flow, run[0], explanation.working, lead, labels[0])
        else:
            self._display(flow, run, lead, labels, goes_on)
            self._worked_statements(flow, run[0], "Here we used that")
        for step in () if again else run:
            remark(flow, self._page, self._results[step], self._references.number(step))

    def _question(self, flow: Flow, run: Run, lead: Prose, labels: Sequence[str | None]) -> None:
        if lead is _SILENCE:
            flow.say("We ask for")
        display = self._page.chain([ends(run)])
        display.labels = labels
        flow.show(display)
        self._setting.define(flow, [ends(run)])

    def _display(self, flow: Flow, run: Run, lead: Prose, labels: Sequence[str | None], goes_on: bool) -> None:
        said, named = self._words(lead), [step for part in lead.parts if isinstance(part, tuple) for step in part]
        reasons = {step: reason for step in run if (reason := self._reason(step, said, named))}
        if lead is _SILENCE:
            flow.say(self._opening(run, reasons))
        layout = self._page.chain if is_chain(run) else self._page.stack
        notes = [reasons.pop(s) if len(run) > 1 and self._page.fits_as_note(reasons.get(s, "")) else "" for s in run]
        display = layout(
            [shown for step in run if (shown := step.as_written) is not None],
            [self._mark((step,)) for step in run],
            notes,
        )
        display.labels = labels
        flow.show(display)
        self._quantify(flow, relations(run), said)
        self._setting.define(flow, relations(run))
        for step, reason in reasons.items():
            if len(run) == 1:
                is_aside = step.why or goes_on
                flow.carry_on(f"({reason})" if is_aside else reason, after="" if is_aside else ",")
            else:
                predicate = f": {reason}" if step.why else f" follows {_basis(reason, self._results[step])}"
                flow.say(sentence(f"Step~{self._references.number(step)}{predicate}"))

    def _worked_chain(
        self, flow: Flow, step: Step, lines: Sequence[WorkedLine], lead: Prose, label: str | None
    ) -> None:
        """The last line has the number of the claim."""
        why, shown = self._reasons.authors(step), [line.relation for line in lines]
        if lead is _SILENCE:
            flow.say(f"{capitalised(why)}:" if why else next(self._openings))
        reasons = [self._reasons.of_line(self._results[step], line.grounds, self._inside) for line in lines]
        notes = [reason if self._page.fits_as_note(reason) else "" for reason in reasons]
        display = self._page.chain(shown, [self._mark((step,))] * len(lines), notes)
        display.labels = [*[None] * (len(lines) - 1), label]
        flow.show(display)
        self._quantify(flow, relations((step,)), self._words(lead))
        self._setting.define(flow, shown)
        if why and lead is not _SILENCE:
            flow.carry_on(f"({why})", after="")
        for ordinal, reason, note in zip(_ORDINALS, reasons, notes, strict=False):
            if reason != note:
                flow.say(sentence(f"The {ordinal} step follows {reason}"))

    def _worked_statements(self, flow: Flow, step: Step, opening: str) -> None:
        result = self._results[step]
        for place, line in enumerate(result.explanation.working if result.explanation else ()):
            if place:
                flow.carry_on("and", is_open=False)
            else:
                flow.say(opening)
            flow.show(self._page.chain([line.relation], [self._mark((step,))]))
            self._quantify(flow, [line.relation])
            self._setting.define(flow, [line.relation])
            if reason := self._reasons.of_line(result, line.grounds, self._inside):
                flow.carry_on(reason)

    def _mark(self, run: Run) -> str:
        return MARKS[worst([self._results[step] for step in run])]

    def _reason(self, step: Step, lead: str = "", named: Sequence[Step] = ()) -> str:
        return self._reasons.of(self._results[step], self._inside, lead, named)

    def _has_chain(self, step: Step) -> bool:
        return (explanation := self._results[step].explanation) is not None and explanation.is_chain

    def _opening(self, run: Run, reasons: dict[Step, str]) -> str:
        """The words that lead to a display. If they give its reason, that is taken out of `reasons`."""
        if run[0].kind == "refute" or self._mark(run):
            return f"Consider the {'claim' if len(run) == 1 else 'calculation' if is_chain(run) else 'claims'}"
        if len(run) == 1 and reasons:
            return capitalised(reasons.pop(run[0])) + (":" if run[0].why else ",")
        return next(self._openings)

    def _quantify(self, flow: Flow, shown: Sequence[Relation], said: str = "") -> None:
        """Say after a display for which draws and indices it holds."""
        indices = indices_in(shown)
        random = any(relation.randoms for relation in shown) and "almost surely" not in said.lower()
        if words := f"{'almost surely' if random else ''} {self._page.for_every(indices)}".strip():
            flow.carry_on(words, after="")

    def _conclude(self, flow: Flow, steps: Sequence[Step]) -> None:
        """Give the reasons for steps that the theorem has displayed."""
        shown = [step for step in steps if self._results[step].verdict in ("proved", "conditional", "cited")]
        alone = self._inside is not None and len(self._inside.statements) == 1
        for step in shown:
            self._worked_statements(flow, step, "We have")
        for reason, alike in groupby(shown, self._reason):
            group = list(alike)
            numbers = listed([self._references.number(step) for step in group])
            if group[0].why:
                flow.say(sentence(capitalised(reason) if alone else f"For {numbers}: {reason}"))
            else:
                subject = f"Claims~{numbers} follow" if group[1:] else f"Claim~{numbers} follows"
                basis = _basis(reason, self._results[group[0]])
                flow.say(sentence(f"{'The claim follows' if alone else subject} {basis}"))

    def _statement(self, passage: Passage) -> str:
        flow = Flow()
        if self._assumed:
            flow.begin(f"Assume that {self._reasons.assumed(self._assumed)}")
            self._setting.define(flow, self._assumed)
        cases = groupby(passage.statements, lambda run: [h for h in hypotheses(run) if h not in self._assumed])
        for place, (own, alike) in enumerate(cases):
            stated = list(alike)
            if own:
                flow.say(f"If {self._reasons.assumed(own)}, then")
            else:
                flow.say("In any case," if place else "Then" if flow else "We have")
            shown = list(map(ends, stated))
            marks = ["" if run[0].is_underived else self._mark(run) for run in stated]
            display = (self._page.stack if stated[1:] else self._page.chain)(shown, marks)
            display.labels = [self._references.labels[run] for run in stated]
            flow.show(display)
            self._quantify(flow, shown)
            self._setting.define(flow, (*own, *shown))
        for run in passage.statements:
            number = self._references.number(run)
            if run[0].chain is None:
                remark(flow, self._page, self._results[run[0]], number)
            elif gaps := [self._references.number(link) for link in run if self._mark((link,))]:
                flow.say(rf"\textbf{{The proof of {number} has a gap at {listed(gaps)}.}}")
        return flow.finish()

    def _theorem(self, passage: Passage) -> Block:
        items = self._document.items[passage.start : passage.stop]
        outside, self._assumed, self._inside = self._assumed, _granted(passage), passage
        statement, proof, self._openings = self._statement(passage), Flow(), _openings()
        with self._setting.aside():
            self._write(proof, items)
        if proof.ends_in_display:
            steps = tuple(item for item in items if isinstance(item, Step))
            reached = not self._mark(steps) and any(steps[-1] in run for run in passage.statements)
            proof.carry_on("as claimed" if reached else "which ends the argument")
        self._assumed, self._inside, self._openings = outside, None, _openings()
        title = self._page.prose(passage.title)
        if text_width(passage.title) > self._page.room - 4:
            # Most classes cannot break the heading of a theorem.
            title, statement = "", f"\\textup{{({title})}}\n{statement}"
        return Block(passage.kind, statement, title, self._references.labels[passage], proof.finish())


def _basis(reason: str, result: StepResult) -> str:
    """A claim follows by a fact, and from a hypothesis or a step."""
    if not reason:
        return "by elementary algebra" if result.explanation else "by direct calculation"
    return reason if result.facts else f"from {reason.removeprefix('by ')}"


def _openings() -> Iterator[str]:
    yield "We have"
    yield from cycle(("Next,", "Moreover,", "Also,"))


def _granted(passage: Passage) -> tuple[Relation, ...]:
    """The hypotheses that all the statements of a theorem have."""
    first, *rest = map(hypotheses, passage.statements)
    return tuple(hypothesis for hypothesis in first if all(hypothesis in others for others in rest))
