"""The trusted core. Only this package can make a `Theorem`; search proposes, and the code here decides."""
