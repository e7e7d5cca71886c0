/* embed.h - builds a file of conf/ into the program. */
#pragma once

#include "base/text.h"

/* Defines `static struct text name(void)`, the file's contents. The path starts at the project's
 * root. Use each name once in the program. */
#define EMBED_FILE(name, path)                                                                     \
    __asm__(".pushsection .rodata\n.globl " #name "_start, " #name "_end\n" #name "_start:\n"      \
            ".incbin \"" path "\"\n" #name "_end:\n.byte 0\n.popsection");                         \
    extern const char name##_start[] __attribute__((visibility("hidden")));                        \
    extern const char name##_end[] __attribute__((visibility("hidden")));                          \
    static struct text name(void)                                                                  \
    {                                                                                              \
        return (struct text){name##_start, (size_t)(name##_end - name##_start)};                   \
    }
