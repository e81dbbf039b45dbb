"""sum, any and all."""

from typing import Any

from mulga._lib.intrinsics import cast, evaluate, length, make_complex, select, type_of, weaken
from mulga._lib.kinds import has_length, is_iterable, is_list, is_scalar, is_tuple
from mulga._lib.registry import implements, overload
from mulga._lib.scalars import is_finite, two_sum
from mulga._lib.versions import SUM_COMPENSATES_ALL, SUM_COMPENSATES_FLOATS
from mulga.types import float64


@overload(sum)
def choose_sum(iterable: Any, /, start: Any = None) -> Any:
    if SUM_COMPENSATES_FLOATS and is_tuple(iterable):
        numbers = [*iterable] if start is None else [start, *iterable]
        if all(is_scalar(number) and number._weak for number in numbers):
            return _sum_of_python_numbers(["i" if start is None else start._kind], iterable)
    if SUM_COMPENSATES_FLOATS and is_list(iterable):
        numbers = [iterable.dtype] if start is None else [iterable.dtype, start]
        if all(number._kind == "f" and number._weak for number in numbers):
            return _sum_of_floats
    if SUM_COMPENSATES_FLOATS and is_iterable(iterable) and not has_length(iterable):
        return _sum_of_iterator
    return _sum if is_iterable(iterable) else None


def _is_python_real(t: Any, kinds: str) -> bool:
    return is_scalar(t) and t._weak and t._kind in kinds


def _sum_of_iterator(iterable: Any, start: Any = 0) -> Any:
    """Only the loop shows whether the items are Python's own floats."""
    total = start
    error = 0.0
    for item in iterable:
        if evaluate(_is_python_real, type_of(item), "f") and evaluate(
            _is_python_real, type_of(total), "bif"
        ):
            total, lost = two_sum(weaken(cast(total, float64)), item)
            error += lost
        else:
            total = total + item
    return _corrected(total, error) if evaluate(_is_python_real, type_of(total), "f") else total


def _sum_of_floats(iterable: Any, start: Any = 0.0) -> Any:
    return _compensated_sum(iterable, start)


def _sum(iterable: Any, start: Any = 0) -> Any:
    total = start
    for item in iterable:
        total = total + item
    return total


def _sum_of_python_numbers(kinds: list[str], items: Any) -> Any:
    """CPython has a loop for each kind of total. It adds plainly the item that changes the kind."""
    kinds = kinds + [item._kind for item in items]
    first_complex = [*kinds, "c"].index("c")
    first_float = min([*kinds, "f"].index("f"), first_complex)
    # The kinds begin with that of `start`, so they are one ahead of the items.
    reals = max(first_complex - 1, 0)

    def sum_(iterable: Any, start: Any = 0) -> Any:
        total = _sum(iterable[:reals][:first_float], start)
        if first_float < first_complex:
            total = _compensated_sum(iterable[first_float:reals], total)
        if 0 < first_complex <= length(iterable):
            total = total + iterable[reals]
        return _sum_to_complex(iterable[first_complex:], total)

    return sum_


def _compensated_sum(items: Any, start: Any) -> Any:
    total = start
    error = 0.0
    for item in items:
        total, lost = two_sum(total, cast(item.real, float64))
        if SUM_COMPENSATES_ALL or type_of(item)._kind == "f":
            error += lost
    return _corrected(total, error)


def _corrected(total: Any, error: Any) -> Any:
    return weaken(select((error != 0) & is_finite(error), total + error, total))


def _sum_to_complex(items: Any, start: Any) -> Any:
    if not SUM_COMPENSATES_ALL or length(items) == 0:
        return _sum(items, start)
    imag = start.imag
    error = 0.0
    for item in items:
        if type_of(item)._kind == "c":
            imag, lost = two_sum(imag, item.imag)
            error += lost
    return make_complex(_compensated_sum(items, start.real), _corrected(imag, error))


@implements(any, each=is_iterable)
def any_(iterable: Any, /) -> Any:
    for item in iterable:
        if item:
            return True
    return False


@implements(all, each=is_iterable)
def all_(iterable: Any, /) -> Any:
    for item in iterable:
        if not item:
            return False
    return True
