import ast

from support import REPOSITORY

LAYERS = [
    {"cli", "hooks", "mcp", "__main__"},
    {"team"},
    {"hosts"},
    {"learning"},
    {"procedures"},
    {"guard"},
    {"recall"},
    {"store"},
    {"matching"},
    {"shell"},
    {"errors", "__init__", "__version__"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_point_only_down_the_layers():
    package, upward = REPOSITORY / "terra_mem", []
    for path in package.rglob("*.py"):
        own = path.relative_to(package).parts[0].removesuffix(".py")
        for name in imported_by(path):
            if name.startswith("terra_mem.") and DEPTH[name.split(".")[1]] < DEPTH[own]:
                upward.append(f"{path.relative_to(package)} imports {name}")
    assert upward == []
