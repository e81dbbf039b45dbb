"""Where each of Numba's modules finds its names in Mulga."""

_STAND_INS = "mulga._as_numba.stand_ins"
_UTILITIES = "mulga._as_numba.utilities"
_UNOFFERED = "mulga._as_numba.unoffered"
_TYPE_MODULES = "abstract common containers function_type functions iterators misc npytypes scalars"

#: The modules whose names an alias has, in the order in which they are searched.
SOURCES = {
    "numba": "mulga mulga.errors",
    "numba.core": "",
    "numba.core.ccallback": "mulga._cfunc",
    "numba.core.decorators": "mulga",
    "numba.core.dispatcher": "",
    "numba.core.extending": "mulga.extending",
    "numba.core.registry": "",
    "numba.core.types": "mulga.types",
    **{f"numba.core.types.{name}": "mulga.types" for name in _TYPE_MODULES.split()},
    "numba.core.typing": "",
    "numba.core.typing.cffi_utils": "mulga.cffi_support",
    "numba.core.typing.templates": "",
    "numba.core.typing.typeof": "",
    "numba.core.withcontexts": "",
    "numba.cuda": "mulga.cuda",
    "numba.cuda.api": "mulga.cuda",
    "numba.cuda.compiler": "mulga.cuda",
    "numba.cuda.cudadrv": "",
    "numba.cuda.cudadrv.devicearray": "",
    "numba.cuda.cudadrv.devices": "mulga.cuda",
    "numba.cuda.cudadrv.driver": "mulga.cuda._errors",
    "numba.cuda.cudadrv.error": "mulga.cuda._errors",
    "numba.cuda.dispatcher": "",
    "numba.experimental": "mulga.experimental",
    "numba.experimental.jitclass": "mulga.experimental",
    "numba.misc": "",
    "numba.misc.special": "mulga",
    "numba.np": "",
    "numba.np.extensions": "",
    "numba.np.linalg": "",
    "numba.np.numpy_support": "mulga",
    "numba.np.ufunc": "mulga",
    "numba.np.ufunc.decorators": "mulga",
    "numba.np.ufunc.dufunc": "",
    "numba.np.ufunc.gufunc": "",
    "numba.np.ufunc.parallel": "mulga",
    # Libraries import these to learn whether parallel code may be called from several threads.
    "numba.np.ufunc.tbbpool": "",
    "numba.np.ufunc.workqueue": "",
    "numba.stencils": "",
    "numba.stencils.stencil": "mulga",
    "numba.typed": "mulga.typed",
    "numba.typed.typeddict": "mulga.typed",
    "numba.typed.typedlist": "mulga.typed",
}

#: Modules that are another one.
SAME_AS = {
    "numba.config": "mulga.config",
    "numba.core.config": "mulga.config",
    "numba.core.errors": "mulga.errors",
    "numba.cuda.devicearray": "numba.cuda.cudadrv.devicearray",
    "numba.cuda.devices": "numba.cuda.cudadrv.devices",
    "numba.cuda.driver": "numba.cuda.cudadrv.driver",
    "numba.cuda.libdevice": "mulga.cuda.libdevice",
    "numba.cuda.random": "mulga.cuda.random",
    "numba.errors": "mulga.errors",
    "numba.extending": "numba.core.extending",
    "numba.pycc": "mulga.pycc",
    "numba.types": "numba.core.types",
}

#: Modules whose name, as an attribute of their package, is a function's.
HIDDEN_BY_FUNCTIONS = ("numba.experimental.jitclass",)

#: Names that Mulga has under another name, or only for the sake of the alias.
RENAMED = {
    "numba.__version__": f"{_STAND_INS}.VERSION",
    "numba.bool": "mulga.types.boolean",
    "numba.version_info": f"{_STAND_INS}.version_info",
    "numba.threading_layer": f"{_STAND_INS}.threading_layer",
    "numba.core.dispatcher.Dispatcher": "mulga._dispatcher.Dispatcher",
    "numba.core.extending.intrinsic": f"{_UNOFFERED}.intrinsic",
    "numba.core.registry.CPUDispatcher": "mulga._dispatcher.Dispatcher",
    "numba.core.sigutils.normalize_signature": "mulga._signatures.parse_signature",
    "numba.core.types.LiteralStrKeyDict": "mulga.types._LiteralDict",
    "numba.core.typing.Signature": "mulga.types.Signature",
    "numba.core.typing.signature": f"{_STAND_INS}.signature",
    "numba.core.typing.templates.Signature": "mulga.types.Signature",
    "numba.core.typing.templates.signature": f"{_STAND_INS}.signature",
    "numba.core.typing.typeof.typeof": "mulga.typeof",
    "numba.core.withcontexts.objmode_context": "mulga.objmode",
    "numba.core.withcontexts.parallel_chunksize": "mulga.parallel_chunksize",
    "numba.cpython.unsafe.numbers.leading_zeros": f"{_UTILITIES}.leading_zeros",
    "numba.cpython.unsafe.numbers.trailing_zeros": f"{_UTILITIES}.trailing_zeros",
    "numba.cpython.unsafe.tuple.tuple_setitem": f"{_UTILITIES}.tuple_setitem",
    "numba.cuda.is_available": f"{_STAND_INS}.is_cuda_available",
    "numba.cuda.cudadrv.devicearray.DeviceNDArray": "mulga.cuda.DeviceArray",
    "numba.cuda.cudadrv.devicearray.DeviceNDArrayBase": "mulga.cuda.DeviceArray",
    "numba.cuda.cudadrv.devicearray.DeviceRecord": "mulga.cuda._arrays.DeviceRecord",
    "numba.cuda.cudadrv.devicearray.is_cuda_ndarray": f"{_STAND_INS}.is_cuda_ndarray",
    "numba.cuda.cudadrv.devices.get_context": "mulga.cuda.current_context",
    "numba.cuda.cudadrv.driver.Event": "mulga.cuda._streams.Event",
    "numba.cuda.cudadrv.driver.Stream": "mulga.cuda._streams.Stream",
    "numba.cuda.cudadrv.driver._raise_driver_not_found": f"{_STAND_INS}.raise_driver_not_found",
    "numba.cuda.dispatcher.CUDADispatcher": "mulga.cuda._kernel.Kernel",
    "numba.experimental.jitclass.base.JitClassType": "mulga.experimental._jitclass._CompiledClass",
    "numba.np.extensions.cross2d": f"{_UTILITIES}.cross2d",
    "numba.np.linalg._LAPACK": "mulga._lib.lapack_calls._LAPACK",
    "numba.np.numpy_support.as_dtype": f"{_STAND_INS}.as_dtype",
    "numba.np.numpy_support.is_nonelike": f"{_STAND_INS}.is_nonelike",
    "numba.np.numpy_support.numpy_version": f"{_STAND_INS}.numpy_version",
    "numba.np.numpy_support.type_can_asarray": f"{_STAND_INS}.type_can_asarray",
    "numba.np.numpy_support.type_is_scalar": f"{_STAND_INS}.type_is_scalar",
    "numba.np.ufunc.GUVectorize": "mulga._ufuncs.general.GUFunc",
    "numba.np.ufunc.Vectorize": "mulga._ufuncs.elementwise.DUFunc",
    "numba.np.ufunc.dufunc.DUFunc": "mulga._ufuncs.elementwise.DUFunc",
    "numba.np.ufunc.gufunc.GUFunc": "mulga._ufuncs.general.GUFunc",
    "numba.np.ufunc.parallel._get_thread_id": "mulga.get_thread_id",
    "numba.np.ufunc.parallel.threading_layer": f"{_STAND_INS}.threading_layer",
    "numba.np.ufunc.threading_layer": f"{_STAND_INS}.threading_layer",
    "numba.np.unsafe.ndarray.to_fixed_tuple": f"{_UTILITIES}.to_fixed_tuple",
    "numba.stencils.stencil.StencilFunc": "mulga._ufuncs.stencil.StencilFunc",
}

# Numba's compiler, and what builds LLVM IR for it. Each name in these is a placeholder.
_UNOFFERED_PACKAGES = (
    "llvmlite",
    "numba.core",
    "numba.cpython",
    "numba.cuda.cudadecl",
    "numba.cuda.cudadrv.nvvm",
    "numba.cuda.cudaimpl",
    "numba.cuda.extending",
    "numba.experimental.jitclass",
    "numba.experimental.structref",
    "numba.misc",
    "numba.np.arraymath",
    "numba.np.arrayobj",
    "numba.np.linalg",
    "numba.np.random",
    "numba.np.unsafe",
    "numba.parfors",
)

# Libraries probe these two modules to tell Numba's releases apart, so they have only these.
_UNOFFERED_AT_TOP = "gdb gdb_breakpoint gdb_init"
_UNOFFERED_TYPES = (
    "BaseFunction BoundFunction Dummy ExternalFunction LiteralList MemInfoPointer Object Pair "
    "PyObject SimpleIterableType SimpleIteratorType SliceLiteral StarArgTuple StarArgUniTuple "
    "StructRef UnionType VarArg ffi_forced_object pyobject"
)


def is_listed(path: str) -> bool:
    """Whether the path is known to be a module's."""
    return path in SOURCES or path in SAME_AS or path in _UNOFFERED_PACKAGES


def is_module(path: str) -> bool:
    """Whether the path can be imported."""
    module, _, name = path.rpartition(".")
    return is_listed(path) or is_unoffered(module, name)


def is_unoffered(module: str, name: str) -> bool:
    """Whether a name that Mulga lacks gets a placeholder, where else it would be missing."""
    if module == "numba":
        return name in _UNOFFERED_AT_TOP.split()
    if f"{module}.".startswith("numba.core.types."):
        return name in _UNOFFERED_TYPES.split()
    return any(f"{module}.".startswith(f"{package}.") for package in _UNOFFERED_PACKAGES)
