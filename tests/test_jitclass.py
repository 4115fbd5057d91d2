"""Compiled classes, with the plain class as the oracle where there is one."""

import copy
import pickle
import weakref

import numpy as np
import pytest
from support import assert_same, function_from, run_python

from ferrule import deferred_type, float32, int32, int64, njit, optional, prange, types
from ferrule.errors import NumbaPerformanceWarning, TypingError
from ferrule.experimental import jitclass


@jitclass([("count", int32), ("values", float32[:])])
class Bag:
    SCALE = 2

    def __init__(self, count, fill=1.0):
        self.count = count
        self.values = np.full(count, fill, np.float32)

    @property
    def total(self):
        return self.values.sum()

    @total.setter
    def total(self, wanted):
        self.values *= np.float32(wanted / self.total)

    def add(self, x):
        for i in range(self.count):
            self.values[i] += x * self.SCALE
        return self

    @staticmethod
    def twice(x):
        return 2 * x


@jitclass
class Vector:
    x: float
    y: float

    def __init__(self, x, y):
        self.x, self.y = x, y

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __rmul__(self, k):
        return Vector(k * self.x, k * self.y)

    def __eq__(self, other):
        return self.x == other.x and self.y == other.y

    def __getitem__(self, i):
        return (self.x, self.y)[i]

    def __len__(self):
        return 2


link = deferred_type()


@jitclass({"value": int64, "rest": optional(link)})
class Node:
    def __init__(self, value, rest):
        self.value, self.rest = value, rest


link.define(Node.class_type.instance_type)


def both_ways(function, *args):
    assert_same(njit(function)(*args), function(*args))


def test_fields_methods_and_properties():
    def use(n):
        bag = Bag(n, fill=3.0).add(0.5)
        bag.total = 6.0
        bag.count -= 1
        return bag.values, bag.count, bag.twice(2), Bag.twice(3), isinstance(bag, Bag)

    both_ways(use, 3)
    assert_same(use(3), (np.full(3, 2, np.float32), 2, 4, 6, True))


def test_python_and_compiled_code_see_one_instance():
    bag, values = Bag(2), np.zeros(2, np.float32)
    bag.values = values
    njit(lambda bag: bag.add(1.0))(bag)
    assert values.tolist() == [2.0, 2.0]
    alive = weakref.ref(values)
    del values
    assert bag.values is alive()
    del bag
    assert alive() is None


def test_operators():
    def use(x):
        v = Vector(x, 2)
        v += 2 * v
        return v[0], v[1], len(v), bool(v), v == Vector(3, 6), v != 1 * v, v is 1 * v

    both_ways(use, 1.0)
    assert use(1.0) == (3.0, 6.0, 2, True, True, False, False)


def test_class_may_refer_to_itself():
    def total(n):
        node = None
        for i in range(n):
            node = Node(i, node)
        found = 0
        while node is not None:
            found, node = found + node.value, node.rest
        return found

    both_ways(total, 5)


def test_field_that_was_never_set_raises():
    @jitclass({"bag": Bag.class_type.instance_type, "n": int64})
    class Holder: ...

    assert Holder().n == 0
    with pytest.raises(AttributeError, match="no value for 'bag'"):
        njit(lambda: Holder().bag.count)()


def test_mistakes_are_named():
    with pytest.raises(TypingError, match="Bag has no field 'size'"):
        njit(lambda bag: setattr(bag, "size", 1))(Bag(1))
    with pytest.raises(TypingError, match="cannot convert"):
        Bag(1).values = np.zeros(2)
    with pytest.raises(AttributeError):
        Bag(1).size = 1
    with pytest.raises(TypeError, match="pairs each field's name with a type"):
        jitclass({"x": float})(type("Wrong", (), {}))
    with pytest.raises(TypeError, match="cannot be subclassed"):
        type("Child", (Bag,), {})


def test_annotations_give_types():
    @jitclass
    class Annotated:
        pair: tuple[int, str] | None
        items: list[Vector]

    assert Annotated.class_type.instance_type.struct == {
        "pair": optional(types.Tuple((int64, types.unicode_type))),
        "items": types.ListType(Vector.class_type.instance_type),
    }


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_instances_pickle(clone):
    bag = Bag(2, 4.0)
    twin = clone(bag).add(1.0)
    assert (bag.total, twin.total) == (8.0, 12.0)
    assert clone(Node(1, Node(2, None))).rest.value == 2


def test_class_from_a_script_travels_with_cloudpickle(tmp_path):
    send = """if True:
        import sys, cloudpickle
        from ferrule.experimental import jitclass

        @jitclass
        class Counter:
            n: int
            def __init__(self, n):
                self.n = n
            def successor(self):
                return Counter(self.n + 1)

        open(sys.argv[1], "wb").write(cloudpickle.dumps(Counter(3).successor()))
    """
    receive = "import sys, pickle; print(pickle.load(open(sys.argv[1], 'rb')).successor().n)"
    run_python("-c", send, tmp_path / "counter")
    assert run_python("-c", receive, tmp_path / "counter") == "5"


LinkType = deferred_type()


@jitclass([("value", int64), ("label", types.unicode_type), ("next", optional(LinkType))])
class Link:
    def __init__(self, value):
        self.value = value

    def __iter__(self):
        link = self
        while link is not None:
            yield link.value
            link = link.next

    def __call__(self, factor):
        return self.value * factor

    def __lt__(self, other):
        return self.value < other.value

    def add(self, amount):
        self.value += amount

    def add_twice(self, amount):
        self.add(amount)
        self.add(amount)


LinkType.define(Link.class_type.instance_type)


def test_instances_are_iterated_called_and_compared():
    @njit
    def use(link):
        first, second = link
        pairs = list(zip(link, enumerate(link)))
        return first - second, pairs, sum(link), 4 in link, link(2), min(link.next, link).value

    link = Link(3)
    link.next = Link(4)
    assert_same(use(link), use.py_func(link))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_keeps_sharing_and_cycles(clone):
    first = Link(1)
    first.next = Link(2)
    first.next.next = first
    twin = clone(first)
    twin.value = 7
    assert (twin.next.next.value, first.value) == (7, 1)
    copy.copy(first.next.next).value = 9
    assert first.value == 1
    first.next = twin.next = None


@pytest.mark.parametrize("update", ["link.value += 2", "link.add_twice(1)", "link.label = str(i)"])
def test_prange_does_not_race_on_a_field(update):
    source = f"def f(link, n):\n for i in prange(n): {update}"
    link = Link(0)
    with pytest.warns(NumbaPerformanceWarning, match="race"):
        njit(parallel=True)(function_from(source, prange=prange))(link, 1000)
    assert (link.value, link.label) in [(2000, ""), (0, "999")]


@pytest.mark.filterwarnings("error")
def test_prange_updates_an_instance_in_each_iteration():
    @njit(parallel=True)
    def f(shared, n):
        links = [Link(i) for i in range(n)]
        for i in prange(n):
            links[i].add_twice(shared(1))
            links[i].value += shared.value
        return [link.value for link in links]

    assert f(Link(1), 4) == [3, 4, 5, 6]


def test_reading_a_fields_array_counts_no_references():
    @njit
    def first_sum(bag):
        total = 0.0
        for i in range(len(bag.values)):
            total += bag.values[i]
        return total

    assert first_sum(Bag(5, 2.0)) == 10
    assert "retain" not in first_sum._listing("scalar")


def test_an_array_outlives_its_place_in_a_field():
    @njit
    def replace(bag, other):
        total = 0.0
        for i in range(4):
            old = bag.values
            other.values = np.full(3, i, np.float32)
            total += np.full(3, -9, np.float32)[i % 3] + old[0] + bag.values[1]
        return total

    bag = Bag(3, 5.0)
    assert replace(bag, Bag(3)) == -36 + 40
    assert replace(bag, bag) == -36 + (5 + 0 + 1 + 2) + (0 + 1 + 2 + 3)
