#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "support/files.hpp"

namespace perfrepro {

/// Ninja and Make rebuild only for an input that is newer than its output, so they miss one that
/// was replaced by an older file (`cp -p`, `tar`, `rsync -t`). This keeps a record of every file
/// that the compiler's dependency files name, and deletes what was built from one that differs.
/// A check costs one `stat` for each input. The caller holds the build folder's lock.
class BuildInputs {
 public:
  explicit BuildInputs(fs::path build_folder);

  /// Call this before a build.
  void remove_stale_outputs();
  /// Call this after the build, whether or not it succeeded.
  void record_new_inputs();

 private:
  struct State {
    /// A hash of the file's metadata. While it stays the same, the file is not read.
    std::size_t metadata = 0;
    std::size_t content = 0;
  };

  [[nodiscard]] fs::path record_file() const { return folder_ / "inputs"; }
  void save() const;

  fs::path folder_;
  std::map<std::string, State> states_;
  std::int64_t build_start_ns_ = 0;
};

}  // namespace perfrepro
