"""Which outputs are one failure. Each row: a failure, the same again, and another."""

import pytest

from terra_mem.checks.output import failure_from
from terra_mem.store.procedures import ProcedureCommand, Step

ROWS = {
    "go test": (
        "--- FAIL: TestSum (0.00s)\n    a_test.go:9: got 3\nFAIL\tx/a\t0.004s\nok  \tx/b\t0.2s",
        "--- FAIL: TestSum (0.01s)\n    a_test.go:12: got 3\nFAIL\tx/a\t0.31s\nok  \tx/b\t(cached)",
        "--- FAIL: TestSum (0.00s)\n    a_test.go:9: got 4\nFAIL\tx/a\t0.004s\nok  \tx/b\t0.2s",
    ),
    "tsc": (
        "src/a.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'.",
        "src/a.ts(14,9): error TS2322: Type 'string' is not assignable to type 'number'.",
        "src/b.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'.",
    ),
    "eslint": (
        "src/a.js\n  3:7  error  'x' is never used  no-unused-vars\n✖ 1 problem",
        "src/a.js\n  13:17  error  'x' is never used  no-unused-vars\n✖ 1 problem",
        "src/a.js\n  3:7  error  'y' is never used  no-unused-vars\n✖ 1 problem",
    ),
    "vitest": (
        " ✓ a.test.ts (2 tests) 3ms\n FAIL b.test.ts > adds\n Start at 10:01:02\n Duration 312ms",
        " ✓ a.test.ts (3 tests) 9ms\n FAIL b.test.ts > adds\n Start at 10:07:41\n Duration 1.02s",
        " ✓ a.test.ts (2 tests) 3ms\n FAIL b.test.ts > sums\n Start at 10:01:02\n Duration 312ms",
    ),
    "jest": (
        "● adds\n> 4 |   expect(a).toBe(2)\nTests: 1 failed, 4 passed, 5 total\nTime: 0.5 s",
        "● adds\n> 9 |   expect(a).toBe(2)\nTests: 1 failed, 6 passed, 7 total\nTime: 1.25 s",
        "● sums\n> 4 |   expect(a).toBe(2)\nTests: 1 failed, 4 passed, 5 total\nTime: 0.5 s",
    ),
    "pytest": (
        "t.py .F [100%]\nE  assert <A at 0x7f3a> is None\n=== 1 failed, 1 passed in 0.1s ===",
        "t.py ..F [100%]\nE  assert <A at 0x7e11> is None\n== 1 failed, 2 passed in 1.12s ==",
        "t.py .F [100%]\nE  assert <B at 0x7f3a> is None\n=== 1 failed, 1 passed in 0.1s ===",
    ),
    "cargo": (
        "    Checking shop v0.1.0\nerror[E0308]: mismatched types\n --> src/a.rs:2:5\n2 |  1",
        "    Checking shop v0.1.0\nerror[E0308]: mismatched types\n  --> src/a.rs:21:5\n21 |  1",
        "    Checking shop v0.1.0\nerror[E0425]: cannot find value\n --> src/a.rs:2:5\n2 |  x",
    ),
}


@pytest.mark.parametrize("tool", ROWS)
def test_what_varies_by_itself_makes_no_new_failure(tool):
    part = ProcedureCommand(1, "command", tool, Step(tool))
    first, again, other = (failure_from(part, 1, output, ()) for output in ROWS[tool])
    assert again.lines == first.lines
    assert not other.is_part_of(first)
