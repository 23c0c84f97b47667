#pragma once

#include "model/files/result_json.hpp"

namespace perfrepro {

/// In a sweep's folder.
constexpr const char* kSweepFile = "sweep.json";

/// "shard-2-of-8.json".
std::string file_name_of(Shard shard);
/// Those in and below a folder. Throws BadInput if there is none.
std::vector<Sweep> read_shards(const fs::path& folder);

}  // namespace perfrepro
