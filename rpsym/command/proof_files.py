"""`check --certificates`, which writes one file of proofs for each source, and `verify`, which replays them."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from rpsym.certificates.format import Entry, dumped, loaded, parsed, readable, uses_z3
from rpsym.certificates.proofs import Proof
from rpsym.certificates.verify import faults
from rpsym.command.explain import field, formula, position
from rpsym.command.status import Status
from rpsym.command.summary import counted, error_lines
from rpsym.command.terminal import Line, Styled, show
from rpsym.records.results import DerivationResult, StepResult
from rpsym.terms.errors import InputError


def write_certificates(results: Sequence[DerivationResult], folder: Path) -> list[Path]:
    """The files written. One whose source now has no proof is removed."""
    sources: dict[Path, list[StepResult]] = defaultdict(list)
    for result in results:
        sources[Path(result.document.file).resolve()] += result.steps
    written = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for source, steps in sources.items():
            relative = Path(os.path.relpath(source, folder.resolve())).as_posix()
            file = _file_for(relative, folder)
            if entries := _entries(steps):
                draft = file.with_name(f".{file.name}.{os.getpid()}")
                draft.write_text(dumped(relative, entries), encoding="utf-8")
                written.append(draft.replace(file))
            else:
                file.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot write certificates here: {error.strerror}. Name another folder.", str(folder)
        ) from None
    return written


def _file_for(source: str, folder: Path) -> Path:
    """The file that holds this source's proofs, or else a free name. Nothing else is ever overwritten."""
    stem = Path(source).stem
    for file in sorted(each for each in folder.glob("*.json") if each.name.startswith(stem) and each.is_file()):
        with suppress(InputError):
            own = file.stem == stem or file.stem.removeprefix(f"{stem}-").isdecimal()
            if own and parsed(file.read_bytes(), str(file)).get("source") == source:
                return file
    names = (folder / f"{stem}{f'-{k}' * (k > 1)}.json" for k in count(1))
    return next(file for file in names if not os.path.lexists(file))


def _entries(steps: Sequence[StepResult]) -> list[Entry]:
    """Each proof once, after its lemmas."""
    entries: list[Entry] = []
    places: dict[Proof, int] = {}
    for result in steps:
        moved: list[int] = []
        for proof in result.proofs:
            lemma = replace(proof, lemmas=tuple(moved[k] for k in proof.lemmas), role="lemma")
            if proof.role != "lemma":
                step, entry = result.step, replace(lemma, role=proof.role)
                entries.append(Entry(entry, step.name, f"{Path(step.file).name}:{position(step)}"))
            elif lemma not in places:
                entries.append(Entry(lemma))
            moved.append(places.setdefault(lemma, len(entries) - 1))
    return entries


def verify_folder(folder: Path, budget: float) -> Status:
    files = [folder] if folder.is_file() else sorted(folder.glob("*.json"))
    errors, held, failed = list[InputError](), list[Proof](), 0
    for file in files:
        try:
            entries = loaded(file.read_bytes(), str(file))
        except (InputError, OSError) as error:
            errors.append(error if isinstance(error, InputError) else InputError(f"{error.strerror}.", str(file)))
            continue
        for number, (entry, fault) in enumerate(zip(entries, faults(entries, budget), strict=True)):
            show(_lines(f"{file}, proof {number}", entry, fault))
            if fault:
                failed += 1
            else:
                held.append(entry.proof)
    if not (held or failed or errors):
        errors.append(
            InputError("there is no certificate here. Write some with `rpsym check --certificates`.", str(folder))
        )
    show(error_lines(errors), stderr=True)
    show(_totals(held, failed, len(errors)) if held or failed else ())
    return Status.UNUSABLE if errors else Status.FAILED if failed else Status.PASSED


def _lines(where: str, entry: Entry, fault: str) -> Iterator[Line]:
    """A lemma is shown only if it fails."""
    proof = entry.proof
    if fault or proof.role != "lemma":
        text = readable(proof.statement)
        word = "cited" if proof.statement.sources else "holds"
        named = f"{entry.step} ({entry.place})" if entry.step else proof.role
        yield [Styled("fails", "bold red") if fault else Styled(word, "green"), f"  {where}: {named}"]
        yield from field("statement" if proof.role != "core of a link" else "its core", formula(text["claim"]))
        yield from field("hypotheses", *map(formula, text["hypotheses"]))
        yield from field("provided that", *map(formula, text["conditions"]))
        yield from field("symbols", *map(formula, text["symbols"]))
        yield from field("source", *text["sources"])
        yield from field("reason", fault)


def _totals(held: Sequence[Proof], failed: int, unusable: int) -> Iterator[Line]:
    kinds = {
        "lemmas": sum(proof.role == "lemma" for proof in held),
        "only the core of a link": sum(proof.role == "core of a link" for proof in held),
        "cited and not proved": sum(bool(proof.certificate.source) for proof in held),
        "with a move that z3 decided": sum(uses_z3(proof.certificate.moves) for proof in held),
    }
    unread = f" {counted(unusable, 'file')} unusable." * bool(unusable)
    yield []
    yield [f"{counted(len(held) + failed, 'proof')}: {len(held)} held, {failed} failed.", Styled(unread, "bold red")]
    for kind in filter(kinds.get, kinds):
        yield [f"{kinds[kind]:6}  {kind}"]
