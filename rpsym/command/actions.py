"""What each subcommand does."""

import json
from argparse import Namespace

from rpsym.command.data import check_data
from rpsym.command.pool import Pool
from rpsym.command.sources import load_paths
from rpsym.command.status import exit_status
from rpsym.results import DerivationResult


def run(options: Namespace) -> int:
    with Pool(options.seed, options.budget, options.jobs or 2) as pool:
        loaded = load_paths(pool, options.paths, options.context)
        found = iter(pool.check([step for document in loaded.documents for step in document.steps]))
    results = [DerivationResult(each, tuple(next(found) for _ in each.steps)) for each in loaded.documents]
    print(json.dumps(check_data(results, loaded.errors), indent=2))
    return exit_status(results, loaded.errors, options.strict)
