# Run by jink_cook(): writes the file `cooked` as the C or C++ file `source`, which defines `name` and `name_size`.
file(WRITE "${source}.part" "/* Written by jink_cook(). */
#include \"${name}.h\"

#if defined(_MSC_VER)
__declspec(align(64))
#else
__attribute__((aligned(64)))
#endif
static const unsigned char ${name}_bytes[] = {
")

# In pieces, so that lines stay short and a large model is never in memory as text.
set(piece_bytes 4096)
file(SIZE "${cooked}" size)
math(EXPR last "${size} - 1")
foreach(offset RANGE 0 ${last} ${piece_bytes})
  file(READ "${cooked}" digits OFFSET ${offset} LIMIT ${piece_bytes} HEX)
  string(REGEX REPLACE "(..)" "0x\\1," numbers "${digits}")
  file(APPEND "${source}.part" "${numbers}\n")
endforeach()

file(APPEND "${source}.part" "};

const unsigned char* const ${name} = ${name}_bytes;
const size_t ${name}_size = sizeof ${name}_bytes;
")
file(RENAME "${source}.part" "${source}")
