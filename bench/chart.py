"""Draw the speed-ups as an SVG bar chart."""

from html import escape

from compare import Result

WIDTH, LABELS, ROW, TOP_MARGIN = 780, 340, 22, 44


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def draw(results: list[Result], title: str) -> str:
    results = sorted(results, key=Result.speedup, reverse=True)
    scale = (WIDTH - LABELS - 56) / max(1, results[0].speedup())
    bottom = TOP_MARGIN + ROW * len(results)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}"'
        f' height="{bottom + 28}"'
        ' font-family="sans-serif" font-size="13" fill="#24292f">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(WIDTH / 2, 24, title, 'text-anchor="middle" font-weight="bold"'),
    ]
    for number, result in enumerate(results):
        y = TOP_MARGIN + ROW * number
        width = scale * result.speedup()
        parts += [
            text(LABELS - 8, y + 14, result.title, 'text-anchor="end"'),
            f'<rect x="{LABELS}" y="{y}" width="{width:.0f}" height="18"'
            ' fill="#336791"/>',
            text(LABELS + width + 6, y + 14, f"{result.speedup():.1f}x"),
        ]
    line = LABELS + scale
    parts += [
        f'<path d="M{line:.0f} {TOP_MARGIN - 4}V{bottom}" stroke="#e8590c"'
        ' stroke-width="2"/>',
        text(line, bottom + 16, "COPY = 1x", 'text-anchor="middle" fill="#e8590c"'),
    ]
    return "\n".join([*parts, "</svg>\n"])
