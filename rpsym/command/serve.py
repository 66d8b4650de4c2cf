"""The inside of a worker: read requests from standard input, and answer on standard output."""

import gc
import json
import os
import pickle
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any

from rpsym.command.transfer import Transfer, allow_deep_formulas
from rpsym.records.document import Document, Reach
from rpsym.script.loader import Loader
from rpsym.script.watchdog import Notice
from rpsym.terms.errors import InputError


def serve(seed: int, budget: float, advise: bool, errata: bool, certify: bool, cache: bool, explain: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides when to stop.
    requests: SimpleQueue[Any] = SimpleQueue()
    incoming, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a script or a library reads or prints must not touch the two pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    Thread(target=_listen, args=(incoming, requests), daemon=True).start()

    gc.set_threshold(400_000)  # Proofs make many small objects and few cycles.
    from rpsym.cache.store import users_store
    from rpsym.links.verdicts import LinkChecker

    allow_deep_formulas()

    def answer(message: object) -> None:
        pickle.dump(message, answers)
        answers.flush()

    transfer, loader = Transfer(), Loader(answer)
    begin = partial(answer, Notice(None))  # The time limit is for each link of a paper.
    store = users_store((seed, budget, advise, explain)) if cache else None
    checker = LinkChecker(seed, budget, advise, begin, certify, store, explain, errata)
    is_first = True
    while True:
        match requests.get():
            case "open", parcel:
                transfer.open(parcel, keep=True)
            case "give up", number, reason:
                checker.give_up(transfer.steps[number], reason)
            case "check", number:
                if is_first:
                    gc.freeze()  # The modules and the documents stay to the end, so no collection need look at them.
                    is_first = False
                answer(transfer.pack(checker.check(transfer.steps[number]), keep=False))
            case "prepare", modules:
                for module in modules:
                    import_module(module)
            case "load", path, reach:
                answer(transfer.pack(_load(loader, path, reach, begin), keep=True))


def _listen(incoming: IO[bytes], requests: SimpleQueue[Any]) -> None:
    """Pass requests on. The pipe closes when the parent is gone, and then so is this worker."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(incoming))
    os._exit(0)


def _load(loader: Loader, path: Path, reach: Reach, begin: Callable[[], None]) -> list[Document] | InputError:
    try:
        if path.suffix.lower() == ".py":
            # Import the libraries before the script's folder, which may hold a random.py, is on the path.
            for library in ("sympy", "numpy"):
                import_module(library)
            return loader.load(path)
        from rpsym.paper.read import read_paper

        return [read_paper(path, reach.context, reach.root, reach.only, begin, reach.edited)]
    except InputError as error:
        return error


if __name__ == "__main__":
    serve(**json.loads(sys.argv[1]))
