#!/usr/bin/env python3
"""The sweep as a user runs it, and the tables, on times that are made up."""

import csv
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from sweep import COPIES
from tables import Comparison, replace_table
from timings import FIELDS, Shape, read_peers


def sweep(*arguments: str) -> subprocess.CompletedProcess[str]:
    script = Path(__file__).with_name("sweep.py")
    return subprocess.run([sys.executable, script, *arguments], capture_output=True, text=True)


def judge(*rows: str) -> subprocess.CompletedProcess[str]:
    """Copies take a millisecond for each 2^27 bytes that they read and write."""
    copies = [f"{copy},{copy.moved_bytes / 2**27}" for copy in COPIES]
    with tempfile.NamedTemporaryFile("w") as file:
        print(",".join(Shape._fields) + ",ms", *copies, *rows, sep="\n", file=file, flush=True)
        return sweep("judge", file.name)


class SweepTest(unittest.TestCase):
    def test_a_seed_fixes_the_sample(self) -> None:
        first, again, other = (sweep("shapes", "--rows", "20", "--seed", seed).stdout for seed in "112")
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)

    def test_a_shapes_file_holds_all_that_the_judge_needs(self) -> None:
        rows = [row for row in sweep("shapes").stdout.splitlines()[1:] if not row.startswith("copy")]
        self.assertEqual({row.split(",")[1] for row in rows}, set(FIELDS) - {"mersenne31"})
        self.assertRegex(judge(*(row + ",0.001" for row in rows)).stderr, r"^0 of (29\d|300) shapes miss")

    def test_fields_are_the_librarys(self) -> None:
        info = subprocess.check_output([os.environ["ZKPOLY_COMMAND"], "info", "--backend", "cpu"], text=True)
        rows = [line.split() for line in info.partition("modulus\n")[2].splitlines()]
        self.assertEqual(
            {name: (field.element_bytes, field.two_adicity) for name, field in FIELDS.items()},
            {row[0]: (int(row[2]), int(row[3])) for row in rows},
        )

    def test_misses_come_worst_first(self) -> None:
        result = judge(
            "ntt,babybear,nr,contiguous,10,16384,0,2",
            "intt,koalabear,rn,contiguous,10,16384,0,2.6",  # 1.3 times the tabled shape
            "intt,babybear,rn,contiguous,10,16384,0,2.8",  # 1.4 times
            "ntt,babybear,nr,contiguous,4,1048576,0,1.2",  # 1.5 times for each butterfly, but 1.2 copies
            "lde2,babybear,nr,contiguous,10,16384,0,16.2",  # three transforms, at 2.7 times
            "ntt,babybear,nr,contiguous,10,16383,0,99",  # too small to count
            "ntt,bn254,nn,contiguous,24,1,0,100",
            "ntt,bw6_761,nn,contiguous,24,1,0,250",
            "intt,bw6_761,nn,contiguous,24,1,0,390",
        )
        self.assertEqual((result.returncode, result.stderr), (1, "3 of 6 shapes miss\n"))
        self.assertEqual(
            [(row["ms"], row["over_limit"]) for row in csv.DictReader(result.stdout.splitlines())],
            [("16.2000", "2.00"), ("390.0000", "1.50"), ("2.8000", "1.04")],
        )

    def test_incomplete_times_are_refused(self) -> None:
        for row, message in {
            "intt,bn254,nn,contiguous,24,1,0,": "no time for 1 of its rows",
            "intt,bn254,nn,contiguous,24,1,0,inf": "no time for 1 of its rows",
            "intt,bn254,nn,contiguous,24,1,0,3": "against ntt,bn254,nn,contiguous,24,1,0, which was not timed",
            "intt,bn254,nn,contiguous,4,1,0,3": "no untabled transform",
            "intt,12289,nn,contiguous,4,1,0,3": "line 8: it needs a built-in field",
        }.items():
            result = judge(row)
            self.assertEqual((result.returncode, result.stdout), (2, ""))
            self.assertIn(message, result.stderr)


class TablesTest(unittest.TestCase):
    def test_ratios_and_floors(self) -> None:
        peers = read_peers()
        times = {shape: peer.milliseconds / (8 if shape.order == "nn" else 2) for shape, peer in peers.items()}
        comparison = Comparison(times, peers)
        self.assertIn("| NTT | Goldilocks | 24 | 4.00 | 2.00 |\n", comparison.summary())
        row = "| BabyBear | 2^20 × 256 | 6.26 | 2.00 sppark | 1.41 | 8.00 sppark | 5.8 |\n"
        self.assertIn(row, comparison.transforms("lde2"))

    def test_only_the_headings_own_table_is_replaced(self) -> None:
        page = "# A\n\nText\n\n## B\n\nText\n\n| x |\n|---|\n\n| y |\n"
        self.assertEqual(replace_table(page, "## B", "| z |\n"), "# A\n\nText\n\n## B\n\nText\n\n| z |\n\n| y |\n")
        with self.assertRaisesRegex(ValueError, "no table follows"):
            replace_table(page, "# A", "| z |\n")


if __name__ == "__main__":
    unittest.main()
