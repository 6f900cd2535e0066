"""Looks for slow shapes among those that nobody tuned."""

import argparse
import itertools
import math
import random
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from timings import FIELDS, Shape, read_peers, read_times

OPS = ("ntt", "intt", "coset_ntt", "coset_intt", "lde2", "lde4", "lde8", "lde16")
ORDERS = ("nn", "nr", "rn", "rr")
LAYOUTS = ("contiguous", "interleaved")
BATCHES = (1, 3, 37, 100, 694)
JUDGED_ELEMENTS = 1 << 24
COPIES = [Shape("copy", "babybear", "nn", "contiguous", log_n, 1) for log_n in range(24, 30)]

COPY_LIMIT = 1.25
BUTTERFLY_LIMIT = 1.35
# No 384-bit shape is tabled, so those are held against BN254.
BUTTERFLY_LIMIT_384 = 2.6


def all_shapes(fields: Iterable[str]) -> Iterator[Shape]:
    for field, op, order, layout, log_n in itertools.product(fields, OPS, ORDERS, LAYOUTS, range(4, 33)):
        single = Shape(op, field, order, layout, log_n, 1)
        if single.elements > 1 << min(FIELDS[field].two_adicity, 32):
            continue
        # Short polynomials need a longer batch to make a job that is judged.
        for batch in sorted({*BATCHES, math.ceil(JUDGED_ELEMENTS / single.elements) | 1}):
            yield single._replace(batch=batch)


def sample(shapes: Iterable[Shape], rows: int, seed: int) -> list[Shape]:
    """Draws evenly from each pair of an element's size and a length."""
    generator = random.Random(seed)
    strata = defaultdict(list)
    for shape in shapes:
        strata[shape.element_bytes, shape.log_n].append(shape)
    ranks = {}
    for stratum in strata.values():
        for rank, shape in enumerate(generator.sample(stratum, min(rows, len(stratum)))):
            ranks[shape] = rank + generator.random()
    return sorted(ranks, key=ranks.__getitem__)[:rows]


def tabled_shapes() -> list[Shape]:
    return [shape for shape in read_peers() if shape.op in OPS]


def nearest_tabled(shape: Shape, tabled: list[Shape]) -> Shape:
    def distance(other: Shape) -> tuple[float, ...]:
        return (
            other.element_bytes != min(shape.element_bytes, 32),
            other.field not in (shape.field, "bn254") and other.element_bytes == 32,
            abs(other.log_n - shape.log_n),
            other.is_extension != shape.is_extension,
            other.layout != shape.layout,
            (other.order in ("nn", "rr")) != (shape.order in ("nn", "rr")),
            abs(math.log(other.elements / shape.elements)),
            other.field != shape.field,
        )

    return min(tabled, key=distance)


class Verdict(NamedTuple):
    excess: float  # the time over the more generous of its two limits
    shape: Shape
    copies: float
    butterfly_ratio: float
    tabled: Shape


def judge(shape: Shape, times: dict[Shape, float], tabled: list[Shape]) -> Verdict:
    copy = min(COPIES, key=lambda other: abs(math.log(other.moved_bytes / shape.moved_bytes)))
    nearest = nearest_tabled(shape, tabled)
    for needed in (copy, nearest):
        if needed not in times:
            raise ValueError(f"{shape} is judged against {needed}, which was not timed")
    copies = times[shape] / shape.moved_bytes / (times[copy] / copy.moved_bytes)
    ratio = times[shape] / shape.butterflies / (times[nearest] / nearest.butterflies)
    limit = BUTTERFLY_LIMIT_384 if shape.element_bytes > 32 else BUTTERFLY_LIMIT
    return Verdict(min(copies / COPY_LIMIT, ratio / limit), shape, copies, ratio, nearest)


def write_shapes(options: argparse.Namespace) -> int:
    least = 0 if options.small else JUDGED_ELEMENTS
    fitting = (
        shape
        for shape in all_shapes(options.fields)
        if shape.elements >= least and shape.elements * shape.element_bytes <= options.max_mebibytes << 20
    )
    shapes = sample(fitting, options.rows, options.seed)
    tabled = tabled_shapes()
    yardsticks = {nearest_tabled(shape, tabled) for shape in shapes if shape.elements >= JUDGED_ELEMENTS}
    print(",".join(Shape._fields))
    # Neighbours of one field and length share their tables.
    for shape in COPIES + sorted({*shapes, *yardsticks}, key=lambda shape: (shape.field, shape.log_n, shape)):
        print(shape)
    return 0


def print_misses(options: argparse.Namespace) -> int:
    times, tabled = read_times(options.times), tabled_shapes()
    judged = [shape for shape in times if shape.op in OPS and shape.elements >= JUDGED_ELEMENTS and shape not in tabled]
    if not judged:
        raise ValueError(f"{options.times} has no untabled transform of 2^24 elements or more")
    verdicts = sorted((judge(shape, times, tabled) for shape in judged), reverse=True)
    misses = [verdict for verdict in verdicts if verdict.excess > 1]
    print(",".join(Shape._fields) + ",ms,over_limit,copies,per_butterfly,against")
    for excess, shape, copies, ratio, nearest in verdicts if options.all else misses:
        print(f'{shape},{times[shape]:.4f},{excess:.2f},{copies:.2f},{ratio:.2f},"{nearest}"')
    print(f"{len(misses)} of {len(verdicts)} shapes miss", file=sys.stderr)
    return 1 if misses else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    writer = commands.add_parser("shapes", help="print a shapes file: a sample, and the rows that it is judged against")
    writer.add_argument("--rows", type=int, default=300, help="the sample's size (default 300)")
    writer.add_argument("--seed", type=int, default=1, help="default 1")
    writer.add_argument("--fields", nargs="+", choices=FIELDS, default=FIELDS, metavar="NAME", help="default: all")
    writer.add_argument("--max-mebibytes", type=int, default=2048, help="the largest output (default 2048)")
    writer.add_argument("--small", action="store_true", help="also draw jobs too small to be judged")
    writer.set_defaults(run=write_shapes)
    reader = commands.add_parser("judge", help="list the shapes that miss, worst first; exit with 1 if any do")
    reader.add_argument("times", type=Path, help="what `zkpoly bench --csv` printed for that file")
    reader.add_argument("--all", action="store_true", help="also list those that pass")
    reader.set_defaults(run=print_misses)
    options = parser.parse_args()
    try:
        return int(options.run(options))
    except (OSError, ValueError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    sys.exit(main())
