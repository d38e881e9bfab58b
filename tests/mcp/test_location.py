"""A server that the host did not start in the project."""

import pytest
from mcp import types
from mcp_agent import connected
from support import Checkout

pytestmark = pytest.mark.filterwarnings("ignore:.*roots capability is deprecated")


def roots(*folders):
    async def answer(context):
        return types.ListRootsResult(roots=[types.Root(uri=folder.as_uri()) for folder in folders])

    return answer


@pytest.fixture
def other(home):
    checkout = Checkout.create(home / "Zoë's other")
    checkout.ok("init")
    return checkout


def saves_in(checkout, agent):
    return agent.save("A walrus") in checkout.ok("learn", "list")


def test_the_argument_comes_before_the_roots_and_the_current_folder(project, other):
    with connected(
        project.root, args=["~/Zoë's other"], list_roots_callback=roots(project.root)
    ) as a:
        assert saves_in(other, a)


def test_an_argument_that_names_no_project_is_an_error(project, home):
    with connected(project.root, args=[str(home / "gone")]) as agent:
        assert str(home / "gone") in agent.error("mem_context")


def test_a_variable_that_the_host_left_unfilled_is_ignored(project):
    with connected(project.root, args=["${workspaceFolder}"]) as agent:
        assert saves_in(project, agent)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_first_root_that_is_a_project_is_served(project, other, home, mode):
    with connected(project.root, mode=mode, list_roots_callback=roots(home, other.root)) as agent:
        assert saves_in(other, agent)


def test_among_several_roots_the_one_it_was_started_in_is_served(project, other):
    with connected(project.root, list_roots_callback=roots(other.root, project.root)) as agent:
        assert saves_in(project, agent)


def test_a_client_that_fails_to_list_its_roots_is_served_all_the_same(project):
    async def refuse(context):
        return types.ErrorData(code=-32603, message="no")

    with connected(project.root, mode="legacy", list_roots_callback=refuse) as agent:
        assert saves_in(project, agent)
