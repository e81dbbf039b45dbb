"""The primitives that the compiler implements itself, for the library to build on.

Library functions are inlined while their caller is typed, so constants flow into them, and a
branch on a constant is never typed. They run without bounds checks, and their `while` loops
must be short, as those are not polled for Ctrl-C. Each function here is known to
the compiler by its name, takes positional arguments only, and cannot be called from Python.

A *dtype* argument is a compile-time value: a `mulga.types` scalar, a NumPy scalar class or dtype,
`bool`, `int`, `float`, `complex`, or a dtype string.
"""

from typing import Any


class Intrinsic:
    """Names an operation of the compiler."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"{self.name}() can only be called from compiled code")

    def __repr__(self) -> str:
        return f"<intrinsic {self.name}>"


# Compile time

#: refuse(message): raises TypingError at the user's line, if this call is reached while typing.
refuse = Intrinsic("refuse")
#: is_constant(x): whether the scalar's value is known while typing. A constant.
is_constant = Intrinsic("is_constant")
#: type_of(x): the `mulga.types` object of a value. A constant.
type_of = Intrinsic("type_of")
#: type_of_call(function, *arguments): the `mulga.types` object of what the call would return. It is
#: typed, but never run.
type_of_call = Intrinsic("type_of_call")
#: parameters_of(function): the names of a plain or an inner function's positional parameters.
parameters_of = Intrinsic("parameters_of")
#: evaluate(function, *constants): calls a Python function while typing, and freezes its result.
evaluate = Intrinsic("evaluate")
#: strictly(function, *arguments): calls a library function that relies on exact rounding or on NaN,
#: with `fastmath` off.
strictly = Intrinsic("strictly")
#: checks_division(): whether the calling function's error model is "python". A constant.
checks_division = Intrinsic("checks_division")
#: named(cls, items): the tuple, as an instance of a constant class that `namedtuple` made.
named = Intrinsic("named")
#: attribute(x, name): by its constant name.
attribute = Intrinsic("attribute")
#: as_declared(x, type): converts to just that type, and refuses what would lose its read-only mark.
as_declared = Intrinsic("as_declared")

# Scalars

#: cast(x, dtype): converts as C does, and never raises. The result is strong.
cast = Intrinsic("cast")
#: weaken(x): the same scalar, marked as one that CPython would hold as a Python number.
weaken = Intrinsic("weaken")
#: promote(a, b): the pair, converted to the type that they would have where paths meet.
promote = Intrinsic("promote")
#: bitcast(x, dtype): the bits of an integer or float, read as another of the same size.
bitcast = Intrinsic("bitcast")
#: make_complex(real, imag): from two float32 or two float64 values. Weak if both are.
make_complex = Intrinsic("make_complex")
#: select(condition, a, b): `a if condition else b` for scalars, without a branch.
select = Intrinsic("select")
#: divide(a, b): IEEE division of two floats of one type. Never raises.
divide = Intrinsic("divide")
#: quotient(a, b), remainder(a, b): C's `/` and `%` on two integers of one type, which they keep.
#: The divisor must not be 0, nor -1 beside the most negative dividend.
quotient = Intrinsic("quotient")
remainder = Intrinsic("remainder")
#: leading_zeros(x), count_ones(x): of an integer's bits at its own width, as an int64.
leading_zeros = Intrinsic("leading_zeros")
count_ones = Intrinsic("count_ones")
#: fits_double(i): whether `abs(i) <= 2**53`. The loop optimiser can often prove it.
fits_double = Intrinsic("fits_double")
#: libm(name, *floats): C's function of that constant name, on floats of one type, float32 or
#: float64. Never raises. Weak if all arguments are. The names:
#:   sqrt fabs floor ceil trunc rint copysign fma (single instructions);
#:   exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh
#:   atanh pow cbrt hypot erf erfc tgamma lgamma fmod remainder nextafter.
libm = Intrinsic("libm")

# The runtime

#: call_runtime(name, dtype, *arguments): calls a C function of the runtime, given by a constant
#: name, with the thread's context and then the arguments: int64, float64, or an array for the
#: address of its first element. The function may touch no other array, and may not write to one
#: that is passed as `read_only(a)`. `dtype` is its result's, or None. Not for CUDA kernels.
#: src/runtime/symbols.cpp lists the functions, among them:
#:   mulga_random_seed(stream, seed)       0 is `random`, which takes the seed's magnitude as
#:                                         unsigned; 1 is `np.random`, which takes 32 bits
#:   mulga_random_*(stream, *parameters)   the samplers of src/runtime/random_*.h. The passes know
#:                                         them by the prefix, and need a constant stream
#:   mulga_get_num_threads() -> int64
#:   mulga_set_num_threads(count) -> int64 0 if the count is out of range
#:   mulga_round_decimal(x, digits) -> float64   CPython's `round(x, digits)`; inf on overflow
#:   mulga_copy_bytes(to, source, count)   `memmove`
call_runtime = Intrinsic("call_runtime")
#: random(stream): the next uniform float64 in [0, 1) of the constant stream 0 or 1. Weak.
random = Intrinsic("random")
#: make_generator(buffer): the `np.random.Generator` that mulga_generator_start made in an array.
#: `call_runtime` passes a generator as the address of its bit generator.
make_generator = Intrinsic("make_generator")
#: thread_id(): this thread's number in the running parallel loop.
thread_id = Intrinsic("thread_id")
#: gpu_index(register, axis): an int32 in a kernel. Both are constants; the registers are
#: 0 threadIdx, 1 blockIdx, 2 blockDim and 3 gridDim.
gpu_index = Intrinsic("gpu_index")

# C. A *memory* is a 0-d array of bytes that stands for its address.

#: memory_at(address): the memory at an integer address. It may overlap any array.
memory_at = Intrinsic("memory_at")
#: pin(array): the memory of its first element. The array lives until the function returns, and
#: every call of C may read or write it.
pin = Intrinsic("pin")
#: pointee(memory, dtype): the same, as an aligned 0-d array of that dtype.
pointee = Intrinsic("pointee")
#: call_foreign(memory, dtype, arguments): calls the C function there with a tuple of real numbers
#: and memories. `dtype` is its result's, or None.
call_foreign = Intrinsic("call_foreign")

# Arrays

#: allocate(shape, dtype, order, zeroed): a new array. `shape` is a tuple of integers, `order` the
#: constant "C" or "F". Raises as NumPy does for a negative or impossible size.
allocate = Intrinsic("allocate")
#: make_view(array, byte_offset, shape, strides, layout): other elements of the same memory.
#: `layout` is the constant "C", "F" or "A", and is a promise; `strides` only counts for "A".
make_view = Intrinsic("make_view")
#: read_only(array), maybe_unaligned(array): the same view, with that mark on its type.
read_only = Intrinsic("read_only")
maybe_unaligned = Intrinsic("maybe_unaligned")
#: reinterpret(x, dtype): the memory of an array, a record or a buffer as an array of that dtype.
#: The shape and strides stay as they are, and a buffer's are those of its bytes. If the item size
#: changes, the layout is "A", and `make_view` must say where the elements are.
reinterpret = Intrinsic("reinterpret")
#: address(array): the address of the first element, as an int64.
address = Intrinsic("address")


# Whole arrays

#: broadcast_shape(*operands): the shape that the arrays among them broadcast to, or ValueError.
broadcast_shape = Intrinsic("broadcast_shape")
#: sweep(kernel, shape, outputs, *inputs): calls the kernel at each position of a shape, as if all
#: inputs were read before any output is written. Sweeps are fused, vectorised and run on threads.
#:
#: An input is an array that broadcasts to the shape, whose element the kernel gets; any other
#: value, which it gets as it is; or one of these:
#:   ("position", first, steps)   the int64 `first + dot(position, steps)`
#:   ("rolled", a, shifts)        the element at the position plus the shifts, which are below the
#:                                extents, wrapping around. The array has the sweep's shape
#:   ("table", a)                 the whole array. Pass `read_only(a)` unless the kernel writes it
#:   ("mask", m)                  nothing; the positions where `m` is false are skipped
#:   ("packed", a)                the next element of a 1-d array, or its only one. Needs a mask
#:
#: `outputs` is a tuple of these. The kernel returns a value for each, in a tuple if there are
#: several, which is cast to the target's type. A kernel of None returns its first argument.
#:   ("write", a)                 stores it. The array has the sweep's shape
#:   ("packed", a)                stores it in the next element of a 1-d array
#:   (how, total)                 combines it into the total, in any order. `how` is "add",
#:                                "minimum", "maximum", "fmin" or "fmax", or for integers
#:                                "multiply", "and", "or" or "xor". Only "add" takes complex
#:                                numbers. It is as accurate as NumPy's sum, and "add_loosely" as
#:                                BLAS's dot
#:   ("update", total)            replaces the total, which the kernel got ahead of its inputs
#:   (how, positions, model)      "argmin" or "argmax" of values of the model's real type. The int64
#:                                array has length 1 along the last axes, which are searched
#: A total is a new, native array that broadcasts to the shape, or a scalar to start from. The
#: result is the tuple of the scalar totals.
#:
#: The positions come in C order if there is an update or the kernel has effects, and else in any.
sweep = Intrinsic("sweep")
#: count_true(mask): of a bool array. What one mask selects is known to have one length.
count_true = Intrinsic("count_true")

# Iteration

#: make_enumerate(iterable, start), make_zip(*iterables), make_reversed(sequence): the iterators.
make_enumerate = Intrinsic("make_enumerate")
make_zip = Intrinsic("make_zip")
make_reversed = Intrinsic("make_reversed")
#: make_grid(name, function, state, shape, parallel): an iterator over `function(state, index)`
#: for each index of the shape, in C order. A loop over it becomes a nest of loops. `name` is the
#: constant name of its type, and `function` a library function. grid_state(grid) gives the state.
make_grid = Intrinsic("make_grid")
grid_state = Intrinsic("grid_state")
#: make_range(start, stop, step, parallel): from int64 values and a constant bool. The step must
#: not be 0.
make_range = Intrinsic("make_range")
#: make_slice(start, stop, step): from integers and Nones.
make_slice = Intrinsic("make_slice")
#: length(x): of a constant string, or of anything that can be iterated.
length = Intrinsic("length")
#: truth(x): what `if x` tests.
truth = Intrinsic("truth")
#: print_values(values, sep, end, flush): prints a tuple's items through Python's `print`.
print_values = Intrinsic("print_values")

# Lists. To `call_runtime`, one stands for its `runtime::List`.

#: new_list(*models): an empty list, which gets its item type from what is stored in it. It is typed
#: sooner if it is given the lists or tuples whose items it will hold.
new_list = Intrinsic("new_list")
#: list_append(list, item)
list_append = Intrinsic("list_append")
#: new_container(type, *models): an empty list, dict or set of a constant `mulga.types` object. If
#: that has no item type, it is as for `new_list`, and the models are of the same kind.
new_container = Intrinsic("new_container")
#: new_alike(container): an empty one of the same form, to hold its items. A declared type stays.
new_alike = Intrinsic("new_alike")

# Dicts and sets, or *tables*. `field(table, 0)` is the list of entries: see src/runtime/tables.h.

#: table_size(table)
table_size = Intrinsic("table_size")
#: find_key(table, key): the position of the key's entry, or -1. The key may have another type.
find_key = Intrinsic("find_key")
#: put_key(set, key), put_key(dict, key, value): the position of the entry, which may be new.
put_key = Intrinsic("put_key")
#: put_default(dict, key, value): the same, but an entry that exists keeps its value.
put_default = Intrinsic("put_default")
#: copy_entries(empty, source): does it if their entries have one type, and says so by a constant.
copy_entries = Intrinsic("copy_entries")

# Strings and bytes. A constant string will do wherever these take a text.

#: as_text(x): a constant string as a run-time one. Any other value stays as it is.
as_text = Intrinsic("as_text")
#: known_text(text): a constant string, constant bytes as a Latin-1 string, or else None.
known_text = Intrinsic("known_text")
#: code_at(text, i), subtext(text, start, end): the positions are int64 values that are in range.
code_at = Intrinsic("code_at")
subtext = Intrinsic("subtext")
#: make_text(model, array, length): a view of the array's memory, as bytes if the model is, and else
#: as a string with four bytes to a character.
make_text = Intrinsic("make_text")
#: call_text(name, model, *arguments): calls a function of src/runtime/text*.cpp, whose result has
#: the type of `model`: a text, a number, or a tuple of numbers that it writes through its first
#: parameter. It gets a text, a tuple of texts, a list or an array by its address.
call_text = Intrinsic("call_text")
#: try_text(name, model, *arguments): the same for a function that may throw `BadValue`. Gives True
#: and the text, or False and the message.
try_text = Intrinsic("try_text")

# Types that the library defines

#: make_struct(cls, *fields): a value whose type is an instance of `cls`, a subclass of
#: `types._Struct`. Structs join and convert field by field.
make_struct = Intrinsic("make_struct")
#: field(x, i): a struct's field, by its constant position.
field = Intrinsic("field")
#: convert(x, type): converts as a signature does, to a constant `mulga.types` object.
convert = Intrinsic("convert")
#: new_cell(layout): counted memory, all zeros. `layout` is a constant `types.Tuple` of the types of
#: its slots. To `call_runtime`, a cell stands for its address: see src/runtime/cells.h.
new_cell = Intrinsic("new_cell")
#: load_cell(cell, layout, i), store_cell(cell, layout, i, value): `i` is a constant.
load_cell = Intrinsic("load_cell")
store_cell = Intrinsic("store_cell")
#: make_cursor(name, position, state, advance, take): an iterator of unknown length. A loop carries
#: the position, which keeps its type, and in each iteration calls two functions:
#:   advance(state, position) -> (whether there is an item, position)
#:   take(state, position) -> (item, position)
#: A struct is iterable if `iter` is overloaded to give a cursor or a sequence for it.
make_cursor = Intrinsic("make_cursor")
#: iterable(x): the cursor or the sequence that a loop over `x` would read.
iterable = Intrinsic("iterable")
#: item_at(sequence, i): `i` is an int64 that is in range.
item_at = Intrinsic("item_at")

# Generators. A library function may be one too. It is then specialised, not inlined, so its
# arguments are no constants.

#: resume(generator): whether it has another item, and the item or a placeholder.
resume = Intrinsic("resume")
#: blank_item(generator): that placeholder.
blank_item = Intrinsic("blank_item")
#: return_value(generator): of one that has just run out.
return_value = Intrinsic("return_value")
#: generated_tuple(generator): the items of a generator expression over a tuple.
generated_tuple = Intrinsic("generated_tuple")
#: close_generator(generator)
close_generator = Intrinsic("close_generator")

# Users' functions and classes

#: call_with(function, values, keywords): the last of the tuple's values belong to the keywords, a
#: constant tuple of names.
call_with = Intrinsic("call_with")
#: pick(items, positions): the tuple of a tuple's items at these constant positions.
pick = Intrinsic("pick")
#: bind_method(receiver, name): what `receiver.name` gives for a method.
bind_method = Intrinsic("bind_method")
#: make_int_enum(cls, value): the integer, as a member of a constant enum of ints.
make_int_enum = Intrinsic("make_int_enum")
#: load_field(cell, layout, i, name), store_field(cell, layout, i, name, value): as for any cell,
#: but promise that nothing else reaches the slot. See src/passes/fields.h.
load_field = Intrinsic("load_field")
store_field = Intrinsic("store_field")
