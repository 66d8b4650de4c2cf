"""Make a statement about functions, sequences and laws into one about plain symbols, by choosing their form.

Any values that meet the new hypotheses give functions, sequences and a law that meet the old ones. That has to hold for
every `Design`, so that `designs` may propose what it likes.
"""
