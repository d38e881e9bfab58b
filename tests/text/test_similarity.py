import pytest

from terra_mem.text.similarity import is_paraphrase

LEAD = "The billing service reads its settings from the shared vault when the container starts, "


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Run migrations before seeding", "Always run the migrations before seeding."),
        ("Restart the worker after changing queues", "restart workers after you change a queue"),
        ("Don't edit generated files", "Never edit the generated files"),
        ("Postgres listens on 5433 locally", "Postgres listnes on 5433, locally"),
        (LEAD + "so restart it", LEAD + "so restart it afterwards"),
    ],
)
def test_rewordings(one, other):
    assert is_paraphrase(one, other) and is_paraphrase(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("on port 5432", "on port 5433"),
        ("with node 18.2", "with node 18.20"),
        ("so use bun instead of npm", "so use npm instead of bun"),
        ("so squash commits", "so never squash commits"),
        ("in staging", "in production"),
        ("so restart it", "so restart it in staging"),
        ("so enable the cache", "so disable the cache"),
        ("so install the agent", "so uninstall the agent"),
        ("with git branch -d", "with git branch -D"),
        ("over http", "over https"),
        ("from mysql", "from mssql"),
        ("from conf/a.yml", "from conf/b.yml"),
        ("so seed before migrating", "so seed after migrating"),
        ("with tracing on", "with tracing off"),
        ("with retries > 3", "with retries < 3"),
    ],
)
def test_a_long_shared_lead_does_not_hide_a_different_point(one, other):
    assert not is_paraphrase(LEAD + one, LEAD + other)
    assert not is_paraphrase(LEAD + other, LEAD + one)
