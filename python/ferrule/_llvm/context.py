"""Runs a code generator, and gives what it wrote as a function of argument and result slots."""

import functools
from collections.abc import Callable
from hashlib import blake2b
from types import FunctionType
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]

from ferrule import _core, types
from ferrule._foreign import objects as foreign
from ferrule._functions.dispatcher import Dispatcher
from ferrule._llvm import cgutils, models
from ferrule._llvm.intrinsic import TypingContext
from ferrule._llvm.models import BYTE, INTP, POINTER
from ferrule.errors import TypingError

_SLOTS = INTP.as_pointer()
_NAME = "ferrule.intrinsic"
_FUNCTION_SLOTS, _ENTRY, _C_ENTRY = 4, 2, 3  # FrCallablePart
_REALS = (types.Boolean, types.Integer, types.Float)


def _check_type(value: Any, typ: types.Type, what: str) -> None:
    wanted, given = models.value_type(typ), getattr(value, "type", value)
    if typ._native.parts and (not isinstance(value, ir.Value) or given != wanted):
        raise TypingError(f"{what} must be {wanted} for {typ}, not {given}")


class _References:
    """`context.nrt`."""

    def incref(self, builder: Any, typ: types.Type, value: Any) -> None:
        self._for_owners("fr_rt_retain", builder, typ, value)

    def decref(self, builder: Any, typ: types.Type, value: Any) -> None:
        self._for_owners("fr_rt_release", builder, typ, value)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"Ferrule lacks context.nrt.{name}")

    def _for_owners(self, symbol: str, builder: Any, typ: types.Type, value: Any) -> None:
        function_type = ir.FunctionType(ir.VoidType(), [POINTER])
        function = cgutils.get_or_insert_function(builder.module, function_type, symbol)
        for kind, part in zip(typ._native.parts, models.to_parts(builder, typ, value), strict=True):
            if kind.kind == "owner":
                builder.call(function, [part])


class Context:
    """The first argument of a code generator."""

    nrt = _References()
    typing_context = TypingContext()
    enable_nrt = True
    address_size = 64

    def __init__(self, function: Any, signature: types.Signature) -> None:
        self._function = function
        self._nslots = len(types.Tuple(signature.args)._native.parts)
        self._used: list[tuple[Any, types.Type]] = []

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"Ferrule lacks context.{name}")

    # Types and constants

    get_value_type = get_argument_type = staticmethod(models.value_type)
    get_data_type = staticmethod(models.data_type)

    def get_abi_sizeof(self, ty: Any) -> int:
        return models.layout_of(ty)[0]

    def get_abi_alignment(self, ty: Any) -> int:
        return models.layout_of(ty)[1]

    def get_constant(self, ty: Any, val: Any) -> Any:
        llvm_type = models.value_type(ty)
        if isinstance(ty, types.BaseTuple):
            return llvm_type([self.get_constant(*pair) for pair in zip(ty, val, strict=True)])
        if isinstance(ty, types.Complex):
            return llvm_type([complex(val).real, complex(val).imag])
        if isinstance(ty, _REALS):
            return llvm_type(float(val) if isinstance(ty, types.Float) else int(val))
        if ty._native.parts:
            raise TypingError(f"get_constant() takes numbers and tuples of them, not {ty}")
        return self.get_dummy_value()

    def get_constant_generic(self, builder: Any, ty: Any, val: Any) -> Any:
        try:
            return self.get_constant(ty, val)
        except TypingError:
            return self.compile_internal(builder, lambda: val, types.Signature(ty, ()), [])

    def get_constant_null(self, ty: types.Type) -> Any:
        return models.value_type(ty)(None)

    def get_constant_undef(self, ty: types.Type) -> Any:
        return models.value_type(ty)(ir.Undefined)

    def get_dummy_value(self) -> Any:
        return POINTER(None)

    def get_dummy_type(self) -> Any:
        return POINTER

    def insert_const_string(self, mod: Any, string: str) -> Any:
        text = cgutils.make_bytearray(string.encode() + b"\0")
        return cgutils.global_constant(mod, "text", text).bitcast(POINTER)

    # Values

    def make_tuple(self, builder: Any, tuple_type: types.Type, values: Any) -> Any:
        return models.aggregate(builder, models.value_type(tuple_type), values)

    def make_array(self, typ: types.Array) -> Any:
        return cgutils.create_struct_proxy(typ)

    def make_helper(self, builder: Any, typ: Any, value: Any = None, ref: Any = None) -> Any:
        return cgutils.create_struct_proxy(typ)(self, builder, value, ref)

    make_complex = make_helper

    def make_optional_none(self, builder: Any, valtype: types.Type) -> Any:
        return self.get_constant_null(types.Optional(valtype))

    def make_optional_value(self, builder: Any, valtype: types.Type, value: Any) -> Any:
        return cgutils.make_anonymous_struct(builder, [value, cgutils.true_bit])

    def pack_value(self, builder: Any, ty: Any, value: Any, ptr: Any, align: Any = None) -> None:
        if isinstance(ty, types.Record):
            value = builder.load(value)
        is_bool = isinstance(ty, types.Boolean)
        builder.store(builder.zext(value, BYTE) if is_bool else value, ptr, align=align)

    def unpack_value(self, builder: Any, ty: Any, ptr: Any, align: Any = None) -> Any:
        if isinstance(ty, types.Record):
            return ptr
        value = builder.load(ptr, align=align)
        return cgutils.as_bool_bit(builder, value) if isinstance(ty, types.Boolean) else value

    def is_true(self, builder: Any, typ: types.Type, val: Any) -> Any:
        return self.cast(builder, val, typ, types.boolean)

    def cast(self, builder: Any, val: Any, fromty: types.Type, toty: types.Type) -> Any:
        _check_type(val, fromty, "the value to cast")
        if fromty == toty:
            return val
        if isinstance(fromty, _REALS) and isinstance(toty, _REALS):
            return _cast_real(builder, val, fromty, toty)
        result = self.compile_internal(builder, lambda x: x, types.Signature(toty, [fromty]), [val])
        self.nrt.decref(builder, toty, result)  # A cast borrows.
        return result

    # Calls

    def compile_internal(
        self, builder: Any, impl: Any, sig: types.Signature, args: Any, locals: Any = None
    ) -> Any:
        """Call a Python function, compiled for `sig`. Its exceptions leave the intrinsic."""
        if builder.function is not self._function:
            raise TypingError("only the intrinsic's own function can call compiled code")
        if isinstance(impl, FunctionType):
            impl = Dispatcher(impl, {"locals": locals})
        results = cgutils.alloca_once(builder, INTP, len(types._native_of(sig.return_type).parts))
        operands = [results]
        for typ, value in zip(sig.args, args, strict=True):
            _check_type(value, typ, "an argument")
            operands += models.to_parts(builder, typ, value)
        callee_type = ir.FunctionType(POINTER, [operand.type for operand in operands])
        callee = self._use(builder, impl, types.FunctionType(sig), _ENTRY, callee_type)
        fault = builder.call(callee, operands)
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, fault)):
            builder.ret(fault)
        return models.load(builder, sig.return_type, results)

    def get_function(self, fn: Any, sig: types.Signature) -> Callable[..., Any]:
        callee = fn._native.object if isinstance(fn, types.Type) else fn
        return lambda builder, args: self.compile_internal(
            builder, lambda *args: callee(*args), sig, args
        )

    @property
    def call_conv(self) -> "Context":
        return self

    def return_user_exc(self, builder: Any, exc: type, exc_args: Any = None) -> None:
        values = exc_args or ()

        def fail() -> None:
            raise exc(*values)

        self.compile_internal(builder, fail, types.void(), [])
        builder.unreachable()

    def _use(self, builder: Any, function: Any, typ: Any, part: int, llvm_type: Any) -> Any:
        """Give a function's address, which arrives after the arguments, so the text holds none."""
        slot = self._nslots + _FUNCTION_SLOTS * len(self._used) + part
        self._used.append((function, typ))
        with builder.goto_entry_block():
            return models.load_part(builder, self._function.args[0], slot, llvm_type.as_pointer())

    def _text(self, builder: Any) -> str:
        """Give the module, with calls by address for C functions that the linker cannot find."""
        addresses = {}
        for function in builder.module.functions:
            name = function.name
            if not function.is_declaration or name.startswith(("llvm.", "fr_rt_")):
                continue
            if foreign.symbol_address(name) != foreign.global_address(name):
                external = types.ExternalFunction(name, types.void())
                address = self._use(builder, external, types.typeof(external), _C_ENTRY, BYTE)
                addresses[function.get_reference()] = address.get_reference()
        body = str(self._function)
        called = functools.reduce(lambda text, pair: text.replace(*pair), addresses.items(), body)
        lines = str(builder.module).replace(body, called).splitlines()
        return "\n".join(line for line in lines if not line.startswith("target "))


def _cast_real(builder: Any, value: Any, source: Any, target: Any) -> Any:
    to, is_float = models.value_type(target), isinstance(source, types.Float)
    if isinstance(target, types.Boolean):
        return cgutils.as_bool_bit(builder, value)
    is_signed, is_wider = source._native.is_signed, models.layout_of(to)[0] * 8 >= source.bitwidth
    if is_float and isinstance(target, types.Float):
        return (builder.fpext if is_wider else builder.fptrunc)(value, to)
    if is_float:
        return (builder.fptosi if target.signed else builder.fptoui)(value, to)
    if isinstance(target, types.Float):
        return (builder.sitofp if is_signed else builder.uitofp)(value, to)
    if not is_wider:
        return builder.trunc(value, to)
    return (builder.sext if is_signed else builder.zext)(value, to)


def generate(signature: types.Signature, codegen: Callable[..., Any]) -> tuple[Any, ...]:
    """Give the operands of `call_llvm`, and the functions that it must pass after the arguments."""
    module = ir.Module(context=ir.Context())
    function = ir.Function(module, ir.FunctionType(POINTER, [_SLOTS, _SLOTS]), _NAME)
    builder = ir.IRBuilder(function.append_basic_block("entry"))
    packed = models.load(builder, types.Tuple(signature.args), function.args[0])
    args = tuple(models.items_of(builder, packed))
    body = function.append_basic_block("body")
    builder.branch(body)
    builder.position_at_end(body)

    context, result_type = Context(function, signature), signature.return_type
    result = codegen(context, builder, signature, args)
    if not builder.block.is_terminated:
        _check_type(result, result_type, "the result")  # type: ignore[arg-type]
        models.store(builder, result_type, result, function.args[1])
        builder.ret(POINTER(None))

    text = context._text(builder)
    if problem := _core.check_snippet(text):
        raise TypingError(f"its LLVM IR is not valid: {problem.strip()}")
    symbol = f"{_NAME}.{blake2b(text.encode(), digest_size=16).hexdigest()}"
    used = types.Tuple(typ for _, typ in context._used)
    typ = types.FunctionType(types.Signature(result_type, (*signature.args, used)))
    text = text.replace(function.get_reference(), f'@"{symbol}"')
    return symbol, text, typ, tuple(function for function, _ in context._used)
