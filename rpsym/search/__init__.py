"""Proof search. Everything here only proposes: a bug may lose a proof, but the kernel would not accept a wrong one."""
