#pragma once

#include "ops/trace/trace.hpp"
#include "studies/measurer.hpp"

namespace perfrepro {

/// A worker that profiles and times nothing. It starts loading at once, so several can side by
/// side. Its methods throw CannotMeasure, or CannotRunHere if all is skipped.
class TracingProcess {
 public:
  TracingProcess(const Program& program, const Stack& stack, const MeasureOptions& options);

  void wait_until_idle();

  /// `for_replay` records one call of each case with every argument. Call it once.
  Trace trace(const Strings& cases, bool for_replay);

 private:
  std::unique_ptr<WorkerProcess> worker_;
  double timeout_seconds_;
  bool is_brief_;
  bool is_idle_ = false;
};

}  // namespace perfrepro
