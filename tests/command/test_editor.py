"""The language server, over the protocol, with the client that comes with pygls."""

import asyncio
import sys
from pathlib import Path

import pytest
from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

from rpsym.command.editor.documents import main_document
from rpsym.records.document import Reach

MAIN = r"""\documentclass{article}
\newcommand{\step}{\eta}
\begin{document}
Let $s = a + b$.
\input{parts/proof}
\end{document}
"""
PART = "Hence 𝔸 \\[ (c - \\step d)^2 = c^2 - 2 \\step c d + \\step d^2 \\]\r\nand \\[ s - b = a . \\]\r\n"


def test_a_session(write, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write("main.tex", MAIN)
    script = write("script.py", "import rpsym\nopen('ran', 'w')")
    asyncio.run(asyncio.wait_for(session(write("parts/proof.tex", PART).resolve(), script.resolve()), 180))
    assert not Path("ran").exists()


async def session(part, script):
    client, published, uri = LanguageClient("test", "1"), asyncio.Queue(), part.as_uri()
    document = lsp.TextDocumentIdentifier(uri)
    client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: published.put_nowait(params))

    def type_in(text, version):
        change = lsp.TextDocumentContentChangeWholeDocument(text)
        client.text_document_did_change(
            lsp.DidChangeTextDocumentParams(lsp.VersionedTextDocumentIdentifier(version, uri), [change])
        )

    async def hover(line):
        found = await client.text_document_hover_async(lsp.HoverParams(document, lsp.Position(line, 0)))
        return found and found.contents.value

    async def diagnostics():
        found = await published.get()
        assert found.uri == uri
        return list(found.diagnostics)

    await client.start_io(sys.executable, "-m", "rpsym", "lsp")
    try:
        await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities()))
        client.initialized(lsp.InitializedParams())
        for file, text in ((script, script.read_text()), (part, PART)):
            item = lsp.TextDocumentItem(file.as_uri(), "latex", 1, text)
            client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        assert await hover(0) is None and published.empty()  # It answers while the check runs.

        [found] = await diagnostics()
        sign = PART.index("=") + 1  # One letter before it takes two units of UTF-16.
        assert found.range == lsp.Range(lsp.Position(0, sign), lsp.Position(0, sign + 1))
        assert found.severity == lsp.DiagnosticSeverity.Warning and found.message.startswith("suspect: ")
        text = await hover(1)
        assert text.startswith("proved") and "main.tex:4: s = a+b" in text

        type_in(text := "% typed since\r\n" + PART.replace("s - b", "s + b"), 2)
        assert await hover(2) is None and "edited since" in await hover(1)
        asked = lsp.CodeActionParams(
            document, lsp.Range(lsp.Position(1, 0), lsp.Position(1, 0)), lsp.CodeActionContext([found])
        )
        action, *_ = await client.text_document_code_action_async(asked)
        [edit] = action.edit.changes[uri]
        lines = text.split("\r\n")
        assert edit.range.start.line == edit.range.end.line == 1 and action.title.endswith("then proved)")
        lines[1] = lines[1][: edit.range.start.character - 1] + edit.new_text + lines[1][edit.range.end.character - 1 :]
        assert lines[1].endswith(r"+ \step^2 d^2 \]")

        type_in("\r\n".join(lines).replace("s + b", "s - b"), 3)
        client.text_document_did_save(lsp.DidSaveTextDocumentParams(document))
        assert await diagnostics() == []

        type_in("Words.\n% rpsym nonsense\n" + PART, 4)
        client.text_document_did_save(lsp.DidSaveTextDocumentParams(document))
        [found] = await diagnostics()
        assert (found.range.start.line, found.severity) == (1, lsp.DiagnosticSeverity.Error)
        client.text_document_did_close(lsp.DidCloseTextDocumentParams(document))
        assert await diagnostics() == []
    finally:
        await client.shutdown_async(None)
        client.exit(None)
        await client.stop()


@pytest.mark.parametrize(
    ("file", "text", "main"),
    [
        ("paper/parts/proof.tex", "", "paper/main.tex"),
        ("paper/parts/proof.tex", "% \\documentclass{article}", "paper/main.tex"),
        ("paper/parts/proof.tex", "\\documentclass[../main]{subfiles}", "paper/main.tex"),
        ("paper/parts/proof.tex", "% !TeX root = ../a-poster.tex", "paper/a-poster.tex"),
        ("paper/parts/proof.tex", "% !TeX root = gone.tex", "paper/main.tex"),
        ("shared/lemma.tex", "", "paper/main.tex"),
        ("paper/parts/unused.tex", "", "paper/parts/unused.tex"),
    ],
)
def test_the_main_document_of_a_file(write, file, text, main):
    write(".git/HEAD", "")
    write("paper/a-poster.tex", r"\documentclass{article}")
    write("paper/main.tex", MAIN.replace(r"\end", r"\input{../shared/lemma} \end"))
    assert main_document(write(file, text).resolve(), Reach(), []) == Path(main).resolve()
