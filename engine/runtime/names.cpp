// The API's constants as text and numbers.
#include "engine/runtime/model.hpp"
#include "kernels/type.hpp"

namespace {

using jink::kernels::Type;

static_assert(static_cast<Type>(JINK_TYPE_BOOL) == Type::boolean && static_cast<Type>(JINK_TYPE_U64) == Type::u64);

bool is_type(jink_type type) { return type >= 0 && type < jink::kernels::type_count; }

}  // namespace

const char* jink_version() { return JINK_VERSION; }

uint32_t jink_arithmetic_version() { return jink::runtime::arithmetic_version; }

const char* jink_type_name(jink_type type) { return is_type(type) ? name_of(static_cast<Type>(type)) : nullptr; }

size_t jink_type_size(jink_type type) { return is_type(type) ? size_of(static_cast<Type>(type)) : 0; }

const char* jink_status_text(jink_status status) {
  switch (status) {
    case JINK_OK: return "ok";
    case JINK_PAUSED: return "paused";
    case JINK_ERROR_ARGUMENT: return "invalid argument";
    case JINK_ERROR_ORDER: return "call out of order";
    case JINK_ERROR_MEMORY: return "out of memory";
    case JINK_ERROR_FILE: return "file error";
    case JINK_ERROR_FORMAT: return "foreign or damaged bytes";
    case JINK_ERROR_VERSION: return "from a later release";
    case JINK_ERROR_LIMIT: return "over a limit";
    case JINK_ERROR_UNSUPPORTED: return "unsupported";
    case JINK_ERROR_SYSTEM: return "refused by the system";
    case JINK_ERROR_UNKNOWN_AGENT: return "unknown agent";
    case JINK_ERROR_DUPLICATE_AGENT: return "duplicate agent";
    case JINK_ERROR_FULL: return "full";
    case JINK_ERROR_UNWRITTEN: return "observation not written";
    case JINK_ERROR_INCOMPATIBLE: return "incompatible";
    case JINK_ERROR_LENGTH: return "wrong length";
    case JINK_ERROR_INDEX: return "index out of range";
  }
  return "unknown status";
}
