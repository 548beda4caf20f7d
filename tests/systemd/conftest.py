import pytest
from machine import TOP, Machine


@pytest.fixture(scope="module")
def machine():
    """A clean root, booted, with Alice and Bob who will join the group, and Eve who will not."""
    machine = Machine()
    try:
        machine.put(TOP / "tests/cases/every-story.docx", "contract.docx")
        machine.boot()
        machine.sh("for user in alice bob eve; do useradd --create-home $user; done")
        yield machine
    finally:
        machine.destroy()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.failed and "machine" in item.funcargs:
        journal = item.funcargs["machine"].run(
            "journalctl --output=short-precise | grep -Ev 'edit: ok|ran edit' | tail -n 60"
        )
        report.sections.append(("the root's journal", journal.stdout))
    return report
