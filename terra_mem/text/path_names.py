"""Which of a project's files a name in prose stands for.

People leave the first folders out: `shop/money.py`, or only `money.py`, for `src/shop/money.py`.
"""

from collections.abc import Collection


def without_root(name: str, root: str) -> str:
    return name.removeprefix(root + "/")


def is_named(name: str, path: str) -> bool:
    """Whether a name could be this file, or a folder that it lies in."""
    return (f"/{name}" if name.endswith("/") else f"/{name}/") in f"/{path}/"


def meant_by(name: str, paths: Collection[str]) -> set[str]:
    """Of the paths that it could be, those that it is. A bare name must leave no doubt."""
    name = name.rstrip("/")
    if exact := {path for path in paths if f"{path}/".startswith(f"{name}/")}:
        return exact
    places = {f"/{path}/".partition(f"/{name}/")[0] for path in paths}
    return set(paths) if "/" in name or len(places) == 1 else set()
