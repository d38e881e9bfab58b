import os

import pytest
from support import Checkout


class Runbook(Checkout):
    """A checkout with shorthands for its one procedure, `job`."""

    @property
    def file(self):
        return self.root / ".memory" / "procedures" / "job.jsonl"

    def record(self, *steps, options=()):
        self.ok("procedure", "record", "job", *options, *(f"--step={step}" for step in steps))

    def add(self, command, *options):
        self.ok("procedure", "add-step", "job", command, *options)

    def replay(self, *options):
        return self.json("procedure", "replay", "job", *options)

    def outcome(self, *options):
        return self.replay(*options)["outcome"]

    def count(self, outcomes):
        for mark in outcomes:
            self.ok("procedure", "success" if mark == "+" else "failure", "job")

    def health(self, *keys):
        found = self.json("procedure", "health", "job")[0]
        return tuple(found[key] for key in keys or ("status", "successes", "runs", "enabled"))

    def has(self, name):
        return (self.root / name).exists()

    def script(self, name, body):
        self.write(name, f"#!/bin/sh\n{body}\n").chmod(0o755)

    def clone(self, name):
        return Runbook(super().clone(name).root)


@pytest.fixture
def book(project):
    return Runbook(project.root)


@pytest.fixture
def tools(home, monkeypatch):
    """A folder at the front of PATH."""
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return Runbook(home / "bin")
