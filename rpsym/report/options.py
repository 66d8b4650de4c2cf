"""The `[tool.rpsym]` table of the pyproject.toml nearest to a script."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from rpsym.terms.errors import InputError
from rpsym.typeset.notation import Notation

T = TypeVar("T")

# In ems of a 10pt font.
_UNITS = {"em": 1.0, "pt": 0.1, "mm": 0.284527, "cm": 2.84527, "in": 7.227}
_NARROWEST = 15
_TRANSPOSES = {"top": r"\top", "T": "T", "sans": r"\mathsf{T}", "intercal": r"\intercal", "prime": "'", "'": "'"}
_KEYS = ("transpose", "trace", "expectation", "bold-matrices", "bold-vectors", "width", "templates", "documents")


@dataclass(frozen=True)
class Joined:
    """Several scripts, printed as one document."""

    name: str
    title: str
    scripts: tuple[Path, ...]


@dataclass(frozen=True)
class Options:
    notation: Notation = field(default_factory=Notation)
    # Column widths in ems, widest first.
    widths: tuple[float, ...] = ()
    templates: Path | None = None
    documents: tuple[Joined, ...] = ()
    file: Path = Path("pyproject.toml")

    @property
    def root(self) -> Path:
        """The git work tree that holds the options, or else their folder."""
        return next((folder for folder in self.file.parents if (folder / ".git").exists()), self.file.parent)


def options_for(script: Path) -> Options:
    for folder in script.resolve().parents:
        if (file := folder / "pyproject.toml").is_file():
            try:
                tool = _typed(tomllib.loads(file.read_text(encoding="utf-8-sig")), "tool", dict, {})
                return _options(_typed(tool, "rpsym", dict, {}), folder)
            except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
                raise InputError(f"cannot read the options: {error}.", str(file)) from None
            except InputError as error:
                raise InputError(f"in [tool.rpsym], {error.message}", str(file)) from None
    return Options()


def _options(table: dict[str, Any], folder: Path) -> Options:
    _refuse_other_keys(table, _KEYS)
    default = Options()
    transpose = _typed(table, "transpose", str, "top")
    if transpose not in _TRANSPOSES and not _is_command(transpose):
        raise InputError('transpose is "top", "T", "sans", "intercal", "prime" or a LaTeX command in single quotes.')
    notation = Notation(
        _TRANSPOSES.get(transpose, transpose),
        _operator(table, "trace", default.notation.trace),
        _operator(table, "expectation", default.notation.expectation),
        _typed(table, "bold-matrices", bool, False),
        _typed(table, "bold-vectors", bool, False),
    )
    given = table.get("width", [])
    widths = sorted({_ems(width) for width in (given if isinstance(given, list) else [given])}, reverse=True)
    templates = folder / _typed(table, "templates", str, "") if "templates" in table else None
    if templates and not templates.is_dir():
        raise InputError(f"templates names {table['templates']}, which is not a folder. Give its path from this file.")
    documents = _typed(table, "documents", dict, {})
    joined = tuple(_joined(name, _typed(documents, name, dict, {}), folder) for name in documents)
    return Options(notation, tuple(widths), templates, joined, folder / "pyproject.toml")


def _joined(name: str, table: dict[str, Any], folder: Path) -> Joined:
    _refuse_other_keys(table, ("title", "scripts"))
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", name):
        raise InputError(f'"{name}" cannot name a document. Use letters, digits, - and _.')
    scripts = _typed(table, "scripts", list, [])
    if not scripts:
        raise InputError(f'the document {name} lists no script. Add scripts = ["first.py", "second.py"].')
    for script in scripts:
        if not (isinstance(script, str) and (folder / script).is_file()):
            raise InputError(f"the document {name} lists {script}, which is not a file. Give its path from this file.")
    paths = tuple(dict.fromkeys((folder / script).resolve() for script in scripts))
    return Joined(name, _typed(table, "title", str, name.capitalize()), paths)


def _refuse_other_keys(table: dict[str, Any], keys: tuple[str, ...]) -> None:
    for key in table:
        if key not in keys:
            raise InputError(f"{key} is not an option. Choose from {', '.join(keys)}.")


def _typed(table: dict[str, Any], key: str, kind: type[T], default: T) -> T:
    value = table.get(key, default)
    if not isinstance(value, kind):
        wanted = {str: "text in quotes", bool: "true or false", dict: "a table", list: "a list"}
        raise InputError(f"{key} must be {wanted[kind]}, not {value!r}.")
    return value


def _is_command(value: str) -> bool:
    return re.fullmatch(r"\\[A-Za-z]+(\{\\?[A-Za-z]+\})?", value) is not None


def _operator(table: dict[str, Any], key: str, default: str) -> str:
    value = _typed(table, key, str, default)
    if _is_command(value):
        return value
    if not re.fullmatch("[A-Za-z]+", value):
        raise InputError(f'{key} is a word such as "Tr" or "E", or a LaTeX command in single quotes, not {value!r}.')
    return rf"\operatorname{{{value}}}"


def _ems(width: object) -> float:
    length = re.fullmatch(rf"\s*(\d+\.?\d*)\s*({'|'.join(_UNITS)})\s*", str(width))
    if not length:
        raise InputError(f'width is a length such as "252pt", "8.5cm" or "30em", or a list of them, not {width!r}.')
    ems = round(float(length[1]) * _UNITS[length[2]], 2)
    if ems < _NARROWEST:
        raise InputError(f"a width of {width} leaves no room for formulas. Give at least {_NARROWEST}em.")
    return ems
