#pragma once

#include <map>
#include <string>

#include "model/files/archive.hpp"

namespace perfrepro {

/// Keeps apart the cases of different files that have one name: "model (a)/step", "model (b)/step".
/// A label holds at most the name of one folder, so it may be shared.
class CaseLabels {
 public:
  explicit CaseLabels(const Archive& archive);

  /// `workload_files` is that of the result which holds the case.
  [[nodiscard]] std::string of(const StringMap& workload_files, const std::string& case_name) const;

 private:
  /// By the workload's name, then by its path. Only names with several paths are here.
  std::map<std::string, StringMap> tags_;
};

}  // namespace perfrepro
