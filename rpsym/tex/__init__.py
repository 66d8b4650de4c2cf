"""Read a paper's LaTeX into a document. Nothing here is public; docs/latex.md describes what is read.

sources, tokens                  files become tokens that know their place
stream, macros, conditionals,    TeX's expansion, bounded, with nothing executed
  packages, expand
displays                         formulas and `% rpsym` comments, in order
vocabulary, markup, brackets     what is printed, with spacing, sizes and labels gone
clauses                          rows become chains, conditions and reasons
scope, declarations              what each name means
shapes, scripts, operators,      one side of a link becomes a term, or is refused with the cause
  binders, parser
caveats, read                    links become steps
context                          drafts the declarations
"""
