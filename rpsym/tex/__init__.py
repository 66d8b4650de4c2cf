"""Read a paper's LaTeX into a document. Nothing here is public; docs/latex.md describes what is read.

The stages, in order:

- sources, tokens: files become tokens that know their place
- stream, macros, table, conditionals, packages, expand: TeX's expansion, bounded, with nothing executed
- displays: the formulas and `% rpsym` comments of the paper
- vocabulary, characters, spacing, braces, pieces, markup, brackets: what is printed, without sizes and labels
- cells, remarks, clauses: rows become chains, conditions and reasons
- scope, spaces, comments, declarations, definitions: what each name means
- parser, with names, scripts, calls, operators, binders, derivatives and shapes: one side becomes a term, or is refused
- prose, conditions, caveats, links, read: links become steps

`context` drafts the declarations from the paper's text.
"""
