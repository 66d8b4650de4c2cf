"""Derive, check and typeset the algebra in statistics and machine-learning papers.

The names in `__all__` are the public vocabulary of a derivation script. They are those of `rpsym.script.public`, which
is loaded when one is first asked for, so that the command can start its workers sooner.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rpsym.script.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name not in __dir__():
            raise AttributeError(f"module 'rpsym' has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        from rpsym.script import public

        globals().update({name: getattr(public, name) for name in ("__all__", *public.__all__)})
        return list(globals())
