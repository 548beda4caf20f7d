"""The benchmark's scenarios that need systemd and two users: measure.py EXECUTABLE

Prints a JSON list of [scenario, subject, run], as `tests/bench/suite/fleet.rs` reads it.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import greed
from load import Load
from machine import CLEAN_ROOT, ENVIRONMENT, RELEASE, ROUTER, TOP, booted, wait_for

SECONDS = 20
STARTS = 20
FONTS = ("fonts-crosextra-caladea", "fonts-crosextra-carlito", "fonts-liberation")
# Thirty pages are converted as fast as a client starts, so they would never fill the queue.
FLOOD = (greed.FLOOD[0], "docworker convert /srv/long.docx /dev/null --format pdf")


def install(machine, executable):
    """By the packages' own rule, but with the executable that is being measured."""
    machine.require(*FONTS)
    with tempfile.TemporaryDirectory() as target:
        Path(target, "dist").mkdir()
        Path(target, "dist/docworker").symlink_to(executable)
        subprocess.run(
            ["packaging/install", machine.root, "/usr/lib/systemd"],
            cwd=TOP,
            env=os.environ | {"CARGO_TARGET_DIR": target},
            check=True,
        )
    machine.sh(
        "systemd-sysusers; usermod -aG docworker alice; usermod -aG docworker bob;"
        "systemctl daemon-reload; systemctl start docworker"
    )


def first_edits(machine, units):
    """From a client that is already running, to a fleet whose `units` have been stopped."""
    session = machine.sh("docworker open /srv/pages.docx", "alice")
    ops = [{"op": "append", "markdown": "Total: **12**"}]
    edit = json.dumps({"command": "edit", "session": session, "payload": {"ops": ops}})
    times, failures = [], 0
    for _ in range(STARTS):
        machine.sh(f"docworker health; systemctl stop {units}")
        wait_for("no worker", lambda: not machine.pids("docworker systemd worker"))
        with subprocess.Popen(
            machine.command("exec docworker call", "alice"),
            env=ENVIRONMENT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as client:
            # The client answers this by itself, and so shows that it has started.
            print("{}", file=client.stdin, flush=True)
            client.stdout.readline()
            start = time.perf_counter()
            print(edit, file=client.stdin, flush=True)
            if json.loads(client.stdout.readline())["ok"]:
                times.append((time.perf_counter() - start) * 1000)
            else:
                failures += 1
    return {"milliseconds": times, "failures": failures, "seconds": sum(times) / 1000}


def edits_beside_greed(machine, settings):
    machine.configure(settings)
    machine.sh("systemctl daemon-reload; systemctl restart docworker")
    refusals = {"queue_full", "timeout", "worker_died"}
    with (
        greed.Greed(machine, FLOOD, greed.ABANDON),
        Load(machine, resend=refusals, writers=1, pause=0.02) as load,
    ):
        (writer,) = load.writers
        warm_up = len(writer.milliseconds)
        time.sleep(SECONDS)
        times = writer.milliseconds[warm_up:]
    return {
        "milliseconds": times,
        "failures": writer.errors.total(),
        "seconds": SECONDS,
    }


def main():
    make_root = [TOP / "tests/systemd/make-root", CLEAN_ROOT, RELEASE]
    subprocess.run(make_root, check=True, stdout=sys.stderr)
    with booted() as machine:
        install(machine, Path(sys.argv[1]).resolve())
        greed.prepare(machine)
        (machine.root / "srv/long.md").write_text(f"{greed.CLAUSE * 10}\n\n" * 1500)
        machine.sh("cd /srv; docworker convert long.md long.docx; chmod 644 long.docx")
        first = "First edit of 30 pages, under systemd"
        beside = "Append beside a greedy user, under systemd"
        interactive = "workers = 3\ninteractive-workers = 1"
        rows = [
            (first, "no process", first_edits(machine, ROUTER)),
            (
                first,
                "router but no worker",
                first_edits(machine, "'docworker@*.service'"),
            ),
            (beside, "default settings", edits_beside_greed(machine, "")),
            (beside, "an interactive worker", edits_beside_greed(machine, interactive)),
        ]
    json.dump(rows, sys.stdout)


if __name__ == "__main__":
    main()
