#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/option_groups.hpp"
#include "matrix/stack.hpp"
#include "measure/options.hpp"
#include "report/advice.hpp"
#include "support/clock.hpp"
#include "workloads/workload.hpp"

namespace perfrepro {

/// Stands among the operands for the command that follows `--`.
constexpr const char* kCommandOperand = "--";

/// The shared options, turned into what the commands work with. Bad ones fail at construction.
class Context {
 public:
  Context(CommandLine command_line, const ProjectOptions& project,
          const DeviceOptions& device_options = {}, PackageOptions packages = {});

  const CommandLine typed;
  const Installation installation;
  const std::optional<Device> device;

  [[nodiscard]] const std::vector<Declaration>& known_repros() const;
  [[nodiscard]] Workloads workloads(const Strings& names, const Strings& labels = {}) const;
  [[nodiscard]] Workload single_workload(const std::string& name) const;

  /// Without --device, the workloads' own choice holds, unless one of the stacks asks for a GPU.
  [[nodiscard]] StackResolver resolver(const Workloads& workloads, const Strings& stacks) const;

  /// For a command that runs a workload and has none of the measuring options.
  [[nodiscard]] MeasureOptions default_measure_options(const Workloads& workloads,
                                                       const StackResolver& resolver, Device chosen,
                                                       int workers = 0) const;
  /// The options that a suggested command must repeat.
  [[nodiscard]] Invocation invocation(const std::string& thresholds_folder = {}) const;

  /// Fills in this command and its times.
  void stamp(Provenance& provenance) const;

 protected:
  /// What the operand kCommandOperand stands for.
  std::optional<Workload> command_;
  /// For commands of the catalogue too.
  std::optional<double> command_timeout_;
  bool records_commit_ = false;

 private:
  ProjectOptions project_;
  DeviceOptions device_options_;
  PackageOptions packages_;
  std::string started_ = utc_now();
  Stopwatch elapsed_;
  /// Set once the words after `--` have been taken as the workload.
  mutable Strings workload_command_;
  /// Of the first workload's repository, before anything is measured.
  mutable std::optional<Revision> revision_;
  mutable std::optional<std::vector<Declaration>> known_repros_;
};

/// Installs a stack, and passes on what its plan has to say.
Stack provide_stack(const StackResolver& resolver, const StackPlan& plan);
std::vector<Stack> provide_together(const StackResolver& resolver, const Strings& names);

}  // namespace perfrepro
