"""Matrix products whose rows and columns are lists of offsets, so that no patch of a convolution is ever copied.

They are laid out once, in a table, and one call of a kernel then runs them all.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from lisa_studio.engine import memory, simd
from lisa_studio.engine.kernels import kernel_using, subkernel, whole
from lisa_studio.engine.memory import address_of, array_at, at
from lisa_studio.engine.simd import LANES, MANY_REGISTERS, add_product, greater, load, store, zeros

_DEPTH_AT_ONCE = 288  # terms of each sum, so that their factors stay in the first cache
_ROWS_AT_ONCE = 6  # with LANES sums each they fill the registers of AVX2, and with twice that they keep AVX-512 busy
_WIDEST = 2 * LANES if MANY_REGISTERS else LANES

_ADDRESSES = ("a", "a_rows", "a_columns", "b", "b_rows", "c", "c_rows", "biases")
_PRODUCT = np.dtype([(name, "i8") for name in (*_ADDRESSES, "rows", "depth", "width", "rectified")])


class Matrix(NamedTuple):
    """Entry (i, j) lies rows[i] + columns[j] numbers from the start of `numbers`, or rows[i] + j without `columns`."""

    numbers: np.ndarray  # float32
    rows: np.ndarray  # int32
    columns: np.ndarray | None = None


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


class Products:
    def __init__(self, products: Iterable[Product]) -> None:
        self._products = list(products)  # keeps their addresses good
        rows = []
        for a, b, c, width, biases, rectified in self._products:
            addresses = (0 if array is None else address_of(array) for array in (*a, *b[:2], *c[:2], biases))
            rows.append((*addresses, len(a.rows), len(b.rows), width, rectified))
        self._table = np.array(rows, _PRODUCT)

    def run(self, part: int = 1, parts: int = 1) -> None:
        """In order, each for the first `part` of so many equal `parts` of its rows."""
        _run(self._table, part, parts)


def _multiplier(lanes: int) -> Callable[[np.recarray, int, int, int], None]:
    def multiply(product: np.recarray, rows: int, first_column: int, last_column: int) -> None:
        a, b, c = array_at(product.a, np.float32), array_at(product.b, np.float32), array_at(product.c, np.float32)
        a_rows, a_columns = array_at(product.a_rows, np.int32), array_at(product.a_columns, np.int32)
        b_rows, c_rows = array_at(product.b_rows, np.int32), array_at(product.c_rows, np.int32)
        for begin in range(0, product.depth, _DEPTH_AT_ONCE):
            end = min(begin + _DEPTH_AT_ONCE, product.depth)
            least = 0 if product.rectified and end == product.depth else -np.inf
            biases = array_at(product.biases, np.float32)
            biased = product.biases != 0 and begin == 0
            for j in range(first_column, last_column, lanes):
                for i in range(0, rows, _ROWS_AT_ONCE):
                    a0, a1 = at(a_rows, i), at(a_rows, min(i + 1, rows - 1))
                    a2, a3 = at(a_rows, min(i + 2, rows - 1)), at(a_rows, min(i + 3, rows - 1))
                    a4, a5 = at(a_rows, min(i + 4, rows - 1)), at(a_rows, min(i + 5, rows - 1))
                    s0 = s1 = s2 = s3 = s4 = s5 = zeros(lanes)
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
                        store(c, place, greater(s0 + start, least))
                        s0, s1, s2, s3, s4 = s1, s2, s3, s4, s5

    return subkernel(multiply)


_multiply_narrow = _multiplier(LANES)
_multiply_widest = _multiplier(_WIDEST) if _WIDEST > LANES else _multiply_narrow


@kernel_using(memory, simd)
def _run(table: np.ndarray, part: int, parts: int) -> None:
    for number in range(len(table)):
        product = at(table, number)
        rows = product.rows // parts * part
        wide = product.width & -_WIDEST
        _multiply_widest(product, rows, whole(0), wide)
        _multiply_narrow(product, rows, wide, product.width)
