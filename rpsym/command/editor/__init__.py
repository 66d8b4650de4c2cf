"""The language server. It reads LaTeX only, since to check a script is to run it.

- documents: the main document of a file
- buffers: places in a text that has been typed in since it was checked
- papers: one check of a paper, and the repairs that hold up
- server: the protocol
"""
