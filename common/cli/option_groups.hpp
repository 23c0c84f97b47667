#pragma once

#include <optional>
#include <string>

#include "cli/command_line.hpp"
#include "workloads/command/spec.hpp"

/// The options that several commands share. A count of 0 means that it was not given.
namespace perfrepro {

constexpr const char* kDefaultWorkloadsHelp = "Default: every repro but those labelled slow";
constexpr const char* kChangeHelp = "The change that matters (default 3 on a GPU, 10 on a CPU)";
constexpr const char* kForceHelp = "Also for a CUDA stack that cannot run on this machine";

struct ProjectOptions {
  std::string folder;
  std::string matrix;

  void declare(OptionList& list);
};

struct DeviceOptions {
  std::string name;
  int threads = 0;
  bool keeps_writes = false;

  void declare(OptionList& list);
  /// For commands that run a workload.
  void declare_with_threads(OptionList& list);
};

struct PackageOptions {
  Strings with;
  Strings requirements;

  void declare(OptionList& list);
};

/// Any number of workloads, on one stack.
struct SelectionOptions {
  Strings workloads;
  Strings labels;
  std::string stack = "current";

  void declare(OptionList& list, const char* workloads_help = kDefaultWorkloadsHelp);
};

/// A command as the workload.
struct CommandOptions {
  CommandSpec spec;
  std::string name;

  void declare(OptionList& list);
};

struct MeasuringOptions {
  ProjectOptions project;
  DeviceOptions device;
  PackageOptions packages;
  /// Only the commands that take one declare it.
  CommandOptions command;

  std::optional<double> budget;
  std::optional<double> timeout;
  int calls = 0;
  int workers = 0;

  std::string metric;
  std::optional<double> tolerance_percent;
  std::string thresholds;
  bool strict = false;

  std::string json;
  bool no_history = false;
  bool is_verbose = false;

  void declare(OptionList& list, const char* tolerance_help = kChangeHelp);
};

/// Saved results, and how their history is judged.
struct ArchiveOptions {
  Strings places;
  ProjectOptions project;
  std::string metric;
  std::string thresholds;
  std::optional<double> tolerance_percent;

  void declare(OptionList& list);
};

void declare_json(OptionList& list, std::string& file);

}  // namespace perfrepro
