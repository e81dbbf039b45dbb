"""Where the supported versions of CPython compute different results."""

import sys

#: `sum` makes up for the rounding errors of Python's floats.
SUM_COMPENSATES_FLOATS = sys.version_info >= (3, 12)
#: It does so for the integers among them too, and for complex numbers.
SUM_COMPENSATES_ALL = sys.version_info >= (3, 14)
#: Python's complex numbers follow C: a real operand gets no imaginary zero, and infinities survive
#: products and quotients. NumPy's do neither.
COMPLEX_FOLLOWS_C = sys.version_info >= (3, 14)
