"""np.fft."""

import numpy as np
import pytest
from linalg_support import assert_close, check_expression, sample

from mulga import njit

RESULTS = [
    "fft.fft(vc), fft.fft(w), fft.fft(vi), fft.fft(mf), fft.fft(swapped), fft.fft(flat)",
    "fft.ifft(mc, 7, 0), fft.ifft(mc.T, n=3, norm='ortho'), fft.fft(stack, None, two, 'forward')",
    "fft.rfft(v3), fft.rfft(tall, axis=0), fft.rfft(vf, 9), fft.rfft(v[:0], 2)",
    "fft.irfft(vc), fft.irfft(mc, 5, 0, 'forward'), fft.irfft(vf)",
    "fft.hfft(vc), fft.hfft(m, 5, norm='ortho'), fft.ihfft(tall), fft.ihfft(v, norm='forward')",
    "fft.fft2(stack), fft.ifft2(mc, (3, 6)), fft.fftn(deep), fft.ifftn(stack, (-1, 2), (0, two))",
    "fft.rfft2(tall), fft.irfft2(mc), fft.rfftn(stack, axes=[2, 0]), fft.irfftn(stack)",
    "fft.irfftn(mc, (5, 5), (0, 1), 'ortho'), fft.fftn(mc, axes=(0, 0))",
    "fft.fft(mc, out=mc), fft.fft2(m, out=mc)",
    "fft.fftfreq(5), fft.fftfreq(two * 4, 0.1), fft.rfftfreq(7, d=2), fft.rfftfreq(8)",
    "fft.fftshift(v3), fft.ifftshift(points), fft.fftshift(m, 0), fft.ifftshift(stack, (0, -1))",
]
MISTAKES = [
    "fft.fft(v, 0)",
    "fft.fft(v[:0])",
    "fft.irfft(vc[:1])",
    "fft.fft(v, axis=1)",
    "fft.fft(v, 4, 1)",
    "fft.fft(v, norm='wrong')",
    "fft.fft(v, 3, out=vc)",
    "fft.rfft(vc)",
    "fft.fft2(v)",
    "fft.fftn(m, (2,), (0, 1))",
    "fft.fftfreq(0)",
    "fft.fftfreq(-two)",
]


@pytest.mark.parametrize("expression", RESULTS)
def test_result(expression):
    check_expression(expression)


@pytest.mark.parametrize("expression", MISTAKES)
def test_error(expression):
    check_expression(expression, raises=True)


def test_every_length():
    def transforms(x, n):
        return np.fft.fft(x, n), np.fft.rfft(x, n), np.fft.irfft(x, n)

    compiled = njit(transforms)
    for n in range(1, 30):
        assert_close(compiled(sample(5, 12), n), transforms(sample(5, 12), n))
