"""Compares each operation with Horner's rule on Python's integers."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
from conftest import Place

import zkpoly

FIELDS = [("babybear", True), ("goldilocks", False), ("bn254", True), ("bw6_761", False), (257, False)]


@pytest.fixture(params=FIELDS, ids=str)
def field(request: pytest.FixtureRequest) -> zkpoly.Field:
    name, montgomery = request.param
    return zkpoly.Field(name, montgomery=montgomery)


def polynomials(field: zkpoly.Field, batch: int, length: int) -> list[list[int]]:
    source = random.Random(length)
    return [[source.randrange(field.modulus) for _ in range(length)] for _ in range(batch)]


def values_at(field: zkpoly.Field, batch: list[list[int]], points: list[int]) -> list[list[int]]:
    def horner(coefficients: list[int], point: int) -> int:
        value = 0
        for coefficient in reversed(coefficients):
            value = (value * point + coefficient) % field.modulus
        return value

    return [[horner(coefficients, point) for point in points] for coefficients in batch]


def coset(field: zkpoly.Field, length: int, shift: int = 1, root: int | None = None) -> list[int]:
    root = root or pow(field.generator, (field.modulus - 1) // length, field.modulus)
    return [shift * pow(root, index, field.modulus) for index in range(length)]


def ordered(batch: list[list[int]], order: str) -> list[list[int]]:
    bits = len(batch[0]).bit_length() - 1
    return batch if order == "n" else [[row[int(f"{i:0{bits}b}"[::-1], 2)] for i in range(len(row))] for row in batch]


def transposed(batch: list[list[int]]) -> list[list[int]]:
    return [list(column) for column in zip(*batch, strict=True)]


def test_arrays_hold_the_fields_form() -> None:
    assert zkpoly.Field("babybear").array([1, -1]).tolist() == [1, 2013265920]
    assert zkpoly.Field("babybear", montgomery=True).array([1]).tolist() == [2**32 % 2013265921]
    assert zkpoly.Field("bn254").array([2**64 + 3]).tolist() == [[3, 1, 0, 0]]


@pytest.mark.parametrize("order", ["nn", "nr", "rn", "rr"])
def test_transforms(place: Place, field: zkpoly.Field, order: str) -> None:
    batch, root = polynomials(field, 3, 32), pow(field.root(32), 5, field.modulus)
    coefficients, before = ordered(batch, order[0]), place.executions()
    data = place.put(field.array(coefficients))
    values = field.ntt(data, order=order, root=root, shift=7)
    assert type(values) is type(data)
    assert field.integers(place.get(values)) == ordered(values_at(field, batch, coset(field, 32, 7, root)), order[1])
    assert field.integers(place.get(data)) == coefficients
    assert field.intt(values, out=values, order=order[::-1], root=root, shift=7) is values
    assert field.integers(place.get(values)) == coefficients
    assert place.executions() == before + 2


@pytest.mark.parametrize("length", [1, 64])
def test_one_polynomial(place: Place, field: zkpoly.Field, length: int) -> None:
    batch = polynomials(field, 1, length)
    values = field.ntt(place.put(field.array(batch[0])))
    assert [field.integers(place.get(values))] == values_at(field, batch, coset(field, length))


@pytest.mark.parametrize("from_values", [False, True])
@pytest.mark.parametrize(("width", "length"), [(5, 16), (1, 16), (5, 1)])
def test_extension_of_columns(place: Place, field: zkpoly.Field, from_values: bool, width: int, length: int) -> None:
    batch = polynomials(field, width, length)
    given = values_at(field, batch, coset(field, length)) if from_values else batch
    data = place.put(field.array(transposed(given)))
    extended = field.extend(data, 4, from_values=from_values, axis=0, order="nr", shift=field.generator)
    expected = ordered(values_at(field, batch, coset(field, 4 * length, field.generator)), "r")
    assert field.integers(place.get(extended)) == transposed(expected)


def test_evaluation(place: Place, field: zkpoly.Field) -> None:
    batch, domain = polynomials(field, 3, 13), coset(field, 16, 3)
    points = [0, 100, domain[5], -2]
    expected, where = values_at(field, batch, points), place.put(field.array(points))
    assert field.integers(place.get(field.evaluate(place.put(field.array(batch)), where))) == expected
    values = place.put(field.array(transposed(ordered(values_at(field, batch, domain), "r"))))
    result = field.evaluate(values, where, from_values=True, axis=0, order="r", shift=3)
    assert field.integers(place.get(result)) == expected


@pytest.mark.parametrize(("polynomial", "x_to_the_fourth"), [((), 11), ((11, 0, 0, 0), -11)])
def test_evaluation_at_extension_points(place: Place, polynomial: tuple[int, ...], x_to_the_fourth: int) -> None:
    field = zkpoly.Field("babybear", montgomery=True, degree=4, polynomial=polynomial)
    values = field.ntt(place.put(field.array([1, 2, 3, 4, 5, 6, 7, 8])))
    result = field.evaluate(values, place.put(field.array([[0, 1, 0, 0]])), from_values=True)
    assert field.integers(place.get(result)) == [[(k + (k + 4) * x_to_the_fourth) % field.modulus for k in range(1, 5)]]


@pytest.mark.parametrize(
    ("rows", "columns", "axis"),
    [(slice(1, 7, 2), slice(2, 10), 1), (slice(0, 8), slice(3, 6), 0), (slice(0, 8, 2), slice(4, 5), 0)],
)
def test_a_slice_is_transformed_where_it_lies(
    place: Place, field: zkpoly.Field, rows: slice, columns: slice, axis: int
) -> None:
    expected = field.array(polynomials(field, 8, 11))
    whole = place.put(expected)
    field.ntt(whole[rows, columns], out=whole[rows, columns], axis=axis)
    batch = field.integers(expected[rows, columns].swapaxes(axis, 1))
    expected[rows, columns] = field.array(values_at(field, batch, coset(field, len(batch[0])))).swapaxes(axis, 1)
    assert numpy.array_equal(place.get(whole), expected)


def test_a_transposed_view(place: Place, field: zkpoly.Field) -> None:
    batch = polynomials(field, 3, 8)
    values = field.ntt(place.put(field.array(transposed(batch))).swapaxes(0, 1))
    assert field.integers(place.get(values)) == values_at(field, batch, coset(field, 8))


def test_nothing_to_do(place: Place) -> None:
    field = zkpoly.Field("babybear")
    assert field.ntt(place.put(numpy.zeros((0, 8), field.dtype))).shape == (0, 8)
    zeros = field.evaluate(place.put(numpy.zeros((2, 0), field.dtype)), place.put(field.array([5])))
    assert place.get(zeros).tolist() == [[0], [0]]


def test_threads_share_a_field_and_outrun_the_cache() -> None:
    field = zkpoly.Field("goldilocks")
    [coefficients] = polynomials(field, 1, 400)
    data, points = field.array(coefficients), field.array([9])
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda length: field.evaluate(data[:length], points).tolist(), range(1, 401)))
    assert results == values_at(field, [coefficients[:length] for length in range(1, 401)], [9])


def test_mersenne31_takes_the_circle_fft(place: Place) -> None:
    field, generator = zkpoly.Field("mersenne31", degree=4), (2**15, 2**15)
    # 1 + 2y + 3x + 4xy, where the generator has order 8 and xy = 1/2.
    coefficients, s = place.put(field.array([1, 2, 3, 4])), generator[0]
    values = field.ntt(coefficients, root=generator)
    assert numpy.array_equal(place.get(values), field.array([5 * s + 3, 3 - 5 * s, s - 1, -s - 1]))
    # At x = u and y = iu, where u^2 = 2 + i.
    points = place.put(field.array([[[0, 0, 1, 0], [0, 0, 0, 1]]]))
    opened = field.evaluate(values, points, from_values=True, root=generator)
    assert numpy.array_equal(place.get(opened), field.array([[-3, 8, 3, 2]]))
