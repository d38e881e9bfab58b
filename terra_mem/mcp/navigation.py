"""The five views of the graph. Each gives its heading lines and all its items, for paging."""

from collections.abc import Iterable, Iterator

from terra_mem.errors import Refused
from terra_mem.mcp import filters
from terra_mem.mcp.get import resolve_card
from terra_mem.mcp.parameters import ProjectParams
from terra_mem.mcp.replies import card_label, safe_echo, scope_label
from terra_mem.mcp.workspace import McpCall
from terra_mem.memory import card_writes, facts, queries
from terra_mem.memory.chronology import oldest_first
from terra_mem.memory.graph import MAX_CARDS, MAX_CLUSTERED, Community, Graph, newest_cards
from terra_mem.memory.memory import Memory
from terra_mem.memory.supersession import supersession_chain
from terra_mem.store.cards import Card, timestamp
from terra_mem.store.files import Json
from terra_mem.text.words import one_line

Lines = Iterable[str]

_SOURCES_SHOWN = 12


def ledger_view(call: McpCall, given: ProjectParams) -> tuple[list[str], Lines]:
    """Every fact, card by card, the newest first."""
    memory, graph = call.memory, call.workspace.graph(call.memory)

    def lines() -> Iterator[str]:
        for card in _selected_cards(memory, given):
            if given.include_superseded or card.state == "active":
                name = f"obs:{card.id}"
                leaving = [e for e in graph.edges.get(name, ()) if e.source == name]
                found = [*facts.card_facts(card, memory.project.name)]
                found += [facts.Fact(e.relation, e.target) for e in leaving]
                yield from _fact_lines(graph, name, dict.fromkeys(found), given)
        for name in (name for name in graph.nodes if name.startswith("proc:")):
            if not given.topic_key and (given.include_superseded or graph.is_active(name)):
                leaving = [e for e in graph.edges.get(name, ()) if e.source == name]
                found = [facts.Fact("HAS_TYPE", "procedure")]
                found += [facts.Fact(e.relation, e.target) for e in leaving]
                yield from _fact_lines(graph, name, found, given)

    return _heading_lines(call, given), lines()


def neighborhood_view(call: McpCall, given: ProjectParams) -> tuple[list[str], Lines]:
    """A node's own facts, and what lies within two steps of it."""
    if not given.focus_node_id:
        raise Refused("focus_node_id is needed for neighborhood, as in obs:ID or concept:NAME")
    memory, graph, focus = call.memory, call.workspace.graph(call.memory), given.focus_node_id
    lines: list[str] = []
    if not focus.startswith(("proc:", "concept:", "topic:")):
        card = resolve_card(memory, focus)
        focus = f"obs:{card.id}"
        own = [
            f for f in facts.card_facts(card, memory.project.name) if f.relation != "HAS_TOPIC_KEY"
        ]
        lines += (f"{line} (depth 1)" for line in _fact_lines(graph, focus, own, given))
    elif focus not in graph.edges and focus not in graph.nodes:
        raise Refused(f"the graph has no node {focus!r}; the ledger shows its nodes")
    for depth, edge in graph.edges_near(focus, inactive=given.include_superseded):
        ends = [graph.nodes[n] for n in {edge.source, edge.target} - {focus} if n in graph.nodes]
        if not given.topic_key or all(node.topic == given.topic_key for node in ends):
            fact = facts.Fact(edge.relation, edge.target)
            lines += (
                f"{line} (depth {depth})" for line in _fact_lines(graph, edge.source, [fact], given)
            )
    return [*_heading_lines(call, given), f"focus: {_node_label(graph, focus)}"], lines


def lineage_view(call: McpCall, given: ProjectParams) -> tuple[list[str], Lines]:
    """How a card, a topic or the whole memory came to be, the oldest first."""

    def lines() -> Iterator[str]:
        for card in _cards_with_chains(call.memory, given):
            yield from revision_lines(card, _earlier_revisions(call.memory, card))
            replaced = "".join(f", supersedes obs:{old}" for old in card.texts("supersedes"))
            yield f"- {timestamp(card.at)} {card_label(card)} ({scope_label(card)}{replaced})"

    return _heading_lines(call, given), lines()


def superseded_view(call: McpCall, given: ProjectParams) -> tuple[list[str], Lines]:
    """What was once held and has been replaced, the latest first."""

    def lines() -> Iterator[str]:
        for card in _cards_with_chains(call.memory, given)[::-1]:
            if card.superseded_by:
                replaced = f"superseded by obs:{card.superseded_by}"
                yield (
                    f"- {timestamp(card.at)} {card_label(card)} ({replaced}): {one_line(card.body)}"
                )
            yield from revision_lines(card, _earlier_revisions(call.memory, card))[::-1]

    return _heading_lines(call, given), lines()


def community_view(call: McpCall, given: ProjectParams) -> tuple[list[str], Lines]:
    graph, everything = call.workspace.graph(call.memory), given.include_superseded
    found, left_out = graph.communities(inactive=everything)
    total = sum(everything or graph.is_active(name) for name in graph.nodes)
    if given.topic_key:
        found = [
            c for c in found if any(graph.nodes[n].topic == given.topic_key for n in c.members)
        ]
    head = [
        f"state: {'fresh' if found else 'none'}",
        f"coverage: {sum(len(c.members) for c in found)}/{total} cards and procedures",
        f"freshness: computed on demand, never stored; graph signature {graph.signature}",
        f"degraded: {f'{left_out} older connected cards were left out' if left_out else 'none'}",
        f"bounds: limit={given.limit}, {MAX_CLUSTERED} cards, {_SOURCES_SHOWN} sources a line",
    ]
    return [*_heading_lines(call, given), *head], [
        _format_community(c, total, bool(left_out)) for c in found
    ]


def revision_lines(card: Card, earlier: list[Json]) -> list[str]:
    return [
        f"- {timestamp(old['at'])} obs:{card.id} revision {number} (superseded by revision"
        f" {number + 1}) {one_line(old['title'], 160)}: {one_line(old['body'], 300)}"
        for number, old in enumerate(earlier, 1)
    ]


def _heading_lines(call: McpCall, given: ProjectParams) -> list[str]:
    chosen = {"topic_key": given.topic_key, "relation": given.relation}
    said = "".join(
        f" {k}={safe_echo(v, 80)}" for k, v in chosen.items() if v and k not in given.unused()
    )
    head = [f"# Graph of {call.memory.project.name}: {given.navigation}{said}"]
    if queries.holds_more_than(call.memory.index, MAX_CARDS):
        head.append(f"note: the graph holds only the newest {MAX_CARDS:,} cards")
    return head


def _selected_cards(memory: Memory, given: ProjectParams) -> Iterable[Card]:
    if not given.topic_key:
        return newest_cards(memory)
    card_filter = filters.build_filter(topic_key=given.topic_key)
    return memory.index.cards(card_filter, inactive=True)


def _cards_with_chains(memory: Memory, given: ProjectParams) -> list[Card]:
    """The cards asked about, the oldest first, each in the midst of its whole chain."""
    if given.observation_id:
        chain = supersession_chain(memory, resolve_card(memory, given.observation_id))
        return [card for card in chain if given.topic_key in ("", card.text("topic_key"))]
    ordered: dict[str, Card] = {}
    for card in oldest_first(_selected_cards(memory, given)):
        if card.id not in ordered:
            linked = card.superseded_by or card.texts("supersedes")
            ordered |= {
                link.id: link for link in (supersession_chain(memory, card) if linked else [card])
            }
    return list(ordered.values())


def _earlier_revisions(memory: Memory, card: Card) -> list[Json]:
    return card_writes.card_revisions(memory, card) if card.text("topic_key") else []


def _fact_lines(
    graph: Graph, name: str, found: Iterable[facts.Fact], given: ProjectParams
) -> Lines:
    for relation, value in found:
        if given.relation in (None, relation):
            yield f"- {_node_label(graph, name)} {relation} {_node_label(graph, value)}"


def _node_label(graph: Graph, name: str) -> str:
    if name not in graph.nodes:
        return one_line(name, 300)
    title, state, _ = graph.nodes[name]
    label = f'{name} "{one_line(title, 60)}"'
    return label if state == "active" else f"{label} ({state})"


def _format_community(found: Community, total: int, degraded: bool) -> str:
    sources, more = found.members[:_SOURCES_SHOWN], len(found.members) - _SOURCES_SHOWN
    return (
        f"community={found.id} level=0 state=fresh coverage={len(found.members)}/{total}"
        f" sources={','.join(sources)}{f' (+{more} more)' if more > 0 else ''}"
        f" confidence={found.cohesion:.2f} degraded={str(degraded).lower()} summary={found.summary}"
    )
