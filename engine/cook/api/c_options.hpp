// The C API's options, checked and copied.
#pragma once

#include "engine/cook/options.hpp"
#include "jink/cook.h"

namespace jink::cook {

// Fails with JINK_ERROR_VERSION where a later release's field is set.
jink_status check_version(const jink_cook_options& options, jink_error* error);

// Throws a graph::Error for a null pointer, a wrong size, an unknown enumerator or an input that is named twice.
Options from_c(const jink_cook_options& given);

// Throws a graph::Error that calls the pointer `name`, if it is null.
void require(const void* pointer, const char* name);

}  // namespace jink::cook
