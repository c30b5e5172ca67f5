/* What all of Jink's C API shares: statuses, errors, allocators, versions and the CPU.
 *
 * Options. A zeroed option struct, or a null pointer to one, gives the defaults. Start from `= {0}`, or use designated
 * initializers. Later releases turn `reserved` words into fields whose zero is the old behaviour, so sizes never
 * change, and a library that is older than an option refuses it.
 *
 * Errors. A function that can fail returns a status. When it fails it changes nothing, unless its comment says so. Its
 * last argument is a `jink_error` of yours, or null, which is written only on failure. Null pointers give a status or a
 * neutral value.
 *
 * Text is UTF-8, paths included. Sizes are in bytes. */
#ifndef JINK_BASE_H
#define JINK_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Define JINK_SHARED to use the shared library. JINK_EXPORTS is defined while it is built. */
#if defined(_WIN32) && defined(JINK_EXPORTS)
#define JINK_API __declspec(dllexport)
#elif defined(_WIN32) && defined(JINK_SHARED)
#define JINK_API __declspec(dllimport)
#elif defined(JINK_EXPORTS) || defined(JINK_SHARED)
#define JINK_API __attribute__((visibility("default")))
#else
#define JINK_API
#endif

/* Lets C++ hold any value that C can pass, such as a status from a later release. */
#ifdef __cplusplus
#define JINK_ENUM_BASE : int
#else
#define JINK_ENUM_BASE
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum jink_status JINK_ENUM_BASE {
  JINK_OK = 0,
  JINK_PAUSED = 1,               /* Not an error: the run has work left. */
  JINK_ERROR_ARGUMENT = 2,       /* A null pointer, or a wrong size, name or option. */
  JINK_ERROR_ORDER = 3,          /* The call does not fit the object's state, such as a resume with no run begun. */
  JINK_ERROR_MEMORY = 4,         /* The allocator returned null. */
  JINK_ERROR_FILE = 5,           /* A file cannot be read or written. */
  JINK_ERROR_FORMAT = 6,         /* The bytes are foreign, cut short or damaged. */
  JINK_ERROR_VERSION = 7,        /* The bytes or the options come from a later release. */
  JINK_ERROR_LIMIT = 8,          /* Past a limit, which the message names. */
  JINK_ERROR_UNSUPPORTED = 9,    /* This CPU, platform or release cannot do it. */
  JINK_ERROR_SYSTEM = 10,        /* The operating system refused, as it may a priority or a memory lock. */
  JINK_ERROR_UNKNOWN_AGENT = 11, /* The crowd has no agent with this id. */
  JINK_ERROR_DUPLICATE_AGENT = 12,
  JINK_ERROR_FULL = 13,         /* The capacity that was reserved is used up. */
  JINK_ERROR_UNWRITTEN = 14,    /* An agent asked to run with an observation left unwritten. */
  JINK_ERROR_INCOMPATIBLE = 15, /* A model or a snapshot does not fit the signature or the state's layout. */
  JINK_ERROR_LENGTH = 16,       /* A length is outside its bounds, or does not agree with another. */
  JINK_ERROR_INDEX = 17         /* An index that comes from an input, such as a token id, is out of range. */
} jink_status;

/* A few words for a status. Never null. */
JINK_API const char* jink_status_text(jink_status status);

typedef struct jink_error {
  jink_status status;
  char message[508]; /* One line for people, terminated. Its wording may change. */
} jink_error;

/* Where an object takes its memory from. With both functions null, that is the C++ heap, where on Linux a block of
 * 512 KiB or more takes whole huge pages of 2 MiB. Jink allocates only while it creates an object, and on the calling
 * thread. `allocate` may return null. `alignment` is a power of two. */
typedef struct jink_allocator {
  void* (*allocate)(void* context, size_t size, size_t alignment);
  void (*deallocate)(void* context, void* memory, size_t size, size_t alignment);
  void* context;
} jink_allocator;

/* The alignment of an arena, and of a cooked file that is to be used in place. */
#define JINK_ALIGNMENT 64

/* The most stack that a run takes, whatever the model, in an optimized build. Your own callbacks come on top. */
#define JINK_STACK_BYTES 32768

/* The library's release, such as "0.2.0". */
JINK_API const char* jink_version(void);

/* Raised whenever a release changes any output bit of any model. */
JINK_API uint32_t jink_arithmetic_version(void);

/* Instruction sets. All give the same bits. */
typedef enum jink_isa JINK_ENUM_BASE {
  JINK_ISA_BEST = 0,
  JINK_ISA_PORTABLE = 1,
  JINK_ISA_AVX2 = 2,
  JINK_ISA_AVX512 = 3,
  JINK_ISA_NEON = 4,
  JINK_ISA_WASM = 5 /* WebAssembly's relaxed SIMD, where its multiply-add is fused. */
} jink_isa;

/* "best", "portable", "avx2", "avx512", "neon" or "wasm". Null for any other value. */
JINK_API const char* jink_isa_name(jink_isa isa);

/* Whether this build holds the instruction set and this CPU can run it. */
JINK_API bool jink_isa_available(jink_isa isa);

/* A count or a size is 0 where the system does not tell. */
typedef struct jink_cpu_info {
  char name[64];
  char features[128]; /* Those that matter to Jink, separated by spaces. */
  jink_isa isa;       /* What JINK_ISA_BEST chooses here. */
  const char* isa_reason;
  uint32_t logical_cores;
  uint32_t physical_cores;
  uint32_t performance_cores;
  uint32_t usable_cores;   /* Physical cores, within this process's affinity mask and CPU quota. */
  uint64_t cache_bytes[3]; /* The level 1 data cache, level 2 and level 3. */
  uint64_t reserved[8];
} jink_cpu_info;

/* Asks the CPU and the operating system, so call it outside the frame loop. */
JINK_API jink_status jink_cpu_describe(jink_cpu_info* info);

#ifdef __cplusplus
}
#endif

#endif
