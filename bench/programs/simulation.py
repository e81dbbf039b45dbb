"""Floating-point work that is bound by arithmetic and maths functions."""

import cmath
import math
import random

import numpy as np

from bench.program import Program, prange


def monte_carlo_pi(samples):
    inside = 0
    for _ in prange(samples):
        x = random.random()
        y = random.random()
        if x * x + y * y < 1.0:
            inside += 1
    return 4.0 * inside / samples


def normal_cdf(d):
    """Abramowitz and Stegun's approximation 26.2.17."""
    k = 1.0 / (1.0 + 0.2316419 * abs(d))
    series = k * (
        0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429)))
    )
    tail = math.exp(-0.5 * d * d) / math.sqrt(2.0 * math.pi) * series
    if d > 0:
        return 1.0 - tail
    return tail


def black_scholes(spot, strike, years, rate, volatility):
    call = np.empty_like(spot)
    put = np.empty_like(spot)
    for i in prange(len(spot)):
        spread = volatility * math.sqrt(years[i])
        d1 = (math.log(spot[i] / strike[i]) + (rate + 0.5 * volatility**2) * years[i]) / spread
        d2 = d1 - spread
        discounted = strike[i] * math.exp(-rate * years[i])
        call[i] = spot[i] * normal_cdf(d1) - discounted * normal_cdf(d2)
        put[i] = call[i] - spot[i] + discounted
    return call, put


def option_inputs(rng, n):
    return rng.uniform(10, 50, n), rng.uniform(10, 50, n), rng.uniform(0.25, 5, n), 0.02, 0.3


def mandelbrot(height, width, limit):
    counts = np.zeros((height, width), dtype=np.int32)
    for row in prange(height):
        ci = -1.0 + 2.0 * row / height
        for column in range(width):
            cr = -2.0 + 3.0 * column / width
            zr = 0.0
            zi = 0.0
            n = 0
            while n < limit and zr * zr + zi * zi <= 4.0:
                zr, zi = zr * zr - zi * zi + cr, 2.0 * zr * zi + ci
                n += 1
            counts[row, column] = n
    return counts


def n_body(position, velocity, mass, dt, steps):
    n = position.shape[0]
    for _ in range(steps):
        for i in prange(n):
            ax = ay = az = 0.0
            for j in range(n):
                dx = position[j, 0] - position[i, 0]
                dy = position[j, 1] - position[i, 1]
                dz = position[j, 2] - position[i, 2]
                r2 = dx * dx + dy * dy + dz * dz + 0.01
                pull = mass[j] / (r2 * math.sqrt(r2))
                ax += pull * dx
                ay += pull * dy
                az += pull * dz
            velocity[i, 0] += dt * ax
            velocity[i, 1] += dt * ay
            velocity[i, 2] += dt * az
        for i in range(n):
            for k in range(3):
                position[i, k] += dt * velocity[i, k]


def body_inputs(rng, n):
    return rng.normal(size=(n, 3)), np.zeros((n, 3)), rng.random(n) / n, 0.01, 5


def pendulum_slope(t, angle, speed):
    return speed, -math.sin(angle) - 0.5 * speed + 0.5 * math.cos(0.7 * t)


def pendulum(dt, steps):
    """A driven, damped pendulum, by the classical Runge-Kutta method."""
    path = np.empty(steps)
    angle, speed = 1.0, 0.0
    for i in range(steps):
        t = i * dt
        a1, s1 = pendulum_slope(t, angle, speed)
        a2, s2 = pendulum_slope(t + dt / 2, angle + dt / 2 * a1, speed + dt / 2 * s1)
        a3, s3 = pendulum_slope(t + dt / 2, angle + dt / 2 * a2, speed + dt / 2 * s2)
        a4, s4 = pendulum_slope(t + dt, angle + dt * a3, speed + dt * s3)
        angle += dt / 6 * (a1 + 2 * a2 + 2 * a3 + a4)
        speed += dt / 6 * (s1 + 2 * s2 + 2 * s3 + s4)
        path[i] = angle
    return path


def fourier(signal):
    """The discrete transform, term by term, in complex arithmetic."""
    n = len(signal)
    spectrum = np.empty(n, dtype=np.complex128)
    for k in range(n):
        step = cmath.exp(-2j * math.pi * k / n)
        phase = 1.0 + 0.0j
        total = 0.0j
        for value in signal:
            total += value * phase
            phase *= step
        spectrum[k] = total
    return spectrum


PROGRAMS = [
    # The engines draw different numbers. The tolerance is over six standard errors.
    Program(monte_carlo_pi, lambda _, n: (n,), 3_000_000, 3.0, tolerance=3e-3, parallel=True),
    Program(black_scholes, option_inputs, 1_000_000, 2.5, parallel=True),
    Program(mandelbrot, lambda _, n: (n, n * 3 // 2, 256), 384, target=3, parallel=True),
    Program(n_body, body_inputs, 1500, target=1.5, parallel=True),
    Program(pendulum, lambda _, n: (0.01, n), 200_000),
    Program(fourier, lambda rng, n: (rng.random(n) + 1j * rng.random(n),), 3000),
]
