"""A docworker client that needs only Python's standard library.

Usage: python3 client.py SOCKET INPUT.docx OUTPUT.pdf
"""

import json
import shutil
import socket
import struct
import sys
import time
import uuid
from collections.abc import Sequence
from typing import Any

Json = dict[str, Any]


class DocworkerError(Exception):
    def __init__(self, error: Json) -> None:
        super().__init__(f"{error['code']}: {error['message']}")
        self.code: str = error["code"]


def exchange(path: str, request: Json, fds: Sequence[int]) -> Json:
    """Send one frame and read one. A descriptor in the reply is put under "fd"."""
    body = json.dumps(request).encode()
    with socket.socket(socket.AF_UNIX) as conn:
        conn.connect(path)
        socket.send_fds(conn, [struct.pack("<I", len(body))], fds)
        conn.sendall(body)
        header, received, _, _ = socket.recv_fds(conn, 4, 1)
        length = int.from_bytes(header, "little")
        body = conn.makefile("rb").read(length)
    if len(header) < 4 or len(body) < length:
        raise ConnectionError("the service closed the connection")
    reply: Json = json.loads(body)
    if received:
        reply["fd"] = received[0]
    return reply


def call(path: str, command: str, fds: Sequence[int] = (), **fields: Any) -> Json:
    """Run one command. Resending is safe, because the mutation id stays the same."""
    request = {"version": 1, "id": "1", "command": command}
    request |= {"mutation_id": uuid.uuid4().hex} | fields
    for pause in (0.1, 0.5, 2, 5, None):
        try:
            reply = exchange(path, request, fds)
            if reply["ok"]:
                return reply
            if pause is None or not reply["error"]["retryable"]:
                break
        except (ConnectionError, FileNotFoundError):
            if pause is None:
                raise
        time.sleep(pause)
    raise DocworkerError(reply["error"])


def main(path: str, source: str, target: str) -> None:
    with open(source, "rb") as file:
        opened = call(path, "open", [file.fileno()], payload={"name": source})
    session = opened["session"]

    ops = [{"op": "append", "markdown": "**Approved** for release."}]
    call(path, "edit", session=session, payload={"ops": ops})
    print(call(path, "read", session=session)["result"]["content"])

    pdf = call(path, "export", session=session, payload={"format": "pdf"})
    with open(pdf["fd"], "rb") as exported, open(target, "wb") as file:
        shutil.copyfileobj(exported, file)
    call(path, "close", session=session)


if __name__ == "__main__":
    main(*sys.argv[1:])
