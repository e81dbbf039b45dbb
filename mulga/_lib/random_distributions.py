"""The distributions of `np.random`, which check their parameters and call the runtime."""

from typing import Any

import numpy as np

from mulga._lib import random_parameters as checked
from mulga._lib.intrinsics import call_runtime
from mulga._lib.kinds import is_integer
from mulga._lib.random_arguments import reals, sample
from mulga._lib.random_parameters import not_negative, positive, probability
from mulga._lib.registry import implements
from mulga._lib.scalars import INT64_MAX
from mulga.types import float64, int64

_STREAM = 1


def _draw(name: str, dtype: Any, *parameters: Any) -> Any:
    return call_runtime(name, dtype, _STREAM, *parameters)


def _reals(name: str, size: Any, *parameters: Any) -> Any:
    return sample(_draw, float64, size, name, float64, *parameters)


def _counts(name: str, size: Any, *parameters: Any) -> Any:
    return sample(_draw, int64, size, name, int64, *parameters)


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
    return _reals("mulga_random_normal", size, reals(loc, "loc"), not_negative(scale, "scale"))


@implements(np.random.lognormal)
def lognormal(mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
    return _reals("mulga_random_lognormal", size, reals(mean, "mean"), not_negative(sigma, "sigma"))


@implements(np.random.standard_exponential)
def standard_exponential(size: Any = None) -> Any:
    return _reals("mulga_random_exponential", size, 1.0)


@implements(np.random.exponential)
def exponential(scale: Any = 1.0, size: Any = None) -> Any:
    return _reals("mulga_random_exponential", size, not_negative(scale, "scale"))


@implements(np.random.standard_gamma)
def standard_gamma(shape: Any, size: Any = None) -> Any:
    return _reals("mulga_random_gamma", size, not_negative(shape, "shape"), 1.0)


@implements(np.random.gamma)
def gamma(shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
    parameters = not_negative(shape, "shape"), not_negative(scale, "scale")
    return _reals("mulga_random_gamma", size, *parameters)


@implements(np.random.beta)
def beta(a: Any, b: Any, size: Any = None) -> Any:
    return _reals("mulga_random_beta", size, positive(a, "a"), positive(b, "b"))


@implements(np.random.chisquare)
def chisquare(df: Any, size: Any = None) -> Any:
    return _reals("mulga_random_chi_square", size, positive(df, "df"))


@implements(np.random.noncentral_chisquare)
def noncentral_chisquare(df: Any, nonc: Any, size: Any = None) -> Any:
    parameters = positive(df, "df"), not_negative(nonc, "nonc")
    return _reals("mulga_random_noncentral_chi_square", size, *parameters)


@implements(np.random.f)
def f(dfnum: Any, dfden: Any, size: Any = None) -> Any:
    return _reals("mulga_random_fisher", size, positive(dfnum, "dfnum"), positive(dfden, "dfden"))


@implements(np.random.noncentral_f)
def noncentral_f(dfnum: Any, dfden: Any, nonc: Any, size: Any = None) -> Any:
    parameters = positive(dfnum, "dfnum"), positive(dfden, "dfden"), not_negative(nonc, "nonc")
    return _reals("mulga_random_noncentral_fisher", size, *parameters)


@implements(np.random.standard_t)
def standard_t(df: Any, size: Any = None) -> Any:
    return _reals("mulga_random_student", size, positive(df, "df"))


@implements(np.random.standard_cauchy)
def standard_cauchy(size: Any = None) -> Any:
    return _reals("mulga_random_cauchy", size)


@implements(np.random.pareto)
def pareto(a: Any, size: Any = None) -> Any:
    return _reals("mulga_random_pareto", size, positive(a, "a"))


@implements(np.random.weibull)
def weibull(a: Any, size: Any = None) -> Any:
    return _reals("mulga_random_weibull", size, not_negative(a, "a"))


@implements(np.random.power)
def power(a: Any, size: Any = None) -> Any:
    return _reals("mulga_random_power", size, positive(a, "a"))


@implements(np.random.rayleigh)
def rayleigh(scale: Any = 1.0, size: Any = None) -> Any:
    return _reals("mulga_random_rayleigh", size, not_negative(scale, "scale"))


@implements(np.random.wald)
def wald(mean: Any, scale: Any, size: Any = None) -> Any:
    return _reals("mulga_random_wald", size, positive(mean, "mean"), positive(scale, "scale"))


@implements(np.random.laplace)
def laplace(loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    return _reals("mulga_random_laplace", size, reals(loc, "loc"), not_negative(scale, "scale"))


@implements(np.random.gumbel)
def gumbel(loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    return _reals("mulga_random_gumbel", size, reals(loc, "loc"), not_negative(scale, "scale"))


@implements(np.random.logistic)
def logistic(loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    return _reals("mulga_random_logistic", size, reals(loc, "loc"), not_negative(scale, "scale"))


@implements(np.random.vonmises)
def vonmises(mu: Any, kappa: Any, size: Any = None) -> Any:
    return _reals("mulga_random_von_mises", size, reals(mu, "mu"), not_negative(kappa, "kappa"))


@implements(np.random.triangular)
def triangular(left: Any, mode: Any, right: Any, size: Any = None) -> Any:
    return _reals("mulga_random_triangular", size, *checked.triangle(left, mode, right))


@implements(np.random.poisson)
def poisson(lam: Any = 1.0, size: Any = None) -> Any:
    return _counts("mulga_random_poisson", size, checked.poisson_mean(lam, "lam"))


@implements(np.random.binomial)
def binomial(n: Any, p: Any, size: Any = None) -> Any:
    return _counts("mulga_random_binomial", size, checked.count(n, "n"), probability(p, "p"))


@implements(np.random.negative_binomial)
def negative_binomial(n: Any, p: Any, size: Any = None) -> Any:
    return _counts("mulga_random_negative_binomial", size, positive(n, "n"), probability(p, "p"))


@implements(np.random.geometric)
def geometric(p: Any, size: Any = None) -> Any:
    return _counts("mulga_random_geometric", size, positive(probability(p, "p"), "p"))


@implements(np.random.logseries)
def logseries(p: Any, size: Any = None) -> Any:
    return _counts("mulga_random_log_series", size, checked.uncertain(p, "p"))


@implements(np.random.hypergeometric)
def hypergeometric(ngood: Any, nbad: Any, nsample: Any, size: Any = None) -> Any:
    urn = checked.urn(ngood, nbad, nsample, 1, INT64_MAX)
    return _counts("mulga_random_hypergeometric", size, *urn)


@implements(np.random.zipf)
def zipf(a: Any, size: Any = None) -> Any:
    return sample(_zipf, int64, size, checked.above_one(a, "a"))


def _zipf(exponent: Any) -> Any:
    count = 0
    for _ in range(INT64_MAX):  # unlike a `while` loop, this is polled for Ctrl-C
        count = _draw("mulga_random_zipf_attempt", int64, exponent)
        if count != 0:
            break
    return count
