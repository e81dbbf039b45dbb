"""The types of compiled values, named and printed as in `numba.types`."""

from mulga.types.abstract import (
    ArrayCompatible,
    Buffer,
    Callable,
    ConstSized,
    Container,
    DTypeSpec,
    Hashable,
    IterableType,
    IteratorType,
    Literal,
    MutableSequence,
    Sequence,
    Signature,
    Sized,
    Type,
    unliteral,
)
from mulga.types.classes import ClassInstanceType, ClassType, DeferredType, deferred_type
from mulga.types.containers import (
    BaseAnonymousTuple,
    BaseNamedTuple,
    BaseTuple,
    List,
    NamedTuple,
    NamedUniTuple,
    Tuple,
    UniTuple,
)
from mulga.types.enums import EnumClass, EnumMember, IntEnumClass, IntEnumMember, _MemberStruct
from mulga.types.function_values import FunctionType
from mulga.types.functions import Dispatcher, Function, NamedTupleClass, NumberClass, TypeRef
from mulga.types.generators import Generator, _InnerFunction
from mulga.types.misc import (
    EllipsisType,
    Module,
    NoneType,
    Omitted,
    Opaque,
    Optional,
    Phantom,
    RangeType,
    SliceType,
    StringLiteral,
    Undefined,
    _Cursor,
    _Other,
    ellipsis,
    literal,
    maybe_literal,
    none,
    optional,
    undefined,
    void,
)
from mulga.types.npytypes import (
    Array,
    CharSeq,
    DType,
    NestedArray,
    NumPyRandomGeneratorType,
    Record,
    UnicodeCharSeq,
    _element,
    _from_dtype,
    _numpy_dtype,
)
from mulga.types.pointers import (
    CPointer,
    ExternalFunction,
    RawPointer,
    WrapperAddressProtocol,
    _CFunction,
    _Pointer,
    voidptr,
)
from mulga.types.scalars import (
    _SCALARS,
    Boolean,
    BooleanLiteral,
    Complex,
    Float,
    Integer,
    IntegerLiteral,
    NPDatetime,
    NPTimedelta,
    Number,
    _Scalar,
    _scalar,
    _Time,
    b1,
    bool_,
    boolean,
    byte,
    c8,
    c16,
    char,
    complex64,
    complex128,
    complex_domain,
    double,
    f4,
    f8,
    float16,
    float32,
    float64,
    i1,
    i2,
    i4,
    i8,
    int8,
    int16,
    int32,
    int64,
    int_,
    intc,
    integer_domain,
    intp,
    long_,
    longlong,
    number_domain,
    real_domain,
    short,
    signed_domain,
    size_t,
    ssize_t,
    u1,
    u2,
    u4,
    u8,
    uchar,
    uint,
    uint8,
    uint16,
    uint32,
    uint64,
    uintc,
    uintp,
    ulong,
    ulonglong,
    unsigned_domain,
    ushort,
)
from mulga.types.structs import _Cell, _Struct
from mulga.types.tables import DictType, ListType, Set, SetType, _list_of, _LiteralDict, _Table
from mulga.types.texts import Bytes, UnicodeType, _Buffer, string, unicode_type

__all__ = [
    "b1", "bool_", "boolean", "byte", "c8", "c16", "char", "complex64", "complex128", "double",
    "f4", "f8", "float16", "float32", "float64", "i1", "i2", "i4", "i8", "int8", "int16", "int32",
    "int64", "int_", "intc", "intp", "long_", "longlong", "none", "optional", "short", "size_t",
    "ssize_t", "u1", "u2", "u4", "u8", "uchar", "uint", "uint8", "uint16", "uint32", "uint64",
    "uintc", "uintp", "ulong", "ulonglong", "ushort", "void",
]  # fmt: skip

#: In a declaration, any type at all.
Any = Phantom("any")


def __getattr__(name: str) -> Boolean:
    # `types.bool` exists, but as a global it would hide the builtin here and from `import *`.
    if name == "bool":
        return boolean
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
