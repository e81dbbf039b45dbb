"""What the objects of `vectorize` and `guvectorize` share.

Each wraps real `np.ufunc` objects, so NumPy does the broadcasting and casting. A closed one has a
single ufunc with all its loops. An open one makes a ufunc for each list of dtypes, so that a result
never depends on which calls came before.
"""

import functools
import numbers
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from mulga import _core, types
from mulga._decorators import require_function
from mulga._descriptions import from_description
from mulga._dispatcher import Dispatcher
from mulga._function_state import snapshot
from mulga._options import settings_for
from mulga._ufuncs.loops import Kernel, Loop
from mulga._ufuncs.overrides import call_overrides, find_overrides
from mulga.errors import TypingError
from mulga.types import Type

Function = Callable[..., Any]
DTypes = Sequence[np.dtype[Any] | None]

_TARGETS = ("cpu", "parallel", "cuda")
_NUMBERS = {cls: np.dtype(cls) for cls in (bool, int, float, complex)}


class Ufunc(_core.UfuncRouter):
    """Calls whose operands' dtypes have been seen go straight to NumPy, and others to `_call`."""

    __name__: str
    __qualname__: str
    nin: int
    nout: int
    signature: str | None = None
    _writable_inputs: tuple[int, ...] = ()

    def __init__(self, function: Function, identity: Any, options: dict[str, Any]) -> None:
        function = require_function(getattr(function, "py_func", function))
        functools.update_wrapper(self, function)
        self.py_func: Any = function
        options = {**options.pop("targetoptions", {}), **options}
        self.targetoptions = dict(options)
        self._is_interpreted = bool(options.pop("forceobj", False))
        self._target = options.pop("target", "cpu")
        if self._target not in _TARGETS:
            raise ValueError(f"the option target must be one of {_TARGETS}, not {self._target!r}")
        if self._is_interpreted and (self._target == "cuda" or options.get("nopython")):
            raise ValueError("the option forceobj rules out nopython and the target 'cuda'")
        if not (isinstance(identity, (numbers.Number, np.bool_)) or identity in _NO_IDENTITY):
            raise ValueError(f"identity must be a number, 'reorderable' or None, not {identity!r}")
        self._identity = identity
        self._settings = settings_for({"error_model": "numpy", **options})
        #: Whether only the loops that it has may be used.
        self._frozen = False
        self._kernels: list[Kernel] = []
        #: Those that come from signatures, and not from calls.
        self._added: list[Kernel] = []
        self._pickled_func = self.py_func
        self._loops: dict[tuple[Kernel, tuple[int, ...]], Loop] = {}
        self._ufuncs: dict[tuple[tuple[Kernel, ...], tuple[int, ...]], np.ufunc] = {}

    def __repr__(self) -> str:
        return f"<compiled ufunc {self.__qualname__}>"

    @property
    def nargs(self) -> int:
        return self.nin + self.nout

    @property
    def ntypes(self) -> int:
        return len(self._kernels)

    @property
    def identity(self) -> Any:
        return None if isinstance(self._identity, str) else self._identity

    @property
    def ufunc(self) -> np.ufunc:
        """A `np.ufunc` with the numeric loops that there are so far."""
        return self._built(tuple(kernel for kernel in self._kernels if kernel.is_numeric))

    def add(self, sig: object) -> None:
        """Adds a loop for a signature."""
        from mulga._signatures import parse_signature

        if self._frozen:
            raise RuntimeError(f"{self.__name__} takes no more signatures")
        if not self._added:
            # Signatures freeze the globals, for workers too.
            self._pickled_func = snapshot(self.py_func)
        self._added.append(self._add(*parse_signature(sig)))
        self._routes.clear()

    def disable_compile(self) -> None:
        """From now on, operands are converted to fit the loops that there are."""
        if not self._kernels:
            raise RuntimeError(f"{self.__name__} has no loop yet: add a signature first")
        self._frozen = True
        self._routes.clear()

    def build_ufunc(self) -> Self:
        """The object itself, which is always ready."""
        return self

    def resolve_dtypes(
        self, dtypes: tuple[Any, ...], *, signature: Any = None, **options: Any
    ) -> tuple[np.dtype[Any], ...]:
        """As `np.ufunc.resolve_dtypes`. Adds a loop if need be."""
        given = [None if dtype is None else np.dtype(dtype) for dtype in dtypes]
        fixed = self._fixed_by(signature)
        if options.get("reduction"):
            ufunc, total = self._for_reduction(given[1], fixed[0] or given[0])
            signature = (total, None, None)
        else:
            ufunc = self._for_call(given, fixed)
        keywords = options if signature is None else {"signature": signature, **options}
        return ufunc.resolve_dtypes(dtypes, **keywords)

    # What a subclass provides

    def _add(self, parameters: tuple[Type, ...], result: Type | None) -> Kernel:
        raise NotImplementedError

    def _kernel_for(self, given: DTypes, fixed: DTypes) -> Kernel:
        """An open ufunc's kernel for these operands, and the dtypes that keywords ask for."""
        raise NotImplementedError

    def _make_loop(self, kernel: Kernel, read_only: tuple[int, ...]) -> Loop:
        raise NotImplementedError

    def _for_reduction(self, element: Any, total: Any) -> tuple[np.ufunc, Any]:
        raise TypeError(f"{self.__name__} is a generalised ufunc, and so cannot reduce")

    def _read_only_inputs(self, inputs: tuple[Any, ...]) -> tuple[int, ...]:
        """The positions of those that the kernel could write to, but must not."""
        return ()

    # Loops

    def _declared(self, signatures: list[object]) -> Self:
        for signature in signatures:
            self.add(signature)
        if signatures:
            self.disable_compile()
        return self

    def _typed(self, parameters: tuple[Type, ...], result: Type | None) -> tuple[Dispatcher, Type]:
        """The function, typed for the signature, and the type of its result."""
        body = self.py_func
        if self._is_interpreted:
            from mulga._ufuncs.interpreted import caller_of

            body = caller_of(body, len(parameters), types.none if self.signature else result)
        function = Dispatcher(body, self._settings)
        function._declare(types.Signature(result, parameters), is_being_decorated=True)
        found = (each[1] for each in _core.specializations(function))
        return function, result or from_description(next(found))

    def _find(self, elements: Sequence[Type]) -> Kernel | None:
        """The first kernel whose operands start with these. A declared one comes first."""
        wanted, kernels = tuple(elements), self._added + self._kernels
        return next((k for k in kernels if k.elements[: len(wanted)] == wanted), None)

    def _element(self, dtype: Any) -> Any:
        try:
            return types._element(dtype)
        except TypeError:
            raise TypingError(f"{self.__name__}() cannot take elements of dtype {dtype}") from None

    def _built(self, kernels: tuple[Kernel, ...], read_only: tuple[int, ...] = ()) -> np.ufunc:
        if (kernels, read_only) not in self._ufuncs:
            for kernel in kernels:
                if (kernel, read_only) not in self._loops:
                    self._loops[kernel, read_only] = self._make_loop(kernel, read_only)
            self._ufuncs[kernels, read_only] = _core.make_ufunc(
                self.__name__,
                self.__doc__ or "",
                self.nin,
                self.nout,
                self.signature,
                self._identity,
                self._writable_inputs,
                tuple(self._loops[kernel, read_only] for kernel in kernels),
                tuple(kernel.dtypes for kernel in kernels),
            )
        return self._ufuncs[kernels, read_only]

    def _for_call(self, given: DTypes, fixed: DTypes, read_only: tuple[int, ...] = ()) -> np.ufunc:
        if not self._frozen:
            return self._built((self._kernel_for(given, fixed),), read_only)
        numeric = tuple(kernel for kernel in self._kernels if kernel.is_numeric)
        inputs: Any = given[: self.nin]
        if any(dtype.kind in "mMVSU" for dtype in inputs) or not numeric:
            rules: Any = ("equiv", "safe")
            for rule in rules:
                for kernel in self._kernels:
                    if all(np.can_cast(own, to, rule) for own, to in zip(inputs, kernel.dtypes)):
                        return self._built((kernel,), read_only)
        return self._built(numeric, read_only)

    def _fixed_by(self, signature: Any, dtype: Any = None) -> DTypes:
        """For each operand, the dtype that one of the two keywords asks for, or None."""
        if signature is None:
            signature = (None,) * self.nin + (dtype,) * self.nout
        elif isinstance(signature, str):
            signature = signature.replace("->", "")
        if len(signature) != self.nargs:
            raise ValueError(f"the signature of {self.__name__}() must have {self.nargs} dtypes")
        return [_as_dtype(written) for written in signature]

    # Calls

    def _call(self, /, *args: Any, **keywords: Any) -> Any:
        inputs, outputs = self._split(args, keywords)
        if self._target == "cuda":
            from mulga.cuda._ufuncs import call_on_device

            return call_on_device(self, inputs, outputs, keywords)
        return self._call_on_host(inputs, outputs, keywords)

    def _call_on_host(
        self, inputs: tuple[Any, ...], outputs: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Any:
        is_plain = keywords.keys() <= {"axis", "axes", "keepdims"}
        if any(output is not None for output in outputs):
            keywords = {**keywords, "out": outputs}
        if overrides := find_overrides((*inputs, *outputs, keywords.get("where"))):
            return call_overrides(self, "__call__", overrides, inputs, keywords)
        given = [*map(dtype_of, inputs), *(None if x is None else dtype_of(x) for x in outputs)]
        fixed = self._fixed_by(keywords.get("signature"), keywords.get("dtype"))
        ufunc = self._for_call(given, fixed, self._read_only_inputs(inputs))
        if is_plain:
            self._remember(ufunc, inputs + outputs if "out" in keywords else inputs)
        return ufunc(*inputs, **keywords)

    def _split(
        self, args: tuple[Any, ...], keywords: dict[str, Any]
    ) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        """The inputs, and an array or None for each output. Takes `out` from the keywords."""
        if not self.nin <= len(args) <= self.nargs:
            raise TypeError(
                f"{self.__name__}() takes from {self.nin} to {self.nargs} positional arguments "
                f"but {len(args)} were given"
            )
        out = keywords.pop("out", None)
        if out is ...:
            keywords["out"], out = ..., None
        if out is None:
            return args[: self.nin], args[self.nin :] + (None,) * (self.nargs - len(args))
        if len(args) > self.nin:
            raise TypeError("cannot specify 'out' as both a positional and keyword argument")
        outputs = out if isinstance(out, tuple) else (out,)
        if len(outputs) != self.nout:
            raise ValueError(f"'out' must have one entry for each of the {self.nout} outputs")
        return args, outputs

    def _remember(self, ufunc: np.ufunc, operands: tuple[Any, ...]) -> None:
        """Lets the base class route calls like this one. It compares keys by identity."""
        keys = [_key_of(operand) for operand in operands]
        if self._target != "cuda" and not any(key is None for key in keys):
            route = (ufunc, *keys)
            if not any(list(map(id, route)) == list(map(id, known)) for known in self._routes):
                self._routes.append(route)

    # Pickling

    def _pickle_recipe(self) -> tuple[Function, tuple[Any, ...]]:
        # Loops that calls added stay out, so that a worker knows the object again.
        signatures = [
            self._signature_of(k) for k in (self._kernels if self._frozen else self._added)
        ]
        return _rebuild, (type(self), *self._arguments(), signatures, self._frozen)

    def _arguments(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """Those of the constructor."""
        return (self._pickled_func,), {"identity": self._identity, **self.targetoptions}

    def _signature_of(self, kernel: Kernel) -> object:
        return kernel.parameters

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> Any:
        from mulga import _pickling

        return _pickling.reduce(self)

    # Last, as it hides the module from the rest of the class's body.
    @property
    def types(self) -> list[str]:
        """The loops' dtypes, as in "dd->d"."""
        codes = ["".join(dtype.char for dtype in kernel.dtypes) for kernel in self._kernels]
        return [f"{code[: self.nin]}->{code[self.nin :]}" for code in codes]


_NO_IDENTITY = (None, "reorderable")


def _rebuild(
    cls: type[Ufunc], args: Any, options: Any, signatures: list[Any], is_frozen: bool
) -> Ufunc:
    ufunc = cls(*args, **options)
    for signature in signatures:
        ufunc.add(signature)
    ufunc._frozen = is_frozen
    return ufunc


def dtype_of(value: Any) -> np.dtype[Any]:
    """A Python number counts as the widest of its kind."""
    if type(value) in _NUMBERS:
        return _NUMBERS[type(value)]
    dtype = getattr(value, "dtype", None)
    return dtype if isinstance(dtype, np.dtype) else np.asarray(value).dtype


def _as_dtype(written: Any) -> np.dtype[Any] | None:
    is_dtype_class = isinstance(written, type(np.dtype))
    return None if written is None else np.dtype(written.type if is_dtype_class else written)


def _key_of(operand: Any) -> object:
    """None unless the key says all about the operand that the choice of a loop depends on."""
    if type(operand) is np.ndarray:
        dtype = operand.dtype
        is_shared = dtype.kind in "biufc" and dtype is np.dtype(dtype.type)
        return dtype if is_shared and operand.flags.writeable else None
    is_numpy_number = isinstance(operand, np.generic) and type(operand).__module__ == "numpy"
    if type(operand) in _NUMBERS or (is_numpy_number and operand.dtype.kind in "biufc"):
        return type(operand)
    return None
