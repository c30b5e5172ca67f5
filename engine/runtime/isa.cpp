#include "engine/runtime/isa.hpp"

#include "engine/platform/status.hpp"

namespace jink::runtime {

jink_status choose_isa(jink_isa wanted, linalg::IsaChoice& choice, jink_error* error) {
  if (wanted == JINK_ISA_BEST) {
    choice = linalg::choose_isa();
    return choice.isa ? JINK_OK : fail(error, JINK_ERROR_UNSUPPORTED, {choice.reason});
  }
  for (const linalg::IsaId id : linalg::all_isas) {
    if (to_public(id) != wanted) continue;
    choice = {linalg::find_isa(id), id, "the host asked for it"};
    if (choice.isa) return JINK_OK;
    return fail(error, JINK_ERROR_UNSUPPORTED, {"this CPU, or this build of Jink, lacks ", linalg::name_of(id)});
  }
  return fail(error, JINK_ERROR_ARGUMENT, {"there is no such instruction set"});
}

}  // namespace jink::runtime

const char* jink_isa_name(jink_isa isa) {
  for (const jink::linalg::IsaId id : jink::linalg::all_isas) {
    if (jink::runtime::to_public(id) == isa) return name_of(id);
  }
  return isa == JINK_ISA_BEST ? "best" : nullptr;
}

bool jink_isa_available(jink_isa isa) {
  jink::linalg::IsaChoice choice;
  return jink::runtime::choose_isa(isa, choice, nullptr) == JINK_OK;
}
