#pragma once

#include "support/json.hpp"

/// Every result is kept in the cache, so that history needs no server and no figure is lost.
namespace perfrepro {

fs::path history_folder();

/// Returns the file's path.
fs::path keep_in_history(const Json& result);

}  // namespace perfrepro
