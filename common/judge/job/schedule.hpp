#pragma once

#include "judge/job/steps.hpp"
#include "support/text.hpp"

/// What a program's loaders and loops say of the steps that were not seen.
namespace perfrepro {

/// One pass over a loader.
struct LoaderPass {
  int number = 0;
  std::string loader;
  /// In batches; 0 if it is not known.
  double length = 0;
  double batches = 0;
  double first_batch_end = 0;
  double last_batch_end = 0;
  bool was_cut = false;
  /// A counter will end it before the loader does, and has shortened `length`.
  bool is_limited = false;
  /// The places of the counters that go on within it, which so count steps and not epochs.
  Strings counters = {};

  /// At the rate since its first batch, which also waits for the workers to start.
  [[nodiscard]] double seconds_left() const {
    return batches < 2 ? 0
                       : (length - batches) * (last_batch_end - first_batch_end) / (batches - 1);
  }
};

std::vector<LoaderPass> passes_in(const Timeline& timeline);

/// Makes up for the batches that were not taken, and sets `epoch_steps`, `total_steps`, `loop` and
/// `cycles`. `loader` is the one that feeds the steps.
void find_schedule(StepSeries& series, const Timeline& timeline, const std::string& loader);

}  // namespace perfrepro
