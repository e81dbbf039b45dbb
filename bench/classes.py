"""Times compiled classes, named tuples and enums: `python -m bench.classes mulga`, or `numba`."""

import collections
import enum
import importlib
import sys
import time
import timeit

import numpy as np

SIZE = 1000
REPEATS = 9
CALLS = 1000

engine = importlib.import_module(sys.argv[1])
jitclass = importlib.import_module(f"{sys.argv[1]}.experimental").jitclass
float64, int64, njit = engine.float64, engine.int64, engine.njit


@jitclass([("scale", float64), ("x", float64[::1]), ("y", float64[::1])])
class Model:
    def __init__(self, size):
        self.scale = 1.0
        self.x = np.ones(size)
        self.y = np.ones(size)

    def get_scale(self):
        return self.scale

    def step(self):
        for i in range(len(self.x)):
            self.y[i] += self.scale * self.x[i]


@njit
def step(scale, x, y):
    for i in range(len(x)):
        y[i] += scale * x[i]


@jitclass([("x", float64), ("y", float64)])
class Vector:
    def __init__(self, x, y):
        self.x = x
        self.y = y

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)


@njit
def add_vectors(count):
    total = Vector(0.0, 0.0)
    for i in range(count):
        total = total + Vector(1.0, i)
    return total.y


node_type = engine.deferred_type()


@jitclass([("value", int64), ("next", engine.optional(node_type))])
class Node:
    def __init__(self, value, next):
        self.value = value
        self.next = next


node_type.define(Node.class_type.instance_type)


@njit
def make_chain(length):
    head = Node(0, None)
    for i in range(length):
        head = Node(i, head)
    return head


@njit
def identity(value):
    return value


model = Model(SIZE)
x, y = model.x, model.y
point = collections.namedtuple("Point", "x y")(1, 2.0)
member = enum.Enum("Color", "RED").RED

STATEMENTS = {
    "read a field": "model.scale",
    "set a field": "model.scale = 1.0",
    "call a method": "model.get_scale()",
    "make an instance": "Vector(1.0, 2.0)",
    "pass and return a named tuple": "identity(point)",
    "pass and return an enum member": "identity(member)",
    "a loop over fields": "model.step()",
    "the same loop over arguments": "step(1.0, x, y)",
    "add vectors": "add_vectors(SIZE)",
    "build and free a chain": "make_chain(SIZE)",
}

if __name__ == "__main__":
    for name, statement in STATEMENTS.items():
        timer = timeit.Timer(statement, timer=time.process_time, globals=globals())
        print(f"{name:32}{min(timer.repeat(REPEATS, CALLS)) / CALLS * 1e9:8.0f} ns")
