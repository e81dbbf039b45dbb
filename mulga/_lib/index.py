"""Which library module registers which names. `*` stands for all that no other module lists."""

#: By the module in which users find the function, under its `__name__`.
FUNCTIONS = {
    "builtins": {
        "iteration": "range len enumerate zip reversed",
        "conversions": "int float bool complex abs",
        "extremes": "min max",
        "rounding": "round divmod pow",
        "reductions": "sum any all",
        "introspection": "isinstance type",
        "reflection": "getattr hasattr",
        "sequences": "slice tuple",
        "printing": "print",
        "text_basics": "hash ord chr",
        "text_formatting": "str repr ascii format hex oct bin",
        "text_bytes": "bytes",
        "lists": "list",
        "list_sorting": "sorted",
        "dicts": "dict",
        "sets": "set frozenset",
        "hashing": "hash",
        "array_iterators": "setattr",
        "iterators": "iter next map filter tuple",
        "reshaping": "setattr",
        "array_operators": "abs divmod pow",
    },
    "mulga._foreign": {"pointers": "carray farray"},
    "operator": {
        "pointers": "getitem setitem eq ne truth",
        "complex_operators": "add sub mul truediv pow neg pos eq ne",
        "sequences": "eq ne lt le gt ge contains getitem",
        "indexers": "getitem",
        "text_basics": "add mul mod eq ne lt le gt ge contains getitem",
        "lists": "add iadd mul imul eq ne lt le gt ge contains getitem setitem delitem",
        "assignment": "setitem",
        "advanced_indexing": "getitem setitem",
        "array_operators": "add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift "
        "eq ne lt le gt ge neg pos invert abs",
        "in_place": "iadd isub imul itruediv ifloordiv imod ipow iand ior ixor ilshift irshift",
        "array_attributes": "truth",
        "matmul": "matmul imatmul",
        "conversions": "index abs",
        "iterators": "contains",
        "operator_functions": "concat iconcat countOf indexOf length_hint call is_none is_not_none "
        "itemgetter attrgetter methodcaller",
    },
    "functools": {"iterators": "reduce"},
    "math": {
        "math_integers": "gcd lcm isqrt factorial comb perm",
        "math_parts": "frexp ldexp modf ulp isclose",
        "math_sums": "fsum prod sumprod hypot dist",
        "math_functions": "*",
    },
    "heapq": {"heaps": "*"},
    "bisect": {"heaps": "*"},
    "mulga._typeof": {"reflection": "typeof"},
    "mulga.typed": {"typed_containers": "*"},
    "mulga.types": {
        "typed_containers": "ListType DictType SetType List Set Tuple UniTuple Optional Array"
    },
    "cmath": {"cmath_functions": "*"},
    "random": {"python_random": "*"},
    "time": {
        "clocks": "time time_ns monotonic monotonic_ns perf_counter perf_counter_ns "
        "process_time process_time_ns thread_time thread_time_ns"
    },
    "numpy": {
        "creation": "empty zeros ones full empty_like zeros_like ones_like full_like ndarray",
        "arange": "arange",
        "linspace": "linspace",
        "copies": "copy array asarray asanyarray ascontiguousarray asfortranarray astype require "
        "bool int8 int16 int32 int64 longlong uint8 uint16 uint32 uint64 ulonglong "
        "float16 float32 float64 complex64 complex128",
        "assignment": "copyto",
        "joining": "concatenate stack vstack hstack dstack column_stack append",
        "views": "expand_dims squeeze swapaxes moveaxis flip fliplr flipud rot90 "
        "atleast_1d atleast_2d atleast_3d rollaxis matrix_transpose",
        "strided": "broadcast_to broadcast_shapes broadcast_arrays",
        "diagonals": "eye identity diag diagflat diagonal fill_diagonal tri tril triu",
        "repeating": "repeat tile",
        "rolling": "roll",
        "grids": "meshgrid indices fromfunction ix_",
        "log_spaces": "logspace geomspace",
        "differences": "diff ediff1d gradient trapezoid unwrap",
        "editing": "delete insert resize trim_zeros",
        "piecing": "select piecewise block apply_along_axis",
        "positions": "tril_indices tril_indices_from triu_indices triu_indices_from diag_indices "
        "diag_indices_from unravel_index ravel_multi_index",
        "comparisons": "allclose array_equal array_equiv may_share_memory shares_memory",
        "cleaning": "nan_to_num real_if_close fix asarray_chkfinite",
        "promotion": "result_type promote_types can_cast issubdtype isdtype iscomplexobj isrealobj "
        "iterable",
        "windows": "hanning hamming blackman bartlett kaiser i0",
        "polynomials": "polyval polyder polyint polyadd polysub polymul polydiv polyfit vander",
        "error_state": "errstate",
        "bits": "packbits unpackbits",
        "splitting": "split array_split hsplit vsplit dsplit unstack",
        "array_iterators": "ndindex ndenumerate",
        "nditer": "nditer",
        "from_iterators": "fromiter",
        "padding": "pad",
        "array_sums": "sum prod nansum nanprod any all count_nonzero",
        "array_extremes": "min max amin amax nanmin nanmax ptp",
        "extreme_positions": "argmin argmax nanargmin nanargmax",
        "masks": "nonzero flatnonzero argwhere where",
        "taking": "take take_along_axis compress extract choose",
        "putting": "put put_along_axis putmask place",
        "moments": "mean var std nanmean nanvar nanstd",
        "cumulative": "cumsum cumprod nancumsum nancumprod cumulative_sum cumulative_prod",
        "sorting": "sort argsort lexsort sort_complex partition argpartition",
        "searching": "searchsorted digitize interp",
        "set_routines": "unique unique_values unique_counts unique_inverse unique_all isin "
        "intersect1d union1d setdiff1d setxor1d",
        "quantiles": "median quantile percentile nanmedian nanquantile nanpercentile",
        "histograms": "histogram histogram_bin_edges histogram2d bincount",
        "weighting": "average cov corrcoef",
        "convolution": "convolve correlate",
        "reshaping": "reshape ravel transpose",
        "matmul": "matmul vecdot matvec vecmat",
        "contractions": "dot inner vdot tensordot",
        "vector_products": "outer kron cross trace",
        "einsum": "einsum",
        "factorizations": "roots",
        "array_attributes": "shape ndim size isfortran",
        "dtypes": "dtype iinfo finfo",
        "elementwise": "clip where round around real imag angle sinc",
        "numpy_predicates": "isscalar isreal iscomplex isposinf isneginf isclose",
        "reinterpreting": "frombuffer",
        "time_functions": "datetime64 timedelta64",
        "ufuncs": "*",
    },
    "numpy.lib.stride_tricks": {"strided": "as_strided sliding_window_view"},
    "numpy.linalg": {
        "matmul": "matmul vecdot",
        "contractions": "tensordot",
        "vector_products": "outer cross trace diagonal matrix_transpose",
        "linear_systems": "solve inv det slogdet lstsq tensorinv tensorsolve",
        "factorizations": "cholesky qr eig eigvals eigh eigvalsh",
        "singular_values": "svd svdvals pinv matrix_rank",
        "norms": "norm vector_norm matrix_norm cond",
        "matrix_chains": "matrix_power multi_dot",
    },
    "numpy.fft": {
        "fourier": "fft ifft rfft irfft hfft ihfft fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn",
        "frequencies": "fftfreq rfftfreq fftshift ifftshift",
    },
    "numpy.random": {
        "generators": "default_rng",
        "random_integers": "randint",
        "random_shuffles": "shuffle permutation",
        "random_choice": "choice",
        "random_vectors": "dirichlet multinomial multivariate_normal",
        "numpy_random": "*",
    },
    "numpy.polynomial.polynomial": {
        "power_series": "polyadd polysub polymul polydiv polyval polyder polyint",
        "polynomial_class": "Polynomial",
    },
    "numpy.polynomial.polyutils": {"power_series": "trimseq as_series"},
    "mulga._vectorize": {"stencils": "stencil"},
    "mulga._threads": {
        "threads": "prange get_num_threads set_num_threads get_thread_id "
        "get_parallel_chunksize set_parallel_chunksize parallel_chunksize",
        "array_iterators": "pndindex",
    },
}

#: By the `_kind` of an argument, a module with all the functions and methods for its type.
OPERANDS = {
    "buffer": "text_bytes",
    "dict": "dicts",
    "literal dict": "dicts",
    "set": "sets",
    "view": "sets",
}

#: These only move their items, or compare them by their own operators.
CONTAINER_FUNCTIONS = (
    "dict fromkeys set frozenset List Dict Set _empty_list _empty_dict _empty_set "
    "heappush heappop heapreplace heappushpop heapify nsmallest nlargest merge "
    "bisect_left bisect_right insort_left insort_right"
)

_SCALAR_METHODS = {
    "scalar_methods": "conjugate bit_length bit_count is_integer item view astype",
    "reflection": "__hash__",
}

_TEXT_METHODS = {
    "text_methods": "find rfind index rindex count startswith endswith replace removeprefix "
    "removesuffix lstrip rstrip strip partition rpartition split rsplit splitlines join ljust "
    "rjust center zfill expandtabs",
    "text_bytes": "encode decode hex fromhex tobytes",
    "text_patterns": "format format_map",
    "text_characters": "*",
}

#: By the `_kind` of the receiver's type.
METHODS = {
    **dict.fromkeys(("str", "text", "bytes", "buffer"), _TEXT_METHODS),
    **dict.fromkeys("biufc", _SCALAR_METHODS),
    **{kind: {"scalar_methods": "astype", "time_functions": "view"} for kind in "mM"},
    "V": {"records": "copy"},
    "tuple": {
        "sequences": "index count",
        "list_conversions": "_as_index",
        "dicts": "_as_literal_dict",
        "reflection": "__hash__",
    },
    "list": {
        "lists": "append extend insert pop remove clear index count reverse copy",
        "list_sorting": "sort",
        "list_conversions": "__array__ _as_index",
    },
    "slice": {"sequences": "indices"},
    **{kind: {"iterators": "__next__ close send"} for kind in ("other", "cursor", "coroutine")},
    "pointer": {"pointers": "data_as"},
    "c_function": {"foreign_calls": "__call__"},
    "generator": {
        "random_integers": "integers",
        "random_shuffles": "shuffle permutation permuted",
        "random_choice": "choice",
        "random_vectors": "dirichlet multinomial multivariate_normal multivariate_hypergeometric",
        "generator_distributions": "*",
    },
    "array": {
        "array_attributes": "item",
        "assignment": "fill",
        "elementwise": "clip round conj conjugate",
        "flags": "flags",
        "reinterpreting": "view",
        "list_conversions": "tolist",
        "text_bytes": "tobytes",
        "copies": "copy astype",
        "reshaping": "reshape ravel flatten transpose",
        "views": "squeeze swapaxes",
        "sorting": "sort argsort partition argpartition",
        "searching": "searchsorted",
        "diagonals": "diagonal",
        "contractions": "dot",
        "vector_products": "trace",
        "repeating": "repeat",
        "array_sums": "sum prod any all",
        "array_extremes": "min max",
        "extreme_positions": "argmin argmax",
        "masks": "nonzero",
        "taking": "take compress choose",
        "putting": "put",
        "moments": "mean var std",
        "cumulative": "cumsum cumprod",
    },
}

ATTRIBUTES = {
    "array": {
        "array_attributes": "size nbytes T real imag",
        "views": "mT",
        "array_iterators": "flat",
        "pointers": "ctypes",
    },
    "pointer": {"pointers": "data"},
}

#: The modules that use `overload_special`.
SPECIAL_MODULES = {
    "time": "time_ufuncs time_functions time_reductions",
    "record": "records record_assignment record_lists text_arrays",
}

_ONLY_MOVING = (
    "builtins.len builtins.enumerate builtins.zip builtins.reversed builtins.isinstance "
    "builtins.str builtins.repr builtins.ascii builtins.format "
    "builtins.getattr builtins.hasattr "
    "builtins.type builtins.print builtins.tuple builtins.list getitem setitem eq ne "
    "dtype shape ndim size flags view frombuffer empty zeros ones full empty_like zeros_like "
    "ones_like full_like copy array asarray ascontiguousarray asfortranarray astype copyto fill "
    "concatenate stack vstack hstack dstack column_stack append expand_dims squeeze swapaxes "
    "moveaxis flip fliplr flipud rot90 atleast_1d atleast_2d atleast_3d broadcast_to diagonal "
    "reshape ravel flatten transpose as_strided sliding_window_view repeat tile roll "
    "split array_split hsplit vsplit dsplit unstack ndenumerate nditer builtins.iter "
    "ndarray asanyarray require rollaxis matrix_transpose broadcast_arrays delete insert resize "
    "result_type promote_types can_cast issubdtype iscomplexobj isrealobj isfortran "
    "may_share_memory shares_memory pad diag triu tril meshgrid block isscalar builtins.setattr "
    "take take_along_axis compress extract put put_along_axis putmask place "
    "builtins.next builtins.map builtins.filter reduce fromiter call "
)

LIST_OPERATIONS = "add iadd mul imul delitem contains lt le gt ge sorted"

_ONLY_ORDERING = (
    "sort argsort lexsort partition argpartition searchsorted unique unique_values unique_counts "
    "unique_inverse unique_all isin intersect1d union1d setdiff1d setxor1d "
    "median nanmedian "
)

_THROUGH_OPERATORS = (
    "lt le gt ge contains truth diff ediff1d builtins.min builtins.max array_equal array_equiv "
    "select choose any all count_nonzero nonzero flatnonzero argwhere builtins.sorted "
)

# These keep an element while they overwrite its place, which a record would not survive.
_HOLDING_ELEMENTS = "shuffle permutation "

#: The functions and methods whose general implementations are right for times, and for records.
SPECIAL_SAFE = {
    "time": _ONLY_MOVING + _ONLY_ORDERING + _THROUGH_OPERATORS + _HOLDING_ELEMENTS,
    "record": _ONLY_MOVING,
}
