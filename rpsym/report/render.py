"""Fill the templates."""

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
from jinja2.loaders import split_template_path
from jinja2.sandbox import SandboxedEnvironment

from rpsym.records.results import DerivationResult
from rpsym.report.body import Block, Body
from rpsym.report.findings import Line, summary_line, totals
from rpsym.report.options import Options
from rpsym.report.page import Page
from rpsym.report.reasons import Reasons
from rpsym.report.references import References
from rpsym.report.runs import formulas
from rpsym.report.setting import Setting
from rpsym.terms.errors import InputError
from rpsym.typeset.characters import escape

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
    files = [Path(result.document.file) for _, result in parts]
    # Whoever wrote a script has run code here already. A paper has no such right.
    trusted = all(file.suffix.lower() == ".py" for file in files)
    steps = [step for _, result in parts for step in result.steps]
    scope = [each for _, result in parts for each in formulas(result.document)]
    scope += [line.relation for step in steps if step.explanation for line in step.explanation.working]
    page = Page(options.notation, widths, scope, trusted)

    def heading(text: str) -> str:
        """A paper with no title goes by the name of its file, in which a dollar sign is no mathematics."""
        return escape(text) if text in (file.stem for file in files) else page.prose(text)

    references = References([(prefix, result.document) for prefix, result in parts], fragment, page.prose)
    setting, reasons = Setting(page), Reasons(steps, page, references)
    sections = [
        Section(
            heading(result.document.title),
            prefix,
            escape(Path(result.document.file).name),
            Body(result, page, setting, references, reasons).blocks(),
            [
                summary_line(page, s, "" if s.step.relation is None else references.number(s.step))
                for s in sorted(result.steps, key=lambda s: references.place(s.step))
            ],
        )
        for prefix, result in parts
    ]
    name = "fragment.tex" if fragment else "report.tex"
    loaders: list[jinja2.BaseLoader] = [jinja2.FileSystemLoader(_TEMPLATES)]
    if options.templates:
        loaders.insert(
            0, jinja2.FileSystemLoader(options.templates) if trusted else _Confined(options.templates, options.root)
        )
    try:
        template = _environment(jinja2.ChoiceLoader(loaders)).get_template(name)
        return template.render(title=heading(title), sections=sections, totals=totals(steps))
    except InputError:
        raise
    except Exception as error:
        if not options.templates:
            raise
        # A user's template can raise anything. jinja2 puts the template's own lines into the traceback.
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.endswith(".tex")]
        place = (frames[-1].filename, frames[-1].lineno) if frames else (str(options.templates / name), None)
        raise InputError(f"this template cannot be filled: {error}. Compare it with rpsym's {name}.", *place) from None


class _Confined(jinja2.FileSystemLoader):
    """The templates that come with a paper. They can include `.tex` files of their project, and nothing else."""

    def __init__(self, folder: Path, root: Path) -> None:
        super().__init__(folder)
        self._folder, self._root = folder, root

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, Callable[[], bool]]:
        file = self._folder.joinpath(*split_template_path(template))
        real = file.resolve()
        if real.is_file() and not (real.suffix == ".tex" and real.is_relative_to(self._root)):
            raise InputError(
                f"a paper's template must be a .tex file inside {self._root}, and this one is not. "
                "Copy it there, or remove `templates` from [tool.rpsym].",
                str(file),
            )
        return super().get_source(environment, template)


def _environment(loader: jinja2.BaseLoader) -> jinja2.Environment:
    """jinja2's usual delimiters occur all over LaTeX, so the templates use others."""
    return SandboxedEnvironment(
        loader=loader,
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
