"""The loops around a function that `vectorize` has typed.

Those that NumPy calls take a tuple of 1-d arrays, with the output last.
"""

from typing import Any

from mulga._lib.intrinsics import cast, length, sweep

#: A sweep takes no more.
_MOST_SWEPT_OPERANDS = 63


def on_elements(kernel: Any) -> Any:
    """The function that takes one element of each input, of any types."""
    from mulga._lib.ufuncs import converted

    function, elements = kernel.function, kernel.elements

    def apply(*operands: Any) -> Any:
        return cast(function(*converted(operands, elements)), elements[-1])

    return apply


def loop_body(kernel: Any, variant: str) -> Any:
    """The function for a variant that src/python/ufunc_loop.cpp names."""
    function = kernel.function

    def run(arrays: Any) -> None:
        body(function, arrays[:-1], arrays[-1])

    has_records = any(element._kind == "V" for element in kernel.elements)
    if variant == "ordered" or has_records or len(kernel.elements) > _MOST_SWEPT_OPERANDS:
        body = _in_order
    else:
        body = _fold if variant == "fold" else _map
    return run


def _map(function: Any, inputs: Any, out: Any) -> None:
    sweep(function, out.shape, (("write", out),), *inputs)


def _fold(function: Any, inputs: Any, out: Any) -> None:
    total = inputs[0][0]
    for x in inputs[1]:
        total = cast(function(total, x), inputs[0].dtype)
    out[0] = total


def _in_order(function: Any, inputs: Any, out: Any) -> None:
    for i in range(length(out)):
        out[i] = function(*_items(inputs, i))


def _items(arrays: Any, i: Any) -> Any:
    # Halving keeps the recursion shallow.
    half = length(arrays) // 2
    return (arrays[0][i],) if half == 0 else _items(arrays[:half], i) + _items(arrays[half:], i)


def on_copies(body: Any, written: tuple[bool, ...]) -> Any:
    """Gives a ufunc's or a gufunc's loop one row at a time, in memory that may outlive the call."""

    def run(arrays: Any) -> None:
        for i in range(length(arrays[0])):
            copies = _copied_rows(arrays, i)
            body(copies)
            _store_rows(arrays, copies, written, i)

    return run


def _copied_rows(arrays: Any, i: Any) -> Any:
    if length(arrays) == 0:
        return ()
    return (arrays[0][i : i + 1].copy(),) + _copied_rows(arrays[1:], i)


def _store_rows(arrays: Any, copies: Any, written: Any, i: Any) -> None:
    if length(arrays) == 0:
        return
    if written[0]:
        arrays[0][i : i + 1] = copies[0]
    _store_rows(arrays[1:], copies[1:], written[1:], i)
