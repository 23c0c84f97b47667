#pragma once

#include <optional>
#include <string>

#include "cli/arguments.hpp"
#include "matrix/stack.hpp"
#include "model/files/threshold_store.hpp"
#include "model/result.hpp"
#include "report/advice.hpp"
#include "studies/measurer.hpp"
#include "support/json.hpp"
#include "workloads/workload.hpp"

namespace perfrepro {

/// The shared options, turned into what the commands work with. Bad ones fail at construction.
class Context {
 public:
  explicit Context(Arguments parsed);

  const Arguments arguments;
  const Installation installation;
  const std::optional<Device> device;
  const std::optional<Metric> metric;
  /// A fraction.
  const std::optional<double> tolerance;

  [[nodiscard]] const std::vector<Declaration>& known_repros() const;
  [[nodiscard]] Workloads workloads(const Strings& names) const;
  [[nodiscard]] Workload single_workload(const std::string& name) const;

  /// Without --device, the workloads' own choice holds, unless one of the stacks asks for a GPU.
  [[nodiscard]] StackResolver resolver(const Workloads& workloads, const Strings& stacks) const;

  /// Read and checked against the names of the repros. A missing folder is fine `for_recording`.
  [[nodiscard]] ThresholdStore thresholds(const Workloads& workloads, bool for_recording) const;

  [[nodiscard]] MeasureOptions measure_options(const Workloads& workloads,
                                               const StackResolver& resolver, Device chosen) const;
  [[nodiscard]] Invocation invocation() const;

  /// Fills in this command and its times.
  void stamp(Provenance& provenance) const;

  /// Writes --json and, unless told not to, the history. Returns a file that now holds the result.
  std::string save(const Json& result) const;  // NOLINT(modernize-use-nodiscard)

  /// The exit status of a command that measured.
  [[nodiscard]] int status(const std::vector<Verdict>& verdicts,
                           const Provenance& provenance) const;

 private:
  std::string started_ = utc_now();
  Stopwatch elapsed_;
  mutable std::optional<std::vector<Declaration>> known_repros_;
};

/// Writes to standard output.
void print(const std::string& text);
/// Writes measurement tags there, if CTest is collecting them.
void print_for_ctest(const std::string& tags);

}  // namespace perfrepro
