// The hints that keep vectors in registers.
#pragma once

#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define JINK_SANITIZED
#endif
#endif

// A sanitizer checks every access anyway, and takes minutes to compile loops that are unrolled and inlined.
#if defined(JINK_SANITIZED) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define JINK_INLINE inline
#define JINK_UNROLL
#define JINK_FLATTEN
#elif defined(__GNUC__) || defined(__clang__)
#define JINK_INLINE inline __attribute__((always_inline))
#define JINK_UNROLL _Pragma("GCC unroll 32")
#define JINK_FLATTEN __attribute__((flatten))
#else
#define JINK_INLINE __forceinline
#define JINK_UNROLL
#define JINK_FLATTEN
#endif

// JINK_COLD compiles a function for size, and puts it apart from those that runs need.
// JINK_HOLD makes an x86 vector opaque to the compiler, so that it cannot fold the vector's load into each use.
// JINK_PREFETCH brings the line at an integer address to the second-level cache.
#if defined(__GNUC__) || defined(__clang__)
#define JINK_NOINLINE __attribute__((noinline))
#define JINK_COLD __attribute__((cold))
#define JINK_KEEP_LOOP _Pragma("GCC unroll 1")
#define JINK_HOLD(vector) __asm__("" : "+v"(vector))
#define JINK_PREFETCH(address) __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2)
#else
#include <intrin.h>
#define JINK_NOINLINE __declspec(noinline)
#define JINK_COLD
#define JINK_KEEP_LOOP
#define JINK_HOLD(vector)
#if defined(_M_X64)
#define JINK_PREFETCH(address) _mm_prefetch(reinterpret_cast<const char*>(address), _MM_HINT_T1)
#else
#define JINK_PREFETCH(address) __prefetch(reinterpret_cast<const void*>(address))
#endif
#endif
