"""Every command, grouped by task, as `module:function`. Only the one asked for is loaded."""

from typing import NamedTuple


class CommandGroup(NamedTuple):
    summary: str
    example: str
    members: dict[str, str]


def _commands_in(module: str, *names: str) -> dict[str, str]:
    return {name: f"{module}:{name.replace('-', '_')}" for name in names}


LEARN = CommandGroup(
    "Add, read and change cards.",
    'learn add "Staging is reset every night" --type environment_fact',
    {
        "add": "cards:add",
        "capture": "capture:capture",
        "correct": "correct:correct",
        "list": "cards:list_cards",
        "query": "recall:recall",
        **_commands_in("cards", "show", "edit", "confirm", "enable", "disable", "delete"),
        "promote": "ladder:promote",
    },
)
RULES = CommandGroup(
    "Rules that stop an agent's command, edit or commit.",
    "rules add 'Do not edit vendor/' --rule '{when: edit, paths: [vendor/]}'",
    {
        "add": "rules:add",
        "list": "rules:list_command",
        "test": "rules:test",
        "require": "rules_require:require",
        "import": "rules_import:import_rules",
        "suggest": "rules_suggest:suggest",
    },
)
KG = CommandGroup(
    "The project's thesaurus.",
    "kg add bun --synonym npm --synonym yarn",
    {"list": "kg:list_concepts", **_commands_in("kg", "match", "add")},
)
PROCEDURE = CommandGroup(
    "Record procedures, replay them behind the guard, and watch their health.",
    "procedure record test --step 'make test'",
    {
        **_commands_in("procedures", "record", "add-step", "edit", "show"),
        "list": "procedures:list_procedures",
        **_commands_in("procedures", "enable", "disable", "delete"),
        "replay": "replay:replay",
        **_commands_in("health", "health", "success", "failure", "publish"),
        **_commands_in("procedure_repair", "why", "refine"),
        "from-session": "from_session:from_session",
    },
)
SESSION = CommandGroup(
    "Import past agent sessions, and distil them into cards.",
    "session import",
    {
        "import": "sessions:import_sessions",
        "list": "sessions:list_sessions",
        "show": "sessions:show",
        **_commands_in("distill", "distill", "mark-distilled"),
    },
)
SKILL = CommandGroup(
    "Compile proven memory into Agent Skills.",
    "skill synthesize deploy-staging",
    {"synthesize": "skills:synthesize", "list": "skills:list_skills"},
)
REMOTE = CommandGroup(
    "Share memory between projects through any git repository.",
    "remote add org git@example.com:org/memory.git",
    {"list": "remote:list_remotes", **_commands_in("remote", "add", "remove", "push", "pull")},
)

HIDDEN = "Called by agent hosts"  # in the reference, but not in `--help`

COMMANDS_BY_TASK: dict[str, dict[str, str | CommandGroup]] = {
    "Every day": {
        "remember": "correct:correct",
        "forget": "forget:forget",
        "recall": "recall:recall",
        "status": "status:status",
        "review": "review:review",
        "init": "setup:init",
    },
    "Set up": {
        "demo": "demo:demo",
        **_commands_in("install", "install", "uninstall"),
        "trust": "setup:trust",
        "doctor": "doctor:doctor",
    },
    "Cards and rules": {
        "learn": LEARN,
        "rules": RULES,
        "brief": "brief:brief",
        "kg": KG,
        "semantic": "semantic:semantic",
    },
    "Run commands safely": {
        **_commands_in("guard", "guard", "allow"),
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
    HIDDEN: {"hook": "hook:hook", "mcp": "mcp:mcp"},
}
