"""A bar chart as SVG."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

COLOURS = ("#2a78d6", "#e0702b")
LEFT, WIDTH, BAR = 290, 420, 11


def bar_chart(title: str, series: Sequence[str], rows: Sequence[tuple[str, Sequence[float]]]) -> str:
    """Each row has a value for each series."""
    scale = WIDTH / max(max(values) for _, values in rows)
    pitch = BAR * len(series) + 8
    height = 60 + pitch * len(rows)
    parts = [f'<text x="12" y="22" font-weight="bold">{escape(title)}</text>']
    for index, name in enumerate(series):
        parts.append(f'<text x="{LEFT + 100 * index}" y="42" fill="{COLOURS[index]}">■ {escape(name)}</text>')
    for number, (label, values) in enumerate(rows):
        top = 52 + pitch * number
        parts.append(f'<text x="{LEFT - 8}" y="{top + pitch / 2}" text-anchor="end">{escape(label)}</text>')
        for index, value in enumerate(values):
            y, length = top + BAR * index, round(value * scale)
            parts.append(
                f'<rect x="{LEFT}" y="{y}" width="{length}" height="{BAR - 1}" fill="{COLOURS[index]}"/>'
            )
            parts.append(f'<text x="{LEFT + length + 4}" y="{y + BAR - 2}" font-size="10">{value:.1f}</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 40}" height="{height}" '
        'font-family="sans-serif" font-size="12">\n<rect width="100%" height="100%" fill="white"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )
