/* Random numbers for compiled code, which has checked every parameter. Nothing needs the GIL. */
#pragma once

#include "random/twister.h"
#include "runtime/runtime.h"

/* np.random's functions, with the streams of NumPy's RandomState: "fr_legacy_<name>". */
extern const FrSymbol fr_legacy_symbols[];
/* The random module's functions, with CPython's streams: "fr_stdlib_<name>". */
extern const FrSymbol fr_stdlib_symbols[];
/* A Generator's methods, which take its bitgen_t first: "fr_generator_<name>". */
extern const FrSymbol fr_generator_symbols[];
/* Integers, shuffles and choices from any of the three: "fr_random_<name>". */
extern const FrSymbol fr_sampling_symbols[];

#define FR_RANDOM_SYMBOL(name, function) {name, (void (*)(void))(function)}

struct bitgen;

/* The calling thread's states, which the functions take first. Loops ask for them only once. */
struct bitgen *fr_legacy_source(void);
FrTwister *fr_stdlib_source(void);

/* A draw of the random module from 0 to `last`. */
uint64_t fr_stdlib_up_to(FrTwister *own, uint64_t last);
