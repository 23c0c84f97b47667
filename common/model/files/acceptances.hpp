#pragma once

#include <vector>

#include "support/files.hpp"
#include "support/text.hpp"

/// The slowdowns that a team has decided to live with, in a file that it commits.
namespace perfrepro {

struct Acceptance {
  std::string case_name;
  /// Empty for any stack, or any hardware.
  std::string stack;
  std::string hardware;
  /// The level is accepted as it was at this moment.
  std::string until;
  std::string reason;
  /// What was accepted, for whoever reads the file.
  std::string change = {};
};

using Acceptances = std::vector<Acceptance>;

/// Below the thresholds folder, since every file in that holds limits.
fs::path acceptances_file(const fs::path& thresholds);

/// None if there is no such file. Throws BadInput with the line at fault.
Acceptances read_acceptances(const fs::path& file);
void add_acceptances(const fs::path& file, const Acceptances& added);

}  // namespace perfrepro
