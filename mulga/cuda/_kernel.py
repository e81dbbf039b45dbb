"""cuda.jit, and launching what it returns."""

import functools
import math
import operator
from collections.abc import Callable
from typing import IO, Any, NoReturn, Self

from mulga import _core
from mulga._decorators import Function, require_function, split_target
from mulga._descriptions import from_description
from mulga._dispatcher import Dispatcher
from mulga.cuda import _linking, _ptx
from mulga.cuda._host_copies import Arguments
from mulga.cuda._options import kernel_settings
from mulga.cuda._streams import StreamLike, handle_of
from mulga.types import Type

_Types = tuple[Type, ...]

_CARVEOUTS = {"default": -1, "maxl1": 0, "maxshared": 100}


def jit(func_or_sig: Any = None, device: bool = False, **options: Any) -> Any:
    """Compiles a kernel, or with `device=True` a function for kernels to call.

    With a signature, or a list of them, only those are compiled and arguments are converted to fit.

    Options:
        debug: on a GPU, check indices and report errors. On the CPU, look for races too.
        fastmath, cache, inline: as for `mulga.jit`.
        opt, lineinfo, max_registers, launch_bounds: shape the PTX.
        link: CUDA C++, PTX or object files that define what `declare_device` declares.
        shared_memory_carveout: the percentage of the L1 cache to use as shared memory.
    """
    link = _linking.checked(options.pop("link", None))
    carveout = _carveout(options.pop("shared_memory_carveout", None))
    if device and link:
        raise ValueError("a device function cannot take link: give it to declare_device")
    settings = kernel_settings(options, device=device)
    function, signatures = split_target(func_or_sig)

    def decorate(function: Function) -> Any:
        if device:
            return Dispatcher(require_function(function), settings, signatures)
        return Kernel(require_function(function), settings, signatures, link, carveout)

    return decorate if function is None else decorate(function)


def autojit(func: Any = None, **options: Any) -> Any:
    """The old name of `cuda.jit` without a signature."""
    return jit(func, **options)


class Overload:
    """A kernel's code for one signature, on the thread's device."""

    def __init__(self, loaded: _core.LoadedKernel) -> None:
        self._loaded = loaded
        limits = loaded.limits()
        self.regs_per_thread = limits["registers"]
        self.shared_mem_per_block = limits["shared"]
        self.local_mem_per_thread = limits["local"]
        self.const_mem_size = limits["constant"]
        self.max_threads_per_block = limits["threads"]
        self.cooperative = bool(limits["cooperative"])

    def max_cooperative_grid_blocks(self, blockdim: Any, dynsmemsize: int = 0) -> int:
        """The most blocks that a launch may have if the kernel synchronises its grid."""
        threads = math.prod(blockdim) if isinstance(blockdim, (tuple, list)) else blockdim
        return self._loaded.most_resident_blocks(operator.index(threads), dynsmemsize)


class Kernel:
    """A function that runs once for each thread of a grid: `kernel[blocks, threads](...)`."""

    __name__: str
    __qualname__: str

    def __init__(
        self,
        function: Function,
        settings: dict[str, Any],
        signatures: list[object] | None,
        link: list[_linking.Linkable],
        carveout: int,
    ) -> None:
        functools.update_wrapper(self, function)
        #: The undecorated function.
        self.py_func = function
        #: Whether `specialize` made it.
        self.specialized = False
        self._recipe = settings, link, carveout
        self._specializations: dict[_Types, Kernel] = {}
        self._dispatcher = Dispatcher(function, settings, signatures)
        _core.configure_kernel(
            self._dispatcher,
            settings["kernel_options"]["max_registers"],
            carveout,
            _ptx.find_libdevice,
            functools.partial(_linking.inputs_for, link),
        )

    def __repr__(self) -> str:
        return f"<kernel {self.__name__}>"

    def __reduce__(self) -> str | tuple[Any, ...]:
        from mulga._pickling import reduce

        return reduce(self)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _pickle_recipe(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        settings, link, carveout = self._recipe
        dispatcher = self._dispatcher
        arguments = dispatcher._frozen_func, settings, dispatcher._declared, link, carveout
        return _restore, (arguments, dispatcher._can_compile, self.specialized)

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise ValueError(f"a kernel needs a launch shape: {self.__name__}[blocks, threads](...)")

    def __getitem__(self, shape: object) -> Callable[..., None]:
        return functools.partial(_core.launch, self._dispatcher, _core.LaunchShape(shape))

    def configure(
        self, griddim: Any, blockdim: Any, stream: StreamLike = 0, sharedmem: int = 0
    ) -> Callable[..., None]:
        """The same as `kernel[griddim, blockdim, stream, sharedmem]`."""
        return self[griddim, blockdim, stream, sharedmem]

    def forall(
        self, ntasks: int, tpb: int = 0, stream: StreamLike = 0, sharedmem: int = 0
    ) -> Callable[..., None]:
        """A launch of at least `ntasks` threads, in blocks of `tpb` or else of the best size."""
        count = operator.index(ntasks)
        if count < 0:
            raise ValueError(f"the number of tasks cannot be negative, as {count} is")

        def launch(*args: object) -> None:
            if count == 0:
                return
            arguments = Arguments(args, handle_of(stream))
            loaded = _core.kernel_for_values(self._dispatcher, arguments.placed)
            threads = tpb or loaded.best_block_size(sharedmem)
            shape = _core.LaunchShape((-(-count // threads), threads, stream, sharedmem))
            arguments.launch(self._dispatcher, shape)

        return launch

    def specialize(self, *args: object) -> "Kernel":
        """A kernel that takes only the types of these arguments, and is compiled now."""
        if self.specialized:
            raise RuntimeError(f"{self.__name__} is already specialized")
        placed = Arguments(args, 0).placed
        key = tuple(from_description(_core.describe_value(value)) for value in placed)
        if key not in self._specializations:
            settings, link, carveout = self._recipe
            kernel = Kernel(self.py_func, settings, [key], link, carveout)
            kernel.specialized = True
            _core.kernel_for_values(kernel._dispatcher, placed)
            self._specializations[key] = kernel
        return self._specializations[key]

    def compile(self, sig: object) -> Overload:
        """Compiles for a signature now, instead of at the first launch."""
        return self._overload(self._dispatcher._declare(sig, is_being_decorated=False))

    @property
    def signatures(self) -> list[_Types]:
        """The argument types that the kernel has been declared or compiled for."""
        return self._dispatcher.signatures

    @property
    def overloads(self) -> dict[_Types, Overload]:
        return {arguments: self._overload(arguments) for arguments in self.signatures}

    def _overload(self, arguments: _Types) -> Overload:
        described = self._dispatcher._specializations()[arguments][0]
        return Overload(_core.kernel_for_types(self._dispatcher, described))

    def _attribute(self, name: str, signature: object) -> Any:
        if signature is not None:
            return getattr(self._overload(self._dispatcher._known_arguments(signature)), name)
        values = {types: getattr(overload, name) for types, overload in self.overloads.items()}
        return next(iter(values.values())) if self.specialized else values

    def get_regs_per_thread(self, signature: object = None) -> Any:
        """For a signature or a specialized kernel, one number. Otherwise a dict by signature."""
        return self._attribute("regs_per_thread", signature)

    def get_shared_mem_per_block(self, signature: object = None) -> Any:
        """Static bytes, given as by `get_regs_per_thread`."""
        return self._attribute("shared_mem_per_block", signature)

    def get_local_mem_per_thread(self, signature: object = None) -> Any:
        """Bytes, given as by `get_regs_per_thread`."""
        return self._attribute("local_mem_per_thread", signature)

    def get_const_mem_size(self, signature: object = None) -> Any:
        """Bytes, given as by `get_regs_per_thread`."""
        return self._attribute("const_mem_size", signature)

    def get_max_threads_per_block(self, signature: object = None) -> Any:
        """Given as by `get_regs_per_thread`."""
        return self._attribute("max_threads_per_block", signature)

    def inspect_types(self, file: IO[str] | None = None) -> None:
        """Prints the source with the type of each variable, for each signature."""
        self._dispatcher.inspect_types(file)

    def inspect_asm(self, signature: object = None) -> Any:
        """The PTX for a signature, or a dict of it for each."""
        return _ptx.inspect_asm(self._dispatcher, signature)

    def inspect_llvm(self, signature: object = None) -> Any:
        """The LLVM IR that becomes that PTX."""
        return _ptx.inspect_llvm(self._dispatcher, signature)


def _restore(arguments: tuple[Any, ...], can_compile: bool, is_specialized: bool) -> Kernel:
    kernel = Kernel(*arguments)
    kernel.specialized = is_specialized
    kernel._dispatcher.disable_compile(not can_compile)
    return kernel


def _carveout(value: object) -> int:
    carveout = _CARVEOUTS.get(value.lower()) if isinstance(value, str) else value
    if value is None:
        return -1
    if not isinstance(carveout, int) or not -1 <= carveout <= 100:
        raise ValueError(
            "shared_memory_carveout must be a percentage, 'MaxL1', 'MaxShared' or 'default', "
            f"not {value!r}"
        )
    return carveout
