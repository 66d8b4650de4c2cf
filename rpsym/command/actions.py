"""What each subcommand does. Each imports only what it needs, since starting up is most of a short run."""

import json
import shutil
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NoReturn

from rpsym.command.checking import Checked, check_documents, check_paths, check_steps, with_steps
from rpsym.command.data import check_data
from rpsym.command.pool import Pool
from rpsym.command.progress import on_screen
from rpsym.command.sources import load_paths, shown
from rpsym.command.status import Status, exit_status, has_verdict
from rpsym.command.streams import guarded
from rpsym.command.summary import check_lines, counted, error_lines, total_lines
from rpsym.command.terminal import show
from rpsym.command.transfer import allow_deep_formulas
from rpsym.records.document import Document, Lines, Reach
from rpsym.records.results import DerivationResult
from rpsym.terms.errors import InputError

MAX_FILES_NAMED = 4
_NOTHING_DECIDED = "no step was decided or found suspect, so nothing was checked. Run it with --all to see why."


def run(options: Namespace) -> Status:
    actions = {
        "check": _check,
        "report": _report,
        "mutate": _mutate,
        "verify": _verify,
        "context": _context,
        "init": _init,
        "lsp": _lsp,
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
    with Pool(explain=True, cache=True) as pool, on_screen() as progress:
        results = check_documents(pool, documents, progress)
    errors = [] if any(results) else [InputError("this derivation states no step.", documents[0].file)]
    return _write(results, errors, Path("reports"), [], strict=False, pdf=False, check=False)


def _check(options: Namespace) -> Status:
    if options.html:
        from rpsym.page.write import ensure_writable

        ensure_writable(options.html)
    return _watch(options) if options.watch else _present(_checked(options), options)


def _watch(options: Namespace) -> NoReturn:
    from rpsym.command.watch import watch

    current: list[Checked] = []

    def once(is_cancelled: Callable[[], bool]) -> set[str]:
        current.clear()
        checked = _checked(options, is_cancelled)
        try:
            _present(checked, options)
            current.append(checked)
        except InputError as error:
            show(error_lines([error]), stderr=True)
        return checked.files

    try:
        watch([*options.paths, *filter(None, [options.context])], once)
    finally:
        if options.html and current:  # The page that is left should not go on looking for a later one.
            from rpsym.page.write import write_page

            write_page(current[0].results, current[0].errors, options.html, _reach(options))


def _present(checked: Checked, options: Namespace) -> Status:
    results, errors = checked.results, checked.errors
    status = exit_status(results, errors, options.strict)
    if options.lenient and status == Status.UNDECIDED:
        status = Status.PASSED if has_verdict(results) else Status.UNUSABLE
        errors = [InputError(_NOTHING_DECIDED, each.document.file) for each in results if status != Status.PASSED]
    if options.format == "text":
        show(check_lines(results, options.strict, options.all or bool(options.only)))
        _show_totals(results, errors)
    elif options.format == "json":
        print(json.dumps(check_data(results, errors), indent=2), flush=True)
    else:
        from rpsym.command.annotations import github_lines, sarif_data

        if options.format == "sarif":
            print(json.dumps(sarif_data(results, errors, options.strict), indent=2), flush=True)
        else:
            print(*github_lines(results, errors, options.strict), sep="\n", flush=True)
    if options.certificates and results:
        from rpsym.command.proof_files import write_certificates

        files = counted(len(write_certificates(results, options.certificates)), "file")
        show([[f"Wrote {files} of certificates to {options.certificates}"]], stderr=options.format != "text")
    if options.html:
        from rpsym.page.write import write_page

        write_page(results, errors, options.html, _reach(options), live=options.watch)
        show([[f"Wrote {options.html}"]], stderr=options.format != "text")
    return status


def _lsp(options: Namespace) -> Status:
    from rpsym.command.editor.server import serve

    serve(Reach(options.context, options.root), partial(_pool, options))
    return Status.PASSED


def _verify(options: Namespace) -> Status:
    from rpsym.command.proof_files import verify_folder

    allow_deep_formulas()
    return verify_folder(options.folder, options.budget)


def _report(options: Namespace) -> Status:
    checked = _checked(options)
    results, errors = checked.results, checked.errors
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

    with Pool(options.seed, options.budget, options.jobs, advise=False) as pool, on_screen() as progress:
        loaded = load_paths(pool, options.paths, _reach(options))
        documents = [with_steps(each, {s for s in each.steps if not s.is_aside}) for each in loaded.documents]
        mutants = {step: plant(step) for document in documents for step in document.steps}
        results = check_steps(pool, [mutant.step for planted in mutants.values() for mutant in planted], progress)
    trial = Trial(documents, mutants, results)
    errors = [*loaded.errors, *trial.errors()]
    if options.format == "json":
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


def _pool(options: Namespace, is_cancelled: Callable[[], bool]) -> Pool:
    certify = getattr(options, "certificates", None) is not None
    explain = options.command == "report" or (options.command == "check" and options.all and options.format == "json")
    return Pool(
        options.seed,
        options.budget,
        options.jobs,
        errata=options.command != "check" or options.format == "json" or options.html is not None,
        explain=explain,
        certify=certify,
        cache=not options.no_cache,
        is_cancelled=is_cancelled,
    )


def _checked(options: Namespace, is_cancelled: Callable[[], bool] = lambda: False) -> Checked:
    with _pool(options, is_cancelled) as pool, on_screen() as progress:
        return check_paths(pool, options.paths, _reach(options), progress)


def _reach(options: Namespace) -> Reach:
    return Reach(options.context, options.root, tuple(Lines(*each) for each in getattr(options, "only", None) or ()))


def _show_totals(results: list[DerivationResult], errors: list[InputError]) -> None:
    show(error_lines(errors), stderr=True)
    if any(results):
        show(total_lines(results, errors))
