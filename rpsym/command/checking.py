"""From paths to results: load the files, check their steps, and keep those that are reported."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rpsym.command.pool import Pool
from rpsym.command.progress import Progress
from rpsym.command.sources import load_paths
from rpsym.records.document import Document, Reach, Step
from rpsym.records.results import DerivationResult, StepResult
from rpsym.terms.errors import InputError

_NO_CLAIM = "no relation here is a claim that can be checked. Each is a definition, a hypothesis or the like."


@dataclass
class Checked:
    """`files` are those of the papers, with the ones that were looked for in vain."""

    results: list[DerivationResult]
    errors: list[InputError]
    files: set[str] = field(default_factory=set)


def check_paths(pool: Pool, paths: Sequence[Path], reach: Reach, progress: Progress) -> Checked:
    loaded = load_paths(pool, paths, replace(reach, to_check=True))
    results, errors = check_documents(pool, loaded.documents, progress), loaded.errors
    if results and not any(results) and not errors:
        errors = [InputError(_NO_CLAIM, result.document.file) for result in results]
    return Checked(results, errors, loaded.files)


def check_documents(pool: Pool, documents: Sequence[Document], progress: Progress) -> list[DerivationResult]:
    given = {step: document.file for document in documents for step in document.steps}
    results = check_steps(pool, list(given), progress, given.__getitem__)
    return [_reported(document, [results[step] for step in document.steps]) for document in documents]


def check_steps(
    pool: Pool, steps: list[Step], progress: Progress, given: Callable[[Step], str] | None = None
) -> dict[Step, StepResult]:
    """`given` is the path by which the user named a step's document. Without it, no finding is announced."""
    progress.start(steps)
    results = pool.check(steps, lambda step, result: progress.advance(result, given and given(step)))
    return dict(zip(steps, results, strict=True))


def with_steps(document: Document, steps: set[Step]) -> Document:
    places = {(step.file, step.line, step.column) for step in steps}
    items = tuple(item for item in document.items if not isinstance(item, Step) or item in steps)
    given = tuple(each for each in document.given if (each.file, each.line, each.column) not in places)
    return replace(document, items=items, given=given)


def _reported(document: Document, results: list[StepResult]) -> DerivationResult:
    """What a paper says in passing is a step only if it is decided or suspect."""
    checked = (each.step for each in results)  # A draft has become another step.
    items = tuple(next(checked) if isinstance(item, Step) else item for item in document.items)
    kept = [each for each in results if not each.step.is_aside or each.is_settled]
    return DerivationResult(with_steps(replace(document, items=items), {each.step for each in kept}), tuple(kept))
