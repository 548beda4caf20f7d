"""What a transport carries, and the rule for sending it again."""

import json
import random
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from ._errors import DocworkerError, own_error

Json = dict[str, Any]

# A frame starts with the length of its JSON.
HEADER_BYTES = 4
# These conditions pass by themselves. A full disk or a slow document does not.
PASSING = {"queue_full", "session_busy", "shutting_down", "unavailable"}
# These are given before the commit log is consulted.
BEFORE_THE_LOG = {"forbidden", "http_error", "quarantined", "unauthorized"}
# A service that has never answered gets this many seconds, as its address may be wrong.
FIRST_PATIENCE = 3.0


@dataclass
class Request:
    command: str
    payload: Json
    session: str | None = None
    mutation_id: str | None = None
    expected_revision: int | None = None
    file: bytes | Path | None = None
    gives_file: bool = False

    def sent_payload(self) -> Json:
        """Return the payload, which asks the service not to keep the file that it makes."""
        if not self.gives_file:
            return self.payload
        if self.command in ("compare", "join"):
            export = self.payload.get("export") or {"format": "docx"}
            return self.payload | {"export": export | {"keep": False}}
        return self.payload | {"keep": False}


@dataclass
class Reply:
    result: Json
    """With `session` and `revision`, if the command has them."""
    file: bytes = b""


def framed(message: Json) -> bytes:
    body = json.dumps(message, allow_nan=False).encode()
    return len(body).to_bytes(HEADER_BYTES, "little") + body


class NotSent(Exception):
    """No connection could be made."""


class Unanswered(Exception):
    """The request may have been carried out."""


class Transport(Protocol):
    def exchange(self, request: Request) -> Reply:
        """Make one attempt. Raises the two above, TimeoutError or DocworkerError."""

    def close(self) -> None: ...


class Sender:
    def __init__(self, transport: Transport, patience: float) -> None:
        self.transport = transport
        self.patience = patience
        self.has_connected = False

    def send(self, request: Request) -> Reply:
        # An earlier attempt may have committed. A later one's refusal, unless it is
        # final, then says nothing of the mutation.
        in_doubt = False
        first_failure, pause = None, 0.01
        while True:
            patience = self.patience
            try:
                reply = self.transport.exchange(request)
                self.has_connected = True
                return reply
            except NotSent as cause:
                error = own_error("unavailable", str(cause))
                if not self.has_connected:
                    patience = min(patience, FIRST_PATIENCE)
            except (Unanswered, TimeoutError) as cause:
                self.has_connected = True
                in_doubt = request.mutation_id is not None
                error = own_error("unavailable", f"no answer: {cause}")
                if isinstance(cause, TimeoutError):
                    error["code"], patience = "timeout", 0
            except DocworkerError as refusal:
                self.has_connected = True
                error = refusal.error
                in_doubt |= refusal.code == "outcome_unknown"
                is_final = not refusal.retryable and refusal.code not in BEFORE_THE_LOG
                if refusal.code not in PASSING and (is_final or not in_doubt):
                    raise DocworkerError(error, request.mutation_id) from None
            first_failure = first_failure or time.monotonic()
            if time.monotonic() - first_failure >= patience:
                break
            time.sleep(random.uniform(pause / 2, pause))
            pause = min(pause * 2, 1.0)
        if in_doubt:
            hint = f"send it again with the mutation id {request.mutation_id}"
            error = own_error("outcome_unknown", f"{error['message']}; {hint}")
        raise DocworkerError(error, request.mutation_id)
