#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace perfrepro {

struct JsonFault {
  std::size_t line = 0;
  std::string cause;
};

/// Where things stand in a JSON text. nlohmann's tree keeps no positions, so this is a second pass.
struct JsonLines {
  /// The line of each value, or of its key, in the order of a depth-first walk.
  std::vector<std::size_t> of_values;
  std::optional<JsonFault> syntax_error;
  std::optional<JsonFault> repeated_key;
};

/// Stops once it has the lines of `most_values` values.
JsonLines find_json_lines(const std::string& text, std::size_t most_values = SIZE_MAX);

}  // namespace perfrepro
