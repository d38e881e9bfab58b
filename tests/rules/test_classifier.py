import ast
import itertools
import json
import re
import runpy
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import REPOSITORY

from terra_mem.rules import classifier
from terra_mem.rules.classifier import SUBTYPES, features, find_corrections
from terra_mem.rules.classifier.cues import CUES_AGAINST, CUES_FOR
from terra_mem.rules.classifier.lazy_regex import search_by_branch
from terra_mem.rules.classifier.sentences import split_clauses
from terra_mem.rules.classifier.weights import weights_path
from terra_mem.text.human_text import extract_human_text


def training_file(name):
    if not (REPOSITORY / "training").is_dir():
        pytest.skip("the source distribution leaves training/ out")
    return REPOSITORY / "training" / name


def parse_correction(text):
    [rule] = find_corrections(text, assume_rule=True)
    return rule


def cases(name):
    text = training_file(f"data/{name}").read_text(encoding="utf-8")
    return [json.loads(line) for line in text.splitlines()]


def kept_share(name, label):
    texts = [case["text"] for case in cases(name) if case["correction"] is label]
    return sum(bool(find_corrections(extract_human_text(text))) for text in texts) / len(texts)


def test_nothing_outside_the_classifier_imports_its_inner_modules():
    package, inner = REPOSITORY / "terra_mem", []
    public = {f"{classifier.__name__}.{name}" for name in classifier.__all__}
    for path in package.rglob("*.py"):
        if path.parent == package / "rules" / "classifier":
            continue
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for name in {start + alias.name for alias in node.names} - public:
                    if name.startswith(f"{classifier.__name__}."):
                        inner.append(f"{path.relative_to(package)} imports {name}")
    assert inner == []


def test_the_weights_were_fitted_on_these_cues_features_and_data():
    choices = runpy.run_path(str(training_file("choices.py")))
    header = choices["weights_header"](choices["read_cases"]())
    for table in choices["TABLES"]:
        is_in_step = Path(weights_path(table)).read_text(encoding="utf-8").startswith(header)
        assert is_in_step, f"{table}.tsv is out of step: refit it, as training/README.md says"


def test_a_changed_cue_or_feature_changes_the_header_of_the_weights(monkeypatch):
    choices = runpy.run_path(str(training_file("choices.py")))
    some = choices["read_cases"]()[:200]
    header = choices["weights_header"](some)
    with monkeypatch.context() as patch:
        patch.setitem(CUES_FOR["lasting"], 3, CUES_FOR["lasting"][3] + "|till doomsday")
        assert choices["weights_header"](some) != header
    with monkeypatch.context() as patch:
        patch.setattr(features, "_WORD", r"\w{2,}")
        assert choices["weights_header"](some) != header
    assert choices["weights_header"](some) == header


def test_prompts_that_the_weights_never_saw_are_told_apart():
    assert kept_share("held-out.jsonl", True) >= 0.8
    assert kept_share("held-out.jsonl", False) <= 0.02


def test_rules_that_the_weights_never_saw_get_their_subtype_and_pause_nothing_wanted():
    rules = [case for case in cases("held-out.jsonl") if case["correction"]]
    read = [(case, parse_correction(case.get("rule", case["text"]))) for case in rules]
    assert sum(rule.subtype == case["type"] for case, rule in read) >= 0.8 * len(rules)
    assert not [
        rule
        for case, rule in read
        if rule.subtype == "tool_preference" and case.get("prefer") in rule.avoid
    ]


@pytest.mark.parametrize(
    "form",
    [
        "use {new} instead of {old}",
        "Use `{new}` instead of `{old}`.",
        "No, use {new}, not {old}",
        "Please use {new} rather than {old} in this project!",
        "Don’t use {old}, use {new}",
        "Never use {old}. Use {new}.",
        "we use {new} here, not {old}",
        "USE {new} INSTEAD OF {old}",
        "No, use {new} instead of {old}.",
        "Can you use {new} instead of {old}?",
        "use {new} in place of {old}",
        "Prefer {new} over {old}.",
        "use {new} instead of {old}, or the install fails and leaves a second lockfile behind",
    ],
)
def test_a_plain_tool_preference_is_always_kept(form):
    pairs = [("bun", "npm"), ("uv pip install", "pip install"), ("just", "make"), ("quill", "yarn")]
    for new, old in pairs:
        text = form.format(new=new, old=old)
        assert find_corrections(text) == [(text.replace("’", "'"), "tool_preference", (old,), new)]


@pytest.mark.parametrize(
    ("text", "subtype", "avoid", "prefer"),
    [
        ("use bun, not npm or yarn", "tool_preference", ("npm", "yarn"), "bun"),
        (
            "it's `docker compose` not `docker-compose`",
            "tool_preference",
            ("docker-compose",),
            "docker compose",
        ),
        ("stop reaching for pip, it all goes through uv", "tool_preference", ("pip",), "uv"),
        ("you ran npm again, this is a yarn repo", "tool_preference", ("npm",), "yarn"),
        ("never use git add . here, name the files", "tool_preference", ("git add .",), ""),
        ("Use PNPM, not NPM/Yarn", "tool_preference", ("npm", "yarn"), "pnpm"),
        ("prefer bun to npm", "tool_preference", ("npm",), "bun"),
        (
            "Use `make t` instead of `go test ./...`",
            "tool_preference",
            ("go test ./...",),
            "make t",
        ),
        ("never use git stash", "tool_preference", ("git stash",), ""),
        (
            "Money is always integer cents in this project, never floats",
            "code_pattern",
            ("floats",),
            "integer cents",
        ),
        ("we call it a space, not a room", "naming", ("room",), "space"),
        ("this project uses tabs not spaces", "style_preference", ("spaces",), "tabs"),
        ("our redis is on 6380 not 6379", "fact_correction", ("6379",), "6380"),
    ],
)
def test_a_rule_names_its_kind_and_both_sides(text, subtype, avoid, prefer):
    assert parse_correction(text) == (text, subtype, avoid, prefer)


@pytest.mark.parametrize(
    "text",
    [
        "never run git push on main",
        "don't use docker volumes for caches",
        "never make changes without asking",
        "never run npm install without asking",
        "never go around the review",
        "keep components small, and that is a general rule, not just for this one",
        "I prefer that you use rg for searching, in any session",
        "please dont use the word simply or just in our docs",
        "always use pnpm, and never forget the changelog",
    ],
)
def test_a_rule_that_only_mentions_a_tool_does_not_ban_it(text):
    rule = parse_correction(text)
    assert rule.subtype != "tool_preference" or rule.avoid == ()


def test_both_sides_are_whole_words_of_the_rule():
    for case in cases("tuned.jsonl"):
        rule = parse_correction(case["text"])
        words = set(re.findall(r"\w+", rule.text.lower()))
        assert words >= set(re.findall(r"\w+", " ".join([*rule.avoid, rule.prefer]).lower()))


@pytest.mark.parametrize(
    "text",
    [
        "never force push",
        "Always run the tests before committing.",
        "do not commit directly to main",
        "I prefer tabs over spaces",
        "Use 4 spaces for indentation, not tabs",
        "never push to main, ok?",
        "--no-verify is never allowed in this repo",
        "don't use emojis in commit messages",
    ],
)
def test_a_rule_in_its_plainest_form_is_kept(text):
    assert [rule.text for rule in find_corrections(text)] == [text]


def test_a_tool_preference_is_kept_beside_a_task_but_not_for_one_occasion():
    task = "Add a page that lists the open invoices of the signed-in customer, newest first."
    assert [rule.avoid for rule in find_corrections(f"{task} Use pnpm instead of npm.")] == [
        ("npm",)
    ]
    for text in ("for now use pnpm instead of npm", "can we use pnpm instead of npm?"):
        assert not find_corrections(text)


@pytest.mark.parametrize(
    "text",
    [
        "how many times do the workers poll in a minute",
        "list the unused exports in this codebase",
        "could yuo see whether our columns are snake_case",
        "I'd like to get the tests green before moving forward",
        "if you need any keys, ask",
        "keep that in mind",
        "where do the logs go in this project",
        "in this codebase whats a shard",
        "please look for anywhere we swallow errors",
        "you know what just undo your edits",
        "add the export I told you about",
        "so every job goes through the queue, right",
    ],
)
def test_the_words_of_a_rule_in_a_question_or_an_errand_are_no_rule(text):
    assert not find_corrections(text)


def test_a_cue_is_found_alike_whether_sieved_or_compiled_whole():
    texts = ["\n".join(split_clauses(case["text"])) for case in cases("fitted.jsonl")[::30]]
    for pattern in (p for kind in (CUES_FOR | CUES_AGAINST).values() for p in kind.values()):
        whole = re.compile(rf"(?m)\b(?:{pattern})\b")
        assert [t for t in texts if search_by_branch(t, pattern)] == list(
            filter(whole.search, texts)
        )


def test_only_the_rules_sentences_are_kept():
    prompt = "Fix the login test. From now on, never push to main. What is left?"
    assert [rule.text for rule in find_corrections(prompt)] == ["From now on, never push to main."]
    two = find_corrections("Use bun instead of npm.\nUse uv instead of pip.")
    assert [rule.avoid for rule in two] == [("npm",), ("pip",)]


def test_a_rule_that_is_shown_or_asked_about_is_not_said():
    rules = ["never push to main", "always use pnpm instead of npm in this repo"]
    frames = [
        "```\n{}\n```",
        "> {}\nis that so",
        'the wiki has "{}" on its first page',
        "the reviewer wrote:\n{}",
        "should we {}?",
        "/ship {}",
        "# Plan\n\n{}",
        "npm WARN config {}",
        "Steps\n" + "- build the next part\n" * 6 + "- {}",
    ]
    for frame, rule in itertools.product(frames, rules):
        assert find_corrections(rule) and not find_corrections(frame.format(rule))


def test_a_persons_remark_beside_a_long_paste_counts():
    remark = "From now on always run the linter before you push."
    log = "2025-01-01 lint: never use var, always use const\n" * 40
    assert [rule.text for rule in find_corrections(f"{remark}\n{log}")] == [remark]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(["use", "npm", "not", "never", "`", '"', ".", "\n", "or"])
        | st.text(max_size=4)
    ).map(" ".join)
)
def test_any_text_can_be_read(text):
    assert all(
        rule.subtype in SUBTYPES for rule in [parse_correction(text), *find_corrections(text)]
    )


@pytest.mark.parametrize(
    ("before", "rule", "after"),
    [
        ("It has no test, can you add one? oh and ", "never commit straight to main, ever", ""),
        ("The parser breaks, please fix it. ", "Never use datetime.utcnow in this repo.", ""),
        ("fix the login bug, and ", "from now on use pnpm instead of npm", ""),
        ("", "We use uv here, not pip.", " Install httpx and rerun the tests."),
        ("", "Don't ever mock the database in tests.", " Rewrite test_orders.py"),
        ("", "use bun instead of npm", ", then run the tests again"),
        ("", "From now on messages go through gettext.", " Start with validate.py"),
    ],
)
def test_the_task_of_the_day_is_no_part_of_the_rule(before, rule, after):
    assert [found.text for found in find_corrections(before + rule + after)] == [rule]


@pytest.mark.parametrize(
    "text",
    [
        "Never commit secrets. Put them in .env.local",
        "Don't use requests. Use httpx, it's async.",
        "Never run migrations by hand. They run in CI.",
        "im a beginner and only know pip and venv, so stick to those with me, no poetry or uv",
        "You ran npm again, can you redo it? We always use pnpm here.",
    ],
)
def test_a_rule_keeps_its_reason_and_its_other_half(text):
    assert [found.text for found in find_corrections(text)] == [text]
