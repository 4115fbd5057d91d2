/* LLVM's description of this computer, made on first use. */
#pragma once

#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>

#include "base/arena.h"

typedef struct {
    LLVMTargetMachineRef target;
    LLVMTargetDataRef layout;
    const char *triple, *cpu, *features;
} FrMachine;

/* `target` is NULL if LLVM cannot make code for this computer. */
const FrMachine *fr_machine(void);
/* For a processor of this computer's architecture. Call fr_machine first. */
LLVMTargetMachineRef fr_create_target(const char *cpu, const char *features);
bool fr_has_feature(const FrMachine *machine, const char *feature);

/* These move LLVM's text to the arena. No error gives NULL. */
const char *fr_take_message(FrArena *arena, char *message);
const char *fr_take_error(FrArena *arena, LLVMErrorRef error);
char *fr_take_buffer(FrArena *arena, LLVMMemoryBufferRef buffer); /* adds a NUL */
