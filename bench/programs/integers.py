"""Integer work: branches, searches, tables and calls."""

import numpy as np

from bench.program import Program, prange


def sieve(limit):
    is_prime = np.ones(limit, dtype=np.bool_)
    count = 0
    for i in range(2, limit):
        if is_prime[i]:
            count += 1
            for multiple in range(i * i, limit, i):
                is_prime[multiple] = False
    return count


def edit_distance(a, b):
    previous = np.arange(len(b) + 1)
    current = np.empty_like(previous)
    for i in range(1, len(a) + 1):
        current[0] = i
        for j in range(1, len(b) + 1):
            cost = 0 if a[i - 1] == b[j - 1] else 1
            current[j] = min(previous[j] + 1, current[j - 1] + 1, previous[j - 1] + cost)
        previous, current = current, previous
    return previous[-1]


def collatz(limit):
    longest = 0
    for start in prange(1, limit):
        n = np.int64(start)
        steps = 0
        while n != 1:
            if n % 2 == 0:
                n //= 2
            else:
                n = 3 * n + 1
            steps += 1
        longest = max(longest, steps)
    return longest


def binary_search(table, keys):
    positions = np.empty(len(keys), dtype=np.int64)
    for i, key in enumerate(keys):
        low, high = 0, len(table)
        while low < high:
            middle = (low + high) // 2
            if table[middle] < key:
                low = middle + 1
            else:
                high = middle
        positions[i] = low
    return positions


def sift_down(a, root, end):
    while 2 * root + 1 < end:
        child = 2 * root + 1
        if child + 1 < end and a[child] < a[child + 1]:
            child += 1
        if a[root] >= a[child]:
            return
        a[root], a[child] = a[child], a[root]
        root = child


def heap_sort(a):
    for root in range(len(a) // 2 - 1, -1, -1):
        sift_down(a, root, len(a))
    for end in range(len(a) - 1, 0, -1):
        a[0], a[end] = a[end], a[0]
        sift_down(a, 0, end)


def fibonacci(n):
    if n < 2:
        return n
    return fibonacci(n - 1) + fibonacci(n - 2)


def hash_stream(seed, count):
    """Mixes the states of a linear congruential generator. The products wrap."""
    state = seed
    digest = 0
    for _ in range(count):
        state = state * 6364136223846793005 + 1442695040888963407
        word = (state >> 32) & 0xFFFFFFFF
        word = ((word ^ (word >> 16)) * 0x45D9F3B) & 0xFFFFFFFF
        digest = (digest * 31 + word) % 1_000_000_007
    return digest


PROGRAMS = [
    Program(sieve, lambda _, n: (n,), 2_000_000),
    Program(edit_distance, lambda rng, n: tuple(rng.integers(0, 4, (2, n), np.uint8)), 3500),
    Program(collatz, lambda _, n: (n,), 250_000, parallel=True),
    Program(binary_search, lambda rng, n: (np.sort(rng.random(n)), rng.random(n)), 250_000),
    Program(heap_sort, lambda rng, n: (rng.random(n),), 200_000),
    Program(fibonacci, lambda _, n: (n,), 33),
    Program(hash_stream, lambda _, n: (42, n), 5_000_000),
]
