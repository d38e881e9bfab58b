"""Whether each required check can run, for `doctor` and for whoever requires one."""

from collections.abc import Iterator

from terra_mem.hosts import all_hosts
from terra_mem.hosts.host_health import Capability
from terra_mem.hosts.setup.hook_terms import hook_terms
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.required import may_leave_sandbox, required_rules, why_idle
from terra_mem.store.rule_format import DEFAULT_BUDGET, Rule


def check_capabilities(memory: Memory) -> list[Capability]:
    return [check_capability(memory, rules) for rules in required_rules(memory).values()]


def check_capability(memory: Memory, rules: list[Rule]) -> Capability:
    """Of one procedure, from the rules that require it."""
    name = f"check {rules[0].procedure}"
    if idle := why_idle(memory.project, rules[0].procedure):
        cause, _, way = idle.rpartition("; ")
        return Capability(name, "degraded", f"it does not run: {cause}", way)
    moments = dict.fromkeys(moment for rule in rules for moment in rule.when)
    fine = Capability(name, "supported", f"approved, and required at {', '.join(moments)}")
    return next(
        (Capability(name, "degraded", *short) for short in _short_hooks(memory, rules)), fine
    )


def _short_hooks(memory: Memory, rules: list[Rule]) -> Iterator[tuple[str, str]]:
    project = memory.project
    is_run_anyway = may_leave_sandbox(project, library.find(project, rules[0].procedure))
    for host in all_hosts():
        for rule in rules:
            budget = rule.budget or DEFAULT_BUDGET
            for capability in {"turns" if moment == "finish" else "guard" for moment in rule.when}:
                terms = hook_terms(project, host, capability)
                if terms.seconds < budget and (is_run_anyway or not terms.is_sandboxed):
                    cause = f"{host.title}'s hook leaves it {terms.seconds:g} s of its {budget} s"
                    yield cause, terms.install_command
