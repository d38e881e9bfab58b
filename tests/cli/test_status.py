"""`status`, after real hook calls."""

from support import denied


def test_a_block_is_counted_with_its_command(project):
    assert denied(project.before("rm -rf ~"))
    data = project.json("status")
    assert [data[key] for key in ("blocked", "paused", "advised", "checks_failed")] == [1, 0, 0, 0]
    assert "$ rm -rf ~" in project.ok("status")
