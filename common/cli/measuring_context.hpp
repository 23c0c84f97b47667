#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/context.hpp"
#include "model/files/threshold_store.hpp"
#include "model/result.hpp"
#include "studies/compare.hpp"
#include "support/json.hpp"

namespace perfrepro {

/// The context of a command that measures, judges and keeps a result.
class MeasuringContext : public Context {
 public:
  MeasuringContext(const CommandLine& command_line, const MeasuringOptions& given);

  const MeasuringOptions options;
  const std::optional<Metric> metric;
  /// A fraction.
  const std::optional<double> tolerance;

  /// Whether the first operand, or else the first word after `--`, is a repro or a file of cases.
  [[nodiscard]] bool names_workload(const Strings& operands) const;
  /// The operands, with kCommandOperand first if there is a command. Then `stacks` must be given.
  [[nodiscard]] Strings with_command(Strings operands, std::size_t stacks) const;

  /// Read and checked against the names of the repros. A missing folder is fine `for_recording`.
  [[nodiscard]] ThresholdStore thresholds(const Workloads& workloads, bool for_recording) const;

  [[nodiscard]] MeasureOptions measure_options(const Workloads& workloads,
                                               const StackResolver& resolver, Device chosen) const;

  [[nodiscard]] CompareOptions compare_options(const Workloads& workloads,
                                               const StackResolver& resolver, Device chosen) const {
    return {measure_options(workloads, resolver, chosen), metric.value_or(Metric::wall), tolerance};
  }
  [[nodiscard]] ErrorRates error_rates() const;

  /// Writes --json and, unless told not to, the history, and names any failure without throwing.
  /// Returns a file that now holds the result, if there is one.
  std::string save(const Json& result) const;  // NOLINT(modernize-use-nodiscard)

  [[nodiscard]] int status(const std::vector<Verdict>& verdicts,
                           const Provenance& provenance) const;
};

}  // namespace perfrepro
