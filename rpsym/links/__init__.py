"""Decide the links of a paper from the facts around them.

A proof relies on:

- premises, instances, moves: the facts near a link, and how one is put into it
- means, assumptions: what varies under a mean, and what a condition may take for granted
- linear, ranges, slopes, exponents, gamma, norms, signs: the laws of opaque terms
- abstraction, proofs: from opaque terms to symbols, and the call to the prover
- case, verdicts: all of these in order, and what a link may not rest on

A refutation relies on caveats and hearing. The rest only guides the search, or backs a suspicion:

- model, effort: a random instance of the paper's language, and a bound on the work spent in such instances
- edits, suspicion, clashes, wording: the small change that would mend a link
"""
