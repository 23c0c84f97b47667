#pragma once

#include <optional>
#include <string>
#include <vector>

#include "machine/device.hpp"
#include "matrix/stack.hpp"
#include "workloads/declaration.hpp"

namespace perfrepro {

/// Repros with this label run only when they are asked for.
constexpr const char* kSlowLabel = "slow";
/// Those with this label run first.
constexpr const char* kFoundingLabel = "founding";
/// `reduce` gives this label to its repros, which import torch if they need it.
constexpr const char* kReducedLabel = "reduced";

/// Building installs and compiles, and runs no script. Listing runs no command, and installs no
/// stack of a declared comparison.
enum class Purpose { measuring, building, listing };

struct Workload {
  Declaration declaration;
  /// The cases asked for by name; empty for all of them.
  Strings cases = {};
  /// The path that it was given by, if it is in no catalogue.
  std::string path = {};

  [[nodiscard]] const std::string& name() const { return declaration.name; }
};

using Workloads = std::vector<Workload>;

/// Reads WORKLOAD arguments: a repro, its folder, a Python file or a replay file, any of them with
/// `/case` after it. With neither arguments nor labels, it is every repro of the catalogue but the
/// slow ones.
Workloads select_workloads(const Installation& installation, const std::vector<Declaration>& known,
                           const Strings& arguments, const Strings& labels);

/// A command that is run in the working directory. An empty `name` is taken from its script.
Workload workload_of_command(const std::vector<Declaration>& known, const CommandSpec& command,
                             const std::string& name);

/// What to tell the user of such a Python file.
std::string no_bench_function(const fs::path& file);

/// The CPU, if every one of these is a report about CPUs.
std::optional<Device> preferred_device(const Workloads& workloads);

/// Optional for commands, and for files that are written for another framework alone.
TorchNeed need_of_torch(const Workloads& workloads);

/// The thread count that every one of these asks for, or else 0. A run has one count throughout.
int preferred_threads(const Workloads& workloads);

}  // namespace perfrepro
