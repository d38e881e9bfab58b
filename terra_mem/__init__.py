"""A memory for coding agents and people at a shell. Start with `terra_mem.open`.

The names in `__all__` are public, and every module is internal.
"""

__version__ = "0.3.0"
__all__ = [
    "BadFile",
    "Breach",
    "CannotWrite",
    "Card",
    "CommandCheck",
    "Finding",
    "InvalidInput",
    "Memory",
    "NotFound",
    "Refused",
    "ReplayResult",
    "StepResult",
    "open",
]

TYPE_CHECKING = False  # every hook imports this file, so it imports nothing, not even `typing`
if TYPE_CHECKING:
    from terra_mem.api.memory import Memory, open
    from terra_mem.api.results import Breach, Card, CommandCheck, Finding, ReplayResult, StepResult
    from terra_mem.errors import BadFile, CannotWrite, InvalidInput, NotFound, Refused
else:

    def __getattr__(name: str) -> object:
        if name in __all__:
            for home in ("errors", "api.results", "api.memory"):
                if found := vars(__import__(f"terra_mem.{home}", fromlist=[name])).get(name):
                    return found
        raise AttributeError(f"module 'terra_mem' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
