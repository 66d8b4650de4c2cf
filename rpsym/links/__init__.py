"""Decide the links of a paper from the facts around them.

A proof relies on:

- premises, instances, moves: the facts near a link, and how one is put into it
- probabilities, chances: the parts of a density or a probability, and the laws of probability
- borrowing, abbreviations, estimators: the facts from elsewhere that a second try may cite
- laws: what the search may use of one term, from conditioning, index_sets, samples, coordinates, series, integrals,
  antiderivatives, subsets, sifting, binaries, indicators, sets, listings, limits, expectations, families, scores,
  eigenvalues, kernels, chain_rule, separations and entropies
- events, optima, covariances, smoothness, totals, evidence, monotony, projections, restrictions: the bounds and the
  properties that a link's own terms bring with them
- independence, cross_terms, appeals: what is independent, by a sentence or by the link's own reason
- solutions: the equations that a link solves
- choices, provisos: what the data choose, and the bounds that an earlier claim asks for
- means, assumptions, denials: what varies under a mean, what a condition may take for granted, and what it may not
- linear, ranges, slopes, exponents, gamma, norms, extrema, signs: the laws of opaque terms
- special, enclosures, cores, degrees: waves and the normal law, bounds on constants, and how terms grow
- abstraction, proofs: from opaque terms to symbols, and the call to the prover
- translation, unknowns, recurrences: opaque terms as functions and sequences, and the facts that hold at every step
- case, tactics, meanings, judge: all of these in order, under each meaning, and what a link may not rest on
- outcome, verdicts: what one link may know of another, and which results are recalled from the cache

A refutation relies on caveats and hearing. The rest only guides the search, or backs a suspicion:

- model, effort: a random instance of the paper's language, and a bound on the work spent in such instances
- needs: why a link is undecided, and what would settle it
- proportions: the factor by which two terms differ
- edits, suspicion, guesses, clashes, wording: the small change that would mend a link
- fixes, retyping, typists, passages: that change as an edit of the source
- closed, excuses, diagnosis: an equation that no fact could make true, what may excuse a link, and all the
  signs of a slip in order
"""
