"""The router's Unix socket. Files travel as descriptors."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

from ._errors import DocworkerError
from ._exchange import HEADER_BYTES, NotSent, Reply, Request, Unanswered, framed

SYSTEM_SOCKET = Path("/run/docworker/router.sock")
UNIT_FOLDERS = ("/usr/lib/systemd/system", "/lib/systemd/system", "/etc/systemd/system")


class SocketTransport:
    """Each request has a connection of its own, so threads and forks share nothing."""

    def __init__(self, path: str | None, timeout: float | None) -> None:
        path = path or os.environ.get("DOCWORKER_SOCKET")
        self.is_own = not path and not system_is_installed()
        self.path = path or str(own_socket() if self.is_own else SYSTEM_SOCKET)
        self.timeout = timeout

    def exchange(self, request: Request) -> Reply:
        fields = {
            "version": 1,
            "id": "python",
            "command": request.command,
            "payload": request.sent_payload(),
            "session": request.session,
            "mutation_id": request.mutation_id,
            "expected_revision": request.expected_revision,
        }
        frame = memoryview(framed(fields))
        with ExitStack() as stack:
            attached = []
            if isinstance(request.file, Path):
                attached.append(stack.enter_context(request.file.open("rb")).fileno())
            elif request.file is not None:
                copy = stack.enter_context(open(os.memfd_create("input"), "wb"))
                copy.write(request.file)
                copy.flush()
                attached.append(copy.fileno())
            connection = stack.enter_context(self.connect())
            try:
                # The router may refuse a frame that it has not read, and say why.
                with suppress(BrokenPipeError):
                    sent = socket.send_fds(connection, [frame], attached)
                    if sent < len(frame):
                        connection.sendall(frame[sent:])
                first, received, _, _ = socket.recv_fds(connection, 1, 1)
                files = [stack.enter_context(open(fd, "rb")) for fd in received]
                rest = stack.enter_context(connection.makefile("rb"))
                length = int.from_bytes(first + rest.read(HEADER_BYTES - 1), "little")
                body = rest.read(length)
            except ConnectionError as cause:
                raise Unanswered(cause) from cause
            if not body or len(body) < length:
                raise Unanswered("the service closed the connection")
            reply = json.loads(body)
            if not reply["ok"]:
                raise DocworkerError(reply["error"])
            place = {key: reply[key] for key in ("session", "revision") if key in reply}
            return Reply(place | reply["result"], files[0].read() if files else b"")

    def connect(self) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.settimeout(self.timeout)
            connection.connect(self.path)
        except OSError as cause:
            connection.close()
            advice = self.start_own() if self.is_own else ""
            raise NotSent(f"cannot reach {self.path}: {cause}{advice}") from cause
        return connection

    def start_own(self) -> str:
        """Any command starts the user's own service. Return why it could not."""
        program = shutil.which("docworker")
        if program is None:
            return "; docworker is not in the PATH"
        command = [program, "--user", "list"]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        return f"; {ran.stderr.strip()}" if ran.returncode else ""

    def close(self) -> None:
        pass


def system_is_installed() -> bool:
    """A service that is down is never passed over, since the next has other sessions."""
    units = (Path(folder, "docworker-router.socket") for folder in UNIT_FOLDERS)
    return os.path.exists(SYSTEM_SOCKET) or any(unit.exists() for unit in units)


def own_socket() -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    state = state if state.is_absolute() else Path.home() / ".local/state"
    return state / "docworker/router.sock"
