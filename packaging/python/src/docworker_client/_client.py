"""The client and its sessions. A method's keywords are its command's payload."""

import os
import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self, Unpack, cast

from . import types
from ._errors import RecordsFailed
from ._exchange import Json, Reply, Request, Sender, Transport
from ._files import File, Source, inline, take
from ._http import HttpTransport
from ._socket import SocketTransport


class Client:
    """A way to one docworker service. Threads may share it.

    `address` is a URL or the path of a socket. By default it is found as the command
    line finds it. `token` is for a URL, and by default `DOCWORKER_TOKEN`. `patience` is
    how many seconds a restart or a full queue is waited out, and `timeout` how many a
    reply may take.
    """

    def __init__(
        self,
        address: str | os.PathLike[str] | None = None,
        *,
        token: str | None = None,
        patience: float = 60,
        timeout: float | None = 600,
    ) -> None:
        address = None if address is None else os.fspath(address)
        transport: Transport
        if address and address.startswith(("http://", "https://")):
            token = token or os.environ.get("DOCWORKER_TOKEN")
            if not token:
                raise ValueError("a URL needs `token`, or DOCWORKER_TOKEN")
            transport = HttpTransport(address, token, timeout)
        elif token:
            raise ValueError(
                "`token` is for an address that starts with http:// or https://"
            )
        else:
            transport = SocketTransport(address, timeout)
        self._sender = Sender(transport, patience)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the idle connections. The sessions stay."""
        self._sender.transport.close()

    def create(
        self,
        *,
        reference: Source | None = None,
        mutation_id: str | None = None,
        **payload: Unpack[types.CreateRequest],
    ) -> "Session":
        """Start a session with a new document, in the styles of `reference`."""
        file = None if reference is None else take(reference)[1]
        return self._start(Request("create", dict(payload), file=file), mutation_id)

    def open(
        self,
        file: Source,
        *,
        mutation_id: str | None = None,
        **payload: Unpack[types.OpenRequest],
    ) -> "Session":
        """Start a session with a copy of a file."""
        return self._start(about_file("open", file, payload), mutation_id)

    def session(self, session_id: str) -> "Session":
        """Go on with a session that was started earlier."""
        return Session(self, session_id)

    def sessions(self) -> Iterator[types.Listed]:
        """List your open sessions."""
        page = self.call("list")
        yield from page["sessions"]
        while page.get("next"):
            page = self.call("list", after=page["next"])
            yield from page["sessions"]

    def convert(self, file: Source, **payload: Unpack[types.ConvertRequest]) -> File:
        """Convert a file, with no session."""
        return self._make(about_file("convert", file, payload))

    def merge(self, template: Source, **payload: Unpack[types.MergeRequest]) -> File:
        """Fill a template with one record, or with a list of them."""
        return self._make(about_file("merge", template, payload))

    def inspect(
        self, template: Source, **payload: Unpack[types.InspectRequest]
    ) -> types.InspectReply:
        """List the data that a template needs, and its mistakes."""
        reply = self._sender.send(about_file("inspect", template, payload))
        return cast(types.InspectReply, reply.result)

    def join_pdfs(
        self, files: Sequence[Source], **payload: Unpack[types.JoinPdfsRequest]
    ) -> File:
        """Make one PDF of several."""
        return self._make(
            Request("join_pdfs", {**payload, "files": [*map(inline, files)]})
        )

    def join(
        self, files: Sequence[Source], **payload: Unpack[types.JoinRequest]
    ) -> File:
        """Make one document of several, each with its own look."""
        return self._make(
            Request("join", {**payload, "documents": [*map(inline, files)]})
        )

    def compare(
        self, old: Source, new: Source, **payload: Unpack[types.CompareRequest]
    ) -> File:
        """Write a redline: the new version, with tracked changes from the old."""
        return self._make(
            Request("compare", {**payload, "old": inline(old), "new": inline(new)})
        )

    def call(self, command: str, /, **payload: Any) -> Json:
        """Run a command that has no session and no file, such as `status`."""
        return self._sender.send(Request(command, payload)).result

    def _mutate(self, request: Request, mutation_id: str | None) -> Reply:
        request.mutation_id = uuid.uuid4().hex if mutation_id is None else mutation_id
        return self._sender.send(request)

    def _start(self, request: Request, mutation_id: str | None) -> "Session":
        result = self._mutate(request, mutation_id).result
        return Session(self, result["session"], result.get("warnings", []))

    def _make(self, request: Request) -> File:
        request.gives_file = True
        reply = self._sender.send(request)
        about = reply.result
        file = File(
            reply.file,
            about["format"],
            about["warnings"],
            about.get("page_count"),
            about.get("differences"),
        )
        if about.get("failures"):
            raise RecordsFailed(about["failures"], file)
        return file


class Session:
    """A document that the service keeps until it is closed, as `with` does at its end."""

    def __init__(
        self, client: Client, session_id: str, warnings: Sequence[str] = ()
    ) -> None:
        self._client = client
        self._is_closed = False
        self.id = session_id
        self.warnings = list(warnings)
        """What the opened file had and the document lacks."""

    def __repr__(self) -> str:
        return f"Session({self.id!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._is_closed:
            self.close()

    def read(
        self,
        *,
        from_: str | None = None,
        expected_revision: int | None = None,
        **payload: Unpack[types.ReadRequest],
    ) -> types.ReadReply:
        """Read the document, a part of it, or a listing. `from_` is the last `next`."""
        if from_ is not None:
            payload["from"] = from_
        return cast(types.ReadReply, self._look("read", payload, expected_revision))

    def find(
        self,
        *,
        expected_revision: int | None = None,
        **payload: Unpack[types.FindRequest],
    ) -> types.FindReply:
        """Show where a text occurs."""
        return cast(types.FindReply, self._look("find", payload, expected_revision))

    def history(self) -> types.HistoryReply:
        """List the latest revisions."""
        return cast(types.HistoryReply, self._look("history", {}, None))

    def edit(
        self,
        *,
        mutation_id: str | None = None,
        expected_revision: int | None = None,
        **payload: Unpack[types.EditRequest],
    ) -> types.EditReply:
        """Apply every operation, or none."""
        request = self._request("edit", payload, expected_revision)
        return cast(types.EditReply, self._client._mutate(request, mutation_id).result)

    def revert(
        self,
        *,
        mutation_id: str | None = None,
        expected_revision: int | None = None,
        **payload: Unpack[types.RevertRequest],
    ) -> types.RevertReply:
        """Make a new revision that equals an earlier one."""
        request = self._request("revert", payload, expected_revision)
        return cast(
            types.RevertReply, self._client._mutate(request, mutation_id).result
        )

    def export(
        self,
        *,
        expected_revision: int | None = None,
        **payload: Unpack[types.ExportRequest],
    ) -> File:
        """Write the document as a file."""
        return self._client._make(self._request("export", payload, expected_revision))

    def compare(
        self,
        old: Source | int | None = None,
        new: Source | int | None = None,
        **payload: Unpack[types.CompareRequest],
    ) -> File:
        """Write a redline. A version is a file, a revision, or by default the document."""
        versions = {
            side: {"revision": version} if isinstance(version, int) else inline(version)
            for side, version in [("old", old), ("new", new)]
            if version is not None
        }
        return self._client._make(
            self._request("compare", {**payload, **versions}, None)
        )

    def close(
        self, *, mutation_id: str | None = None, expected_revision: int | None = None
    ) -> None:
        """End the session, and delete its document."""
        self._client._mutate(self._request("close", {}, expected_revision), mutation_id)
        self._is_closed = True

    def _request(
        self, command: str, payload: Mapping[str, Any], revision: int | None
    ) -> Request:
        return Request(command, dict(payload), self.id, expected_revision=revision)

    def _look(
        self, command: str, payload: Mapping[str, Any], revision: int | None
    ) -> Json:
        return self._client._sender.send(
            self._request(command, payload, revision)
        ).result


def about_file(command: str, source: Source, payload: Mapping[str, Any]) -> Request:
    name, content = take(source)
    return Request(command, {"name": name, **payload}, file=content)
