"""Runs the generic scenarios of MCP's conformance suite: conformance.py PORT TOKEN

The others need tools, prompts and resources that only the suite's own server has. The suite cannot
send a token, so it talks through a proxy that adds one and changes nothing else.
"""

import http.client
import json
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT, TOKEN = int(sys.argv[1]), sys.argv[2]
SCENARIOS = {
    "2025-11-25": [
        "server-initialize",
        "ping",
        "tools-list",
        "dns-rebinding-protection",
    ],
    "2026-07-28": [
        "server-stateless",
        "tools-list",
        "caching",
        "http-header-validation",
        "server-sse-multiple-streams",
        "dns-rebinding-protection",
    ],
}
# Checks within those that call the suite's own tools, or list prompts and resources.
NOT_GENERIC = {
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
    "sep-2549-prompts-list-caching-hints",
    "sep-2549-resources-list-caching-hints",
    "sep-2549-resources-templates-list-caching-hints",
}


class Proxy(BaseHTTPRequestHandler):
    def forward(self):
        upstream = http.client.HTTPConnection("127.0.0.1", PORT)
        upstream.putrequest(
            self.command, self.path, skip_host=True, skip_accept_encoding=True
        )
        for name, value in [
            *self.headers.items(),
            ("Authorization", f"Bearer {TOKEN}"),
        ]:
            upstream.putheader(name, value)
        upstream.endheaders(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        response = upstream.getresponse()
        self.send_response_only(response.status)
        for name, value in response.getheaders():
            if name.lower() != "transfer-encoding":
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.read())

    do_GET = do_POST = do_DELETE = forward


proxy = ThreadingHTTPServer(("127.0.0.1", 0), Proxy)
threading.Thread(target=proxy.serve_forever, daemon=True).start()
url = f"http://127.0.0.1:{proxy.server_port}/mcp"
for revision, scenarios in SCENARIOS.items():
    for scenario in scenarios:
        with tempfile.TemporaryDirectory() as results:
            subprocess.run(
                ["conformance", "server", "--url", url, "--output-dir", results]
                + ["--scenario", scenario, "--spec-version", revision],
                stdout=subprocess.DEVNULL,
                check=False,
            )
            (report,) = Path(results).rglob("checks.json")
            checks = json.loads(report.read_text())
        assert any(check["status"] == "SUCCESS" for check in checks), scenario
        for check in checks:
            passed = check["status"] not in ("FAILURE", "WARNING")
            assert passed or check["id"] in NOT_GENERIC, (revision, scenario, check)
