"""The distributions of `np.random`, which check their parameters and call the runtime."""

from typing import Any

import numpy as np

from mulga._lib.intrinsics import bitcast, call_runtime, strictly
from mulga._lib.kinds import is_integer
from mulga._lib.random_arguments import integer, real, repeat
from mulga._lib.registry import implements
from mulga._lib.scalars import INT64_MAX, to_index
from mulga.types import float64, int64

_STREAM = 1
#: Ten standard deviations short of overflow.
_LARGEST_POISSON_MEAN = INT64_MAX - 10 * INT64_MAX**0.5


def _draw(name: str, dtype: Any, *parameters: Any) -> Any:
    return call_runtime(name, dtype, _STREAM, *parameters)


def _reals(name: str, size: Any, *parameters: Any) -> Any:
    return repeat(_draw, float64, size, name, float64, *parameters)


def _counts(name: str, size: Any, *parameters: Any) -> Any:
    return repeat(_draw, int64, size, name, int64, *parameters)


def _not_negative(x: Any, name: str) -> Any:
    """As in NumPy, NaN passes and -0.0 does not."""
    value = real(x, name)
    if bitcast(value, int64) < 0 and value <= 0.0:
        raise ValueError(f"{name} < 0")
    return value


def _positive(x: Any, name: str) -> Any:
    value = real(x, name)
    if value <= 0.0:
        raise ValueError(f"{name} <= 0")
    return value


def _is_up_to(x: Any, largest: float) -> Any:
    return 0.0 <= x <= largest


def _probability(p: Any) -> Any:
    value = real(p, "p")
    if not strictly(_is_up_to, value, 1.0):  # NaN would keep a sampler from ending
        raise ValueError(f"p must be from 0 to 1, not {value}")
    return value


@implements(np.random.randn, each=is_integer)
def randn(*shape: Any) -> Any:
    if len(shape) == 0:
        return standard_normal()
    return standard_normal(shape)


@implements(np.random.standard_normal)
def standard_normal(size: Any = None) -> Any:
    return _reals("mulga_random_normal", size, 0.0, 1.0)


@implements(np.random.normal)
def normal(loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    return _reals("mulga_random_normal", size, real(loc, "loc"), _not_negative(scale, "scale"))


@implements(np.random.lognormal)
def lognormal(mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
    return _reals("mulga_random_lognormal", size, real(mean, "mean"), _not_negative(sigma, "sigma"))


@implements(np.random.standard_exponential)
def standard_exponential(size: Any = None) -> Any:
    return _reals("mulga_random_exponential", size, 1.0)


@implements(np.random.exponential)
def exponential(scale: Any = 1.0, size: Any = None) -> Any:
    return _reals("mulga_random_exponential", size, _not_negative(scale, "scale"))


@implements(np.random.standard_gamma)
def standard_gamma(shape: Any, size: Any = None) -> Any:
    return _reals("mulga_random_gamma", size, _not_negative(shape, "shape"), 1.0)


@implements(np.random.gamma)
def gamma(shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
    checked = _not_negative(shape, "shape"), _not_negative(scale, "scale")
    return _reals("mulga_random_gamma", size, *checked)


@implements(np.random.beta)
def beta(a: Any, b: Any, size: Any = None) -> Any:
    return _reals("mulga_random_beta", size, _positive(a, "a"), _positive(b, "b"))


@implements(np.random.chisquare)
def chisquare(df: Any, size: Any = None) -> Any:
    return _reals("mulga_random_chi_square", size, _positive(df, "df"))


@implements(np.random.noncentral_chisquare)
def noncentral_chisquare(df: Any, nonc: Any, size: Any = None) -> Any:
    checked = _positive(df, "df"), _not_negative(nonc, "nonc")
    return _reals("mulga_random_noncentral_chi_square", size, *checked)


@implements(np.random.f)
def f(dfnum: Any, dfden: Any, size: Any = None) -> Any:
    return _reals("mulga_random_fisher", size, _positive(dfnum, "dfnum"), _positive(dfden, "dfden"))


@implements(np.random.noncentral_f)
def noncentral_f(dfnum: Any, dfden: Any, nonc: Any, size: Any = None) -> Any:
    checked = _positive(dfnum, "dfnum"), _positive(dfden, "dfden"), _not_negative(nonc, "nonc")
    return _reals("mulga_random_noncentral_fisher", size, *checked)


@implements(np.random.standard_t)
def standard_t(df: Any, size: Any = None) -> Any:
    return _reals("mulga_random_student", size, _positive(df, "df"))


@implements(np.random.standard_cauchy)
def standard_cauchy(size: Any = None) -> Any:
    return _reals("mulga_random_cauchy", size)


@implements(np.random.pareto)
def pareto(a: Any, size: Any = None) -> Any:
    return _reals("mulga_random_pareto", size, _positive(a, "a"))


@implements(np.random.weibull)
def weibull(a: Any, size: Any = None) -> Any:
    return _reals("mulga_random_weibull", size, _not_negative(a, "a"))


@implements(np.random.power)
def power(a: Any, size: Any = None) -> Any:
    return _reals("mulga_random_power", size, _positive(a, "a"))


@implements(np.random.rayleigh)
def rayleigh(scale: Any = 1.0, size: Any = None) -> Any:
    return _reals("mulga_random_rayleigh", size, _not_negative(scale, "scale"))


@implements(np.random.wald)
def wald(mean: Any, scale: Any, size: Any = None) -> Any:
    return _reals("mulga_random_wald", size, _positive(mean, "mean"), _positive(scale, "scale"))


@implements(np.random.laplace)
def laplace(loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    return _reals("mulga_random_laplace", size, real(loc, "loc"), _not_negative(scale, "scale"))


@implements(np.random.gumbel)
def gumbel(loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    return _reals("mulga_random_gumbel", size, real(loc, "loc"), _not_negative(scale, "scale"))


@implements(np.random.logistic)
def logistic(loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    return _reals("mulga_random_logistic", size, real(loc, "loc"), _not_negative(scale, "scale"))


@implements(np.random.vonmises)
def vonmises(mu: Any, kappa: Any, size: Any = None) -> Any:
    return _reals("mulga_random_von_mises", size, real(mu, "mu"), _not_negative(kappa, "kappa"))


@implements(np.random.triangular)
def triangular(left: Any, mode: Any, right: Any, size: Any = None) -> Any:
    start, peak, end = real(left, "left"), real(mode, "mode"), real(right, "right")
    if start > peak or peak > end or start == end:
        raise ValueError("triangular() needs left <= mode <= right, and left < right")
    return _reals("mulga_random_triangular", size, start, peak, end)


@implements(np.random.poisson)
def poisson(lam: Any = 1.0, size: Any = None) -> Any:
    mean = real(lam, "lam")
    if not strictly(_is_up_to, mean, _LARGEST_POISSON_MEAN):
        raise ValueError(f"lam must be from 0 to about 9.2e18, not {mean}")
    return _counts("mulga_random_poisson", size, mean)


@implements(np.random.binomial)
def binomial(n: Any, p: Any, size: Any = None) -> Any:
    trials, chance = to_index(integer(n, "n")), _probability(p)
    if trials < 0:
        raise ValueError("n < 0")
    return _counts("mulga_random_binomial", size, trials, chance)


@implements(np.random.negative_binomial)
def negative_binomial(n: Any, p: Any, size: Any = None) -> Any:
    return _counts("mulga_random_negative_binomial", size, _positive(n, "n"), _probability(p))


@implements(np.random.geometric)
def geometric(p: Any, size: Any = None) -> Any:
    return _counts("mulga_random_geometric", size, _positive(_probability(p), "p"))


@implements(np.random.logseries)
def logseries(p: Any, size: Any = None) -> Any:
    chance = _probability(p)
    if chance == 1.0:
        raise ValueError("p must be less than 1")
    return _counts("mulga_random_log_series", size, chance)


@implements(np.random.hypergeometric)
def hypergeometric(ngood: Any, nbad: Any, nsample: Any, size: Any = None) -> Any:
    good, bad = to_index(integer(ngood, "ngood")), to_index(integer(nbad, "nbad"))
    taken = to_index(integer(nsample, "nsample"))
    if good < 0 or bad < 0 or good > INT64_MAX - bad:
        raise ValueError("ngood and nbad must not be negative, and their sum must fit an int64")
    if not 1 <= taken <= good + bad:
        raise ValueError("nsample must be from 1 to ngood + nbad")
    return _counts("mulga_random_hypergeometric", size, good, bad, taken)


@implements(np.random.zipf)
def zipf(a: Any, size: Any = None) -> Any:
    exponent = real(a, "a")
    if not exponent > 1.0:
        raise ValueError(f"a must be greater than 1, not {exponent}")
    return repeat(_zipf, int64, size, exponent)


def _zipf(exponent: Any) -> Any:
    count = 0
    for _ in range(INT64_MAX):  # unlike a `while` loop, this is polled for Ctrl-C
        count = _draw("mulga_random_zipf_attempt", int64, exponent)
        if count != 0:
            break
    return count
