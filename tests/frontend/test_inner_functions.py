"""Comprehensions, inner functions and lambdas, which are all inlined."""

import pytest
from support import check, check_raises, function_from

from ferrule import njit


@pytest.mark.parametrize(
    "comprehension",
    [
        "[i * n for i in range(n)]",
        "[i for i in range(n) if i % 2 if i != 3]",
        "[10 * i + j for i in range(n) for j in range(i) if j != 1]",
        "[i if i % 2 else -i for i in range(n)]",
        "[i + j for i, j in zip(range(n), (5, 6, 7))]",
        "[j for i in range(n) for j in [i * i]]",
        "[len([j for j in range(i)]) for i in range(n)]",
        "[len([i for i in range(i)]) + i for i in range(n)]",
        "[(lambda: i + n)() for i in range(n)]",
        "[n for n in range(n)]",
        "[(i := i + j) for j in range(n)]",
        "[j for j in [k + i for k in range(n)]]",
        "[j for j in range(n)] if n else [i]",
    ],
)
def test_comprehension_and_the_variables_around_it(comprehension):
    source = f"def f(n):\n i = 100\n result = {comprehension}\n return result, i, n"
    f = njit(function_from(source))
    check(f, 0)
    check(f, 5)


def test_comprehension_assigned_to_its_own_variable():
    @njit
    def f(n):
        i = [i for i in range(n)]
        return i

    check(f, 3)


def test_comprehension_does_not_set_the_outer_variable():
    @njit
    def f(n):
        if n == 1:
            i = 0.5
        return len([i for i in range(n)]) + i

    check(f, 1)
    check_raises(UnboundLocalError, f, 2)


def test_inner_function_sees_later_assignments():
    @njit
    def f(x):
        def scaled(y):
            return y * gain

        gain = 2
        first = scaled(x)
        gain = 0.5
        return first, scaled(x), scaled(1.5)

    check(f, 3)


def test_nonlocal_through_two_levels():
    @njit
    def f(n):
        total = 0

        def add_twice(k):
            def add():
                nonlocal total
                total += k

            add()
            add()

        for i in range(n):
            add_twice(i)
        return total

    check(f, 5)


def test_value_read_before_a_call_that_changes_it():
    @njit
    def f(x):
        def bump():
            nonlocal x
            x += 10
            return x

        return x + bump() + x

    check(f, 1)


def test_defaults_keywords_and_rest():
    @njit
    def f(x):
        def g(a: int, b: int = x, *rest, c=x + 1, d=4) -> tuple:
            return a, b, len(rest), c, d

        x = 50
        return g(1), g(1, 2, 3, 4), g(d=x, b=7, a=8)

    check(f, 5)


def test_early_returns_inside_a_loop_and_an_expression():
    @njit
    def f(n):
        def least_factor(k):
            for d in range(2, k):
                if k % d == 0:
                    return d
            return k

        total = 0
        for k in range(n):
            total += k * least_factor(k) if least_factor(k + 1) > 2 else 1
        return total

    check(f, 12)


def test_lambda_passed_to_an_inner_function():
    @njit
    def f(x):
        def twice(g, y):
            return g(g(y))

        return twice(lambda y: y + x, 1), twice(lambda y: y * 0.5, x)

    check(f, 3)


def test_each_call_starts_with_unset_locals():
    @njit
    def f(n):
        def g(first):
            if first:
                value = 1
            return value

        total = 0
        for i in range(n):
            total += g(i == 0)
        return total

    check(f, 1)
    check_raises(UnboundLocalError, f, 2, match="'value'")


def test_inner_function_defined_on_one_branch():
    @njit
    def f(x):
        if x:

            def g(y=x + 1):
                return y

        return g()

    check(f, 1)
    check_raises(UnboundLocalError, f, 0, match="'g'")
