"""The HTTP service's REST routes. A request's one file, and a reply's, follow a frame."""

import json
import os
import ssl
from http.client import (
    HTTPConnection,
    HTTPException,
    HTTPResponse,
    HTTPSConnection,
    IncompleteRead,
)
from urllib.parse import quote, urlencode, urlsplit

from ._errors import DocworkerError, own_error
from ._exchange import HEADER_BYTES, NotSent, Reply, Request, Unanswered, framed
from ._files import read
from ._routes import ROUTES

CONNECT_TIMEOUT = 10.0
JSON = "application/json"
FRAME = "application/vnd.docworker.frame"


class HttpTransport:
    def __init__(self, url: str, token: str, timeout: float | None) -> None:
        self.url = urlsplit(url)
        self.token = token.strip()
        self.timeout = timeout
        self.tls = ssl.create_default_context() if self.url.scheme == "https" else None
        # These are kept by process, since a fork must not speak on its parent's connections.
        self.idle: dict[int, list[HTTPConnection]] = {}

    def exchange(self, request: Request) -> Reply:
        method, target, body = self.locate(request)
        headers = {
            "Authorization": f"Bearer {self.token}".encode(),
            "Accept": f"{FRAME}, {JSON}".encode(),
            "Content-Type": (JSON if request.file is None else FRAME).encode(),
            "Content-Length": b"%d" % sum(map(len, body)),
        }
        if request.mutation_id is not None:
            headers["Idempotency-Key"] = f'"{request.mutation_id}"'.encode()
        if request.expected_revision is not None:
            headers["If-Match"] = f'"{request.expected_revision}"'.encode()
        connection = self.connect()
        try:
            connection.request(method, target, body, headers)
            response = connection.getresponse()
            content, file = receive(response)
        except (OSError, HTTPException) as cause:
            # The others have been idle for longer, so they are likely closed too.
            connection.close()
            self.close()
            if isinstance(cause, TimeoutError):
                raise
            raise Unanswered(cause) from cause
        if not response.will_close:
            self.idle.setdefault(os.getpid(), []).append(connection)
        return reply_of(response.status, response.reason, content, file)

    def locate(self, request: Request) -> tuple[str, str, list[bytes]]:
        """Return the method, the target and the pieces of the body."""
        name = request.command
        if name == "compare" and request.session is not None:
            name = "compare_session"
        if name not in ROUTES:
            raise ValueError(f"`{name}` is served only on the socket")
        method, path = ROUTES[name]
        session = quote(request.session or "", safe="")
        target = self.url.path.rstrip("/") + path.format(session=session)
        payload = request.sent_payload()
        if method != "POST":
            query = {
                key: value if isinstance(value, str) else json.dumps(value)
                for key, value in payload.items()
                if value is not None
            }
            return method, f"{target}?{urlencode(query)}".rstrip("?"), []
        if request.file is not None:
            return method, target, [framed(payload), read(request.file)]
        return method, target, [json.dumps(payload, allow_nan=False).encode()]

    def connect(self) -> HTTPConnection:
        try:
            return self.idle[os.getpid()].pop()
        except LookupError:
            pass
        host = self.url.netloc
        connection = (
            HTTPSConnection(host, timeout=CONNECT_TIMEOUT, context=self.tls)
            if self.tls
            else HTTPConnection(host, timeout=CONNECT_TIMEOUT)
        )
        try:
            connection.connect()
        except OSError as cause:
            raise NotSent(f"cannot reach {host}: {cause}") from cause
        connection.sock.settimeout(self.timeout)
        return connection

    def close(self) -> None:
        for connection in self.idle.pop(os.getpid(), []):
            connection.close()


def receive(response: HTTPResponse) -> tuple[bytes, bytes]:
    """Return its JSON and its file."""
    if response.getheader("Content-Type") != FRAME:
        return response.read(), b""
    length = int.from_bytes(response.read(HEADER_BYTES), "little")
    content, file = response.read(length), response.read()
    if not content or len(content) < length:
        raise IncompleteRead(content)
    return content, file


def reply_of(status: int, reason: str, content: bytes, file: bytes) -> Reply:
    try:
        body = json.loads(content)
    except ValueError:
        body = None
    if isinstance(body, dict) and status < 300:
        return Reply(body, file)
    error = body.get("error") if isinstance(body, dict) else None
    if isinstance(error, dict) and "retryable" in error:
        raise DocworkerError(body["error"])
    # A proxy has answered. With a 5xx, it may have passed the request on.
    message = f"HTTP {status} {reason}, which is not docworker's answer"
    if status >= 500:
        raise Unanswered(message)
    code = {413: "too_large", 429: "queue_full"}.get(status, "http_error")
    raise DocworkerError(own_error(code, message, retryable=status == 429))
