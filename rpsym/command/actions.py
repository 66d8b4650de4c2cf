"""What each subcommand does. Each imports only what it needs, since starting up is most of a short run."""

import json
import shutil
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rpsym.command.data import check_data
from rpsym.command.pool import Pool
from rpsym.command.sources import Loaded, load_paths, shown
from rpsym.command.status import Status, exit_status
from rpsym.command.streams import guarded
from rpsym.command.summary import check_lines, counted, error_lines, total_lines
from rpsym.command.terminal import progress, show
from rpsym.command.transfer import allow_deep_formulas
from rpsym.records.document import Document, Lines, Reach, Step
from rpsym.records.results import DerivationResult, StepResult
from rpsym.terms.errors import InputError

MAX_FILES_NAMED = 4


def run(options: Namespace) -> Status:
    actions = {
        "check": _check,
        "report": _report,
        "mutate": _mutate,
        "verify": _verify,
        "context": _context,
        "init": _init,
    }
    try:
        return actions[options.command](options)
    except InputError as error:
        show(error_lines([error]), stderr=True)
        return Status.UNUSABLE


def run_script(documents: Sequence[Document]) -> int:
    """What `rpsym report` does, for derivations that this process has built."""
    return guarded(lambda: _run_script(documents))


def _run_script(documents: Sequence[Document]) -> Status:
    documents = [replace(document, file=shown(document.file, ".")) for document in documents]
    with Pool() as pool:
        results = _results(pool, documents)
    errors = [] if any(results) else [InputError("this derivation states no step.", documents[0].file)]
    return _write(results, errors, Path("reports"), [], strict=False, pdf=False, check=False)


def _check(options: Namespace) -> Status:
    if options.html:
        from rpsym.page.write import ensure_writable, write_page

        ensure_writable(options.html)
    results, errors = _load_and_check(options)
    if options.json:
        print(json.dumps(check_data(results, errors), indent=2))
    else:
        show(check_lines(results, options.strict, options.all or bool(options.only)))
        _show_totals(results, errors)
    if options.certificates and results:
        from rpsym.command.proof_files import write_certificates

        files = write_certificates(results, options.certificates)
        show([[f"Wrote {counted(len(files), 'file')} of certificates to {options.certificates}"]], stderr=options.json)
    if options.html:
        write_page(results, errors, options.html, _reach(options))
        show([[f"Wrote {options.html}"]], stderr=options.json)
    return exit_status(results, errors, options.strict)


def _verify(options: Namespace) -> Status:
    from rpsym.command.proof_files import verify_folder

    allow_deep_formulas()
    return verify_folder(options.folder, options.budget)


def _report(options: Namespace) -> Status:
    results, errors = _load_and_check(options)
    searched = [] if errors else [path for path in options.paths if path.is_dir()]
    return _write(
        results, errors, options.output, searched, strict=options.strict, pdf=options.pdf, check=options.check
    )


def _write(
    results: list[DerivationResult],
    errors: list[InputError],
    folder: Path,
    searched: list[Path],
    *,
    strict: bool,
    pdf: bool,
    check: bool,
) -> Status:
    from rpsym.report.write import write_reports

    show(check_lines(results, strict))
    _show_totals(results, errors)
    status = exit_status(results, errors, strict)
    try:
        files = write_reports(
            results, folder, pdf=pdf, check=check, searched=searched, tell=lambda words: show([[words]])
        )
    except InputError as error:
        show(error_lines([error]), stderr=True)
        return Status.UNUSABLE
    if not check:
        listed = ", ".join(map(str, files)) if len(files) <= MAX_FILES_NAMED else f"{len(files)} files in {folder}"
        show([[f"Wrote {listed}"]] if files else [])
    elif files:
        show([f"{file} is out of date. Run `rpsym report` without --check to update the folder."] for file in files)
        return Status.UNUSABLE if status == Status.UNUSABLE else Status.FAILED
    return status


def _mutate(options: Namespace) -> Status:
    from rpsym.command.mutants import Trial, plant

    with Pool(options.seed, options.budget, options.jobs, advise=False) as pool:
        loaded = _load(pool, options)
        documents = [_with_steps(each, {s for s in each.steps if not s.is_aside}) for each in loaded.documents]
        mutants = {step: plant(step) for document in documents for step in document.steps}
        results = _check_steps(pool, [mutant.step for planted in mutants.values() for mutant in planted])
    trial = Trial(documents, mutants, results)
    errors = [*loaded.errors, *trial.errors()]
    if options.json:
        print(json.dumps(trial.data(errors), indent=2))
    else:
        show(error_lines(errors), stderr=True)
        show(trial.lines())
    return trial.status(errors)


def _context(options: Namespace) -> Status:
    from rpsym.paper.draft import draft_context

    allow_deep_formulas()
    show([line] for line in draft_context(options.paper, options.root).splitlines())
    return Status.PASSED


def _init(options: Namespace) -> Status:
    package = Path(__file__).parents[1]
    # A wheel holds the derivations inside the package. In a checkout they are beside it.
    source = package / "derivations" if (package / "derivations").is_dir() else package.parent / "derivations"
    target = options.folder / "derivations"
    try:
        shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"), copy_function=shutil.copyfile)
    except FileExistsError:
        raise InputError("this already exists. Name another place, as in `rpsym init examples`.", str(target)) from None
    except OSError as error:
        raise InputError(f"cannot copy the derivations: {error}.", str(target)) from None
    scripts = counted(len(list(target.glob("*.py"))), "script")
    show([[f"Copied {scripts} to {target}. To check and typeset them, run `rpsym report {target}`."]])
    return Status.PASSED


def _load_and_check(options: Namespace) -> tuple[list[DerivationResult], list[InputError]]:
    certify = getattr(options, "certificates", None) is not None
    with Pool(options.seed, options.budget, options.jobs, certify=certify) as pool:
        loaded = _load(pool, options)
        results = _results(pool, loaded.documents)
    if results and not any(results) and not loaded.errors:
        cause = "no relation here is a claim that can be checked. Each is a definition, a hypothesis or the like."
        return results, [InputError(cause, result.document.file) for result in results]
    return results, loaded.errors


def _load(pool: Pool, options: Namespace) -> Loaded:
    with progress("Loading") as advance:
        return load_paths(pool, options.paths, _reach(options), advance)


def _reach(options: Namespace) -> Reach:
    return Reach(options.context, options.root, tuple(Lines(*each) for each in getattr(options, "only", None) or ()))


def _results(pool: Pool, documents: Sequence[Document]) -> list[DerivationResult]:
    results = _check_steps(pool, [step for document in documents for step in document.steps])
    return [_reported(document, [results[step] for step in document.steps]) for document in documents]


def _reported(document: Document, results: list[StepResult]) -> DerivationResult:
    """What a paper says in passing is a step only if it is decided or suspect."""
    kept = [each for each in results if not each.step.is_aside or each.is_settled]
    return DerivationResult(_with_steps(document, {each.step for each in kept}), tuple(kept))


def _with_steps(document: Document, steps: set[Step]) -> Document:
    places = {(step.file, step.line, step.column) for step in steps}
    items = tuple(item for item in document.items if not isinstance(item, Step) or item in steps)
    given = tuple(each for each in document.given if (each.file, each.line, each.column) not in places)
    return replace(document, items=items, given=given)


def _check_steps(pool: Pool, steps: list[Step]) -> dict[Step, StepResult]:
    with progress("Checking", len(steps)) as advance:
        return dict(zip(steps, pool.check(steps, advance), strict=True))


def _show_totals(results: list[DerivationResult], errors: list[InputError]) -> None:
    show(error_lines(errors), stderr=True)
    if any(results):
        show(total_lines(results, errors))
