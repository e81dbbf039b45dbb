"""Arrays in a device's memory."""

import ctypes
import operator
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from mulga import _core
from mulga.cuda import _copies, _exporting, _views
from mulga.cuda._device import require_gpu
from mulga.cuda._operators import ArrayOperators
from mulga.cuda._streams import StreamLike, handle_of
from mulga.cuda._views import Array, Shape, View


class DeviceArray(ArrayOperators):
    """An array that kernels use without a copy.

    `stream` is the one that its copies go to unless they are given another.
    """

    def __init__(self, memory: View, stream: StreamLike = 0, device: int | None = None) -> None:
        handle_of(stream)
        # The extension reads this to launch a kernel.
        self._memory = memory
        self._device = _core.current_device().ordinal if device is None else device
        self.stream = stream

    def _with(self, memory: Any) -> Self:
        """Other memory on the same device, with the same stream."""
        return type(self)(memory, self.stream, self._device)

    def _stream_for(self, given: StreamLike) -> int:
        return handle_of(given or self.stream)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._memory.shape)

    @property
    def strides(self) -> tuple[int, ...]:
        return self._memory.strides

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._memory.dtype

    @property
    def ndim(self) -> int:
        return self._memory.ndim

    @property
    def size(self) -> int:
        return self._memory.size

    @property
    def itemsize(self) -> int:
        return self._memory.itemsize

    @property
    def nbytes(self) -> int:
        return self._memory.nbytes

    @property
    def alloc_size(self) -> int:
        """The bytes from its lowest element to its highest."""
        low, high = _views.extent(self.shape, self.strides, self.itemsize)
        return high - low

    @property
    def flags(self) -> dict[str, bool]:
        return {"C_CONTIGUOUS": self.is_c_contiguous(), "F_CONTIGUOUS": self.is_f_contiguous()}

    def is_c_contiguous(self) -> bool:
        return self._memory.flags.c_contiguous

    def is_f_contiguous(self) -> bool:
        return self._memory.flags.f_contiguous

    def __repr__(self) -> str:
        return f"<device array of shape {self.shape} and dtype {self.dtype}>"

    def __len__(self) -> int:
        return len(self._memory)

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(f"the truth value of an array of {self.size} elements is ambiguous")
        return bool(self.copy_to_host())

    def __iter__(self) -> Iterator[Any]:
        if self.ndim == 1 and self.dtype.names is None:
            return iter(self.copy_to_host())
        return map(self.getitem, range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return to_device, (self.copy_to_host(),)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a device array cannot be read on the host without a copy")
        return np.asarray(self.copy_to_host(), dtype)

    @property
    def device_ctypes_pointer(self) -> ctypes.c_void_p:
        """The device address of the first element, for a CUDA library."""
        require_gpu("device_ctypes_pointer")
        return ctypes.c_void_p(_exporting.address(self._memory))

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return _exporting.array_interface(self._memory, handle_of(self.stream))

    def __dlpack_device__(self) -> tuple[int, int]:
        return _exporting.dlpack_device(self._device)

    def __dlpack__(self, **requests: Any) -> object:
        return _exporting.dlpack(self._memory, self._device, handle_of(self.stream), **requests)

    def bind(self, stream: StreamLike = 0) -> Self:
        """The same memory, with another default stream."""
        return type(self)(self._memory, stream, self._device)

    def copy_to_device(self, ary: "Array | DeviceArray", stream: StreamLike = 0) -> None:
        """Overwrites this array with a NumPy or device array of the same shape and dtype."""
        self._check_writable()
        source = _on_device(ary)
        if source is None:
            host = self._matching(ary)
            _core.describe_value(host)  # refuses a masked array and its kin
            _copies.upload(self._memory, host, self._stream_for(stream))
        else:
            _copies.copy_within(self._memory, self._matching(source), self._stream_for(stream))

    def copy_to_host(self, ary: Array | None = None, stream: StreamLike = 0) -> Array:
        """Copies into a new NumPy array, or into `ary`, which has the same shape and dtype.

        Given both `ary` and `stream`, it may return before the copy has ended.
        """
        handle = self._stream_for(stream)
        if ary is None:
            return _copies.fetch(self._memory, handle)
        _copies.download(self._matching(ary), self._memory, handle)
        if handle and not stream:
            _core.current_device().synchronize_stream(handle)
        return ary

    def copy(self, order: str = "C") -> Self:
        """A contiguous copy on the device."""
        return self._with(_copies.in_order(self._memory, self._order(order), self._stream_for(0)))

    def _matching(self, ary: Any) -> Any:
        """`ary` in this array's shape, from which it may differ by axes of length 1."""
        if not isinstance(ary, np.ndarray):
            raise TypeError(f"expected a NumPy array, not {type(ary).__name__}")
        if ary.dtype != self.dtype:
            raise TypeError(f"the dtypes differ: {ary.dtype} given, {self.dtype} here")
        if ary.shape == self.shape:
            return ary
        if ary.squeeze().shape != self._memory.squeeze().shape:
            raise ValueError(f"the shapes differ: {ary.shape} given, {self.shape} here")
        return ary.squeeze()[(*(None if n == 1 else slice(None) for n in self.shape), ...)]

    def _check_writable(self) -> None:
        if not self._memory.flags.writeable:
            raise ValueError("the device array is read-only")

    def _select(self, key: Any) -> tuple[Any, bool]:
        """The view for an index, and whether NumPy would give an element instead."""
        if isinstance(key, str):
            if self.dtype.names is None:
                raise IndexError("only an array of records has fields")
            return self._memory[key], False
        items = tuple(map(_basic_index, key if isinstance(key, tuple) else (key,)))
        if Ellipsis in items:
            return self._memory[items], False
        # With an ellipsis, NumPy never reads an element.
        view = self._memory[(*items, ...)]
        return view, view.ndim == 0

    def getitem(self, item: Any, stream: StreamLike = 0) -> Any:
        """A view, or an element. A number is copied to the host, and a record stays in place."""
        view, is_element = self._select(item)
        if not is_element:
            return self._with(view).bind(stream) if stream else self._with(view)
        if self.dtype.names is not None:
            return DeviceRecord(self._with(view))
        return _copies.fetch(view, self._stream_for(stream))[()]

    def setitem(self, key: Any, value: Any, stream: StreamLike = 0) -> None:
        """Assigns a number, or a NumPy or device array, with NumPy's broadcasting."""
        self._check_writable()
        target, handle = self._select(key)[0], self._stream_for(stream)
        source = _on_device(value)
        if source is None or source.dtype != target.dtype:
            known = value if source is None else _copies.fetch(source, handle)
            host = np.asarray(known, target.dtype)
            is_whole = host.shape == target.shape
            source = target if is_whole else _views.allocate_like(host)
            _copies.upload(source, host, handle)
            if handle:
                _core.current_device().synchronize_stream(handle)
            if is_whole:
                return
        _copies.copy_within(target, _views.broadcast(source, target.shape), handle)

    def __getitem__(self, item: Any) -> Any:
        return self.getitem(item)

    def __setitem__(self, key: Any, value: Any) -> None:
        self.setitem(key, value)

    def _order(self, order: str) -> str:
        if order not in ("C", "F", "A"):
            raise ValueError(f"order must be 'C', 'F' or 'A', not {order!r}")
        return order if order != "A" else "F" if np.isfortran(self._memory) else "C"

    def reshape(self, *shape: Any, order: str = "C") -> Self:
        """A view if the strides allow one, as in NumPy, and otherwise a copy."""
        wanted = shape[0] if len(shape) == 1 else shape
        order = self._order(order)
        view = _views.reshape_in_place(self._memory, wanted, order)
        return self.copy(order).reshape(wanted, order=order) if view is None else self._with(view)

    def ravel(self, order: str = "C", stream: StreamLike = 0) -> Self:
        """A contiguous array of one dimension: a view if this one is contiguous, else a copy."""
        order = self._order(order)
        bound = self.bind(stream) if stream else self
        is_view = self.flags[f"{order}_CONTIGUOUS"]
        return (bound if is_view else bound.copy(order)).reshape(self.size, order=order)

    def view(self, dtype: DTypeLike) -> Self:
        """The same bytes as another dtype."""
        return self._with(self._memory.view(_views.checked_dtype(dtype)))

    def transpose(self, *order: Any, axes: Sequence[int] | None = None) -> Self:
        """A view with the axes reversed, or in the given order."""
        return self._with(self._memory.transpose(*(order or (axes,))))

    @property
    def T(self) -> Self:
        return self.transpose()

    def squeeze(self, axis: int | tuple[int, ...] | None = None, stream: StreamLike = 0) -> Self:
        """A view without axes of length 1."""
        return self._with(self._memory.squeeze(axis)).bind(stream or self.stream)

    def split(self, section: int, stream: StreamLike = 0) -> Iterator[Self]:
        """Views of `section` elements each along the first axis. The last may be shorter."""
        if section < 1:
            raise ValueError(f"a section must have at least one element, not {section}")
        starts = range(0, len(self), section)
        return (self.getitem(slice(start, start + section), stream) for start in starts)


class DeviceRecord:
    """One record in a device's memory. A kernel takes it as a record."""

    def __init__(self, array: DeviceArray) -> None:
        self._array = array
        self.dtype = array.dtype
        self.shape = self.strides = ()

    def __repr__(self) -> str:
        return f"<device record of dtype {self.dtype}>"

    def _field(self, key: str | int) -> DeviceArray:
        field: DeviceArray = self._array[key if isinstance(key, str) else self._names()[key]]
        return field

    def _names(self) -> tuple[str, ...]:
        return self.dtype.names or ()

    def __getitem__(self, key: str | int) -> Any:
        field = self._field(key)
        return field if field.ndim else field[()]

    def __setitem__(self, key: str | int, value: Any) -> None:
        self._field(key)[...] = value

    def copy_to_host(self, ary: Any = None, stream: StreamLike = 0) -> Any:
        """A new NumPy record, or `ary`, which is a record or an array of one."""
        if ary is None:
            return self._array.copy_to_host(stream=stream)[()]
        self._array.copy_to_host(record_as_array(ary), stream)
        return ary

    def copy_to_device(self, ary: Any, stream: StreamLike = 0) -> None:
        source = ary._array if isinstance(ary, DeviceRecord) else record_as_array(ary)
        self._array.copy_to_device(source, stream)


_core.register_device_types(DeviceArray, View)


def record_as_array(value: Any) -> Any:
    """An array of no dimensions over a NumPy record's memory. Anything else is left alone."""
    if not isinstance(value, np.void):
        return value
    if not value.flags.owndata:
        return np.asarray(value)
    # That would copy a record that owns its memory.
    address = _core.address_of(np.frombuffer(value.data, np.uint8))
    return _core.array_at(np.ndarray, address, value.dtype, (), (), value, True)


def _basic_index(item: Any) -> Any:
    if item is None or item is Ellipsis or isinstance(item, slice):
        return item
    if not isinstance(item, (bool, np.bool_)) and not getattr(item, "ndim", 0):
        try:
            return operator.index(item)
        except TypeError:
            pass
    raise IndexError(
        f"a device array takes integers, slices, ... and None as indices, not {type(item).__name__}"
    )


def _on_device(value: object) -> View | None:
    """The memory of an array of ours or of another library, or None for what is on the host."""
    from mulga.cuda._importing import as_cuda_array, is_cuda_array

    if isinstance(value, DeviceRecord):
        return value._array._memory
    if isinstance(value, np.ndarray) or not is_cuda_array(value):
        return None
    return as_cuda_array(value)._memory


def to_device(
    obj: Any, stream: StreamLike = 0, copy: bool = True, to: DeviceArray | None = None
) -> Any:
    """Copies an array or a record to the device, into `to` if that is given.

    With `copy=False` it only allocates. An array that is already on the device is not copied.
    """
    if to is not None:
        if copy:
            is_array = isinstance(obj, (DeviceRecord, np.void)) or _on_device(obj) is not None
            to.copy_to_device(obj if is_array else np.asanyarray(obj), stream)
        return to
    if isinstance(obj, (DeviceArray, DeviceRecord)):
        return obj
    if (memory := _on_device(obj)) is not None:
        return DeviceArray(memory, stream)
    if isinstance(obj, np.ndarray):
        _core.describe_value(obj)  # refuses a masked array and its kin
    host = np.asarray(obj)
    array = device_array_like(host, stream)
    if copy:
        _copies.upload(array._memory, host, handle_of(stream))
    return DeviceRecord(array) if isinstance(obj, np.void) else array


def device_array(
    shape: Shape,
    dtype: DTypeLike = np.float64,
    strides: Shape | None = None,
    order: str = "C",
    stream: StreamLike = 0,
) -> DeviceArray:
    """Allocates an array on the device, without setting its elements."""
    return DeviceArray(_views.allocate(*layout(shape, dtype, strides, order)), stream)


def device_array_like(ary: Any, stream: StreamLike = 0) -> DeviceArray:
    """Allocates a contiguous array on the device with another's shape, dtype and order."""
    return device_array(ary.shape, ary.dtype, order=order_of(ary), stream=stream)


def order_of(ary: Any) -> str:
    is_fortran = len(ary.shape) > 1 and ary.flags["F_CONTIGUOUS"] and not ary.flags["C_CONTIGUOUS"]
    return "F" if is_fortran else "C"


def layout(
    shape: Shape, dtype: DTypeLike, strides: Any, order: str
) -> tuple[tuple[int, ...], np.dtype[Any], tuple[int, ...]]:
    """Checks the arguments of a function that allocates."""
    lengths, element = _views.checked_shape(shape), _views.checked_dtype(dtype)
    if strides is None:
        return lengths, element, _views.dense_strides(lengths, element.itemsize, order)
    steps = tuple(map(operator.index, strides if np.iterable(strides) else (strides,)))
    return lengths, element, steps
