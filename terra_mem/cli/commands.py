"""Every command, grouped by task, as `module:function`. Only the one asked for is loaded."""

from typing import NamedTuple


class Family(NamedTuple):
    summary: str
    example: str
    members: dict[str, str]


def _all_in(module: str, *names: str) -> dict[str, str]:
    return {name: f"{module}:{name.replace('-', '_')}" for name in names}


LEARN = Family(
    "Add, read and change cards.",
    'learn add "Staging is reset every night" --type environment_fact',
    {
        "add": "cards:add",
        "capture": "capture:capture",
        "correct": "correct:correct",
        "list": "cards:list_cards",
        "query": "recall:recall",
        **_all_in("cards", "show", "edit", "enable", "disable", "delete"),
        "promote": "ladder:promote",
    },
)
KG = Family(
    "The project's thesaurus.",
    "kg add bun --synonym npm --synonym yarn",
    {"list": "kg:list_concepts", **_all_in("kg", "match", "add")},
)
PROCEDURE = Family(
    "Record procedures, replay them behind the guard, and watch their health.",
    "procedure record test --step 'make test'",
    {
        **_all_in("procedures", "record", "add-step", "edit", "show"),
        "list": "procedures:list_procedures",
        **_all_in("procedures", "enable", "disable", "delete"),
        "replay": "replay:replay",
        **_all_in("health", "health", "success", "failure", "publish"),
        **_all_in("mending", "why", "refine"),
        "from-session": "sessions:from_session",
    },
)
SESSION = Family(
    "Import past agent sessions, and distil them into cards.",
    "session import",
    {
        "import": "sessions:import_sessions",
        "list": "sessions:list_sessions",
        "show": "sessions:show",
        **_all_in("distill", "distill", "mark-distilled"),
    },
)
SKILL = Family(
    "Compile proven memory into Agent Skills.",
    "skill synthesize deploy-staging",
    {"synthesize": "skills:synthesize", "list": "skills:list_skills"},
)
REMOTE = Family(
    "Share memory between projects through any git repository.",
    "remote add org git@example.com:org/memory.git",
    {"list": "remote:list_remotes", **_all_in("remote", "add", "remove", "push", "pull")},
)

TASKS: dict[str, dict[str, str | Family]] = {
    "Set up": {
        "demo": "demo:demo",
        "init": "setup:init",
        **_all_in("install", "install", "uninstall"),
        "trust": "setup:trust",
        "doctor": "doctor:doctor",
    },
    "Remember and recall": {
        "recall": "recall:recall",
        "learn": LEARN,
        "review": "review:review",
        "kg": KG,
        "semantic": "semantic:semantic",
    },
    "Run commands safely": {
        **_all_in("guard", "guard", "allow"),
        "run": "run:run",
        "shell-init": "shell_init:shell_init",
        "procedure": PROCEDURE,
    },
    "Learn from history": {"session": SESSION, "backtest": "backtest:backtest", "skill": SKILL},
    "Work as a team": {
        "check": "check:check",
        "report": "report:report",
        "remote": REMOTE,
        "import": "imports:import_memory",
    },
    "Called by agent hosts": {"hook": "hook:hook", "mcp": "mcp:mcp"},
}
