"""The arguments of the `rpsym` command. Whatever is slow to import waits until they have been read."""

import argparse
import atexit
import gc
import math
import re
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from rpsym.command.streams import guarded

INTERRUPTED = 130

_FORMATS = ("text", "json", "github", "sarif")
_ROOT = "let a paper input files from under DIR (default: its git work tree, or else its folder)"

_STATUS = """exit status:
  0  every step passed
  1  a step is refuted, or a refute() step is not
  2  a file is unusable, or there is no step
  3  a step is unknown (with --strict: anything short of proved or cited; never with --lenient)"""

_MUTATE_STATUS = """exit status:
  0  every slip is refuted or still true
  2  a file is unusable, or no slip could be planted
  3  a slip was neither refuted nor proved, or a step was not read"""

_VERIFY_STATUS = """exit status:
  0  every proof holds
  1  a proof does not hold
  2  a file is damaged, or there is no proof"""


def main(arguments: Sequence[str] | None = None) -> int:
    return guarded(lambda: _main(arguments))


def _main(arguments: Sequence[str] | None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.version:
        from importlib.metadata import version

        print(f"rpsym {version('rpsym')}")
        return 0
    if options.command is None:
        parser.print_help(sys.stderr)
        return 2
    before = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    gc.set_threshold(100_000)  # A paper has many small objects, and nearly all of them stay.
    atexit.register(gc.freeze)  # Nor need they be collected at the end.
    try:
        from rpsym.command.launch import one_ahead

        with one_ahead(options.paths[0]) if hasattr(options, "paths") else nullcontext():
            from rpsym.command.actions import run

            return run(options)
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        signal.signal(signal.SIGTERM, before)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rpsym",
        description="Derive, check and typeset the algebra in statistics and machine-learning papers.",
        epilog="To begin, try `rpsym init` and then `rpsym check derivations`.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str, status: str | None = None) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=status,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    check = command("check", "prove or refute each step of scripts and LaTeX files", _STATUS)
    report = command("report", "check, then write the derivations as LaTeX", _STATUS)
    mutate = command("mutate", "plant slips in the steps, and say which ones the checks catch", _MUTATE_STATUS)
    lsp = command("lsp", "serve an editor, as a language server on standard input and output")
    lsp.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)  # Some editors add it.
    for each in (check, report, mutate):
        each.add_argument(
            "paths", type=Path, nargs="+", metavar="PATH", help="a script, a .tex file, or a folder of them"
        )
    for each in (check, report, mutate, lsp):
        _add_checking_options(each)
    for each in (check, report, lsp):
        each.add_argument("--no-cache", action="store_true", help="neither read nor write the cache of results")
    formats = check.add_mutually_exclusive_group()
    formats.add_argument("--format", choices=_FORMATS, help="github and sarif annotate a pull request (default: text)")
    for either in (formats, mutate):
        either.add_argument("--json", action="store_const", dest="format", const="json", help="print only JSON")
    check.set_defaults(format="text")
    check.add_argument("--watch", action="store_true", help="check again each time that a file is saved")
    part_or_whole = check.add_mutually_exclusive_group()
    part_or_whole.add_argument("--certificates", type=Path, metavar="DIR", help="write the proofs to DIR, for `verify`")
    part_or_whole.add_argument(
        "--only",
        type=_lines,
        action="append",
        metavar="FILE:LINE",
        help="check only the steps on this line, or on the lines FIRST-LAST; may be repeated",
    )
    check.add_argument("--html", type=Path, metavar="FILE", help="also write one page that shows each verdict in place")
    check.add_argument("--all", action="store_true", help="list every link of a paper, not only what is wrong")
    standards = check.add_mutually_exclusive_group()
    for either in (standards, report):
        either.add_argument("--strict", action="store_true", help="accept only steps that are proved or cited")
    standards.add_argument("--lenient", action="store_true", help="accept unknown steps, unless nothing was decided")
    report.add_argument(
        "-o", "--output", type=Path, default=Path("reports"), metavar="DIR", help="where to write (default: reports)"
    )
    mode = report.add_mutually_exclusive_group()
    mode.add_argument("--pdf", action="store_true", help="also compile the reports; this needs TeX")
    mode.add_argument("--check", action="store_true", help="write nothing, and exit with 1 if a report is out of date")

    verify = command("verify", "replay the proofs that `check --certificates` wrote, without search", _VERIFY_STATUS)
    verify.add_argument("folder", type=Path, metavar="DIR", help="a folder of certificates, or one file")
    verify.add_argument("--budget", type=_factor, default=1.0, metavar="X", help="allow each proof X times the work")
    context = command("context", "print how the symbols of a paper were read, as a draft of a context file")
    context.add_argument("--root", type=Path, metavar="DIR", help=_ROOT)
    context.add_argument("paper", type=Path, metavar="PAPER", help="a .tex file")
    init = command("init", "copy the derivations that come with rpsym into a new folder, derivations")
    init.add_argument(
        "folder", type=Path, nargs="?", default=Path(), metavar="DIR", help="where to make it (default: here)"
    )
    return parser


def _add_checking_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--context", type=Path, metavar="FILE", help="read the declarations for .tex files from FILE")
    add("--root", type=Path, metavar="DIR", help=_ROOT)
    add("--seed", type=_whole(0), default=0, metavar="N", help="seed of the numeric trials (default: 0)")
    add("--budget", type=_factor, default=1.0, metavar="X", help="allow each step X times the usual work")
    add("-j", "--jobs", type=_whole(1), metavar="N", help="use at most N workers (default: one for each core, up to 8)")


def _whole(least: int) -> Callable[[str], int]:
    def whole(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"give a whole number, {least} or more, not {text!r}")
        return int(text)

    return whole


def _lines(text: str) -> tuple[Path, int, int]:
    match = re.fullmatch(r"(.+):(\d{1,9})(?:-(\d{1,9}))?", text)
    if match is None or int(match[2]) > int(match[3] or match[2]):
        raise argparse.ArgumentTypeError(f"give FILE:LINE or FILE:FIRST-LAST, such as paper.tex:120-140, not {text!r}")
    return Path(match[1]), int(match[2]), int(match[3] or match[2])


def _factor(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"give a positive number, such as 5, not {text!r}")
