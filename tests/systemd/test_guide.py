"""The server guide, followed to the letter on a clean root."""

import re

from machine import TOP, booted, package, wait_for

DOCS = "/usr/share/doc/docworker"


def steps(page):
    """Each block of commands, with the output that the page shows for it, or an empty text."""
    return re.findall(r"```sh\n(.*?)```(?:\s*```text\n(.*?)```)?", page, re.DOTALL)


def prepare(machine):
    """Gives Alice sudo and the built package, and has apt ask nothing and need no network."""
    machine.require("sudo")
    deb = machine.put(package("deb"))
    machine.download(deb, "curl")
    machine.sh(
        "echo 'alice ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/alice;"
        """echo 'APT { Get::Assume-Yes "1"; Install-Recommends "0"; };' > /etc/apt/apt.conf.d/test"""
    )
    machine.sh(f"mkdir -p target/packages; cp {deb} target/packages", "alice")


def follow(machine, blocks):
    """Each block gets a new login, as the guide asks for after a change of groups."""
    for commands, shown in blocks:
        printed = machine.sh(commands, "alice")
        if shown:
            assert printed == shown.strip(), commands


def test_the_server_guide_works_to_the_letter():
    (build, _), *rest = steps((TOP / "docs/guides/server.md").read_text())
    # The first step has been taken on the host, which has the compiler.
    assert build in (TOP / "tests/systemd/run").read_text()
    with booted() as machine:
        prepare(machine)
        follow(machine, rest)

        for pdf in ("hello.pdf", "/srv/documents/out/hello.pdf"):
            assert machine.sh(f"head -c 5 {pdf}", "alice") == "%PDF-"
        wait_for("done/", (machine.root / "srv/documents/in/done/hello.docx").exists)
        wait_for("four workers", lambda: len(machine.status()["workers"]) == 4)
        assert machine.sh("head -c 2 /var/backups/docworker.zip") == "PK"

        # The other guides, as the package installs them, against the system service.
        for guide in ("convert", "merge", "edit", "agent"):
            blocks = steps(machine.sh(f"cat {DOCS}/guides/{guide}.md"))
            script = "".join(commands for commands, _ in blocks)
            printed = machine.sh(
                f"mkdir {guide}; cd {guide}; exec 2>&1\n{script}", "alice"
            )
            for _, shown in blocks:
                assert re.search(re.escape(shown.strip()).replace("…", ".*"), printed)
        assert not (machine.root / "home/alice/.local").exists()
