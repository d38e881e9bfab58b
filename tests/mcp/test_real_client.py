import json
import re

from agent_clients import drive
from support import PROGRAM

from terra_mem.mcp.tools import TOOLS


def test_claude_code_lists_the_six_tools_and_recalls_what_it_saved(repo):
    repo.ok("init")
    config = json.dumps({"mcpServers": {"terra-mem": {"command": PROGRAM, "args": ["mcp"]}}})
    session = drive(
        "claude",
        repo.root,
        "Remember it.",
        ("mcp__terra-mem__mem_save", {"title": "Invoices are immutable", "content": "By law."}),
        ("mcp__terra-mem__mem_recall", {"query": "can an invoice change"}),
        flags=["--mcp-config", config],
    )
    offered = re.findall(r"^mcp__terra-mem__(\w+)$", session.sent, re.MULTILINE)
    assert set(offered) == set(TOOLS)
    (card,) = repo.json("learn", "list")
    assert f"1. obs:{card['id']} [reference_doc/manual] Invoices are immutable" in session.sent
