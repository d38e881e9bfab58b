"""Cards, procedures, concepts and topics as one graph, derived on demand and never stored."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from terra_mem.memory import facts
from terra_mem.memory.describe import concepts_of
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card
from terra_mem.store.procedures import Procedure
from terra_mem.store.project import checksum
from terra_mem.text.words import one_line, pluralise

MAX_CARDS = 20_000  # the newest
MAX_CLUSTERED = 3_000  # the newest of those that are connected to anything
SUMMARY_CHARS = 240
_PAGE = 2_000


class GraphNode(NamedTuple):
    title: str
    state: str = "active"
    topic: str = ""


class GraphEdge(NamedTuple):
    source: str
    relation: str
    target: str


class Community(NamedTuple):
    id: str
    members: list[str]  # cards and procedures, the best connected first
    concepts: list[str]
    cohesion: float  # the share of its members' edges that stay inside it
    summary: str


class Graph:
    """Nodes are named `obs:ID`, `proc:NAME`, `concept:NAME` and `topic:KEY`."""

    def __init__(self, memory: Memory, procedures: Iterable[Procedure]) -> None:
        self.nodes: dict[str, GraphNode] = {}  # cards, newest first, and procedures
        self.edges: dict[str, list[GraphEdge]] = defaultdict(list)  # by either end
        self._known_as: dict[str, str] = {}
        links = []
        for card in newest_cards(memory):
            self._add_card(memory, card)
            links += [(f"obs:{card.id}", target) for target in facts.link_targets(card)]
        for procedure in procedures:
            self._add_procedure(procedure)
        for source, target in dict.fromkeys(links):
            if self._known_as.get(target, source) != source:
                self._connect(source, "LINKS_TO", self._known_as[target])
        self.signature = checksum(repr((self.nodes, self.edges)))[:8]

    def edges_near(self, focus: str, *, inactive: bool = False) -> Iterator[tuple[int, GraphEdge]]:
        """The edges within two steps of a node, each with its distance, the nearest first."""

        def shown(edge: GraphEdge) -> bool:
            ends = {edge.source, edge.target} - {focus}
            return inactive or edge.relation == "SUPERSEDES" or all(map(self.is_active, ends))

        near = [edge for edge in self.edges.get(focus, ()) if shown(edge)]
        yield from ((1, edge) for edge in near)
        seen = set(near)
        neighbours = [edge.target if edge.source == focus else edge.source for edge in near]
        for neighbour in sorted(neighbours, key=lambda name: len(self.edges[name])):
            for edge in self.edges[neighbour]:
                if edge not in seen and shown(edge):
                    seen.add(edge)
                    yield 2, edge

    def is_active(self, name: str) -> bool:
        return name not in self.nodes or self.nodes[name].state == "active"

    def communities(self, *, inactive: bool = False) -> tuple[list[Community], int]:
        """Louvain's groups of two or more, largest first, and how many nodes were left out."""
        import networkx

        connected = [n for n in self.nodes if n in self.edges and (inactive or self.is_active(n))]
        chosen = set(connected[:MAX_CLUSTERED])
        pairs = {
            (edge.source, edge.target)
            for name in chosen
            for edge in self.edges[name]
            if all(end in chosen or end not in self.nodes for end in (edge.source, edge.target))
        }
        # Numbered, since the order in which a set of strings is walked differs between runs.
        names = sorted({end for pair in pairs for end in pair})
        numbers = {name: number for number, name in enumerate(names)}
        network = networkx.Graph([(numbers[a], numbers[b]) for a, b in sorted(pairs)])
        groups = networkx.community.louvain_communities(network, seed=0) if pairs else []
        found = [self._community({names[number] for number in group}) for group in groups]
        found = [community for community in found if len(community.members) > 1]
        return sorted(found, key=lambda c: (-len(c.members), c.id)), len(connected) - len(chosen)

    def _community(self, group: set[str]) -> Community:
        members = sorted(group & self.nodes.keys(), key=lambda n: (-len(self.edges[n]), n))
        edges = [e for n in members for e in self.edges[n] if e.relation != "HAS_TOPIC_KEY"]
        inside = [edge for edge in edges if edge.source in group and edge.target in group]
        mentioned = Counter(edge.target for edge in inside if edge.relation == "MENTIONS")
        concepts = [name.removeprefix("concept:") for name, _ in mentioned.most_common(5)]
        about = f" about {', '.join(concepts)}" if concepts else " that refer to each other"
        titles = "; ".join(self.nodes[name].title for name in members[:4])
        summary = one_line(f"{pluralise(len(members), 'item')}{about}: {titles}", SUMMARY_CHARS)
        name = "c" + checksum(" ".join(sorted(members)))[:7]
        return Community(name, members, concepts, len(inside) / max(len(edges), 1), summary)

    def _add_card(self, memory: Memory, card: Card) -> None:
        name, topic = f"obs:{card.id}", card.text("topic_key")
        self.nodes.setdefault(name, GraphNode(card.title, card.state, topic))
        self._known_as[card.id.lower()] = name
        for alias in (facts.stem_of(card.path), card.title.lower(), topic.lower()):
            self._known_as.setdefault(alias, name)
        for relation, kind, targets in (
            ("SUPERSEDES", "obs", card.texts("supersedes")),
            ("USES_PROCEDURE", "proc", card.texts("procedure")),
            ("HAS_TOPIC_KEY", "topic", card.texts("topic_key")),
            ("MENTIONS", "concept", concepts_of(memory, card)),
        ):
            for target in dict.fromkeys(targets):
                self._connect(name, relation, f"{kind}:{target}")

    def _add_procedure(self, procedure: Procedure) -> None:
        name = f"proc:{procedure.name}"
        state = "active" if procedure.enabled else "disabled"
        self.nodes[name] = GraphNode(procedure.title or procedure.name, state)
        for concept in procedure.entities:
            self._connect(name, "MENTIONS", f"concept:{concept}")
        if (origin := procedure.source.replace("card:", "obs:", 1)) in self.nodes:
            self._connect(name, "DERIVED_FROM", origin)

    def _connect(self, source: str, relation: str, target: str) -> None:
        edge = GraphEdge(source, relation, target)
        for end in {source: None, target: None}:
            self.edges[end].append(edge)


def newest_cards(memory: Memory) -> Iterator[Card]:
    """The cards of the graph, active or not, read a page at a time."""
    held = sum(count for (count,) in memory.index.sql_rows("SELECT count(*) FROM cards"))
    for offset in range(0, min(held, MAX_CARDS), _PAGE):
        yield from memory.index.sql_cards(
            "file IN (SELECT file FROM cards ORDER BY at DESC, id LIMIT ? OFFSET ?)",
            [_PAGE, offset],
            inactive=True,
        )
