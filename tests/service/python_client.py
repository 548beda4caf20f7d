"""The installed package against a real service, over the socket and over HTTP."""

import io
import os
import pickle
import socket
import subprocess
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path
from unittest import mock
from urllib.parse import urlsplit

from docworker_client import Client, DocworkerError, RecordsFailed

CASES = Path(os.environ["CASES"])
SOCKET, URL = os.environ["DOCWORKER_SOCKET"], os.environ["DOCWORKER_URL"]


def append(text):
    return [{"op": "append", "markdown": text}]


class Relay:
    """Passes connections on to the service, and loses the next `losses` replies."""

    def __init__(self, family, own, service):
        self.losses = 0
        self.listener = socket.socket(family)
        self.listener.bind(own)
        self.listener.listen()
        threading.Thread(target=self.serve, args=(family, service), daemon=True).start()

    def serve(self, family, service):
        while True:
            near, far = self.listener.accept()[0], socket.socket(family)
            far.connect(service)
            for ends in [(near, far, False), (far, near, True)]:
                threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, source, target, is_reply):
        while piece := source.recv(65536):
            if is_reply and self.losses:
                self.losses -= 1
                break
            target.sendall(piece)
        target.shutdown(socket.SHUT_WR)


class Promises:
    """What holds for each transport."""

    def setUp(self):
        self.client = self.enterContext(Client(self.address))

    def fails(self, code, call, *arguments, **keywords):
        with self.assertRaises(DocworkerError) as caught:
            call(*arguments, **keywords)
        self.assertEqual(caught.exception.code, code, caught.exception)
        return caught.exception

    def test_a_session_from_start_to_end(self):
        with self.client.open(CASES / "encrypted.docx", password="sesame") as session:
            self.assertEqual(session.edit(ops=append("Zoë & 12"))["revision"], 2)
            self.assertEqual(session.find(text="ë & \\d+", regex=True)["total"], 1)
            first = session.read(format="text", max_chars=1)
            rest = session.read(format="text", from_=first["next"])
            self.assertEqual(rest["content"].strip(), "Zoë & 12")
            self.assertEqual(session.export(format="pdf").page_count, 1)
            self.assertEqual(session.revert(revision=1)["revision"], 3)
            self.assertEqual(len(session.history()["revisions"]), 3)
            listed = {it["session"]: it["name"] for it in self.client.sessions()}
            self.assertEqual(listed[session.id], "encrypted.docx")
        self.fails("not_found", self.client.session(session.id).read)
        self.fails("not_found", self.client.session("../sessions").read)

    def test_files_come_as_paths_bytes_or_streams(self):
        path = CASES / "minimal.docx"
        for source in [
            path,
            str(path),
            path.read_bytes(),
            io.BytesIO(path.read_bytes()),
        ]:
            self.client.convert(source, format="text").save("out.txt")
            self.assertEqual(
                Path("out.txt").read_text().strip(), "One plain paragraph."
            )
        with self.client.create(markdown="New", reference=path) as session:
            pdf = session.export(format="pdf").content
        self.assertEqual(self.client.join_pdfs([pdf, pdf], title="Twice").page_count, 2)
        self.fails("invalid_document", self.client.create, reference=b"PK\x03\x04")
        self.fails("too_large", self.client.convert, bytes(8 << 20), format="pdf")
        self.fails("too_large", self.client.create, markdown="x" * (8 << 20))

    def test_a_merge_that_lacks_a_record_is_no_success(self):
        template = b"Dear {{ name }}"
        self.assertEqual(self.client.inspect(template)["fields"][0]["name"], "name")
        with self.assertRaises(RecordsFailed) as caught:
            self.client.merge(template, data=[{"name": "Ada"}, {}], format="text")
        failed = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual(
            (failed.failures[0]["index"], failed.file.content.strip()), (1, b"Dear Ada")
        )

    def test_versions_are_compared_and_joined(self):
        old, new = b"Pay in 30 days.", b"Pay in 60 days."
        with self.client.open(old) as session:
            session.edit(ops=[{"op": "replace", "find": "30", "with": "60"}])
            for redline in [
                self.client.compare(old, new, list=True),
                session.compare(1, list=True, export={"format": "docx"}),
                session.compare(old, list=True),
            ]:
                self.assertEqual(
                    [(it["old"], it["new"]) for it in redline.differences],
                    [("30", "60")],
                )
                self.assertTrue(redline.content.startswith(b"PK"))
        joined = self.client.join([old, new], export={"format": "text"})
        self.assertEqual(joined.content.count(b"Pay"), 2)

    def test_errors_have_their_fields(self):
        with self.client.create() as session:
            missing = self.fails(
                "no_match", session.edit, ops=[{"op": "delete", "find": "x"}]
            )
            self.assertEqual(missing.path, "ops[0].find")
            self.fails(
                "revision_conflict", session.edit, ops=append("x"), expected_revision=7
            )
            for _ in range(2):
                self.assertEqual(
                    session.edit(ops=append("x"), mutation_id='"ü"')["revision"], 2
                )
            self.assertEqual(session.history()["revisions"][0]["mutation_id"], '"ü"')

    def test_a_lost_reply_is_asked_for_again(self):
        relay, address = self.relay()
        with Client(address) as client, client.create() as session:
            relay.losses = 2
            self.assertEqual(session.edit(ops=append("Once"))["revision"], 2)
            self.assertEqual(relay.losses, 0)

            relay.losses = 1
            hasty = Client(address, patience=0).session(session.id)
            doubt = self.fails("outcome_unknown", hasty.edit, ops=append("Twice"))
            again = session.edit(ops=append("Twice"), mutation_id=doubt.mutation_id)
            self.assertEqual(again["revision"], 3)
            self.assertEqual(session.read()["content"].split(), ["Once", "Twice"])

    def test_threads_share_a_client(self):
        with self.client.create() as session, ThreadPoolExecutor(4) as pool:
            replies = pool.map(lambda n: session.edit(ops=append(f"x{n}")), range(12))
            self.assertEqual(
                sorted(it["revision"] for it in replies), list(range(2, 14))
            )


class Socket(Promises, unittest.TestCase):
    address = SOCKET

    def relay(self):
        return Relay(socket.AF_UNIX, "relay.sock", SOCKET), "relay.sock"

    def test_a_wrong_address_is_named(self):
        error = self.fails("unavailable", Client("none.sock", patience=0).create)
        self.assertIn("none.sock", str(error))

    def test_the_users_own_service_is_started(self):
        program = os.environ["DOCWORKER"]
        own = {
            "XDG_STATE_HOME": os.path.abspath("own"),
            "PATH": os.path.dirname(program),
        }
        installed = mock.patch(
            "docworker_client._socket.system_is_installed", lambda: False
        )
        with mock.patch.dict(os.environ, own, clear=True), installed:
            try:
                self.assertIn("own/docworker", Client().call("status")["state_dir"])
            finally:
                subprocess.run([program, "stop"], check=True)

    def test_type_checkers_are_told_to_read_it(self):
        self.assertTrue(files("docworker_client").joinpath("py.typed").is_file())


class Http(Promises, unittest.TestCase):
    address = URL

    def relay(self):
        relay = Relay(
            socket.AF_INET, ("127.0.0.1", 0), ("127.0.0.1", urlsplit(URL).port)
        )
        return relay, f"http://127.0.0.1:{relay.listener.getsockname()[1]}"

    def test_a_wrong_token_is_refused_even_under_a_large_file(self):
        stranger = Client(URL, token="wrong")
        self.fails("unauthorized", stranger.convert, bytes(16 << 20), format="pdf")


unittest.main()
