"""The trusted core. It makes a `Theorem` by replaying a certificate: begin with `certificate` and `replay`."""
