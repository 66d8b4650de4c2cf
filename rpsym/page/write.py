"""Put the page in its file: whole or not at all, and never over a file of the user's."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rpsym.page.render import STAMP, render
from rpsym.records.document import Reach
from rpsym.records.results import DerivationResult
from rpsym.terms.errors import InputError


def write_page(
    results: Sequence[DerivationResult],
    errors: Sequence[InputError],
    file: Path,
    reach: Reach,
    *,
    live: bool = False,
) -> None:
    """A `live` page, while it is open, shows each later page that is written to the same file.

    It stays as it is if a paper has been edited again meanwhile, since another check will follow.
    """
    page = render(results, errors, reach, live=live)
    if live and page.is_outdated and file.exists():
        return
    with _draft(file) as draft:
        draft.write_bytes(page.text.encode(errors="replace"))
        draft.replace(os.path.realpath(file))


def ensure_writable(file: Path) -> None:
    """Raise now what `write_page` would raise after a long check."""
    with _draft(file) as draft:
        draft.touch()


@contextmanager
def _draft(file: Path) -> Iterator[Path]:
    target = Path(os.path.realpath(file))
    try:
        if target.exists() and not _is_page(target):
            cause = "this is not a page that rpsym wrote, so it was left as it is. Give --html another name"
            raise InputError(f"{cause}, such as check.html.", str(file))
        draft = target.with_name(f".rpsym-{os.getpid()}.html")
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write the page: {error.strerror}. Give --html another place.", str(file)) from None


def _is_page(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open(encoding="utf-8", errors="replace") as stream:
        return stream.read(len(STAMP)) in (STAMP, "")
