"""Simulate compressed least squares, hold it against the proved bounds and the exact risk, and write simulation.tex.

The exit status is 1 if they disagree, and 2 if a bound is not proved or the report cannot be written.
"""

import argparse
import sys
from pathlib import Path

from rpsym import InputError
from rpsym.report import generated

try:
    # First, so that a missing extra is named before anything else imports from it.
    from rpsym.regression import CompressedLeastSquares  # noqa: F401
except ModuleNotFoundError as missing:
    sys.exit(str(missing))

from compare import disagreements
from designs import designs
from measure import FALSE_ALARM, measure
from render import Panel, render
from theory import proved_terms, theory_of


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("reports"), metavar="DIR", help="default: reports")
    path = parser.parse_args(arguments).output / "simulation.tex"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return _run(path)
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        return 2


def _run(path: Path) -> int:
    generated.refuse_if_not_ours(generated.inspect(path))
    proved = proved_terms(Path(__file__).resolve().parents[1])
    panels = [Panel(design, theory_of(design, proved), found) for design, found in measure(designs()).items()]
    faults = [f"{each.design.name}: {fault}" for each in panels for fault in disagreements(each.theory, each.simulated)]
    generated.refuse_if_not_ours(old := generated.inspect(path))  # The run is long enough for an edit.
    if faults:
        if old.state != "absent":
            generated.remove(old)  # It says that they agree.
        print(*faults, sep="\n", file=sys.stderr)
        print(
            f"Simulation and theory disagree, so there is no {path}. The false-alarm rate is {FALSE_ALARM:.0%}.",
            file=sys.stderr,
        )
        return 1
    latex = render(panels, proved).encode()
    content = generated.stamped(latex, None, path, maker="rpsym's simulation")
    if kept := generated.put(old, content, generated.checksum(latex)):
        print(f"Kept the old {path} as {kept.name}, since it may hold your edits.")
    print(f"Simulation and theory agree. Wrote {path}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
