#include "matrix/install/known_releases.hpp"

#include "support/json.hpp"

namespace perfrepro {

KnownReleases KnownReleases::read(const fs::path& file) {
  const JsonNode root = JsonNode::load_edited(file);
  root.require_format(1);
  return {root.texts_of("torch"), root.texts_of("cuda"), root.texts_of("cudnn"),
          root.text_map_of("wheel_cuda_since")};
}

std::string KnownReleases::wheel_cuda(const Version& release) const {
  Version latest;
  std::string found;
  for (const auto& [since, built_for] : wheel_cuda_since) {
    if (release.release() < Version(since) || Version(since) < latest) continue;
    latest = Version(since);
    found = built_for;
  }
  return found;
}

}  // namespace perfrepro
