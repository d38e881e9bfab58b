import json

import pytest

from terra_mem.guard.check import check_command
from terra_mem.guard.settings import find_config_problems


@pytest.mark.parametrize(
    ("pattern", "stopped", "allowed"),
    [
        ("npx prisma deploy", ["pnpm exec prisma deploy", "prisma deploy"], ["npx prisma format"]),
        ("npx -y prisma@5 deploy", ["npx prisma deploy"], ["npx tsc"]),
        ("ENV=prod make deploy", ["export ENV=prod; make deploy"], ["ENV=dev make deploy"]),
        ("env A='b c' make", ["A='b c' make"], ["make"]),
        ("sudo make install", ["sudo -E /usr/bin/make install"], ["make install"]),
        ("sudo", ["sudo ls"], ["ls"]),
        ("uv run ship", ["uv run --with x ship"], ["uv run pytest"]),
        ("python3 -m shop.seed", ["uv run python -m shop.seed"], ["python3 -m shop.serve"]),
        ("python scripts/seed.py", ["./scripts/seed.py"], ["cat scripts/seed.py"]),
        ("./scripts/x.sh", ["bash scripts/x.sh", "cd scripts && ./x.sh"], ["cat scripts/x.sh"]),
        ("bash scripts/x.sh prod", ["scripts/x.sh prod"], ["scripts/x.sh dev"]),
        ("git commit -m 'wip fix'", ['git commit -m "wip fix"'], ["git commit -m wip"]),
        ('npm run "deploy:prod"', ["npm run deploy:prod"], ["npm run deploy"]),
        ("pnpm deploy", ["sudo pnpm deploy"], ["deploy"]),
    ],
)
def test_a_pattern_works_as_its_writer_meant(shop, pattern, stopped, allowed):
    rule = f'[[guard.rules]]\nid = "shop.x"\nreason = "CI only"\nmatch = {json.dumps(pattern)}\n'
    shop.write(".memory/config.toml", f"format = 1\n{rule}")
    memory = shop.memory()
    commands = [pattern, *stopped, *allowed]
    assert [c for c in commands if check_command(memory, c, str(shop.root))] == [pattern, *stopped]


@pytest.mark.parametrize(
    "keys",
    [
        {"match": "ENV=prod"},
        {"match": "cd infra && make deploy"},
        {"match": "curl * | sh"},
        {"match": "make deploy", "unless": "--env staging"},
    ],
)
def test_what_can_never_match_is_named(keys):
    assert find_config_problems({"guard": {"rules": [{"id": "a", "reason": "b", **keys}]}})
