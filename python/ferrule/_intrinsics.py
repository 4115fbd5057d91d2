"""The operations that the prelude is written in. The compiler knows them by name.

A `dtype` is an `np.dtype` or a scalar class. "Literal" arguments must be known at compile time.
"""

from collections.abc import Callable
from typing import Any


def _compiled_only() -> RuntimeError:
    return RuntimeError("intrinsics work only in compiled code")


def cast(value: Any, dtype: Any) -> Any:
    """Convert a number as C does, with no check. A complex number loses its imaginary part."""
    raise _compiled_only()


def bitcast(value: Any, dtype: Any) -> Any:
    """Read an integer's or a float's bits as another of the same width."""
    raise _compiled_only()


def select(condition: Any, if_true: Any, if_false: Any) -> Any:
    """Choose between two values without a branch; their types are unified."""
    raise _compiled_only()


def replace_item(items: Any, index: int, value: Any) -> Any:
    """Copy a tuple with `value` at `index`. Numbers convert to the items' type; others unify."""
    raise _compiled_only()


def math(name: str, *operands: Any) -> Any:
    """Apply the literal `name` from FR_MATH in `ir/ops.h` to operands of one type."""
    raise _compiled_only()


def call_c(symbol: str, result: Any, *arguments: Any) -> Any:
    """Call the literal `symbol`. `result` is a dtype or None; an array passes its data pointer.

    A tuple of int64 or float64 passes a pointer to its items, and a Generator its bitgen_t.
    A dict or a set passes its FrTable.
    """
    raise _compiled_only()


def run_gufunc(ufunc: Any, loop: int, *arrays: Any) -> bool:
    """Run `ufunc.types[loop]` with no check; `python/gufunc_loop.h` says what it needs."""
    raise _compiled_only()


def require(condition: Any, exception: type, message: str, *values: Any) -> None:
    """Raise `exception(message.format(*values))` unless `condition`; `message` is literal."""
    raise _compiled_only()


def allocate(shape: tuple[int, ...], dtype: Any, layout: str, zeroed: bool) -> Any:
    """Make an array, refusing negative dimensions. `layout` ("C", "F") and `zeroed` are literal."""
    raise _compiled_only()


def view(
    base: Any, offset: int, shape: tuple[int, ...], strides: Any, dtype: Any, layout: str
) -> Any:
    """See `base`'s memory from `offset` bytes on, with no check. `layout` is literal.

    `strides` is a tuple, or None for the dense strides of `layout`.
    """
    raise _compiled_only()


def read_only(array: Any) -> Any:
    """Give the same array, with a type that allows no stores."""
    raise _compiled_only()


def each(function: Callable[..., Any], leading: tuple[Any, ...], *columns: Any) -> Any:
    """Give the tuple of `function(*leading, *row)` for each row of the zipped tuples."""
    raise _compiled_only()


def fold(function: Callable[..., Any], state: Any, *columns: Any) -> Any:
    """Do `state = function(state, *row)` for each row of the zipped tuples; its type may change."""
    raise _compiled_only()


def places(items: tuple[Any, ...]) -> Any:
    """Give the literals 0, 1, ... for the items of a tuple."""
    raise _compiled_only()


def over_points(name: str, function: Callable[..., Any], shape: Any, context: Any) -> Any:
    """Give an iterator, of the literal `name`, over `function(point, position, context)`.

    The points are in C order, and `position` counts them.
    """
    raise _compiled_only()


def context_of(iterator: Any) -> Any:
    """Give what `over_points` was given as its context."""
    raise _compiled_only()


def is_alone() -> bool:
    """Say whether no other thread can be running compiled code. The answer folds to a constant."""
    raise _compiled_only()


def threading() -> int:
    """Give 1 where array operations are shared among threads, and 0 elsewhere."""
    raise _compiled_only()


def call_shared(share: Any, function: Callable[..., Any], *arguments: Any) -> None:
    """Call `function(*arguments)`; or where `threading`, `share(function, *arguments)` if given."""
    raise _compiled_only()


def blend(array: Any, mask: Any, values: Any) -> None:
    """Keep `values` where `mask` is true, writing every item of `array`. The prelude defines it."""
    raise _compiled_only()


def with_shape(shape: Any, array: Any) -> Any:
    """Give what the variable holds after `array.shape = shape`. The prelude defines it."""
    raise _compiled_only()


def reshape_argument(array: Any, shape: Any, others: tuple[Any, ...]) -> None:
    """Assign the shape of Python's own object for an argument. The prelude defines it."""
    raise _compiled_only()


def closure(holder: Any, cells: tuple[Any, ...], defaults: tuple[Any, ...]) -> Any:
    """Give the function that has `holder`'s code and these values. The prelude defines it."""
    raise _compiled_only()


def inner_function(holder: Any) -> Any:
    """Give the function that has `holder`'s code, which needs no values. The prelude defines it."""
    raise _compiled_only()


def call_closure(function: Any, arguments: tuple[Any, ...]) -> Any:
    """Do what a call of a `closure` means. The prelude defines it."""
    raise _compiled_only()


def call_operator(function: Any, arguments: tuple[Any, ...]) -> Any:
    """Like `call_closure`, for the library: the closure's arrays are read-only."""
    raise _compiled_only()


def result_like(function: Callable[..., Any], *arguments: Any) -> Any:
    """Give zeros of the type that the call would give, without making the call."""
    raise _compiled_only()


def indices(count: int) -> Any:
    """Give the int64 array 0, 1, ... `count` - 1, which fuses like any elementwise result."""
    raise _compiled_only()


def elementwise(function: Callable[..., Any], *operands: Any) -> Any:
    """Make the array of `function(*items)`, broadcasting the arrays and passing the rest whole.

    The item type is the function's result type. The layout is F if every array of rank 2 or more
    is F and there is one, else C. With no array of rank 1 or more, the result is a scalar.
    """
    raise _compiled_only()


def reduce(
    function: Callable[..., Any],
    items: Any,
    identity: Any,
    axes: tuple[int, ...] | None = None,
    keepdims: bool = False,
    ordered: bool = False,
    finds: int = 0,
) -> Any:
    """Combine the items along distinct axes that are in range and not negative; None is all.

    `items` is an array, or a tuple of arrays that broadcast, whose items and results are tuples
    too. `function` is associative, and also commutative unless `ordered`. The flags are literal.
    `finds` is -1 or 1 if `function` picks among (value, place) pairs as argmin or argmax does.
    """
    raise _compiled_only()


def add_up(items: Any, axes: tuple[int, ...] | None = None, keepdims: bool = False) -> Any:
    """Sum as `reduce` does, in the items' own type; floats at least as accurately as NumPy."""
    raise _compiled_only()


def selected(array: Any, mask: Any) -> Any:
    """Give array[mask] for a mask of the same shape. A reduction of it skips the other items."""
    raise _compiled_only()


def scan(function: Callable[..., Any], items: Any, identity: Any, axis: int) -> Any:
    """Give what an ordered `reduce` would for each prefix along the axis."""
    raise _compiled_only()


def fold_rows(table: Any, folding: int, identity: Any) -> Any:
    """Combine the rows as the literal FrFolding says. The prelude defines it."""
    raise _compiled_only()


def lend(array: Any) -> Any:
    """Give a loan of a 1-d array that is not of records, so that what computes it can be fused.

    A loan goes only to functions that are always inlined. Until its last item has been taken, the
    only older memory that may be written is that for which `loan_reads` is false.
    """
    raise _compiled_only()


def lent_item(index: int, loan: Any) -> Any:
    """Give one item, with no check. It may be computed anew each time."""
    raise _compiled_only()


def loan_reads(array: Any, loan: Any) -> bool:
    """Say whether a store into the 1-d array could change the items of the loan."""
    raise _compiled_only()


def are_apart(a: Any, b: Any) -> bool:
    """Say whether two arrays plainly share no memory. The answer folds to a constant."""
    raise _compiled_only()


def rescale(value: Any, dtype: Any) -> Any:
    """Convert a datetime64 or a timedelta64 to another unit. The prelude defines it."""
    raise _compiled_only()


def array_of_record(record: Any) -> Any:
    """See a record as a 0-d array."""
    raise _compiled_only()


def splice(items: list[Any], start: int, nremoved: int, nadded: int) -> None:
    """Replace `nremoved` items with `nadded` that the caller then stores, with no check."""
    raise _compiled_only()


def set_unchecked(items: list[Any], index: int, item: Any) -> None:
    """Replace the item at an index that is known to be in range and not negative."""
    raise _compiled_only()


def gather(items: list[Any], start: int, step: int, count: int) -> Any:
    """Give a list of the same type with `count` items from `start` on, with no check."""
    raise _compiled_only()


def array_at(pointer: Any, dtype: Any) -> Any:
    """See the item at a pointer or an integer address as a 0-d array."""
    raise _compiled_only()


def entries_of(function: Any, function_type: Any, reporter: Any) -> tuple[int, int]:
    """Give the addresses of `function` as a value of that type: for compiled code, and for C.

    The second is 0 if `reporter`, on whose behalf it reports exceptions, is None, or if C cannot
    pass these types.
    """
    raise _compiled_only()


def call_llvm(symbol: str, text: str, function_type: Any, *arguments: Any) -> Any:
    """Inline the FrEntry that LLVM's assembly `text` defines as `symbol`. Both are literal."""
    raise _compiled_only()


def code_points(text: str) -> Any:
    """See a string as a read-only uint32 array."""
    raise _compiled_only()


def string_of(points: Any) -> str:
    """See a contiguous uint32 array, which must not change afterwards, as a string."""
    raise _compiled_only()


def share(items: list[Any]) -> Any:
    """Give the same list, with the type of one that Python gets by reference."""
    raise _compiled_only()


def wrap(defined: Any, fields: tuple[Any, ...]) -> Any:
    """Give the value of a `Defined` type that has these fields, converted to their types."""
    raise _compiled_only()


def fields_of(value: Any) -> Any:
    """Give the tuple of the fields of a value of a `Defined` type."""
    raise _compiled_only()


def call_python(function: Callable[..., Any], result: Any, *arguments: Any) -> Any:
    """Take the GIL and call a plain function, whose result must convert to the type `result`."""
    raise _compiled_only()


def from_later_use(make: Callable[..., Any], count: int, *more: Any) -> Any:
    """Return this from an overload, and its caller gets `make(*item_types, *more)`.

    Each of the literal `count` item types is a `DType` whose `dtype` the caller's later stores
    decide. Until then that is `Undefined`, and functions that are given a container of it are only
    typed: storing or converting a value to it counts as a store, and reading an item gives the type
    of what was stored so far. An operation that cannot be typed yet is skipped. An open `Defined`
    type unifies with one whose name is the same up to the first bracket and whose fields match.
    """
    raise _compiled_only()


def suggest(item_type: Any, value: Any) -> None:
    """Count as a store of `value` if the type is still open. Otherwise do nothing."""
    raise _compiled_only()


def empty_list_of(item_type: Any) -> Any:
    """Make an empty list. `item_type` is a type object, a dtype or one from `from_later_use`."""
    raise _compiled_only()


def new_record(layout: Any) -> Any:
    """Make a counted, zeroed record for the tuple type `layout`; its own type does not say which."""
    raise _compiled_only()


def load_field(record: Any, layout: Any, index: int) -> Any:
    """Read the field at the literal `index` of a record that was made for `layout`."""
    raise _compiled_only()


def store_field(record: Any, layout: Any, index: int, value: Any) -> None:
    """Replace that field, converting the value to its type."""
    raise _compiled_only()


def new_instance(compiled_class: type) -> Any:
    """Make an instance without calling `__init__`. The prelude defines it."""
    raise _compiled_only()


def empty_table(model: Any) -> Any:
    """Make an empty dict or set of the type that `model` has, or is."""
    raise _compiled_only()


def combine_tables(symbol: str, first: Any, second: Any) -> Any:
    """Give the new table that the literal `symbol` makes from two of one type."""
    raise _compiled_only()


def mixed_dict(keys: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    """Make the dict of literal keys and values of no common type. The prelude defines it."""
    raise _compiled_only()


def spread_in_set(items: Any, more: Any) -> Any:
    """Do what `*more` does in a set display. The prelude defines it."""
    raise _compiled_only()


def unpack_starred(items: Any, before: int, after: int) -> Any:
    """Give the values for targets of which one is starred. The prelude defines it."""
    raise _compiled_only()
