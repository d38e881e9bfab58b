"""A procedure's health over its runs, as inline SVG."""

from terra_mem.procedures.health import CRITICAL, HEALTHY, Health
from terra_mem.store.cards import timestamp
from terra_mem.store.runs import Run

MAX_RUNS = 60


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
    drawing = "".join(parts)
    return (
        f'<svg class="chart" viewBox="0 0 300 94" aria-label="Score after each run">{drawing}</svg>'
    )
