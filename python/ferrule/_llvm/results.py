"""What code generators take from ``numba.core.imputils`` and ``numba.np.arrayobj``."""

from typing import Any

from ferrule._llvm import cgutils, models

__all__ = [
    "impl_ret_borrowed",
    "impl_ret_new_ref",
    "impl_ret_untracked",
    "make_array",
    "populate_array",
]

make_array = cgutils.create_struct_proxy


def impl_ret_borrowed(ctx: Any, builder: Any, retty: Any, ret: Any) -> Any:
    ctx.nrt.incref(builder, retty, ret)
    return ret


def impl_ret_new_ref(ctx: Any, builder: Any, retty: Any, ret: Any) -> Any:
    return ret


impl_ret_untracked = impl_ret_new_ref


def populate_array(
    array: Any, data: Any, shape: Any, strides: Any, itemsize: Any, meminfo: Any, parent: Any = None
) -> Any:
    builder = array._builder
    shape, strides = (cgutils._as_list(builder, each) for each in (shape, strides))
    array.data, array.nitems = data, models.product(builder, shape)
    array.shape = cgutils.pack_array(builder, shape, models.INTP)
    array.strides = cgutils.pack_array(builder, strides, models.INTP)
    array.itemsize = models.INTP(itemsize) if isinstance(itemsize, int) else itemsize
    array.meminfo = models.POINTER(None) if meminfo is None else meminfo
    return array
