/* Pointers, and functions that are values. */
#pragma once

#include "lower/call.h"

/* pointers.c. Declines if the value does not convert. */
FrValue fr_as_pointer(FrLowering *l, FrValue value, const FrType *type);

/* functions.c. The value is a known function or a choice. Declines if it does not convert. */
FrValue fr_convert_function(FrLowering *l, FrValue value, const FrType *type);
FrValue fr_call_choice(FrLowering *l, FrValue choice, const FrCall *call);
FrValue fr_call_function(FrLowering *l, FrValue function, const FrCall *call);
/* Are both functions, and is one known only at run time? */
bool fr_are_function_values(const FrType *a, const FrType *b);
FrRef fr_is_same_function(FrLowering *l, FrValue x, FrValue y);

/* closures.c */
bool fr_is_closure(const FrType *type);
FrValue fr_call_closure(FrLowering *l, FrValue closure, const FrCall *call);
/* Gives the call's result, or refuses if the callee may have kept a closure. */
FrValue fr_unless_closure_escapes(FrLowering *l, const FrType *callee, const FrCall *call,
                                  FrValue result);

/* c_convention.c. A signature is the `item` of an FR_FUNCTION. */
bool fr_suits_c(const FrType *signature);
FrValue fr_call_as_c(FrLowering *l, FrRef address, const FrType *signature, FrValue arguments);
/* The address of a new function that C can call. It reports a fault on behalf of `object`. */
FrRef fr_wrap_for_c(FrLowering *l, FrFunc *adapter, const FrType *signature, void *object);
