"""The five views of the graph. Each gives its heading lines and all its items, for paging."""

from collections.abc import Iterable, Iterator

from terra_mem.errors import Refused
from terra_mem.learning import keep
from terra_mem.matching.words import one_line
from terra_mem.mcp import filters
from terra_mem.mcp.get import card_named
from terra_mem.mcp.parameters import Overview
from terra_mem.mcp.replies import echoed, label, origin
from terra_mem.mcp.workspace import Call
from terra_mem.recall import facts, queries
from terra_mem.recall.chronology import oldest_first
from terra_mem.recall.graph import MAX_CARDS, MAX_CLUSTERED, Community, Graph, newest_cards
from terra_mem.recall.memory import Memory
from terra_mem.store.cards import Card, timestamp
from terra_mem.store.files import Json

Lines = Iterable[str]

_SOURCES_SHOWN = 12


def ledger(call: Call, given: Overview) -> tuple[list[str], Lines]:
    """Every fact, card by card, the newest first."""
    memory, graph = call.memory, call.workspace.graph(call.memory)

    def lines() -> Iterator[str]:
        for card in _chosen(memory, given):
            if given.include_superseded or card.state == "active":
                name = f"obs:{card.id}"
                leaving = [e for e in graph.edges.get(name, ()) if e.source == name]
                found = [*facts.stated(card, memory.project.name)]
                found += [facts.Fact(e.relation, e.target) for e in leaving]
                yield from _fact_lines(graph, name, dict.fromkeys(found), given)
        for name in (name for name in graph.nodes if name.startswith("proc:")):
            if not given.topic_key and (given.include_superseded or graph.is_active(name)):
                leaving = [e for e in graph.edges.get(name, ()) if e.source == name]
                found = [facts.Fact("HAS_TYPE", "procedure")]
                found += [facts.Fact(e.relation, e.target) for e in leaving]
                yield from _fact_lines(graph, name, found, given)

    return _head(call, given), lines()


def neighborhood(call: Call, given: Overview) -> tuple[list[str], Lines]:
    """A node's own facts, and what lies within two steps of it."""
    if not given.focus_node_id:
        raise Refused("focus_node_id is needed for neighborhood, as in obs:ID or concept:NAME")
    memory, graph, focus = call.memory, call.workspace.graph(call.memory), given.focus_node_id
    lines: list[str] = []
    if not focus.startswith(("proc:", "concept:", "topic:")):
        card = card_named(memory, focus)
        focus = f"obs:{card.id}"
        own = [f for f in facts.stated(card, memory.project.name) if f.relation != "HAS_TOPIC_KEY"]
        lines += (f"{line} (depth 1)" for line in _fact_lines(graph, focus, own, given))
    elif focus not in graph.edges and focus not in graph.nodes:
        raise Refused(f"the graph has no node {focus!r}; the ledger shows its nodes")
    for depth, edge in graph.around(focus, inactive=given.include_superseded):
        ends = [graph.nodes[n] for n in {edge.source, edge.target} - {focus} if n in graph.nodes]
        if not given.topic_key or all(node.topic == given.topic_key for node in ends):
            fact = facts.Fact(edge.relation, edge.target)
            lines += (
                f"{line} (depth {depth})" for line in _fact_lines(graph, edge.source, [fact], given)
            )
    return [*_head(call, given), f"focus: {_named(graph, focus)}"], lines


def lineage(call: Call, given: Overview) -> tuple[list[str], Lines]:
    """How a card, a topic or the whole memory came to be, the oldest first."""

    def lines() -> Iterator[str]:
        for card in _family(call.memory, given):
            yield from revisions(card, _earlier(call.memory, card))
            replaced = "".join(f", supersedes obs:{old}" for old in card.texts("supersedes"))
            yield f"- {timestamp(card.at)} {label(card)} ({origin(card)}{replaced})"

    return _head(call, given), lines()


def superseded(call: Call, given: Overview) -> tuple[list[str], Lines]:
    """What was once held and has been replaced, the latest first."""

    def lines() -> Iterator[str]:
        for card in _family(call.memory, given)[::-1]:
            if card.superseded_by:
                replaced = f"superseded by obs:{card.superseded_by}"
                yield f"- {timestamp(card.at)} {label(card)} ({replaced}): {one_line(card.body)}"
            yield from revisions(card, _earlier(call.memory, card))[::-1]

    return _head(call, given), lines()


def community(call: Call, given: Overview) -> tuple[list[str], Lines]:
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
    return [*_head(call, given), *head], [_community(c, total, bool(left_out)) for c in found]


def revisions(card: Card, earlier: list[Json]) -> list[str]:
    return [
        f"- {timestamp(old['at'])} obs:{card.id} revision {number} (superseded by revision"
        f" {number + 1}) {one_line(old['title'], 160)}: {one_line(old['body'], 300)}"
        for number, old in enumerate(earlier, 1)
    ]


def _head(call: Call, given: Overview) -> list[str]:
    chosen = {"topic_key": given.topic_key, "relation": given.relation}
    said = "".join(
        f" {k}={echoed(v, 80)}" for k, v in chosen.items() if v and k not in given.unused()
    )
    head = [f"# Graph of {call.memory.project.name}: {given.navigation}{said}"]
    if queries.holds_more_than(call.memory.index, MAX_CARDS):
        head.append(f"note: the graph holds only the newest {MAX_CARDS:,} cards")
    return head


def _chosen(memory: Memory, given: Overview) -> Iterable[Card]:
    if not given.topic_key:
        return newest_cards(memory)
    among = filters.among(topic_key=given.topic_key)
    return memory.index.cards(among, inactive=True)


def _family(memory: Memory, given: Overview) -> list[Card]:
    """The cards asked about, the oldest first, each in the midst of its whole chain."""
    if given.observation_id:
        chain = keep.chain(memory, card_named(memory, given.observation_id))
        return [card for card in chain if given.topic_key in ("", card.text("topic_key"))]
    ordered: dict[str, Card] = {}
    for card in oldest_first(_chosen(memory, given)):
        if card.id not in ordered:
            linked = card.superseded_by or card.texts("supersedes")
            ordered |= {link.id: link for link in (keep.chain(memory, card) if linked else [card])}
    return list(ordered.values())


def _earlier(memory: Memory, card: Card) -> list[Json]:
    return keep.earlier_texts(memory, card) if card.text("topic_key") else []


def _fact_lines(graph: Graph, name: str, found: Iterable[facts.Fact], given: Overview) -> Lines:
    for relation, value in found:
        if given.relation in (None, relation):
            yield f"- {_named(graph, name)} {relation} {_named(graph, value)}"


def _named(graph: Graph, name: str) -> str:
    if name not in graph.nodes:
        return one_line(name, 300)
    title, state, _ = graph.nodes[name]
    return f'{name} "{one_line(title, 60)}"' + f" ({state})" * (state != "active")


def _community(found: Community, total: int, degraded: bool) -> str:
    sources, more = found.members[:_SOURCES_SHOWN], len(found.members) - _SOURCES_SHOWN
    return (
        f"community={found.id} level=0 state=fresh coverage={len(found.members)}/{total}"
        f" sources={','.join(sources)}{f' (+{more} more)' * (more > 0)}"
        f" confidence={found.cohesion:.2f} degraded={str(degraded).lower()} summary={found.summary}"
    )
