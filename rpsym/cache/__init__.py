"""Results kept from one run to the next. Nothing here is public.

- questions: what a check asked of its paper, and whether another paper gives the same answers
- memory: a result with its questions, moved to the places and the symbols of today's run
- notes: the searches and trials inside a check, by the formulas that they were given
- store: the files
"""
