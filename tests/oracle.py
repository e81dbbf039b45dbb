"""Compares compiled functions with what CPython and NumPy do."""

import copy
import math
import warnings

import numpy as np
import pytest

from mulga import njit


def outcome(function, *args, **kwargs):
    """What a call returns or raises, and the arguments as it leaves them."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        try:
            return function(*args, **kwargs), args
        except Exception as error:
            return error, args


def assert_same(got, want, ulps=0):
    """Equal in value and kind. Arrays must also agree in shape and dtype, exceptions in class."""
    if isinstance(got, Exception) and not isinstance(want, Exception):
        raise got
    if isinstance(want, Exception):
        assert type(got) is type(want), (got, want)
    elif isinstance(want, np.ndarray):
        assert isinstance(got, np.ndarray), (got, want)
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
        if ulps and want.dtype.kind in "fc":
            np.testing.assert_allclose(got, want, rtol=ulps * np.finfo(want.dtype).eps)
        else:
            np.testing.assert_array_equal(got, want)
    elif isinstance(want, (tuple, list)):
        assert isinstance(got, list if isinstance(want, list) else tuple), (got, want)
        assert len(got) == len(want), (got, want)
        for got_item, want_item in zip(got, want):
            assert_same(got_item, want_item, ulps)
    elif isinstance(want, dict):
        assert type(got) is dict, (got, want)
        assert_same(list(got.items()), list(want.items()), ulps)
    else:
        _assert_same_scalar(got, want, ulps)


def _assert_same_scalar(got, want, ulps):
    epsilon = np.finfo(want).eps if isinstance(want, np.inexact) else np.finfo(float).eps
    got, want = (x.item() if isinstance(x, np.generic) else x for x in (got, want))
    assert type(got) is type(want), (got, want)
    if isinstance(want, (float, complex)) and repr(got) != repr(want):
        assert ulps, (got, want)
        assert math.isfinite(abs(want)), (got, want)
        assert abs(got - want) <= ulps * float(epsilon) * abs(want), (got, want)
    elif not isinstance(want, (float, complex)):
        assert got == want


def check(function, *calls, ulps=0, **options):
    """Compiles the function and compares it with the original on each tuple of arguments.

    Each side gets a deep copy, which makes a strided array contiguous. Returns the dispatcher.
    """
    compiled = njit(**options)(function)
    for args in calls or [()]:
        want = outcome(function, *copy.deepcopy(args))
        assert_same(outcome(compiled, *copy.deepcopy(args)), want, ulps)
    return compiled


def numpy_is_from(version):
    """For cases in which an older NumPy is no oracle."""
    return np.lib.NumpyVersion(np.__version__) >= version


def needs_numpy(version, change):
    """Marks a test of something that NumPy changed, in that version or before."""
    return pytest.mark.skipif(not numpy_is_from(version), reason=f"NumPy has changed {change}")
