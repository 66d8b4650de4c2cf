"""Run derivation scripts and collect what they state.

A script sees its folder first on the import path, as under `python script.py`, but its `__main__` block does not run.
Each module of a folder runs once, so two scripts that import one neighbour share its symbols and steps. Between loads
the folder's modules are out of `sys.modules`, so two folders may each have their own `setting.py`.
"""

import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stdout, suppress
from importlib.machinery import FileFinder, SourceFileLoader
from importlib.util import decode_source, module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from rpsym.records.document import Document
from rpsym.records.notices import Notice
from rpsym.script.derivation import Chain
from rpsym.script.outline import Outline
from rpsym.script.record import loading, record
from rpsym.script.watchdog import listener
from rpsym.terms import habits
from rpsym.terms.declare import dims, matrix
from rpsym.terms.errors import InputError, miscalled

_NAMES = {
    **dict.fromkeys(("symbols", "Symbol"), 'scalars("a b")'),
    **dict.fromkeys(("I", "Identity", "identity"), "eye(n)"),
    **dict.fromkeys(("Matrix", "array"), "block([[a, b], [c, d]])"),
    "Rational": "number(1) / 3",
    "Fraction": "`from fractions import Fraction` first",
    "MatrixSymbol": 'matrix("A", n, p)',
}


class FreshSource(SourceFileLoader):
    """Ignores cached bytecode, which misses a change of sign made within a second of the last run."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(_text(self.get_data(self.path), self.path), self.path)


class Loader:
    def __init__(self, tell: Callable[[Notice], None] | None = None) -> None:
        """`tell` hears when a script starts and ends a computation that has a time limit of its own."""
        self._tell = tell
        self._modules: dict[Path, dict[str, ModuleType]] = {}

    def load(self, path: Path) -> list[Document]:
        """The derivations that the script creates, without those that it imports."""
        script = path.resolve()
        try:
            with self._inside(script.parent), redirect_stdout(sys.stderr), chdir("."):
                module = _run(script)
        except BaseException as error:
            raise _explained(error, script) from None
        _refuse_additions(module)
        documents = [each._document() for each in record(vars(module))]
        _refuse_unreached(module, script, documents)
        return documents

    @contextmanager
    def _inside(self, folder: Path) -> Iterator[None]:
        path, libraries = sys.path[:], set(sys.modules)
        local = self._modules.setdefault(folder, {})
        sys.modules.update(local)
        sys.path.insert(0, str(folder))
        sys.path_importer_cache[str(folder)] = FileFinder(str(folder), (FreshSource, [".py"]))
        before, outside = listener.set(self._tell), loading.set(True)
        try:
            yield
        finally:
            listener.reset(before)
            loading.reset(outside)
            added = {Path(entry).resolve() for entry in sys.path if entry not in path} | {folder}
            new = [name for name in sys.modules if name not in libraries]
            tops = {name for name in new if "." not in name and _homes(sys.modules[name]) & added}
            for name in new:
                if name.partition(".")[0] in tops:
                    local[name] = sys.modules.pop(name)
            sys.path[:] = path


def _run(script: Path) -> ModuleType:
    name = script.stem
    if not name.isidentifier() or (name in sys.modules and getattr(sys.modules[name], "__file__", "") != str(script)):
        name = f"<{script.name.replace('.', ' ')}>"
    if name not in sys.modules:
        loader = FreshSource(name, str(script))
        spec = spec_from_file_location(name, script, loader=loader)
        assert spec is not None
        module = sys.modules[name] = module_from_spec(spec)
        try:
            loader.exec_module(module)
        finally:
            del sys.modules[name]
        sys.modules[name] = module
    return sys.modules[name]


def _homes(module: ModuleType) -> set[Path]:
    """The entries of the import path on which a top-level module or package was found."""
    found = getattr(module, "__dict__", {})
    return {Path(place).parent.resolve() for place in found.get("__path__") or [found.get("__file__")] if place}


def _text(source: bytes, file: str) -> str:
    """The script as Python decodes it: as UTF-8, unless its first lines name another encoding."""
    if b"\0" not in source:
        with suppress(SyntaxError, UnicodeError):
            return decode_source(source)
    before = re.split("[\0\ufffd]", source.decode(errors="replace"))
    line = before[0].count("\n") + 1 if before[1:] else 1
    raise InputError("this is not UTF-8 text. Save the script as UTF-8.", file, line)


def _refuse_additions(module: ModuleType) -> None:
    """A step that joins another file's derivation would be checked with neither file."""
    for derivation, place in record(vars(module)).items():
        if derivation._script != module.__file__:
            raise InputError(
                f'this step is added to "{derivation.title}", which another file creates. '
                "Create a Derivation in this file, and pass the other file's steps in by=[...].",
                *place,
            )


def _refuse_unreached(module: ModuleType, script: Path, documents: list[Document]) -> None:
    outline = Outline(script)
    if place := outline.step_under_main([name for name, value in vars(module).items() if isinstance(value, Chain)]):
        raise InputError(
            f'this step would not be checked, since the `if __name__ == "__main__":` block of {script.name} is not '
            "run. State it, or call its function, outside that block.",
            *place,
        )
    if place := outline.step_never_called(any(document.steps for document in documents)):
        raise InputError(
            f"this step would not be checked, since nothing calls its function. "
            f"Call it at the top level of {script.name}.",
            *place,
        )


def _remedy(name: str) -> str | None:
    """For a name that is one of NumPy's or SymPy's, or that rpsym gave to an index in a result."""
    if name in ("i", "j", "k"):
        return f'If it is an index, declare it: {name} = index("{name}", size).'
    if name in _NAMES:
        return f"Write {_NAMES[name]}."
    size = dims("n")
    a, b = matrix("A B", size, size)
    # A single letter is more likely a symbol that was not declared, and rpsym's own name needs the import.
    found = habits.remedy(name, a) or habits.remedy(name, a, b)
    return found if found and name[1:] and not found.startswith(f"Write {name}(") else None


def _explained(error: BaseException, script: Path) -> InputError:
    """The error, placed at the innermost line of the user's own code."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [(frame.filename, frame.lineno) for frame in frames]
    match error := miscalled(error) or error:
        case InputError():
            message = error.message
            places.append((error.file or "", error.line))
        case SyntaxError():
            is_equation = 'meant "=="' in error.msg or "meant '=='" in error.msg
            message = f"this is not valid Python: {'write Eq(a, b) for a = b' if is_equation else error.msg}."
            places.append((error.filename or "", error.lineno))
        case SystemExit():
            message = f'the script exits ({error.code}) before its end. Put that under `if __name__ == "__main__":`.'
        case NameError(name=str(name)) if remedy := _remedy(name):
            message = f"NameError: {error}. {remedy}"
        case _:
            message = f"{type(error).__name__}: {error}".removesuffix(": ")
    own = [place for place in places if place[0] == str(script) or os.path.dirname(place[0]) == str(script.parent)]
    file, line = own[-1] if own else (str(script), None)
    if file != str(script):
        message += f" (Reached from {script.name}.)"
    return InputError(message, file, line)
