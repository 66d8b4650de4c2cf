"""Name the reports. A source keeps the names that it has in the folder, and takes none from another source."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from rpsym.records.results import DerivationResult
from rpsym.report.generated import Found
from rpsym.report.options import Options
from rpsym.report.references import slug
from rpsym.terms.errors import InputError

FRAGMENT = "-fragment"


@dataclass(frozen=True)
class Report:
    name: str
    title: str
    source: Path  # a script or a paper, or the options that join several
    parts: list[tuple[str, DerivationResult]]
    options: Options


def source_of(result: DerivationResult) -> Path:
    return Path(result.document.file).resolve()


def reports(
    results: Sequence[DerivationResult], options: dict[Path, Options], present: Iterable[Found]
) -> Iterator[Report]:
    """`options` are those of each source, and `present` is what the folder holds."""
    scripts: dict[Path, list[DerivationResult]] = {}
    for result in results:
        scripts.setdefault(source_of(result), []).append(result)
    stems = Counter(slug(script.stem).lower() for script in scripts)
    names = _Names(present)
    parts: dict[Path, list[tuple[str, DerivationResult]]] = {}
    for script in sorted(scripts):
        stem = slug(script.stem)
        for result in scripts[script]:
            title = result.document.title
            short = stem if len(scripts[script]) == 1 else f"{stem}-{slug(title).lower()[:60]}"
            long = f"{slug(script.parent.name)}-{short}"
            shared = stems[stem.lower()] > 1 or not names.is_open(short, script) or names.holds(long, script)
            name = names.take(long if shared and not names.holds(short, script) else short, script)
            parts.setdefault(script, []).append((name, result))
            yield Report(name, title, script, [(name, result)], options[script])
    joined = {document: each for each in options.values() for document in each.documents}
    for document, each in joined.items():
        if names.take(document.name, each.file) != document.name:
            raise InputError(
                f"the document {document.name} in [tool.rpsym] has the name of another report. Rename one.",
                str(each.file),
            )
        if all(script in parts for script in document.scripts):
            members = [(f"{document.name}:{name}", part) for s in document.scripts for name, part in parts[s]]
            yield Report(document.name, document.title, each.file, members, each)


class _Names:
    """Some file systems ignore case, so this does too."""

    def __init__(self, present: Iterable[Found]) -> None:
        # A source that is gone has moved, as far as anyone can tell, so its name is free.
        self._holders = {
            each.file.stem.lower(): each.source for each in present if each.source and each.source.exists()
        }
        self._taken: set[str] = set()

    def holds(self, name: str, source: Path) -> bool:
        return self._holders.get(name.lower()) == source

    def is_open(self, name: str, source: Path) -> bool:
        """Whether no other source has a file by this name."""
        return all(self._holders.get(stem, source) == source for stem in _stems(name))

    def take(self, wanted: str, source: Path) -> str:
        """The name, numbered if it is not free."""
        choices = chain([wanted], (f"{wanted}-{k}" for k in count(2)))
        name = next(each for each in choices if self.is_open(each, source) and self._taken.isdisjoint(_stems(each)))
        self._taken.update(_stems(name))
        return name


def _stems(name: str) -> tuple[str, str]:
    return name.lower(), name.lower() + FRAGMENT
