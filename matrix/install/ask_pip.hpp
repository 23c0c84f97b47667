#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

/// Questions that pip's own code answers, through ask_pip.py.
namespace perfrepro {

/// One logical line of a requirements file, without its comment.
struct RequirementEntry {
  int line_number = 0;
  std::string line;
  /// The normalized name of the package; empty for an option, a path or an address.
  std::string name;
  /// Whether it asks for one exact version.
  bool is_pinned = false;
  /// Whether pip does not accept it.
  bool is_invalid = false;
  /// The files that `-r` and `-c` name.
  Strings included_files;
  Strings constraint_files;
  /// What follows the name: "==1.0", ">=1,<2", or "@" for an address.
  std::string wanted;
  /// Whether its marker rules it out on this machine.
  bool is_for_elsewhere = false;
};

/// Uses the pip of `python`, or else this machine's; returns nothing if that is missing or fails.
/// The answer is cached, so a text that was parsed before needs neither pip nor a network.
std::optional<std::vector<RequirementEntry>> parse_requirements(const std::string& text,
                                                                const fs::path& python);

/// The names of the wheels in `index`, if that is a plain folder of them.
Strings wheels_in(const std::string& index);

/// An address takes the place of pip's own index, and a folder of wheels comes beside it.
void use_index(Command& pip, const std::string& index);

/// The versions that have a wheel for this Python release, newest first and as the index spells
/// them, such as "2.3.0+cu118". An empty `index` means those of pip's configuration. If there are
/// none, `failure` gets pip's complaint.
Strings wheel_versions(const std::string& name, const std::string& python_release,
                       const std::string& index, std::string& failure);

/// The CUDA that a wheel of torch names in its own version.py; empty for a build for the CPU. Only
/// that part of the wheel is fetched. Throws CannotMeasure if the index does not allow that.
std::string torch_wheel_cuda(const std::string& version, const std::string& python_release,
                             const std::string& index);

struct PackageReleases {
  /// Without nightlies and candidates.
  Strings versions;
  Strings with_wheel;
  /// Of the newest wheel; 0 if the index does not tell.
  double bytes = 0;
};

/// What pip's indexes have of a package. Throws CannotMeasure.
PackageReleases package_releases(const std::string& name, const std::string& python_release);

/// `pip install`, with wheels and dependencies chosen for this Python release, whichever Python
/// runs pip. Nothing if there is no pip.
std::optional<Command> pip_install_command(const std::string& python_release,
                                           const Strings& arguments);

}  // namespace perfrepro
