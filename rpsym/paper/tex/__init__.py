"""TeX's own work, within bounds: files, tokens, macros and conditionals. Nothing is executed."""
