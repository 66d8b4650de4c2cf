"""`python -m rpsym` is the `rpsym` command."""

from rpsym.cli import main

raise SystemExit(main())
