"""Bring a folder of reports up to date: write what the results give, and remove what they no longer give."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from rpsym.records.results import DerivationResult
from rpsym.report import generated
from rpsym.report.generated import Found
from rpsym.report.naming import FRAGMENT, Report, reports, source_of
from rpsym.report.options import Options, options_for
from rpsym.report.pdf import compiled
from rpsym.report.render import render
from rpsym.terms.errors import InputError


def write_reports(
    results: Sequence[DerivationResult],
    directory: Path,
    *,
    pdf: bool = False,
    check: bool = False,
    searched: Collection[Path] = (),
    tell: Callable[[str], None] = lambda words: None,
) -> list[Path]:
    """Write a report and a fragment for each derivation and joined document, and return the files.

    With `check`, change nothing, and return the files that are missing, out of date or left over. `searched` are the
    folders of which every script was loaded. `tell` hears of each file that is removed or set aside.
    """
    try:
        update = _Update([result for result in results if result.steps], directory, searched)
        return update.stale() if check else update.apply(pdf, tell)
    except OSError as error:
        raise InputError(
            f"cannot write the reports: {error.strerror}. Choose a folder with -o.", str(directory)
        ) from None


class _Update:
    def __init__(self, results: list[DerivationResult], directory: Path, searched: Collection[Path]) -> None:
        self._directory = directory
        options = {source: options_for(source) for source in map(source_of, results)}
        present = [generated.inspect(file) for file in sorted(directory.glob("*.tex"))]
        self._reports = list(reports(results, options, present))
        self._latex: dict[Path, tuple[Report, bytes]] = {
            directory / f"{report.name}{suffix}.tex": (
                report,
                render(report.title, report.parts, report.options, fragment=bool(suffix)).encode(),
            )
            for report in self._reports
            for suffix in ("", FRAGMENT)
        }
        self._versions = {file: generated.checksum(latex) for file, (_, latex) in self._latex.items()}
        folders = {folder.resolve() for folder in searched}
        left = [each for each in present if each.file not in self._latex and _is_left_over(each, options, folders)]
        pdfs = {file: generated.inspect(file.with_suffix(".pdf")) for file in (*self._latex, *(x.file for x in left))}
        self._obsolete = left + [
            found
            for file, found in pdfs.items()
            if found.state in ("intact", "doubtful") and found.version != self._versions.get(file)
        ]

    def stale(self) -> list[Path]:
        differing = [file for file, version in self._versions.items() if generated.inspect(file).version != version]
        return differing + [found.file for found in self._obsolete]

    def apply(self, pdf: bool, tell: Callable[[str], None]) -> list[Path]:
        def note(file: Path, kept: Path | None) -> None:
            if kept:
                tell(f"Kept the old {file} as {kept.name}, since it may hold your edits.")

        pdfs = {self._directory / f"{report.name}.pdf": report for report in self._reports if pdf}
        for found in (*map(generated.inspect, (*self._latex, *pdfs)), *self._obsolete):
            generated.refuse_if_not_ours(found)
        if self._latex:
            self._directory.mkdir(parents=True, exist_ok=True)
        # First, so that no failure below leaves an old verdict beside a new one.
        for found in self._obsolete:
            note(found.file, kept := generated.remove(found))
            if not kept and found.file not in pdfs:
                tell(f"Removed {found.file}, which was out of date.")
        for file, (report, latex) in self._latex.items():
            content = generated.stamped(latex, report.source, file, whole=file.stem == report.name)
            note(file, generated.put(generated.inspect(file), content, self._versions[file]))
        for file, report in pdfs.items():
            content = generated.stamped_pdf(compiled(file.with_suffix(".tex")), report.source, file)
            note(file, generated.put(generated.inspect(file), content, self._versions[file.with_suffix(".tex")]))
        return [*self._latex, *pdfs]


def _is_left_over(found: Found, options: dict[Path, Options], searched: set[Path]) -> bool:
    """Whether this run speaks for the source of a file that it does not write."""
    if (source := found.source) is None:
        return False
    for each in options.values():
        if source == each.file:
            return not any(found.file.stem in (joined.name, joined.name + FRAGMENT) for joined in each.documents)
    if source.exists():
        return source in options or (source.parent in searched and source.suffix == ".py")
    return source.parent in searched | {other.parent for other in options}
