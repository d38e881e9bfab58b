"""The guard's cases, and the checkout in which they are judged. No case is ever run."""

from support import DATA, Checkout

from terra_mem.tables import load_table, table_names

TRACKED = (
    "src/app.ts tests/test_app.py docs/guide.md scripts/build.sh frontend/package.json "
    "infra/main.tf services/api/main.py api/a.py web/a.js worker/a.py data/app.db"
)
IGNORED = "node_modules dist build frontend/node_modules frontend/dist"


def read_cases():
    """Pairs of the rule that must speak (or "block" or "allow") and a command."""
    cases = []
    for path in sorted((DATA / "guard").glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("[") and " " not in line:
                expected = line.strip("[]")
            elif line and not line.startswith("#"):
                cases.append((expected, line.replace("⏎", "\n")))
    for table in table_names("guard/rules"):
        for row in load_table(table)["rules"]:
            cases += [(row["id"], command) for command in row.get("examples", ())]
            cases += [("allow", command) for command in row.get("near_misses", ())]
    return cases


def busy_checkout(root):
    """On main, with tracked, modified, stashed, untracked and ignored files, and two branches."""
    checkout = Checkout.create(root)
    for name in TRACKED.split():
        checkout.write(name, "first\n")
    for name in IGNORED.split():
        checkout.write(f"{name}/generated", "")
    checkout.write(".gitignore", "node_modules/\ndist/\nbuild/\n.env\n")
    checkout.commit()
    checkout.git("branch", "merged")
    checkout.git("switch", "-qc", "unmerged")
    checkout.commit("Only here")
    checkout.git("switch", "-q", "main")
    checkout.write("src/app.py", "put aside\n")
    checkout.git("stash", "-q")
    for name in ("src/app.py", "ideas.txt", "drafts/plan.md", ".env", "debug.log"):
        checkout.write(name, "in no commit\n")
    checkout.ok("init")
    return checkout
