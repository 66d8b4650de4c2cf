"""What a Python file would do, read from its text without running any of it.

A file that never imports rpsym is none of rpsym's business. And a step that is written where loading does not reach
it would be checked by nobody. Names are followed as they are spelled, so what is looked up by a string is missed.
"""

import ast
import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from rpsym.script.record import Place
from rpsym.terms.errors import InputError

_STEPS = ("claim", "refute", "cite", "derive", "calc")
_LINKS = ("eq", "le", "lt", "ge", "gt")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_IMPORT = re.compile(r"^\W*(?:from|import)[ \t]+([^\n#;]+)", re.MULTILINE)
_ESTIMATORS = "rpsym.regression"  # They state no steps.


class Outline:
    def __init__(self, file: Path, folder: Path | None = None) -> None:
        """`folder` is where its imports are looked for: that of the script which imports it, or else its own."""
        self.file = file.resolve()
        self._folder = folder or self.file.parent
        self._tree = ast.Module([], [])
        source = b""
        try:
            source = self.file.read_bytes()
            with warnings.catch_warnings(action="ignore"):
                self._tree = ast.parse(source)
        except OSError:
            self._imports = {"rpsym"}  # Nobody can tell, and loading it says why.
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            # A broken script has to be reported. Without its zero bytes, UTF-16 reads well enough.
            lines = _IMPORT.findall(source.replace(b"\0", b"").decode("ascii", errors="ignore"))
            self._imports = {name for line in lines for name in re.findall(r"\w[\w.]*", line)}
        else:
            self._imports = {name for node in ast.walk(self._tree) for name in self._imported_by(node)}

    def is_script(self) -> bool:
        """Whether it imports rpsym, directly or through a neighbour."""
        names = (f"{name}." for each in self._reach for name in each._imports)
        if any(name.startswith("rpsym.") and not name.startswith(f"{_ESTIMATORS}.") for name in names):
            return True
        if not any(self._definitions("Derivation")):
            for node in ast.walk(self._tree):
                if isinstance(node, ast.Call) and _last_name(node.func) == "Derivation":
                    raise InputError(
                        "this file makes a Derivation, but it was not run, since neither it nor a neighbour that it "
                        "imports has an import of rpsym. Add `import rpsym`.",
                        str(self.file),
                        node.lineno,
                    )
        return False

    def states_steps_on_import(self) -> bool:
        """Whether its top level leads to a step."""
        starts = [node for node in self._tree.body if not isinstance(node, (*_FUNCTIONS, ast.ClassDef))]
        return self._first_step(starts) is not None

    def step_under_main(self, chains: Collection[str]) -> Place | None:
        """A step that its `__main__` block leads to. `chains` are the names that it has bound to chains."""
        return self._first_step([part for node in ast.walk(self._tree) for part in _under_main(node)], chains)

    def step_never_called(self, stated_any: bool) -> Place | None:
        """A step in a function that has not run, unless a neighbour imports the file and so may call it.

        If the file has stated some steps, only a function that it never mentions is known not to have run.
        """
        mentioned = {_last_name(node) for node in ast.walk(self._tree)}
        functions = [node for node in self._tree.body if isinstance(node, ast.FunctionDef) and not node.decorator_list]
        unused = [node for node in functions if node.name not in mentioned]
        found = self._first_step(
            unused if stated_any else (n for n in ast.walk(self._tree) if isinstance(n, _FUNCTIONS))
        )
        importers = (Outline(other)._neighbours() for other in self._folder.glob("*.py") if other != self.file)
        return None if found is None or any(self.file in imported for imported in importers) else found

    def _imported_by(self, node: ast.AST) -> Iterator[str]:
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names, level):
                package: tuple[str, ...] = ()
                if level and self.file.is_relative_to(self._folder):
                    package = self.file.relative_to(self._folder).parts[:-level]
                yield from (".".join(filter(None, (*package, module, alias.name))) for alias in names)
            case ast.Call(function, [ast.Constant(str(name)), *_]):
                if _last_name(function) in ("import_module", "__import__"):
                    yield name

    def _neighbours(self) -> Iterator[Path]:
        for name in sorted(self._imports):
            path = self._folder
            for part in filter(str.isidentifier, name.split(".")):
                path /= part
                with suppress(OSError):
                    yield from (f.resolve() for f in (path.with_suffix(".py"), path / "__init__.py") if f.is_file())

    @cached_property
    def _reach(self) -> list["Outline"]:
        """This file, and all the neighbours that it imports in the end."""
        found = [self]
        for each in found:
            for file in each._neighbours():
                if all(file != other.file for other in found):
                    found.append(Outline(file, self._folder))
        return found

    @cached_property
    def _aliases(self) -> dict[str, str]:
        """From each name that an import binds to the name that it had before."""
        aliases = (node for node in ast.walk(self._tree) if isinstance(node, ast.alias))
        return {alias.asname or alias.name.partition(".")[0]: alias.name.rpartition(".")[2] for alias in aliases}

    def _definitions(self, name: str) -> Iterator[tuple["Outline", ast.AST]]:
        """The functions and classes of this name: its own, or else those of the first neighbour that has any."""
        for each in self._reach:
            kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
            if nodes := [node for node in each._tree.body if isinstance(node, kinds) and node.name == name]:
                yield from ((each, node) for node in nodes)
                return

    def _first_step(self, starts: Iterable[ast.AST], chains: Collection[str] = ()) -> Place | None:
        """A step in these parts of the file, or in a function or class that they lead to."""
        waiting: list[tuple[Outline, ast.AST]] = [(self, start) for start in starts]
        for outline, start in waiting:
            for node in ast.walk(start):
                if isinstance(node, ast.Call) and outline._is_step(node, chains):
                    return str(outline.file), node.lineno
                waiting += [found for found in outline._referred_to(node) if found not in waiting]
        return None

    def _referred_to(self, node: ast.AST) -> Iterator[tuple["Outline", ast.AST]]:
        match node:
            case ast.Name(name):
                yield from self._definitions(self._aliases.get(name, name))
            case ast.Attribute(owner, name):
                module = self._aliases.get(_last_name(owner), _last_name(owner))
                for each in self._reach[1:]:
                    if module == (each.file.parent.name if each.file.stem == "__init__" else each.file.stem):
                        yield from each._definitions(name)

    def _is_step(self, call: ast.Call, chains: Collection[str]) -> bool:
        if not isinstance(call.func, ast.Attribute):
            return False
        method, owner = call.func.attr, _last_name(call.func.value)
        # rpsym.derive() states nothing, and data frames have an eq() too.
        return (method in _STEPS and self._aliases.get(owner) != "rpsym") or (method in _LINKS and owner in chains)


def _last_name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _under_main(node: ast.AST) -> list[ast.stmt]:
    """The branch of an `if` that is taken only under `python script.py`."""
    if isinstance(node, ast.If):
        for test in ast.walk(node.test):
            if isinstance(test, ast.Compare):
                words = {getattr(part, "id", None) or getattr(part, "value", None) for part in ast.walk(test)}
                if {"__name__", "__main__"} <= words:
                    return node.orelse if isinstance(test.ops[0], ast.NotEq | ast.NotIn) else node.body
    return []
