#pragma once

#include <optional>
#include <string>

#include "ops/trace/argument.hpp"

/// What a replay file, which may come from anyone, is allowed to ask for. The replay program adds
/// that the op must be in the dispatcher and give tensors.
namespace perfrepro {

/// Why this call of aten::`op` may not be in a replay, or nothing if it may.
std::optional<std::string> why_refused(const std::string& op, const OpArguments& arguments);

/// Letters, digits and '_', at most 100 of them.
bool is_identifier(const std::string& text);

}  // namespace perfrepro
