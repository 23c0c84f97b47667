#pragma once

#include <string>

#include "support/json.hpp"

namespace perfrepro {

struct JsonTreeFaults {
  bool is_malformed = false;
  bool nests_too_deeply = false;
  /// The tree then holds the key's last value.
  bool repeats_a_key = false;
};

/// Parses in linear time, and throws Interrupted. nlohmann's own parser searches an ordered object
/// for every key that it adds, and copies all the members whenever the object grows.
JsonTreeFaults build_json_tree(const std::string& text, Json& root);

}  // namespace perfrepro
