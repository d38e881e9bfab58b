"""Put the tables' JSON cache into the wheel, so that a read-only installation is as fast as any."""

import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class TableCacheHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        sys.path.insert(0, self.root)
        from terra_mem import tables
        from terra_mem.commands.errors.messages import all_patterns
        from terra_mem.commands.tools import may_be_setup
        from terra_mem.guard.triggers import load_triggers
        from terra_mem.text.redaction import redact

        for table in Path(tables.PACKAGE).rglob("*.toml"):
            tables.load_table(table.relative_to(tables.PACKAGE).as_posix())
        # These cache what they derive from the tables.
        all_patterns()
        may_be_setup(set())
        load_triggers()
        redact("text")
        build_data["artifacts"].append("/terra_mem/_cache/*.json")
