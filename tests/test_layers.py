import ast
import re

import networkx
import pytest
from support import REPOSITORY

LAYERS = [
    {"cli", "hooks", "mcp", "__main__", "relay"},
    {"api"},
    {"team"},
    {"hosts"},
    {"curation"},
    {"engine"},
    {"briefing"},
    {"procedures", "checks", "reminders"},
    {"guard"},
    {"rules", "failures"},
    {"asking", "ageing"},
    {"context", "findings"},
    {"memory"},
    {"store"},
    {"reading"},
    {"commands"},
    {"text"},
    {"errors", "tables", "__init__", "__version__"},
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
        for name in imported_by(path) if own != "__init__" else ():  # it exports the library
            if name.startswith("terra_mem.") and DEPTH[name.split(".")[1]] < DEPTH[own]:
                upward.append(f"{path.relative_to(package)} imports {name}")
    assert upward == []


INDEX_PACKAGE = "memory"
INDEX_SQL = re.compile(
    r"\b(FROM|JOIN|INTO|UPDATE) (cards|keys|files|evidence|derived|words|passages)\b"
    r"|\bjson_(extract|each)\(|\b(at|id|file) (ASC|DESC)\b"
    r"|\b(id|file|type|subtype|scope|status|at|kind) (!?=|<|>|IN) [?'(]"
)


def index_sql_in(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and node.attr.startswith("sql_"):
            yield node.attr
        elif isinstance(node, ast.Constant) and INDEX_SQL.search(str(node.value)):
            yield node.value


def test_sql_on_the_index_stays_in_its_package():
    package = REPOSITORY / "terra_mem"
    assert (package / INDEX_PACKAGE / "index.py").exists()
    outside = [
        f"{path.relative_to(package)}: {sql}"
        for path in package.rglob("*.py")
        if path.relative_to(package).parts[0] != INDEX_PACKAGE
        for sql in index_sql_in(path.read_text(encoding="utf-8"))
    ]
    assert outside == []


@pytest.mark.parametrize(
    "source",
    [
        "index.sql_rows(query)",
        'query = f"SELECT 1 FROM keys WHERE {keyed}"',
        'index.cards("type = ?", [kind])',
        "index.count(\"scope = 'team'\")",
        'index.cards(order="at DESC")',
    ],
)
def test_sql_on_the_index_is_noticed(source):
    assert list(index_sql_in(source))


def source_modules():
    paths = (REPOSITORY / "terra_mem").rglob("*.py")
    names = {path: ".".join(path.relative_to(REPOSITORY).with_suffix("").parts) for path in paths}
    return {name.removesuffix(".__init__"): path for path, name in names.items()}


def test_no_modules_import_each_other_in_a_circle():
    modules = source_modules()
    graph = networkx.DiGraph(
        (module, name if name in modules else name.rpartition(".")[0])
        for module, path in modules.items()
        for name in imported_by(path)
        if name.startswith("terra_mem.") and module != "terra_mem"  # its exports are lazy
    )
    assert [ring for ring in networkx.strongly_connected_components(graph) if len(ring) > 1] == []


def test_few_imports_hide_inside_functions():
    hidden = {
        (module, node.lineno)
        for module, path in source_modules().items()
        for function in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef)
        for node in ast.walk(function)
        if isinstance(node, ast.Import | ast.ImportFrom)
    }
    assert len(hidden) <= 100, "keep them to heavy libraries, and to a handler's heavy half"
