#pragma once

#include "support/json.hpp"

/// A result on disk. It may quote what a program printed, so only its owner can read it, and its
/// member `quoted` says which parts of its texts those are.
namespace perfrepro {

/// `indent` is -1 for one line.
void write_result_file(const fs::path& file, Json result, int indent = 2);

/// With the marks of program_output.hpp in its texts again.
JsonNode load_result_file(const fs::path& file);

/// Every result is kept there, so that history needs no server and no figure is lost.
fs::path history_folder();

/// Returns the file's path.
fs::path keep_in_history(const Json& result);

}  // namespace perfrepro
