#pragma once

#include "model/sweep.hpp"
#include "support/files.hpp"

namespace perfrepro {

/// What `new --from` makes a repro of.
class ReproFromFinding {
 public:
  /// `result` is a sweep's file or folder. With no `finding_name`, the finding is the one that is
  /// named as the repro is, or else the worst. Throws BadInput.
  ReproFromFinding(const fs::path& result, const std::string& finding_name, std::string name);

  /// Their texts by name.
  [[nodiscard]] StringMap files() const;

  /// Stores the base's time as the repro's limit, since a first run on the slow stack would take
  /// that for the baseline. `path` is empty for a repro of the catalogue. Returns lines to print.
  [[nodiscard]] std::string store_limit(const fs::path& thresholds, const std::string& path) const;

 private:
  std::string name_;
  Sweep sweep_;
  SweepFinding finding_;
};

}  // namespace perfrepro
