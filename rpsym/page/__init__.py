"""The results of a check as one HTML page, which needs no network and no TeX. docs/html.md describes it."""
