// Where exceptions become the C API's statuses.
#pragma once

#include <functional>

#include "jink/cook.h"

namespace jink::cook {

// Runs `action`, and reports what it throws as printable text. `options` may be null.
jink_status guard(const jink_cook_options* options, jink_error* error, const std::function<void()>& action) noexcept;

}  // namespace jink::cook
