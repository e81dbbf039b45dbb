"""vectorize, guvectorize and stencil. Their classes are imported on first use."""

from collections.abc import Callable
from typing import Any

from mulga.types import Signature


def _listed(signatures: Any) -> list[object]:
    if isinstance(signatures, (str, Signature)):
        return [signatures]
    if not isinstance(signatures, (list, tuple)):
        raise TypeError(f"expected a list of signatures, not {signatures!r}")
    return list(signatures)


def vectorize(ftylist_or_function: Any = (), **options: Any) -> Any:
    """Makes a NumPy ufunc from a function of scalars.

    With a list of signatures, NumPy chooses among those. Without, each call's dtypes get a loop.

    Options, beside those of `jit`:
        target: "cpu", "parallel" to use several threads, or "cuda" to run on a GPU.
        identity: the number that a reduction starts from, or "reorderable".
        forceobj: True to have the interpreter run the function.
    """
    from mulga._ufuncs.elementwise import DUFunc

    if callable(ftylist_or_function):
        return DUFunc(ftylist_or_function, **options)
    signatures = _listed(() if ftylist_or_function is None else ftylist_or_function)
    return lambda function: DUFunc(function, **options)._declared(signatures)


def guvectorize(*args: Any, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Makes a generalised ufunc from a function that fills its last arguments.

    Takes a list of signatures and a layout such as "(m,n),(n)->(m)", or the layout alone. Then
    each call's dtypes get a loop, and the caller must pass the outputs.

    Options, beside those of `vectorize`:
        writable_args: the names or positions of the inputs that the function writes to.
    """
    from mulga._ufuncs.general import GUFunc

    if len(args) not in (1, 2) or not isinstance(args[-1], str):
        raise TypeError(
            "guvectorize() takes a layout such as '(n)->(n)', after any list of signatures"
        )
    signatures = _listed(args[0]) if len(args) == 2 else []
    return lambda function: GUFunc(function, args[-1], **options)._declared(signatures)


def stencil(func_or_mode: Any = "constant", **options: Any) -> Any:
    """Applies a function at each element of an array, which it indexes relative to that element.

    Options:
        neighborhood: the least and the greatest offset along each axis. Needed unless all offsets
            are constants.
        cval: the value of the border, where the function cannot be applied. By default 0.
        standard_indexing: the names of the array parameters that are indexed as usual.
    """
    from mulga._ufuncs.stencil import StencilFunc

    if not isinstance(func_or_mode, str):
        return StencilFunc(func_or_mode, options)
    if func_or_mode != "constant":
        raise ValueError(f"the only mode of a stencil is 'constant', not {func_or_mode!r}")
    return lambda function: StencilFunc(function, options)
