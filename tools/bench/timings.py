"""Reads the tables of `zkpoly bench`."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

PEERS_FILE = Path(__file__).with_name("peers_h100.csv")


class Field(NamedTuple):
    title: str
    element_bytes: int
    two_adicity: int


FIELDS = {
    "babybear": Field("BabyBear", 4, 27),
    "koalabear": Field("KoalaBear", 4, 24),
    "goldilocks": Field("Goldilocks", 8, 32),
    "bn254": Field("BN254", 32, 28),
    "bls12_381": Field("BLS12-381", 32, 32),
    "bls12_377": Field("BLS12-377", 32, 47),
    "pallas": Field("Pallas", 32, 32),
    "vesta": Field("Vesta", 32, 32),
    "stark252": Field("Stark252", 32, 192),
    "bw6_761": Field("BW6-761", 48, 46),
    "mersenne31": Field("Mersenne31", 4, 1),
}


class Shape(NamedTuple):
    op: str
    field: str
    order: str
    layout: str
    log_n: int
    batch: int
    points: int = 0

    def __str__(self) -> str:
        return ",".join(map(str, self))

    @property
    def is_extension(self) -> bool:
        return self.op.startswith("lde")

    @property
    def blowup(self) -> int:
        return int(self.op.removeprefix("lde")) if self.is_extension else 1

    @property
    def element_bytes(self) -> int:
        return FIELDS[self.field].element_bytes

    @property
    def elements(self) -> int:
        """Of a transform's output."""
        return self.blowup * self.batch << self.log_n

    @property
    def input_bytes(self) -> int:
        return self.element_bytes * self.batch << self.log_n

    @property
    def moved_bytes(self) -> int:
        """Of the inputs and the output."""
        extension_bytes = max(self.element_bytes, 16)
        output_bytes = {
            "eval": self.element_bytes * self.batch * self.points,
            "open": extension_bytes * self.batch * self.points,
            "quotient": extension_bytes << self.log_n,
        }.get(self.op, self.blowup * self.input_bytes)
        return {"add": 2, "mul": 2, "mulsub": 3}.get(self.op, 1) * self.input_bytes + output_bytes

    @property
    def butterflies(self) -> int:
        """An extension is one inverse transform and one for each coset."""
        return (self.blowup + self.is_extension) * self.batch * self.log_n << self.log_n >> 1


def read_table(path: Path, column: str) -> dict[Shape, str]:
    """Returns one column's cell for each shape, in the file's order."""
    cells = {}
    with path.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.DictReader(file, restval="")
        if missing := [name for name in (*Shape._fields, column) if name not in (reader.fieldnames or [])]:
            raise ValueError(f"{path} has no column {missing[0]}; it must be a table from `zkpoly bench --csv`")
        for row in reader:
            counts = row["log_n"], row["batch"], row["points"]
            if row["field"] not in FIELDS or not all(map(str.isdecimal, counts)):
                raise ValueError(f"{path}, line {reader.line_num}: it needs a built-in field and whole numbers")
            cells[Shape(row["op"], row["field"], row["order"], row["layout"], *map(int, counts))] = row[column]
    return cells


def read_times(path: Path, column: str = "ms") -> dict[Shape, float]:
    """Returns each shape's milliseconds. A row without a time has failed, which is an error."""
    cells = read_table(path, column)
    if failed := [shape for shape, cell in cells.items() if not re.fullmatch(r"\d+(\.\d+)?", cell) or not float(cell)]:
        raise ValueError(f"{path} has no time for {len(failed)} of its rows, the first being {failed[0]}")
    return {shape: float(cell) for shape, cell in cells.items()}


class Peer(NamedTuple):
    name: str
    milliseconds: float


def read_peers() -> dict[Shape, Peer]:
    """Returns the best peer for each tabled shape."""
    titles = {"sppark": "sppark", "icicle": "ICICLE", "boojum": "boojum", "openvm": "OpenVM"}
    versions = read_table(PEERS_FILE, "peer")
    return {
        shape: Peer(titles[re.split(r"\W", versions[shape])[0]], milliseconds)
        for shape, milliseconds in read_times(PEERS_FILE, "peer_ms").items()
    }
