"""Quantiles, histograms, weighted statistics, interpolation and convolution, against NumPy."""

import numpy as np
import pytest
from library_support import INF, NAN, compare, function_of, layouts
from oracle import numpy_is_from

from mulga import njit
from mulga.errors import TypingError

METHODS = (
    "inverted_cdf", "averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf",
    "hazen", "weibull", "linear", "median_unbiased", "normal_unbiased", "lower", "higher",
    "midpoint", "nearest",
)  # fmt: skip


def noise(shape, dtype="float64", nans=0.0, seed=0):
    rng = np.random.default_rng(seed)
    a = rng.random(shape) * 50
    if np.dtype(dtype).kind == "c":
        a = a + 50j * rng.random(shape)
    a[rng.random(shape) < nans] = NAN
    return a.astype(dtype)


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float16", "float32", "float64", "c16"])
def test_medians(dtype):
    nans = (0.0, 0.3, 1.0) if np.dtype(dtype).kind == "f" else (0.0,)
    calls = [(noise(n, dtype, share),) for n in (0, 1, 2, 7, 30, 65, 1000, 1001) for share in nans]
    compare(function_of("a", "np.median(a)", "np.nanmedian(a)"), calls)


@pytest.mark.filterwarnings("ignore:The 'generic' unit")  # inside NumPy's own nanmedian
def test_median_of_durations():
    a = (noise((4, 6), "int64") - 25).astype("timedelta64[s]")
    a[1, 2] = "NaT"
    compare(function_of("a", "np.median(a, 0)", "np.median(a, 1)", "np.nanmedian(a, 1)"), [(a,)])


def test_quantiles_along_axes():
    function = function_of(
        "a, axis",
        "np.median(a, axis)",
        "np.median(a, keepdims=True)",
        "np.median(a, (axis, 2), keepdims=True)",
        "np.percentile(a, (10, 85.5), axis, keepdims=True)",
        "np.nanquantile(a, 0.3, (2, axis))",
    )
    arrays = [*layouts()[:4], noise((5, 70, 3), nans=0.02)]
    compare(function, [(a, axis) for a in arrays for axis in (0, -2, 2, 3)])


@pytest.mark.parametrize("dtype", ["int32", "float64"])
def test_every_quantile_method(dtype):
    methods = [m for m in METHODS if m != "closest_observation" or numpy_is_from("2.0.1")]
    function = function_of("a, q", *[f"np.quantile(a, q, method='{m}')" for m in methods])
    fractions = np.linspace(0, 1, 41), np.array([0.5, 0.1]), np.array([1.5]), np.array([NAN])
    compare(function, [(noise(n, dtype), q) for n in (0, 1, 2, 5, 10, 500) for q in fractions])


def test_quantile_result_types():
    function = function_of(
        "a, i",
        "np.quantile(a, 0.3)",
        "np.quantile(a, np.array([0.3]))",
        "np.percentile(a, np.array([30], np.float32))",
        "np.quantile(i, 1)",
        "np.percentile(i, 100)",
        "np.median(a[:4].reshape(2, 2), 0, np.empty(2, np.float32))",
    )
    compare(function, [(noise(20, "float32"), noise(9, "int16"))], ulps=4)


@pytest.mark.skipif(not numpy_is_from("2.4.0"), reason="older NumPy mishandles weights of zero")
def test_weighted_quantiles():
    function = function_of(
        "a, w",
        "np.quantile(a, (0, 0.3, 0.5, 1), 1, method='inverted_cdf', weights=w)",
        "np.nanpercentile(a, (40,), method='inverted_cdf', weights=np.ones((3, 1)) * w)",
    )
    w = noise(9, "int64") // 20
    compare(function, [(noise((3, 9), nans=0.05), x) for x in (w, -w, 0 * w, w[1:].copy())])


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32", "float64"])
def test_histograms(dtype):
    function = function_of(
        "a, bins, edges",
        "np.histogram(a, bins)",
        "np.histogram(a, bins, (10, 30.5))",
        "np.histogram(a, edges)",
        "np.histogram(a, edges, weights=np.ones_like(a))",
    )
    edges = np.array([0, 1, 1, 2, 20, 21, 49]), np.arange(5, 40, 2), np.array([3]), np.array([2, 1])
    calls = [(noise(n, dtype), bins, e) for n in (1, 1300) for bins in (0, 1, 49) for e in edges]
    compare(function, calls)


def test_histogram_weights_density_and_special_values():
    function = function_of(
        "a, w",
        "np.histogram(a, 5, (0, 50), weights=w)",
        "np.histogram(a, (-np.inf, 7.0, 30.0, np.inf), weights=w + 2j * w)",
        "np.histogram(a, 5, (0, 50), density=True)",
    )
    a = noise(700, nans=0.1)
    a[:3] = INF, -INF, 50
    compare(function, [(a, noise(700, "int32")), (a, noise(3, "int32"))], ulps=4)
    compare(function_of("a", "np.histogram(a)"), [(a,), (a[3:],), (a[:0],)])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_histogram_of_values_beside_the_edges(dtype):
    edges = np.linspace(0.1, 49.3, 38).astype(dtype)
    a = noise(512 * 3 * len(edges), dtype)
    # One to every other block, so that the runtime keeps computing bins and not searching.
    a[::512][: 3 * len(edges)] = [*edges, *np.nextafter(edges, INF), *np.nextafter(edges, -INF)]
    blocks = np.stack([a.reshape(-1, 512), noise((3 * len(edges), 512), dtype)], axis=1)
    compare(function_of("a, edges", "np.histogram(a, edges)"), [(blocks, edges)])


def test_histogram_keeps_large_integers_apart():
    a = 2**60 + np.arange(10)
    compare(function_of("a", "np.histogram(a, a[::3])"), [(a,)])


def test_estimated_numbers_of_bins():
    rules = "auto", "fd", "doane", "scott", "rice", "sturges", "sqrt"
    function = function_of("a", *[f"np.histogram_bin_edges(a, '{rule}')" for rule in rules])
    compare(function, [(noise(n) ** 2,) for n in (0, 1, 2, 300)])
    compare(function_of("a", "np.histogram(a, 'sqrt', (5, 20))"), [(noise(300),)])


def test_histogram2d():
    function = function_of(
        "x, y, edges",
        "np.histogram2d(x, y)",
        "np.histogram2d(x, y, (3, edges), ((5, 40), (0, 1)), True, x)",
        "np.histogram2d(x, y, edges)",
    )
    edges = np.array([0.0, 10.0, 12.0, 45.0])
    x, y = noise(900), noise(900, "int64", seed=1)
    compare(function, [(x, y, edges), (x, y[1:], edges)], ulps=8)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int64"])
def test_bincount(dtype):
    function = function_of("x, w, n", "np.bincount(x)", "np.bincount(x, w, minlength=n)")
    x, w = noise(1100, dtype), noise(1100)
    calls = [(x, w, 0), (x, w, 80), (x, w, -1), (x, w[1:], 0), (np.invert(x), w, 0)]
    compare(function, calls)


def test_average():
    function = function_of(
        "a, w, axis",
        "np.average(a, axis, returned=True)",
        "np.average(a, axis, w, True, keepdims=True)",
        "np.average(a, weights=a)",
        "np.average(a, (2, 0), a[:, 0].T)",
    )
    a, w = noise((3, 4, 3), "int64"), noise(3)
    compare(function, [(a, w, 0), (a, w, -1), (a, w, 1), (a, 0 * w, 0)], ulps=8)


def test_covariances_and_correlations():
    function = function_of(
        "m, f, rowvar",
        "np.cov(m, rowvar=rowvar, bias=True)",
        "np.cov(m[0], m[1], ddof=2)",
        "np.cov(m[0])",
        "np.cov(m, fweights=f, aweights=f / 3)",
        "np.corrcoef(m, m * m, rowvar)",
    )
    f = noise(6, "int64")
    calls = [(noise((4, 6)), w, rowvar) for w in (f, -f, f[1:]) for rowvar in (True, False)]
    compare(function, [*calls, (noise((4, 6), "complex128"), f, True)], ulps=2000)


def test_covariance_of_one_row_is_refused_as_its_rank_would_change():
    with pytest.raises(ValueError, match="1-d array"):
        njit(lambda m: np.cov(m))(noise((1, 5)))


def test_interp():
    function = function_of(
        "x, xp, fp",
        "np.interp(x, xp, fp)",
        "np.interp(x[::2], xp, fp, -1, right=2.5)",
        "np.interp(x[7], xp, fp)",
    )
    x = np.concatenate([[NAN, INF, -INF, 10, 40], noise(1200), np.linspace(0, 50, 1201)])
    grids = np.linspace(10, 40, 31), np.sort(noise(200, seed=2)), np.array([10.0]), np.empty(0)
    calls = [(x, xp, noise(len(xp), seed=3)) for xp in grids]
    steep = (x, np.array([10.0, 10, 20, 30, 40]), np.array([1, 2, INF, INF, 0]))
    compare(function, [*calls, steep, (x, grids[0], x)])


def test_periodic_and_complex_interp():
    function = function_of(
        "x, xp, fp", "np.interp(x, xp, fp, period=-7)", "np.interp(9, np.sort(xp), fp)"
    )
    compare(function, [(noise((3, 9)), noise(8, seed=1), noise(8, "complex64"))], ulps=8)


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float32", "float64", "complex128"])
def test_convolve_and_correlate(dtype):
    modes = "full", "same", "valid"
    calls = [f"np.{f}(a, v, '{mode}')" for f in ("convolve", "correlate") for mode in modes]
    lengths = (0, 1, 4, 5, 70, 333)
    pairs = [(noise(n, dtype), noise(m, dtype, seed=1)) for n in lengths for m in lengths]
    compare(function_of("a, v", *calls), pairs, ulps=16)


def test_an_infinite_tap_does_not_spread_beyond_the_signal():
    v = noise(40)
    v[0] = INF
    compare(function_of("a, v", "np.convolve(a, v)"), [(noise(200), v)], ulps=16)


@pytest.mark.parametrize(
    ("call", "word"),
    [
        ("np.quantile(a, 0.5, method='best')", "method"),
        ("np.quantile(a * 1j, 0.5)", "real"),
        ("np.histogram(a, 'stone')", "bins"),
        ("np.histogram(a, density=a[0] > 0)", "density"),
        ("np.bincount(a)", "integers"),
    ],
)
def test_refusals_name_the_argument(call, word):
    with pytest.raises(TypingError, match=word):
        njit(function_of("a", call))(np.ones(3))


def test_quantiles_of_a_strided_array_leave_it_alone():
    base = np.random.default_rng(0).random((200, 300))
    base[4, 6] = np.nan
    a, before = base[::2, ::3], base.copy()
    compare(lambda a: (np.nanmedian(a), np.median(a, 1), np.quantile(a, (0.1, 0.7), 0)), [(a,)], 2)
    np.testing.assert_array_equal(base, before)
