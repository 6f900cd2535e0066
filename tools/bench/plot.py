"""Draws throughput against size, with the peers on it."""

import io

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D

from tables import Comparison
from timings import FIELDS

# The background is clear, and each colour stands out from both white and black.
INK, OURS, THEIRS = "#767e88", "#2b7de9", "#d0701a"
MARKERS = {"sppark": "s", "ICICLE": "^", "boojum": "D", "OpenVM": "v"}
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def draw_field(axes: Axes, field: str, comparison: Comparison) -> None:
    # The shapes are sorted, so each length keeps its largest batch.
    shapes = {shape.log_n: shape for shape in comparison.shapes if shape[:4] == ("ntt", field, "nr", "contiguous")}
    ours = [shape.elements / comparison.times[shape] / 1e6 for shape in shapes.values()]
    theirs = [shape.elements / comparison.peers[shape].milliseconds / 1e6 for shape in shapes.values()]
    axes.plot(list(shapes), ours, color=OURS, marker="o", linewidth=2)
    axes.plot(list(shapes), theirs, color=THEIRS, linewidth=1)
    for shape, our_rate, their_rate in zip(shapes.values(), ours, theirs, strict=True):
        axes.plot(shape.log_n, their_rate, color=THEIRS, marker=MARKERS[comparison.peers[shape].name])
        ratio = f"{comparison.ratio(shape):.1f}×"
        axes.annotate(ratio, (shape.log_n, our_rate), (5, 8), textcoords="offset points", ha="center", color=OURS)
    labels = [f"2{str(shape.log_n).translate(SUPERSCRIPTS)}\n{shape.batch}" for shape in shapes.values()]
    axes.set_xticks(list(shapes), labels)
    axes.set_ylim(0, 1.18 * max(ours + theirs))
    axes.set_title(FIELDS[field].title, loc="left", fontweight="bold")
    axes.grid(axis="y", color=INK, alpha=0.25)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(axis="y", length=0)


def throughput_svg(comparison: Comparison) -> str:
    with matplotlib.rc_context(
        {
            "text.color": INK,
            "axes.edgecolor": INK,
            "xtick.color": INK,
            "ytick.color": INK,
            "font.size": 9.5,
            "xtick.labelsize": 8.5,
            "font.sans-serif": ["DejaVu Sans", "Verdana"],
            "lines.markersize": 5,
            "svg.fonttype": "none",  # text stays text, which keeps the file small
            "svg.hashsalt": "zkpoly",  # the same figures give the same file
        }
    ):
        figure = Figure(figsize=(9, 6), layout=ConstrainedLayoutEngine(hspace=0.08, wspace=0.04))
        for index, field in enumerate(("babybear", "goldilocks", "bn254", "bls12_381")):
            draw_field(figure.add_subplot(2, 2, index + 1), field, comparison)
        key = [Line2D([], [], color=OURS, marker="o", linewidth=2, label="zkpoly")]
        key += [Line2D([], [], color=THEIRS, marker=mark, linewidth=1, label=name) for name, mark in MARKERS.items()]
        title = "NTT on an H100, natural to bit-reversed, against the best measured peer for each shape"
        figure.legend(handles=key, title=title, loc="outside upper center", ncols=len(key), frameon=False)
        figure.supxlabel("Length, and its largest measured batch", fontsize="medium")
        figure.supylabel("Billion elements a second", fontsize="medium")
        svg = io.StringIO()
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(svg, format="svg", transparent=True, metadata=no_metadata)
    return svg.getvalue()
