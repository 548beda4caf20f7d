"""The official client reviews a contract, over each transport: agent.py PORT TOKEN DOCWORKER

It runs in a test service's folder, whose fault points kill the workers.
"""

import asyncio
import base64
import json
import subprocess
import sys
from pathlib import Path

import httpx2
from mcp.client.streamable_http import streamable_http_client

from mcp import Client, StdioServerParameters

PORT, TOKEN, DOCWORKER = sys.argv[1:]
URL = f"http://127.0.0.1:{PORT}"
ROUTER = ["--socket", "router.sock"]
CONTRACT = b"# Fees\n\nPayment is due in 60 days.\n\n# Term\n\nOne year.\n"
# How the client connects, and the revision that it then speaks.
MODES = {"auto": "2026-07-28", "legacy": "2025-11-25"}


def kill_next_worker_at(point):
    Path(f"faults/{point}@1").write_text("kill once")


async def review(client, file, output):
    """Returns the result of exporting the PDF."""

    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    session = (await call("open", file=file))["session"]
    outline = (await call("read", session=session, format="outline"))["content"]
    assert [heading["text"] for heading in outline] == ["Fees", "Term"]

    # It adds to the text that it finds, so a second application would show.
    change = {
        "session": session,
        "mutation_id": "extend",
        "expected_revision": 1,
        "track": {"author": "Legal"},
        "ops": [{"op": "replace", "find": "60 days", "with": "60 days net"}],
    }
    kill_next_worker_at("reply")
    assert await call("edit", **change) == await call("edit", **change)

    comment = {"op": "comment", "section": outline[1]["id"], "text": "Too short?"}
    note = {"session": session, "mutation_id": "note", "ops": [comment]}
    kill_next_worker_at("commit")
    died = await client.call_tool("edit", note)
    error = json.loads(died.content[0].text)["error"]
    assert died.is_error and error["code"] == "worker_died"
    assert "same mutation_id" in error["next"]
    assert (await call("edit", **note))["revision"] == 3

    markup = (await call("read", session=session, view="markup"))["content"]
    assert markup.count("{++") == markup.count("net") == 1, markup
    assert markup.count("Too short?") == 1, markup
    _, page = (await client.call_tool("preview", {"session": session})).content
    assert base64.b64decode(page.data).startswith(b"\x89PNG")
    pdf = await call("export", session=session, format="pdf", **output)

    # The client checks each result against its tool's schema.
    assert (await call("find", session=session, text="net"))["total"] == 1
    await call("revert", session=session, mutation_id="undo", revision=1)
    assert len((await call("history", session=session))["revisions"]) == 4
    assert len((await call("list"))["sessions"]) >= 1
    await call("close", session=session)
    return pdf


def check(pdf):
    text = subprocess.check_output(["pdftotext", "-", "-"], input=pdf).decode()
    assert "Payment is due in 60 days net." in text and "Too short" not in text


async def main():
    stdio = StdioServerParameters(command=DOCWORKER, args=["mcp", *ROUTER])
    headers = {"Authorization": f"Bearer {TOKEN}"}
    for mode, revision in MODES.items():
        async with Client(stdio, mode=mode) as client:
            assert client.protocol_version == revision
            pdf = await review(client, "contract.docx", {"output": f"{mode}.pdf"})
            check(Path(pdf["path"]).read_bytes())

        async with httpx2.AsyncClient(
            headers=headers, timeout=60, trust_env=False
        ) as http:
            form = {"file": ("contract.docx", Path("contract.docx").read_bytes())}
            upload = (await http.post(f"{URL}/uploads", files=form)).json()["upload"]
            transport = streamable_http_client(f"{URL}/mcp", http_client=http)
            async with Client(transport, mode=mode) as client:
                assert client.protocol_version == revision
                pdf = await review(client, {"upload": upload}, {})
            check((await http.get(pdf["url"])).content)


convert = [DOCWORKER, "convert", "--from-markdown", "-", "contract.docx", *ROUTER]
subprocess.run(convert, input=CONTRACT, check=True)
asyncio.run(main())
