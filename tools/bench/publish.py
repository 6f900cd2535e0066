"""Rewrites the tables of docs/performance.md and the README, and the plot, from measured times."""

import argparse
from pathlib import Path

from plot import throughput_svg
from tables import Comparison, other_operations, replace_table
from timings import read_peers, read_times

ROOT = Path(__file__).resolve().parents[2]


def publish(tabled: Path, others: Path | None) -> None:
    comparison = Comparison(read_times(tabled), read_peers())
    tables = {
        "## Against other GPU libraries": comparison.summary(),
        "### NTT": comparison.transforms("ntt"),
        "### Extension by 2": comparison.transforms("lde2"),
        "### Evaluation": comparison.evaluations(),
    }
    if others:
        tables["## Other operations"] = other_operations(read_times(others))
    pages = {"docs/performance.md": tables, "README.md": {"## Speed": comparison.headlines()}}

    # Nothing is written until everything is made.
    texts = {"docs/throughput.svg": throughput_svg(comparison)}
    for name, replacements in pages.items():
        texts[name] = (ROOT / name).read_text(encoding="utf-8")
        for heading, table in replacements.items():
            texts[name] = replace_table(texts[name], heading, table)
    for name, text in texts.items():
        (ROOT / name).write_text(text, encoding="utf-8")
    print(comparison.overall())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tabled", type=Path, help="what `zkpoly bench --csv` printed for peers_h100.csv")
    parser.add_argument("others", type=Path, nargs="?", help="the same for other_operations.csv")
    options = parser.parse_args()
    try:
        publish(options.tabled, options.others)
    except (OSError, ValueError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
