"""Fill the templates."""

import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from rpsym.report.body import Block, Body
from rpsym.report.findings import Line, summary_line, totals
from rpsym.report.options import Options
from rpsym.report.page import Page
from rpsym.report.references import References
from rpsym.report.runs import formulas
from rpsym.report.setting import Setting
from rpsym.results import DerivationResult
from rpsym.terms.errors import InputError
from rpsym.typeset.words import escape, prose

_TEMPLATES = Path(__file__).with_name("templates")
# In ems: the column of the standard classes at 10pt, 11pt and 12pt, and that of report.tex.
_USUAL_WIDTH, _REPORT_WIDTH = 32.8, 40.0


@dataclass(frozen=True)
class Section:
    """One derivation, as a template sees it."""

    title: str
    label: str
    file: str
    blocks: list[Block]
    summary: list[Line]


def render(title: str, parts: Sequence[tuple[str, DerivationResult]], options: Options, fragment: bool) -> str:
    """A report or a fragment of the derivations in `parts`, each given with the prefix of its labels."""
    if fragment:
        widths = options.widths or (_USUAL_WIDTH,)
    else:
        widths = (min(*options.widths, _REPORT_WIDTH) if len(options.widths) == 1 else _REPORT_WIDTH,)
    page = Page(options.notation, widths, (formula for _, result in parts for formula in formulas(result.document)))
    references = References([(prefix, result.document) for prefix, result in parts], fragment)
    setting = Setting(page)
    sections = [
        Section(
            prose(result.document.title),
            prefix,
            escape(Path(result.document.file).name),
            Body(result, page, setting, references).blocks(),
            [
                summary_line(page, s, "" if s.step.relation is None else references.number(s.step))
                for s in sorted(result.steps, key=lambda s: references.place(s.step))
            ],
        )
        for prefix, result in parts
    ]
    steps = [step for _, result in parts for step in result.steps]
    name = "fragment.tex" if fragment else "report.tex"
    folders = [*filter(None, [options.templates]), _TEMPLATES]
    try:
        template = _environment(folders).get_template(name)
        return template.render(title=prose(title), sections=sections, totals=totals(steps))
    except Exception as error:
        if not options.templates:
            raise
        # A user's template can raise anything. jinja2 puts the template's own lines into the traceback.
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.endswith(".tex")]
        place = (frames[-1].filename, frames[-1].lineno) if frames else (str(options.templates / name), None)
        raise InputError(f"this template cannot be filled: {error}. Compare it with rpsym's {name}.", *place) from None


def _environment(folders: Sequence[Path]) -> jinja2.Environment:
    """jinja2's usual delimiters occur all over LaTeX, so the templates use others."""
    return SandboxedEnvironment(
        loader=jinja2.FileSystemLoader(folders),
        block_start_string=r"\BLOCK{",
        block_end_string="}",
        variable_start_string=r"\VAR{",
        variable_end_string="}",
        comment_start_string=r"\#{",
        comment_end_string="}",
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
