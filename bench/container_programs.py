"""Programs on lists, dicts, sets and strings, as users write them. Each returns a few numbers."""

import heapq

from bench.program import Program


def word_count(text):
    counts = {}
    for word in text.split():
        if word in counts:
            counts[word] += 1
        else:
            counts[word] = 1
    return len(counts), max(counts.values())


def tokenizer(source):
    tokens = []
    i = 0
    while i < len(source):
        c = source[i]
        start = i
        i += 1
        if c.isdigit():
            while i < len(source) and source[i].isdigit():
                i += 1
            tokens.append(("number", source[start:i]))
        elif c.isalpha():
            while i < len(source) and source[i].isalnum():
                i += 1
            tokens.append(("name", source[start:i]))
        elif not c.isspace():
            tokens.append(("operator", c))
    names = set()
    for kind, text in tokens:
        if kind == "name":
            names.add(text)
    return len(tokens), len(names)


def dijkstra(sources, targets, weights, count):
    graph = [[(node, 0.0)] for node in range(count)]
    for u, v, w in zip(sources, targets, weights):
        graph[u].append((v, w))
    distance = {sources[0]: 0.0}
    heap = [(0.0, sources[0])]
    while heap:
        d, u = heapq.heappop(heap)
        if d > distance[u]:
            continue
        for v, w in graph[u]:
            if v not in distance or d + w < distance[v]:
                distance[v] = d + w
                heapq.heappush(heap, (d + w, v))
    return len(distance), max(distance.values())


def breadth_first(walls):
    rows, columns = walls.shape
    seen = {(0, 0)}
    frontier = [(0, 0)]
    depth = 0
    while frontier:
        following = []
        for y, x in frontier:
            for dy, dx in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                cell = (y + dy, x + dx)
                inside = 0 <= cell[0] < rows and 0 <= cell[1] < columns
                if inside and not walls[cell] and cell not in seen:
                    seen.add(cell)
                    following.append(cell)
        frontier = following
        depth += 1
    return len(seen), depth


def group_sums(keys, values):
    totals = {keys[0]: 0.0}
    for key, value in zip(keys, values):
        totals[key] = totals.get(key, 0.0) + value
    return len(totals), max(totals.values())


def collatz_memo(limit):
    steps = {1: 0}
    longest = 0
    for start in range(2, limit):
        path = []
        n = start
        while n not in steps:
            path.append(n)
            n = n // 2 if n % 2 == 0 else 3 * n + 1
        count = steps[n]
        while path:
            count += 1
            steps[path.pop()] = count
        longest = max(longest, count)
    return len(steps), longest


def triangles(sources, targets, count):
    neighbours = [{node} for node in range(count)]
    for u, v in zip(sources, targets):
        neighbours[u].add(v)
        neighbours[v].add(u)
    total = 0
    for u, v in zip(sources, targets):
        total += len(neighbours[u] & neighbours[v])
    return total


def distinct_in_window(values, width):
    counts = {}
    most = 0
    for i, value in enumerate(values):
        if value in counts:
            counts[value] += 1
        else:
            counts[value] = 1
        if i >= width:
            old = values[i - width]
            counts[old] -= 1
            if counts[old] == 0:
                del counts[old]
        most = max(most, len(counts))
    return most


def _zipf(rng, size, most):
    return rng.zipf(1.2, size) % most


def _words(rng, size):
    letters = list("abcdefghijklmnopqrstuvwxyz")
    vocabulary = ["".join(rng.choice(letters, rng.integers(2, 11))) for _ in range(5000)]
    return [vocabulary[i] for i in _zipf(rng, size, len(vocabulary))]


def _source(rng, size):
    parts = zip(_words(rng, size), rng.choice(list("+-*/=(),"), size), rng.integers(0, 9999, size))
    return (" ".join(f"{name} {operator}{number}" for name, operator, number in parts),)


def _edges(rng, nodes, degree):
    return tuple(rng.integers(0, nodes, (2, degree * nodes)))


def _maze(rng, size):
    walls = rng.random((size, size)) < 0.2
    walls[:2] = False
    return (walls,)


CONTAINER_PROGRAMS = [
    Program(word_count, lambda rng, n: (" ".join(_words(rng, n)),), 100_000),
    Program(tokenizer, _source, 20_000),
    Program(dijkstra, lambda rng, n: (*_edges(rng, n, 6), rng.random(6 * n), n), 20_000),
    Program(breadth_first, _maze, 400),
    Program(group_sums, lambda rng, n: (_zipf(rng, n, 50_000), rng.random(n)), 400_000),
    Program(collatz_memo, lambda rng, n: (n,), 100_000),
    Program(triangles, lambda rng, n: (*_edges(rng, n, 12), n), 2_000),
    Program(distinct_in_window, lambda rng, n: (rng.integers(0, 20_000, n), 5_000), 200_000),
]
