"""Run derivation scripts and collect what they state.

A script sees its folder first on the import path, as under `python script.py`, but its `__main__` block does not run.
Each module of a folder runs once, so two scripts that import one neighbour share its symbols and steps. Between loads
the folder's modules are out of `sys.modules`, so two folders may each have their own `setting.py`.
"""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from importlib.machinery import FileFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from rpsym.document import Document
from rpsym.script.derivation import Derivation
from rpsym.terms.errors import InputError


class FreshSource(SourceFileLoader):
    """Ignores cached bytecode, which misses a change of sign made within a second of the last run."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class Loader:
    def __init__(self) -> None:
        self._modules: dict[Path, dict[str, ModuleType]] = {}
        self._owners: dict[Derivation, ModuleType] = {}

    def load(self, path: Path) -> list[Document]:
        """The derivations that the script creates and binds to a name, without those that it imports."""
        script = path.resolve()
        try:
            with self._inside(script.parent), redirect_stdout(sys.stderr), chdir("."):
                module = _run(script)
        except BaseException as error:
            raise _explained(error, script) from None
        for imported in _derivations(module):
            if self._owners[imported] is not module:
                _refuse_additions(imported, script)
        return [each._document() for each in _derivations(module) if self._owners[each] is module]

    @contextmanager
    def _inside(self, folder: Path) -> Iterator[None]:
        path, libraries = sys.path[:], set(sys.modules)
        local = self._modules.setdefault(folder, {})
        sys.modules.update(local)
        sys.path.insert(0, str(folder))
        sys.path_importer_cache[str(folder)] = FileFinder(str(folder), (FreshSource, [".py"]))
        try:
            yield
        finally:
            added = {Path(entry).resolve() for entry in sys.path if entry not in path} | {folder}
            new = [name for name in sys.modules if name not in libraries]
            tops = {name for name in new if "." not in name and _homes(sys.modules[name]) & added}
            # Modules stand in the order in which they finished, so the first to bind a derivation created it.
            for name in new:
                if name.partition(".")[0] in tops:
                    local[name] = sys.modules.pop(name)
                    for derivation in _derivations(local[name]):
                        self._owners.setdefault(derivation, local[name])
            sys.path[:] = path


def is_loading() -> bool:
    """Whether the caller is part of a script that a `Loader` is running."""
    return any(frame.f_code is Loader.load.__code__ for frame, _ in traceback.walk_stack(sys._getframe()))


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


def _derivations(module: ModuleType) -> list[Derivation]:
    return list(dict.fromkeys(value for value in vars(module).values() if isinstance(value, Derivation)))


def _refuse_additions(imported: Derivation, script: Path) -> None:
    """Such a step would be checked with neither file."""
    for step in imported._document().steps:
        if step.file == str(script):
            raise InputError(
                f'this step is added to "{imported.title}", which another file creates. '
                "Create a Derivation in this file, and pass the other file's steps in by=[...].",
                step.file,
                step.line,
            )


def _explained(error: BaseException, script: Path) -> InputError:
    """The error, placed at the innermost line of the user's own code."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [(frame.filename, frame.lineno) for frame in frames]
    match error:
        case InputError():
            message = error.message
        case SyntaxError():
            message = f"this is not valid Python: {error.msg}."
            places.append((error.filename or "", error.lineno))
        case SystemExit():
            message = f'the script exits ({error.code}) before its end. Put that under `if __name__ == "__main__":`.'
        case _:
            message = f"{type(error).__name__}: {error}".removesuffix(": ")
    own = [place for place in places if place[0] == str(script) or os.path.dirname(place[0]) == str(script.parent)]
    file, line = own[-1] if own else (str(script), None)
    if file != str(script):
        message += f" (Reached from {script.name}.)"
    return InputError(message, file, line)
