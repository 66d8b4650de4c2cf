"""Closed forms, written as an author would. They are proposals: the step that states one is checked like any other.

`working` reads a term back from its normal form, or says what is in the way. `author` then rewrites that reading.
"""

from rpsym.search.closed_form.obstacles import unsettled
from rpsym.search.closed_form.readings import adopt_names, shortest
from rpsym.search.closed_form.skeleton import is_closed
from rpsym.search.closed_form.working import derived, worked_lines

__all__ = ["adopt_names", "derived", "is_closed", "shortest", "unsettled", "worked_lines"]
