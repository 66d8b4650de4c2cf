"""The results as the text of a page."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

import jinja2

from rpsym.page.assets import assets
from rpsym.page.content import Block, Part, Text
from rpsym.page.details import Detail, Details
from rpsym.page.marks import MARKS, Mark
from rpsym.page.paper import PaperView
from rpsym.page.script import ScriptView
from rpsym.page.sources import Sources
from rpsym.page.words import prose
from rpsym.paper.structure.printed import Printed, printed
from rpsym.records.document import Document, Reach
from rpsym.records.results import DerivationResult, StepResult
from rpsym.terms.errors import InputError

STAMP = "<!doctype html>\n<!-- Written by `rpsym check --html`, which overwrites this file. -->\n"
# These could reorder or hide the text around them, so they are shown by their codes.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
_CHANGED = "{} has changed since it was checked, so its links are shown without its text. Check it again."

Numbered = dict[int, StepResult]


@dataclass(frozen=True)
class Sheet:
    """One paper or derivation. `notice` says why its text is missing, if it is."""

    title: str
    file: str
    blocks: list[Block]
    details: list[Detail]
    notice: str = ""


class Page(NamedTuple):
    """It `is_outdated` if a paper has been edited since it was checked."""

    text: str
    is_outdated: bool


def render(results: Sequence[DerivationResult], errors: Sequence[InputError], reach: Reach, *, live: bool) -> Page:
    numbers = count(1)
    steps = [{next(numbers): step for step in result.steps} for result in results]
    everything = {number: step for own in steps for number, step in own.items()}
    sheets = [_sheet(x.document, steps[at], everything, reach, f"text-{at + 1}") for at, x in enumerate(results)]
    details = [detail for sheet in sheets for detail in sheet.details]
    blocks = _blocks(sheets)
    title = sheets[0].title if len(sheets) == 1 else f"{len(sheets)} documents" if sheets else "Nothing was checked"
    lines = [f"{each.file.name}:{each.first}" + f"–{each.last}" * (each.last > each.first) for each in reach.only]
    marks = list(dict.fromkeys(detail.mark for detail in details))
    problems = [mark for mark in marks if mark.is_problem]
    body = _template("body.html").render(
        title=prose(title),
        files=list(dict.fromkeys(sheet.file for sheet in sheets)),
        errors=[*map(_error, errors), *([Text(sheet.notice)] for sheet in sheets if sheet.notice)],
        only=lines,
        counts=_counts(detail.mark for detail in details),
        details=details,
        sought=[mark.name for mark in problems or marks if mark.is_problem or mark.is_open],
        problems=sorted((each for each in details if each.mark.is_problem), key=lambda each: _rank(each.mark)),
        undecided=_by_cause(each for each in details if each.mark.is_open),
        blocks=[(block, min((sign.mark for sign in block.signs), key=_rank, default=None)) for block in blocks],
        contents=_contents(blocks),
    )
    body, title = (_CONTROL.sub(lambda found: f"[U+{ord(found[0]):04X}]", text) for text in (body, title))
    version = hashlib.sha256(f"{live}{body}".encode(errors="replace")).hexdigest()[:16]
    page = _template("page.html").render(title=title, version=version, assets=assets(live), body=body)
    return Page(STAMP + page, any(sheet.notice for sheet in sheets))


def _sheet(document: Document, steps: Numbered, everything: Numbered, reach: Reach, prefix: str) -> Sheet:
    name = Path(document.file).name
    if name.lower().endswith(".py"):
        script = ScriptView(document, steps)
        details = Details(steps, everything, Sources(document.file), printer=script.printer)
        return Sheet(document.title, name, script.blocks(), list(details))
    text = _as_checked(document, reach)
    paper = PaperView(text.blocks if text else [], steps, document.given, prefix)
    sources = Sources(document.file, text.places if text else frozenset())
    details = Details(steps, everything, sources, paper.target, as_checked=text is not None)
    return Sheet(document.title, name, paper.blocks(), list(details), "" if text else _CHANGED.format(name))


def _as_checked(document: Document, reach: Reach) -> Printed | None:
    """A paper may be edited during a long check, and a verdict must not stand on a formula that it is not about."""
    try:
        text = printed(Path(document.file), reach.context, reach.root)
    except InputError:
        return None
    return text if all(step.origin.paper.digest == text.digest for step in document.steps if step.origin) else None


def _blocks(sheets: Sequence[Sheet]) -> list[Block]:
    """Where there are several documents, each has a heading above all of its own."""
    found = []
    for at, sheet in enumerate(sheets, 1):
        title: list[Part] = [*prose(sheet.title), Text(sheet.file, "labels")]
        found += [Block("heading", title, f"text-{at}")] * (len(sheets) > 1)
        found += sheet.blocks
    levels = sorted({block.level for block in found if block.kind == "heading"})
    for block in found:
        block.level = levels.index(block.level) + 1 if block.kind == "heading" else 0
    return found


def _contents(blocks: Sequence[Block]) -> list[tuple[Block, list[tuple[Mark, int]]]]:
    """Each heading, with the counts of the marks up to the next."""
    sections: list[tuple[Block, list[Mark]]] = []
    for block in blocks:
        if block.kind == "heading":
            sections.append((block, []))
        if sections:
            sections[-1][1].extend(sign.mark for sign in block.signs)
    return [(heading, _counts(marks)) for heading, marks in sections]


def _rank(mark: Mark) -> int:
    return list(MARKS).index(mark.name)


def _counts(marks: Iterable[Mark]) -> list[tuple[Mark, int]]:
    return sorted(Counter(marks).items(), key=lambda each: _rank(each[0]))


def _by_cause(details: Iterable[Detail]) -> list[tuple[list[Part], list[Detail]]]:
    """The commonest cause comes first."""
    groups: dict[str, list[Detail]] = defaultdict(list)
    for detail in details:
        groups[detail.cause].append(detail)
    return [(prose(cause), group) for cause, group in sorted(groups.items(), key=lambda each: -len(each[1]))]


def _error(error: InputError) -> list[Part]:
    place = ":".join(str(part) for part in (Path(error.file or "").name, error.line) if part)
    return [Text(place, "place"), Text(" "), *prose(Sources(error.file or "").words(error.message))]


@cache
def _template(name: str) -> jinja2.Template:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    ).get_template(name)
