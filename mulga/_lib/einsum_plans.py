"""Reads the subscripts of `np.einsum`, and plans its evaluation. All of this runs while typing.

A *term* is the tuple of the labels of an operand's axes. A letter's label is its code, and the axes
under an ellipsis count back from -1, so that they line up as in broadcasting.
"""

import collections
import itertools
import string
from collections.abc import Iterable
from typing import Any

from mulga.errors import TypingError
from mulga.types import StringLiteral

Term = tuple[int, ...]


def _letters(text: str) -> Term:
    for character in text:
        if character not in string.ascii_letters:
            raise ValueError(f"'{character}' is not a letter, nor part of '...' or '->'")
    return tuple(map(ord, text))


def _operand_term(text: str, ndim: int) -> Term:
    before, ellipsis, after = text.partition("...")
    hidden = ndim - len(_letters(before + after))
    if hidden < 0 or (hidden > 0 and not ellipsis):
        raise ValueError(f"the subscripts '{text}' do not fit an operand of {ndim} dimensions")
    return (*_letters(before), *range(-hidden, 0), *_letters(after))


def _output_term(text: str | None, terms: tuple[Term, ...]) -> Term:
    counts = collections.Counter(itertools.chain(*terms))
    if text is None:
        return tuple(sorted(label for label in counts if label < 0 or counts[label] == 1))
    before, ellipsis, after = text.partition("...")
    hidden = sorted(label for label in counts if label < 0)
    if hidden and not ellipsis:
        raise ValueError("the output needs '...' for the operands' further dimensions")
    output = (*_letters(before), *hidden, *_letters(after))
    if len(set(output)) < len(output) or not counts.keys() >= set(output):
        raise ValueError("each subscript of the output must appear once, and in an operand")
    return output


def read_subscripts(subscripts: Any, operands: Any) -> tuple[tuple[Term, ...], Term] | str:
    """The terms of the operands and of the output, or else what is wrong with them."""
    if not isinstance(subscripts, StringLiteral):
        raise TypingError(f"the subscripts of einsum() must be a constant string, not {subscripts}")
    inputs, arrow, output = subscripts.literal_value.replace(" ", "").partition("->")
    texts = inputs.split(",")
    if len(texts) != len(operands):
        return f"the subscripts are for {len(texts)} operands, but there are {len(operands)}"
    try:
        terms = tuple(_operand_term(text, t.ndim) for text, t in zip(texts, operands))
        return terms, _output_term(output if arrow else None, terms)
    except ValueError as problem:
        return str(problem)


def distinct(labels: Iterable[int]) -> Term:
    return tuple(dict.fromkeys(labels))


def positions_of(label: int, term: Term) -> tuple[int, ...]:
    return tuple(axis for axis, own in enumerate(term) if own == label)


def keeps_order(term: Term, wanted: Term) -> bool:
    """Whether going from one term to the other only adds axes."""
    return tuple(label for label in wanted if label in term) == term


def plan_sum(terms: tuple[Term, ...], output: Term) -> tuple[Term, tuple[int, ...], Term]:
    """For one product of all operands: its term, the axes to sum, and the term that remains.

    The axes follow the largest operand's, so that it is read in the order of memory.
    """
    labels = distinct(itertools.chain(*sorted(terms, key=len, reverse=True)))
    if len(labels) == len(output):
        return output, (), output
    summed = tuple(axis for axis, label in enumerate(labels) if label not in output)
    return labels, summed, tuple(label for label in labels if label in output)


def _split_pair(first: Term, second: Term, needed: Term) -> tuple[Term, Term, Term, Term]:
    """The labels of the stack, of the rows, of the sum and of the columns of a matrix product."""
    return (
        tuple(label for label in needed if label in first and label in second),
        tuple(label for label in needed if label in first and label not in second),
        distinct(label for label in first if label in second and label not in needed),
        tuple(label for label in needed if label not in first and label in second),
    )


def plan_product(terms: tuple[Term, ...], output: Term) -> tuple[Any, ...] | None:
    """The positions of two operands to multiply as matrices, and `_split_pair` of them, if any.

    The product may have no more axes than an operand or the output, which keeps it small.
    """
    largest = max(map(len, (*terms, output)))
    candidates = []
    for pair in itertools.permutations(range(len(terms)), 2):
        others = [term for position, term in enumerate(terms) if position not in pair]
        needed = distinct(itertools.chain(output, *others))
        stack, rows, summed, columns = _split_pair(terms[pair[0]], terms[pair[1]], needed)
        result = stack + rows + columns
        if summed and (rows or columns) and len(result) <= largest:
            # Of the two orders of a pair, prefer the one that needs no transposing afterwards.
            cost = (len(result), not keeps_order(result, needed))
            candidates.append((cost, (*pair, stack, rows, summed, columns)))
    return min(candidates)[1] if candidates else None
