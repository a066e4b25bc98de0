"""A test case with a user's home folder of its own."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from mesa import Variables, environment

STORE = ".cache/shadercache"


class InNewHome(unittest.TestCase):
    def setUp(self) -> None:
        self.move_to_new_home()

    def move_to_new_home(self) -> None:
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def launch(self, command: list[str], variables: Variables) -> subprocess.CompletedProcess[str]:
        variables = environment(self.home) | variables
        done = subprocess.run(command, env=variables, cwd=self.home, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done

    def shadercache(self, *arguments: str, store: str = STORE) -> Any:
        return json.loads(self.launch(["shadercache", "--json", "--dir", store, *arguments], {}).stdout)

    def hits_and_misses(self, command: list[str], variables: Variables, store: str = STORE) -> tuple[int, int]:
        """What one launch adds to the store's counts."""
        before = self.shadercache("inspect", store=store)
        self.launch(command, variables)
        after = self.shadercache("inspect", store=store)
        return after["hits"] - before["hits"], after["misses"] - before["misses"]

    def folders(self, root: str = ".cache") -> list[str]:
        return sorted(folder.name for folder in (self.home / root).glob("*"))
