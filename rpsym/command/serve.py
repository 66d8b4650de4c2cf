"""The inside of a worker: read its settings and then requests from standard input, and answer on standard output."""

import gc
import os
import pickle
import signal
import sys
import time
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO, TYPE_CHECKING, Any

from rpsym.cache.store import users_store
from rpsym.command.transfer import Transfer, allow_deep_formulas
from rpsym.links.verdicts import LinkChecker
from rpsym.records.document import Document, Reach
from rpsym.records.notices import Notice
from rpsym.script.stack import with_room
from rpsym.terms.errors import InputError

if TYPE_CHECKING:
    from rpsym.script.loader import Loader

_BETWEEN_NOTICES = 0.1  # seconds


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides when to stop.
    requests: SimpleQueue[Any] = SimpleQueue()
    incoming, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a script or a library reads or prints must not touch the two pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    Thread(target=_listen, args=(incoming, requests), daemon=True).start()

    gc.set_threshold(400_000)  # Proofs make many small objects and few cycles.
    allow_deep_formulas()
    while sys.argv[1:]:
        import_module(sys.argv.pop())
    server = _Server(answers, **requests.get())
    while True:
        server.handle(requests.get())


class _Server:
    def __init__(
        self,
        answers: IO[bytes],
        seed: int,
        budget: float,
        advise: bool,
        errata: bool,
        certify: bool,
        cache: bool,
        explain: bool,
    ) -> None:
        store = users_store((seed, budget, advise, explain)) if cache else None
        self._checker = LinkChecker(seed, budget, advise, self._begin, certify, store, explain, errata)
        self._answers = answers
        self._transfer = Transfer()
        self._noticed_at = 0.0
        self._has_checked = False

    def handle(self, request: tuple[Any, ...]) -> None:
        transfer = self._transfer
        match request:
            case "open", parcel:
                transfer.open(parcel, keep=True)
            case "give up", number, reason:
                self._checker.give_up(transfer.steps[number], reason)
            case "which are new", numbers:
                self._answer(pickle.dumps([each for each in numbers if self._checker.is_new(transfer.steps[each])]))
            case "check", number:
                if not self._has_checked:
                    gc.freeze()  # The modules and the documents stay to the end, so no collection need look at them.
                    self._has_checked = True
                self._answer(transfer.pack(self._checker.check(transfer.steps[number]), keep=False))
            case "prepare", modules:
                for module in modules:
                    import_module(module)
            case "load", path, reach:
                self._answer(transfer.pack(self._load(path, reach), keep=True))

    def _answer(self, message: object) -> None:
        pickle.dump(message, self._answers)
        self._answers.flush()

    def _begin(self) -> None:
        """The time limit is for each link of a paper. Most take too little to be worth waking the parent for."""
        if time.monotonic() - self._noticed_at > _BETWEEN_NOTICES:
            self._noticed_at = time.monotonic()
            self._answer(Notice(None))

    @cached_property
    def _loader(self) -> "Loader":
        from rpsym.script.loader import Loader

        # Import the libraries before the script's folder, which may hold a random.py, is on the path.
        for library in ("rpsym.script.public", "sympy", "numpy"):
            import_module(library)
        return Loader(self._answer)

    def _load(self, path: Path, reach: Reach) -> list[Document] | InputError:
        try:
            if path.suffix.lower() == ".py":
                return self._loader.load(path)
            from rpsym.paper.read import read_paper

            return [read_paper(path, reach.context, reach.root, reach.only, self._begin, reach.edited, reach.to_check)]
        except InputError as error:
            return error


def _listen(incoming: IO[bytes], requests: SimpleQueue[Any]) -> None:
    """Pass requests on. The pipe closes when the parent is gone, and then so is this worker."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(incoming))
    os._exit(0)


if __name__ == "__main__":
    with_room(serve)
