"""Makes the Markdown tables of measured speed."""

import re
from collections import defaultdict
from collections.abc import Iterable
from statistics import geometric_mean

from timings import FIELDS, Peer, Shape

COPY_BYTES_PER_MILLISECOND = 3e9
# Below this, the time of a launch hides the floor.
LEAST_BYTES_WITH_FLOOR = 64 << 20

OP_TITLES = {"ntt": "NTT", "lde2": "Extension by 2", "eval": "Evaluation"}
HEADLINES = {
    "BabyBear NTT, 2^20 × 256": Shape("ntt", "babybear", "nr", "contiguous", 20, 256),
    "BabyBear extension by 2, 2^20 × 256 row-major": Shape("lde2", "babybear", "nr", "interleaved", 20, 256),
    "Goldilocks NTT, 2^20 × 256": Shape("ntt", "goldilocks", "nr", "contiguous", 20, 256),
    "BN254 NTT, 2^24": Shape("ntt", "bn254", "nr", "contiguous", 24, 1),
}


def markdown(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |\n" for cells in (header, *rows)]
    return "".join([lines[0], "|---" * len(header) + "|\n", *lines[1:]])


def replace_table(page: str, heading: str, table: str) -> str:
    """Replaces the first table between a heading and the next one."""
    found = re.search(rf"^{re.escape(heading)}\n(?:(?![|#]).*\n)*((?:\|.*\n)+)", page, re.MULTILINE)
    if not found:
        raise ValueError(f'no table follows the heading "{heading}"')
    return page[: found.start(1)] + table + page[found.end(1) :]


def figure(milliseconds: float) -> str:
    return f"{milliseconds:#.3g}".removesuffix(".") if milliseconds < 100 else f"{milliseconds:.0f}"


def with_layout(text: str, shape: Shape) -> str:
    return text + (", interleaved" if shape.layout == "interleaved" else "")


def dimensions(shape: Shape) -> str:
    return with_layout(f"2^{shape.log_n} × {shape.batch}", shape)


class Comparison:
    """Our times beside the best peer's, on every tabled shape."""

    def __init__(self, times: dict[Shape, float], peers: dict[Shape, Peer]) -> None:
        if missing := [shape for shape in peers if shape not in times]:
            raise ValueError(f"{len(missing)} tabled shapes were not timed, the first being {missing[0]}")
        self.times, self.peers = times, peers
        self.shapes = sorted(
            peers, key=lambda shape: (list(OP_TITLES).index(shape.op), list(FIELDS).index(shape.field), shape[3:])
        )

    def ratio(self, shape: Shape) -> float:
        return self.peers[shape].milliseconds / self.times[shape]

    def cells(self, shape: Shape) -> list[str]:
        return [figure(self.times[shape]), f"{self.ratio(shape):.2f} {self.peers[shape].name}"]

    def summary(self) -> str:
        groups = defaultdict(list)
        for shape in self.shapes:
            groups[OP_TITLES[shape.op], with_layout(FIELDS[shape.field].title, shape)].append(self.ratio(shape))
        return markdown(
            ["Operation", "Field", "Rows", "Peer ÷ ours, geometric mean", "Least"],
            (
                [*names, str(len(ratios)), f"{geometric_mean(ratios):.2f}", f"{min(ratios):.2f}"]
                for names, ratios in groups.items()
            ),
        )

    def transforms(self, op: str) -> str:
        def row(shape: Shape) -> list[str]:
            floors = self.times[shape] * COPY_BYTES_PER_MILLISECOND / shape.moved_bytes
            return [
                FIELDS[shape.field].title,
                dimensions(shape),
                *self.cells(shape),
                *self.cells(shape._replace(order="nn")),
                f"{floors:.1f}" if shape.input_bytes >= LEAST_BYTES_WITH_FLOOR else "",
            ]

        return markdown(
            ["Field", "Shape", "`nr` ms", "Peer ÷ ours", "`nn` ms", "Peer ÷ ours", "`nr` ÷ floor"],
            (row(shape) for shape in self.shapes if shape.op == op and shape.order == "nr"),
        )

    def evaluations(self) -> str:
        return markdown(
            ["Field", "Shape", "Points", "ms", "Peer ÷ ours"],
            (
                [FIELDS[shape.field].title, dimensions(shape), str(shape.points), *self.cells(shape)]
                for shape in self.shapes
                if shape.op == "eval"
            ),
        )

    def headlines(self) -> str:
        def row(title: str, shape: Shape) -> list[str]:
            name, milliseconds = self.peers[shape]
            return [title, figure(self.times[shape]), f"{figure(milliseconds)} ({name})", f"{self.ratio(shape):.1f}×"]

        return markdown(["Job", "ms", "Best peer, ms", "Ratio"], map(row, HEADLINES, HEADLINES.values()))

    def overall(self) -> str:
        """What the prose around the tables quotes."""
        lines = []
        for op, title in OP_TITLES.items():
            ratios = [self.ratio(shape) for shape in self.shapes if shape.op == op and shape.layout == "contiguous"]
            lines.append(f"{title}, {len(ratios)} contiguous shapes: {geometric_mean(ratios):.2f}")
        least = min(self.shapes, key=self.ratio)
        return "\n".join([*lines, f"Least, at {least}: {self.ratio(least):.2f}"])


def other_operations(times: dict[Shape, float]) -> str:
    return markdown(
        ["`op`", "Field", "Order", "Shape", "Points", "ms", "GB/s"],
        (
            [
                f"`{shape.op}`",
                FIELDS[shape.field].title,
                shape.order,
                dimensions(shape),
                f"{shape.points:,}" if shape.points else "",
                figure(milliseconds),
                f"{shape.moved_bytes / milliseconds / 1e6:,.0f}",
            ]
            for shape, milliseconds in times.items()
        ),
    )
