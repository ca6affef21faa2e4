"""Matrix products whose rows and columns are lists of offsets, so that no patch of a convolution is ever copied.

They are laid out once, in a table, and one call of a kernel then runs them all.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from lisa_studio.engine import memory, simd
from lisa_studio.engine.kernels import kernel_using, subkernel
from lisa_studio.engine.memory import address_of, aligned_copy, aligned_zeros, array_at, at, put
from lisa_studio.engine.simd import LANES, WIDEST, add_product, converted, greater, load, store, zeros

_DEPTH_AT_ONCE = 288  # terms of each sum, so that their factors stay in the first cache
_ROWS_AT_ONCE = 6  # with LANES sums each they fill the registers of AVX2, and with twice that they keep AVX-512 busy
_LARGEST_INPUT = 2**13 - 1  # of a quantised product; its weights get the rest of an int32's bits

_ADDRESSES = ("a", "a_rows", "a_columns", "b", "b_rows", "c", "c_rows", "biases", "floats", "units", "row_units")
_PRODUCT = np.dtype([(name, "i8") for name in (*_ADDRESSES, "rows", "depth", "width", "rectified", "part_size")])


class Matrix(NamedTuple):
    """Entry (i, j) lies rows[i] + columns[j] numbers from the start of `numbers`, or rows[i] + j without `columns`."""

    numbers: np.ndarray  # float32, or pairs of int16 as int32
    rows: np.ndarray  # int32
    columns: np.ndarray | None = None


class Rounding(NamedTuple):
    """Where a quantised product gets its whole numbers from, each time that it runs."""

    floats: np.ndarray  # (parts, ...): none is negative, and each part is rounded on a scale of its own
    units: np.ndarray  # float32: what 1 stands for in `b`, and then in each part's sums
    row_units: np.ndarray  # int32: which of those each row has


class Product(NamedTuple):
    """`a` times `b`, which has `width` columns, a multiple of LANES.

    With `biases` added, that becomes `c`; without, it is added to `c`. A `rectified` result is at least zero.
    """

    a: Matrix
    b: Matrix
    c: Matrix
    width: int
    biases: np.ndarray | None = None
    rectified: bool = False
    rounding: Rounding | None = None

    def quantised(self) -> "Product":
        """The same to about three digits, in 16-bit numbers, of which processors multiply twice as many at once.

        It needs PAIRED_PRODUCTS, a width in whole WIDEST, and a contiguous `a` whose columns lie in pairs.
        """
        a, weights = self.a, self.b.numbers.reshape(-1, self.width)
        assert a.columns is not None
        # No input is negative, so a run of pairs sums to no more than its weights of one sign times the largest.
        firsts = np.arange(0, len(weights), 2 * _DEPTH_AT_ONCE)
        heaviest = max(np.add.reduceat((sign * weights).clip(0), firsts).max() for sign in (1, -1))
        room = np.iinfo(np.int32).max / (_LARGEST_INPUT + 1) - 2 * _DEPTH_AT_ONCE
        unit = max(heaviest / room, abs(weights).max() / (np.iinfo(np.int16).max - 1), 1e-30)
        pairs = np.round(weights / unit).astype(np.int16).reshape(-1, 2, self.width).swapaxes(1, 2)
        units = np.full(1 + len(a.numbers), unit, np.float32)
        return self._replace(
            a=Matrix(aligned_zeros((a.numbers.size // 2,), np.int32), a.rows // 2, a.columns[::2] // 2),
            b=Matrix(aligned_copy(pairs).view(np.int32), self.b.rows[: len(pairs)]),
            rounding=Rounding(a.numbers, units, 1 + a.rows // a.numbers[0].size),
        )


class Products:
    def __init__(self, products: Iterable[Product]) -> None:
        self._products = list(products)  # keeps their addresses good
        rows = []
        for a, b, c, width, biases, rectified, rounding in self._products:
            arrays = (
                a.numbers,
                a.rows,
                a.columns,
                b.numbers,
                b.rows,
                c.numbers,
                c.rows,
                biases,
                *(rounding or [None] * 3),
            )
            addresses = (0 if array is None else address_of(array) for array in arrays)
            rows.append(
                (*addresses, len(a.rows), len(b.rows), width, rectified, rounding.floats[0].size if rounding else 0)
            )
        self._table = np.array(rows, _PRODUCT)
        self._run = _run_quantised if self._table["floats"].any() else _run

    def run(self, part: int = 1, parts: int = 1) -> None:
        """In order, each for the first `part` of so many equal `parts` of its rows."""
        self._run(self._table, part, parts)


def _multiplier(lanes: int, dtype: type) -> Callable[[np.recarray, int], None]:
    quantised = dtype is np.int32

    def multiply(product: np.recarray, rows: int) -> None:
        a, b, c = array_at(product.a, dtype), array_at(product.b, dtype), array_at(product.c, np.float32)
        a_rows, a_columns = array_at(product.a_rows, np.int32), array_at(product.a_columns, np.int32)
        b_rows, c_rows = array_at(product.b_rows, np.int32), array_at(product.c_rows, np.int32)
        for begin in range(0, product.depth, _DEPTH_AT_ONCE):
            end = min(begin + _DEPTH_AT_ONCE, product.depth)
            least = 0 if product.rectified and end == product.depth else -np.inf
            biases = array_at(product.biases, np.float32)
            biased = product.biases != 0 and begin == 0
            for i in range(0, rows, _ROWS_AT_ONCE):
                a0, a1 = at(a_rows, i), at(a_rows, min(i + 1, rows - 1))
                a2, a3 = at(a_rows, min(i + 2, rows - 1)), at(a_rows, min(i + 3, rows - 1))
                a4, a5 = at(a_rows, min(i + 4, rows - 1)), at(a_rows, min(i + 5, rows - 1))
                for j in range(0, product.width, lanes):
                    s0 = s1 = s2 = s3 = s4 = s5 = zeros(lanes, dtype)
                    for k in range(begin, end):
                        column, factors = at(a_columns, k), load(b, at(b_rows, k) + j, lanes)
                        s0 = add_product(s0, factors, at(a, a0 + column))
                        s1 = add_product(s1, factors, at(a, a1 + column))
                        s2 = add_product(s2, factors, at(a, a2 + column))
                        s3 = add_product(s3, factors, at(a, a3 + column))
                        s4 = add_product(s4, factors, at(a, a4 + column))
                        s5 = add_product(s5, factors, at(a, a5 + column))
                    for row in range(_ROWS_AT_ONCE):
                        if i + row == rows:
                            break
                        place = at(c_rows, i + row) + j
                        start = load(biases, j, lanes) if biased else load(c, place, lanes)
                        sums = converted(s0, np.float32)
                        if quantised:
                            sums = sums * at(
                                array_at(product.units, np.float32), at(array_at(product.row_units, np.int32), i + row)
                            )
                        store(c, place, greater(sums + start, least))
                        s0, s1, s2, s3, s4 = s1, s2, s3, s4, s5

    return subkernel(multiply)


_multiply_narrow = _multiplier(LANES, np.float32)
_multiply_widest = _multiplier(WIDEST, np.float32) if WIDEST > LANES else _multiply_narrow
_multiply_quantised = _multiplier(WIDEST, np.int32)


@kernel_using(memory, simd)
def _run(table: np.ndarray, part: int, parts: int) -> None:
    for number in range(len(table)):
        product = at(table, number)
        rows = product.rows // parts * part
        if product.width % WIDEST:
            _multiply_narrow(product, rows)
        else:
            _multiply_widest(product, rows)


@kernel_using(memory, simd)
def _run_quantised(table: np.ndarray, part: int, parts: int) -> None:
    """A kernel of its own, so that detection compiles only what it runs."""
    for number in range(len(table)):
        product = at(table, number)
        rows = product.rows // parts * part
        if not product.floats:
            _multiply_narrow(product, rows)
            continue
        floats, units = array_at(product.floats, np.float32), array_at(product.units, np.float32)
        for index in range(part):
            begin, end = index * product.part_size, (index + 1) * product.part_size
            highest = zeros(LANES, np.float32)
            for place in range(begin, end, LANES):
                highest = greater(load(floats, place, LANES), highest)
            largest = 1e-20
            for lane in range(LANES):
                largest = highest[lane] if highest[lane] > largest else largest
            for place in range(begin, end, LANES):
                rounded = converted(load(floats, place, LANES) * (_LARGEST_INPUT / largest) + 0.5, np.int16)
                store(array_at(product.a, np.int16), place, rounded)
            put(units, 1 + index, at(units, 0) * largest / _LARGEST_INPUT)
        _multiply_quantised(product, rows)
