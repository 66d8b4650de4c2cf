"""Formulas as NumPy functions. No verdict rests on this package.

`stable` and `operators` restate a term in NumPy's calls, `translate` turns it into products over named axes, `products`
chooses the order of their multiplications, and `source` writes the text. `function` runs that text.
"""
