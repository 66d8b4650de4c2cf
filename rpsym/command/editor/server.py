"""Diagnostics, hovers and quick fixes, on pygls. Checks run in worker processes, and no request waits for one."""

import asyncio
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path

from rpsym.command.annotations import rule_of
from rpsym.command.editor.buffers import Buffer, as_read
from rpsym.command.editor.documents import main_document
from rpsym.command.editor.papers import Pools, Snapshot, checked, holding
from rpsym.command.explain import details, is_finding
from rpsym.command.pool import Cancelled
from rpsym.command.progress import Progress, is_long
from rpsym.command.terminal import harmless
from rpsym.links.fixes import Fix
from rpsym.records.document import Reach, Step
from rpsym.records.results import StepResult, Verdict

_LATEX = (".tex", ".ltx")


def serve(reach: Reach, pools: Pools) -> None:
    server = LanguageServer("rpsym", version("rpsym"), text_document_sync_kind=lsp.TextDocumentSyncKind.Full)
    session = _Session(server, reach, pools)

    @server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
    async def opened(params: lsp.DidOpenTextDocumentParams) -> None:
        await session.refresh(params.text_document.uri, saved=False)

    @server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
    async def saved(params: lsp.DidSaveTextDocumentParams) -> None:
        await session.refresh(params.text_document.uri, saved=True)

    @server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: lsp.DidCloseTextDocumentParams) -> None:
        session.forget_closed()

    @server.feature(lsp.TEXT_DOCUMENT_HOVER)
    def hover(params: lsp.HoverParams) -> lsp.Hover | None:
        return session.hover(params.text_document.uri, params.position)

    @server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix]))
    async def actions(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
        return await session.actions(params.text_document.uri, params.range)

    try:
        server.start_io()
    finally:
        session.is_over = True


class _Session:
    def __init__(self, server: LanguageServer, reach: Reach, pools: Pools) -> None:
        self.is_over = False
        self._server, self._reach, self._pools = server, reach, pools
        self._checks, self._repairs = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._papers: dict[Path, Snapshot] = {}
        self._latest: dict[Path, object] = {}  # A check goes on only while it is the latest of its paper.
        self._shown: set[str] = set()
        self._fixes: dict[object, asyncio.Future[list[tuple[Fix, Verdict]]]] = {}

    async def refresh(self, uri: str, saved: bool) -> None:
        if not (file := _file(uri)):
            return
        reach = self._present()
        known = [paper for paper in self._papers.values() if file in paper.files]
        if known and not saved and not any(self._buffer(paper, file).is_edited for paper in known):
            return self._publish(file)
        mains = [paper.main for paper in known]
        if file.lower().endswith(_LATEX) and mains in ([], [Path(file)]):
            folders = [Path(each) for uri in self._server.workspace.folders if (each := _file(uri))]
            mains = [await asyncio.to_thread(main_document, Path(file), reach, folders)]
        await asyncio.gather(*(self._check(main, file) for main in mains))

    async def _check(self, main: Path, file: str) -> None:
        loop, reach = asyncio.get_running_loop(), self._present()
        self._latest[main] = token = object()
        early = Snapshot(main, reach, files={file})

        def is_cancelled() -> bool:
            return self.is_over or self._latest.get(main) is not token

        def found(result: StepResult) -> None:
            """Until its first check ends, a paper shows its findings so far."""
            if not is_cancelled() and self._papers.setdefault(main, early) is early:
                early.add([result])
                self._publish()

        progress = _Findings(lambda result: loop.call_soon_threadsafe(found, result))
        with suppress(Cancelled):
            paper = await loop.run_in_executor(self._checks, checked, main, reach, self._pools(is_cancelled), progress)
            if not is_cancelled():
                # A file that could not be read hides those that it inputs.
                paper.files |= {file, *self._papers.get(main, early).files} if paper.errors else {file}
                self._papers = {key: each for key, each in self._papers.items() if str(key) not in paper.files}
                self._papers[main], self._fixes = paper, {}
                self._publish(file)

    def forget_closed(self) -> None:
        unwanted = [main for main, paper in self._papers.items() if paper.files.isdisjoint(self._uris())]
        for main in unwanted:
            del self._papers[main]
            self._latest.pop(main, None)
        self._publish()

    def hover(self, uri: str, position: lsp.Position) -> lsp.Hover | None:
        links = list(self._links(uri, position.line, position.line))
        if not links:
            return None
        paper, buffer, result, sign = next((x for x in reversed(links) if x[3].start <= position), links[0])
        text = _details(paper, result)
        text += "\nThe file has been edited since. Save it to check it again." * buffer.is_edited
        return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.PlainText, text), sign)

    async def actions(self, uri: str, lines: lsp.Range) -> list[lsp.CodeAction]:
        actions = []
        for paper, buffer, result, sign in list(self._links(uri, lines.start.line, lines.end.line)):
            if not is_finding(result):
                continue
            if (key := (result.step, buffer.text)) not in self._fixes:
                self._fixes[key] = asyncio.get_running_loop().run_in_executor(
                    self._repairs, self._proved_fixes, paper, buffer, result, self._present()
                )
            for fix, verdict in await asyncio.shield(self._fixes[key]):
                edit = lsp.TextEdit(lsp.Range(buffer.position(*fix.start), buffer.position(*fix.stop)), fix.new)
                action = lsp.CodeAction(
                    harmless(f"{fix.description} (the link is then {verdict})"),
                    lsp.CodeActionKind.QuickFix,
                    [_diagnostic(paper, result, sign)],
                    edit=lsp.WorkspaceEdit({uri: [edit]}),
                )
                # An edit for a text that has changed meanwhile could land anywhere.
                actions += [action] if self._present().edited.get(_file(uri)) == buffer.text else []
        return actions

    def _proved_fixes(
        self, paper: Snapshot, buffer: Buffer, result: StepResult, reach: Reach
    ) -> list[tuple[Fix, Verdict]]:
        step, candidates = result.step, []
        for fix in (each for each in paper.fixes(result) if each.file == step.file):
            moves = {(buffer.line_now(line) or -line) - line for line in range(fix.start[0], fix.stop[0] + 1)}
            if len(moves) == 1 and buffer.line_now(fix.start[0]):
                (by,) = moves
                start, stop = ((line + by, column) for line, column in (fix.start, fix.stop))
                candidates.append(replace(fix, start=start, stop=stop))
        sign = buffer.line_now(step.line) or 0, step.column or 0
        with suppress(Cancelled):
            return holding(paper.main, reach, sign, candidates, self._pools(lambda: self.is_over))
        return []

    def _links(self, uri: str, first: int, last: int) -> Iterator[tuple[Snapshot, Buffer, StepResult, lsp.Range]]:
        """Those with their signs on these lines of the editor."""
        file = _file(uri)
        for paper in (each for each in self._papers.values() if file in each.results):
            buffer = self._buffer(paper, file)
            for result in paper.results[file]:
                if (sign := buffer.sign(result.step.line, result.step.column)) and first <= sign.start.line <= last:
                    yield paper, buffer, result, sign

    def _publish(self, *files: str) -> None:
        """For every file that has a diagnostic or had one, and for these."""
        found: dict[str, list[lsp.Diagnostic]] = {file: [] for file in (*self._shown, *files)}
        for paper in self._papers.values():
            for file in {*paper.results, *paper.errors}:
                found.setdefault(file, []).extend(_diagnostics(paper, file, self._buffer(paper, file)))
        uris = self._uris()
        for file, diagnostics in found.items():
            if (diagnostics or file in self._shown or file in files) and (uri := uris.get(file) or from_fs_path(file)):
                self._server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, diagnostics))
        self._shown = {file for file, diagnostics in found.items() if diagnostics}

    def _uris(self) -> dict[str, str]:
        documents = self._server.workspace.text_documents.values()
        return {file: each.uri for each in documents if (file := _file(each.uri))}

    def _present(self) -> Reach:
        """With the text of the files that are open."""
        document = self._server.workspace.get_text_document
        return replace(self._reach, edited={file: as_read(document(uri).source) for file, uri in self._uris().items()})

    def _buffer(self, paper: Snapshot, file: str) -> Buffer:
        workspace, uri = self._server.workspace, self._uris().get(file)
        text = as_read(workspace.get_text_document(uri).source) if uri else paper.text(file)
        return Buffer(paper.text(file), text, workspace.position_codec)


class _Findings(Progress):
    """Passes on the findings of a long paper as they come."""

    def __init__(self, tell: Callable[[StepResult], object]) -> None:
        self._tell = tell
        self._is_long = False

    def start(self, steps: Sequence[Step]) -> None:
        self._is_long = is_long(steps)

    def advance(self, result: StepResult, given: str | None) -> None:
        if self._is_long and is_finding(result):
            self._tell(result)


def _file(uri: str) -> str:
    path = to_fs_path(uri)
    return os.path.realpath(path) if path else ""


def _diagnostics(paper: Snapshot, file: str, buffer: Buffer) -> Iterator[lsp.Diagnostic]:
    for error in paper.errors.get(file, ()):
        # One with no line, such as that there is nothing to check, is no fault in the text.
        if error.line and (line := buffer.sign(error.line, None)):
            yield lsp.Diagnostic(
                line, harmless(error.message), lsp.DiagnosticSeverity.Error, "unusable", source="rpsym"
            )
    for result in filter(is_finding, paper.results.get(file, ())):
        if sign := buffer.sign(result.step.line, result.step.column):
            yield _diagnostic(paper, result, sign)


def _diagnostic(paper: Snapshot, result: StepResult, sign: lsp.Range) -> lsp.Diagnostic:
    severity = lsp.DiagnosticSeverity.Warning if result.suspicion else lsp.DiagnosticSeverity.Error
    return lsp.Diagnostic(sign, _details(paper, result), severity, rule_of(result), source="rpsym")


def _details(paper: Snapshot, result: StepResult) -> str:
    return details(result, str(paper.main)).replace(f"{paper.main.parent}{os.sep}", "")
