"""The report's two pictures, as inline SVG."""

import math
from collections import Counter
from html import escape
from itertools import combinations

import networkx

from terra_mem.procedures.health import CRITICAL, HEALTHY, Health
from terra_mem.store.cards import timestamp
from terra_mem.store.runs import Run
from terra_mem.text.words import strip_controls

MAX_RUNS = 60
MAX_CONCEPTS = 36


def health_chart(history: list[tuple[Run, Health]]) -> str:
    """The score after each run, between the lines for healthy and critical."""
    history = history[-MAX_RUNS:]
    if not history:
        return '<p class="quiet">It has not run yet.</p>'

    def height(score: float) -> float:
        return round(72 - 64 * score, 1)

    step = 264 / max(len(history) - 1, 1)
    points = [
        (round(28 + n * step, 1), height(health.score)) for n, (_, health) in enumerate(history)
    ]
    parts = [
        f'<line class="guide" x1="24" x2="298" y1="{height(s)}" y2="{height(s)}"/>'
        f'<text x="0" y="{height(s) + 3}">{s}</text>'
        for s in (HEALTHY, CRITICAL)
    ]
    parts.append(f'<polyline points="{" ".join(f"{x},{y}" for x, y in points)}"/>')
    for (x, y), (run, health) in zip(points, history, strict=True):
        hint = f"<title>{timestamp(run.at)}: {run.outcome}, score {health.score:.2f}</title>"
        dot = f'<circle class="healthy" cx="{x}" cy="{y}" r="2.5">{hint}</circle>'
        square = (
            f'<rect class="critical" x="{x - 3}" y="{y - 3}" width="6" height="6">{hint}</rect>'
        )
        parts.append(square if run.outcome == "failed" else dot)
    first, last = (timestamp(history[n][0].at)[:10] for n in (0, -1))
    parts.append(
        f'<text x="24" y="90">{first}</text><text x="298" y="90" text-anchor="end">{last}</text>'
    )
    return _svg("chart", "0 0 300 94", "Score after each run", parts)


def concept_graph(mentions: list[list[str]]) -> str:
    """The commonest concepts on a ring, joined where one card or procedure mentions both."""
    counts = dict(Counter(name for names in mentions for name in names).most_common(MAX_CONCEPTS))
    if not counts:
        return ""
    pairs = Counter(p for names in mentions for p in combinations(sorted(counts.keys() & names), 2))
    graph = networkx.Graph()
    graph.add_nodes_from(sorted(counts))
    graph.add_weighted_edges_from((a, b, weight) for (a, b), weight in pairs.items())
    groups = networkx.community.louvain_communities(graph, seed=0)
    ring = [name for group in groups for name in sorted(group)]
    angles = {name: math.tau * n / len(ring) for n, name in enumerate(ring)}

    def at(name: str, margin: float = 0) -> tuple[int, int]:
        return round((250 + margin) * math.cos(angles[name])), round(
            (140 + margin) * math.sin(angles[name])
        )

    parts = []
    for (a, b), weight in pairs.items():
        (x1, y1), (x2, y2) = at(a), at(b)
        curve = f"M{x1} {y1}Q{(x1 + x2) // 4} {(y1 + y2) // 4} {x2} {y2}"
        parts.append(f'<path d="{curve}" stroke-width="{min(weight, 5)}"/>')
    for name in ring:
        radius = round(4 + 8 * math.sqrt(counts[name] / max(counts.values())))
        (x, y), (label_x, label_y) = at(name), at(name, radius + 10)
        anchor = "start" if x > 60 else "end" if x < -60 else "middle"
        parts.append(
            f'<g class="concept" tabindex="0" data-name="{escape(strip_controls(name))}">'
            f'<circle cx="{x}" cy="{y}" r="{radius}"/>'
            f'<text x="{label_x}" y="{label_y + 4}" text-anchor="{anchor}">'
            f"{escape(strip_controls(name)[:24])} ({counts[name]})</text></g>"
        )
    return _svg("item graph", "-440 -180 880 360", "Concept graph", parts)


def _svg(classes: str, box: str, label: str, parts: list[str]) -> str:
    return f'<svg class="{classes}" viewBox="{box}" aria-label="{label}">{"".join(parts)}</svg>'
