"""The compiler takes or refuses any function, whatever it is made of."""

import pytest
from stdlib_functions import ARGUMENTS, compiles, functions_of


@pytest.mark.parametrize("module", ["colorsys", "contextlib", "dataclasses", "difflib", "tarfile"])
def test_each_function_compiles_or_is_refused(module):
    outcomes = {compiles(f, argument) for f in functions_of(module) for argument in ARGUMENTS}
    assert False in outcomes
    assert True in outcomes or module != "colorsys"
