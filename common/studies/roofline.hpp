#pragma once

#include <optional>

#include "measure/options.hpp"
#include "measure/sampler.hpp"
#include "model/result.hpp"

namespace perfrepro {

/// The peaks of the machine that a run measures on. They are measured when first needed, and kept
/// in the cache.
class MachinePeaks {
 public:
  explicit MachinePeaks(const Testbed& testbed) : testbed_(testbed) {}

  /// Whether `of` would measure. The caller must then hold the device.
  [[nodiscard]] bool must_measure(const Environment& loaded);
  /// Nothing if they cannot be measured, and then `failure` says why.
  const std::optional<Peaks>& of(const Environment& loaded);
  [[nodiscard]] const std::string& failure() const { return failure_; }

 private:
  const Testbed& testbed_;
  std::optional<Peaks> peaks_;
  std::string failure_;
};

/// Counts the work of the cases in the side's result from their ops, unless they state it. If it
/// cannot, the result gets a note.
void add_counted_work(RunResult& result, const Side& side, const MeasureOptions& options);

}  // namespace perfrepro
