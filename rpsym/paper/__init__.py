"""Read a paper as it is typed. Nothing here is public; docs/latex.md gives the rules.

Each stage takes the one before it:

- tex: files become tokens with their places, and macros are expanded
- structure: formulas, sentences, and the sections, theorems and proofs that hold them
- syntax: a display becomes chains, and each side an untyped tree
- facts: what the paper says, each statement with its role and its scope
- infer: which names are scalars, vectors and matrices
- claims: a link and the facts around it become terms
"""
