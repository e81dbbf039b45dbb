"""The distributions of a `np.random.Generator`: they check their parameters, and call NumPy's C."""

from typing import Any

from mulga._lib import random_parameters as checked
from mulga._lib.generators import STRIP, draw, fill, method, samples
from mulga._lib.intrinsics import (
    allocate,
    call_runtime,
    cast,
    divide,
    evaluate,
    length,
    libm,
    make_view,
    refuse,
    type_of,
    weaken,
)
from mulga._lib.kinds import is_array
from mulga._lib.options import dtype_or
from mulga._lib.random_arguments import (
    any_array,
    check,
    reals,
    require,
    sample,
    sample_into,
    sample_shape,
)
from mulga._lib.random_parameters import not_negative, positive, probability
from mulga._lib.random_slots import sampler_slot
from mulga._lib.shapes import flat, is_c_contiguous, product, same_shape, transposed
from mulga.errors import TypingError
from mulga.types import float32, float64, int64

#: Beyond this, the hypergeometric sampler loses its accuracy.
_LARGEST_URN = 10**9 - 1


# The four that take `dtype` and `out`


def _sampler_for(name: str, dtype: Any) -> str:
    if dtype not in (float32, float64):
        raise TypingError(f"dtype must be float32 or float64 here, not {dtype}")
    return name if dtype == float64 else f"{name}_f"


def _filler_for(name: str) -> str:
    return f"{name}_fill"


def _output(size: Any, dtype: Any, out: Any) -> Any:
    """The array to fill, and its elements in the order of memory."""
    if out is None:
        result = allocate(() if size is None else sample_shape(size), dtype, "C", False)
        return result, flat(result)
    require(out, is_array, "out", "an array")
    kind = type_of(out)
    is_contiguous = is_c_contiguous(out) | is_c_contiguous(transposed(out))
    if not (is_contiguous and kind.mutable and kind.aligned and not kind._swapped):
        raise ValueError("out must be contiguous, writable, aligned, and in native byte order")
    if kind.dtype != dtype:
        raise TypeError(f"out must be an array of {dtype.name}, not of {kind.dtype.name}")
    if size is not None:
        shape = sample_shape(size)
        if length(shape) != out.ndim or not same_shape(shape, out.shape):
            raise ValueError("size must match the shape of out")
    return out, make_view(out, 0, (product(out.shape),), (out.itemsize,), "C")


def _filled(rng: Any, name: str, size: Any, dtype: Any, out: Any) -> Any:
    """For a distribution without parameters, which NumPy has a function to fill an array with."""
    result, elements = _output(size, dtype, out)
    slot = evaluate(sampler_slot, evaluate(_sampler_for, name, dtype))
    for start in range(0, length(elements), STRIP):
        strip = elements[start : start + STRIP]
        if name == "standard_uniform_fill" and dtype == float64:
            call_runtime("mulga_generator_fill_units", None, rng, strip, length(strip))
        else:
            call_runtime("mulga_generator_fill_by", None, rng, slot, strip, length(strip))
    return weaken(elements[0]) if size is None and out is None else result


def _standard(rng: Any, name: str, size: Any, dtype: Any, out: Any) -> Any:
    if size is None and out is None:
        return weaken(cast(draw(rng, evaluate(_sampler_for, name, dtype), dtype), float64))
    return _filled(rng, evaluate(_filler_for, name), size, dtype, out)


@method
def random(rng: Any, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
    return _standard(rng, "standard_uniform", size, dtype_or(dtype, float64), out)


@method
def standard_normal(rng: Any, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
    return _standard(rng, "standard_normal", size, dtype_or(dtype, float64), out)


@method
def standard_exponential(
    rng: Any, size: Any = None, dtype: Any = None, method: Any = "zig", out: Any = None
) -> Any:
    if method == "zig":
        return _standard(rng, "standard_exponential", size, dtype_or(dtype, float64), out)
    if method != "inv":
        refuse("method must be the constant 'zig' or 'inv'")
    return _filled(rng, "standard_exponential_inv_fill", size, dtype_or(dtype, float64), out)


def _gamma(rng: Any, dtype: Any, shape: Any) -> Any:
    return draw(rng, evaluate(_sampler_for, "standard_gamma", dtype), dtype, cast(shape, dtype))


@method
def standard_gamma(
    rng: Any, shape: Any, size: Any = None, dtype: Any = None, out: Any = None
) -> Any:
    element, order = dtype_or(dtype, float64), not_negative(shape, "shape")
    if any_array((order,)):
        if out is None:
            return sample(_gamma, element, size, rng, element, order)
        _output(size, element, out)
        if not is_c_contiguous(out):
            raise ValueError("out must be C-contiguous beside an array of shapes")
        sample_into(out, _gamma, rng, element, order)
        return out
    if size is None and out is None:
        return weaken(cast(_gamma(rng, element, order), float64))
    result, elements = _output(size, element, out)
    fill(rng, evaluate(_sampler_for, "standard_gamma", element), elements, cast(order, element))
    return result


# Those whose parameters depend on each other


@method
def uniform(rng: Any, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    start, width = checked.interval(low, high)
    return samples(rng, "uniform", float64, size, start, not_negative(width, "high - low"))


@method
def triangular(rng: Any, left: Any, mode: Any, right: Any, size: Any = None) -> Any:
    return samples(rng, "triangular", float64, size, *checked.triangle(left, mode, right))


@method
def hypergeometric(rng: Any, ngood: Any, nbad: Any, nsample: Any, size: Any = None) -> Any:
    urn = checked.urn(ngood, nbad, nsample, 0, _LARGEST_URN)
    return samples(rng, "hypergeometric", int64, size, *urn)


def _test_mean_fits(n: Any, p: Any) -> None:
    if n != n or divide(1.0 - p, p) * (n + 10.0 * libm("sqrt", n)) > checked.LARGEST_POISSON_MEAN:
        raise ValueError("n is NaN or too large, or p is too small")


@method
def negative_binomial(rng: Any, n: Any, p: Any, size: Any = None) -> Any:
    parameters = positive(n, "n"), positive(probability(p, "p"), "p")
    check(_test_mean_fits, *parameters)
    return samples(rng, "negative_binomial", int64, size, *parameters)


# The others


@method
def binomial(rng: Any, n: Any, p: Any, size: Any = None) -> Any:
    return samples(rng, "binomial", int64, size, probability(p, "p"), checked.count(n, "n"))


@method
def geometric(rng: Any, p: Any, size: Any = None) -> Any:
    return samples(rng, "geometric", int64, size, positive(probability(p, "p"), "p"))


@method
def beta(rng: Any, a: Any, b: Any, size: Any = None) -> Any:
    return samples(rng, "beta", float64, size, positive(a, "a"), positive(b, "b"))


@method
def chisquare(rng: Any, df: Any, size: Any = None) -> Any:
    return samples(rng, "chisquare", float64, size, positive(df, "df"))


@method
def exponential(rng: Any, scale: Any = 1.0, size: Any = None) -> Any:
    return samples(rng, "exponential", float64, size, not_negative(scale, "scale"))


@method
def f(rng: Any, dfnum: Any, dfden: Any, size: Any = None) -> Any:
    return samples(rng, "f", float64, size, positive(dfnum, "dfnum"), positive(dfden, "dfden"))


@method
def gamma(rng: Any, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
    parameters = not_negative(shape, "shape"), not_negative(scale, "scale")
    return samples(rng, "gamma", float64, size, *parameters)


@method
def gumbel(rng: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    return samples(rng, "gumbel", float64, size, reals(loc, "loc"), not_negative(scale, "scale"))


@method
def laplace(rng: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    return samples(rng, "laplace", float64, size, reals(loc, "loc"), not_negative(scale, "scale"))


@method
def logistic(rng: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    return samples(rng, "logistic", float64, size, reals(loc, "loc"), not_negative(scale, "scale"))


@method
def lognormal(rng: Any, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
    parameters = reals(mean, "mean"), not_negative(sigma, "sigma")
    return samples(rng, "lognormal", float64, size, *parameters)


@method
def noncentral_chisquare(rng: Any, df: Any, nonc: Any, size: Any = None) -> Any:
    parameters = positive(df, "df"), not_negative(nonc, "nonc")
    return samples(rng, "noncentral_chisquare", float64, size, *parameters)


@method
def noncentral_f(rng: Any, dfnum: Any, dfden: Any, nonc: Any, size: Any = None) -> Any:
    parameters = positive(dfnum, "dfnum"), positive(dfden, "dfden"), not_negative(nonc, "nonc")
    return samples(rng, "noncentral_f", float64, size, *parameters)


@method
def normal(rng: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    return samples(rng, "normal", float64, size, reals(loc, "loc"), not_negative(scale, "scale"))


@method
def pareto(rng: Any, a: Any, size: Any = None) -> Any:
    return samples(rng, "pareto", float64, size, positive(a, "a"))


@method
def power(rng: Any, a: Any, size: Any = None) -> Any:
    return samples(rng, "power", float64, size, positive(a, "a"))


@method
def rayleigh(rng: Any, scale: Any = 1.0, size: Any = None) -> Any:
    return samples(rng, "rayleigh", float64, size, not_negative(scale, "scale"))


@method
def standard_cauchy(rng: Any, size: Any = None) -> Any:
    return samples(rng, "standard_cauchy", float64, size)


@method
def standard_t(rng: Any, df: Any, size: Any = None) -> Any:
    return samples(rng, "standard_t", float64, size, positive(df, "df"))


@method
def vonmises(rng: Any, mu: Any, kappa: Any, size: Any = None) -> Any:
    return samples(rng, "vonmises", float64, size, reals(mu, "mu"), not_negative(kappa, "kappa"))


@method
def wald(rng: Any, mean: Any, scale: Any, size: Any = None) -> Any:
    return samples(rng, "wald", float64, size, positive(mean, "mean"), positive(scale, "scale"))


@method
def weibull(rng: Any, a: Any, size: Any = None) -> Any:
    return samples(rng, "weibull", float64, size, not_negative(a, "a"))


@method
def logseries(rng: Any, p: Any, size: Any = None) -> Any:
    return samples(rng, "logseries", int64, size, checked.uncertain(p, "p"))


@method
def poisson(rng: Any, lam: Any = 1.0, size: Any = None) -> Any:
    return samples(rng, "poisson", int64, size, checked.poisson_mean(lam, "lam"))


@method
def zipf(rng: Any, a: Any, size: Any = None) -> Any:
    return samples(rng, "zipf", int64, size, checked.above_one(a, "a"))
