#pragma once

#include "judge/job/steps.hpp"

/// What a program's loaders and loops say of the steps that were not seen.
namespace perfrepro {

/// One pass over a loader.
struct LoaderPass {
  int number = 0;
  std::string loader;
  /// In batches; 0 if it is not known.
  double length = 0;
  double batches = 0;
  double start = 0;
  double first_batch_end = 0;
  double last_batch_end = 0;
  bool was_cut = false;

  /// At the rate since its first batch, which also waits for the workers to start.
  [[nodiscard]] double seconds_left() const {
    return batches < 2 ? 0
                       : (length - batches) * (last_batch_end - first_batch_end) / (batches - 1);
  }
};

std::vector<LoaderPass> passes_in(const Timeline& timeline);

/// Makes up for the batches that were not taken. Those of `loader`, which feeds the steps, add to
/// the weights of the pass's later steps, and those of another to the validation.
void weigh_cut_passes(StepSeries& series, const Timeline& timeline, const std::string& loader);

/// Sets `epoch_steps`, `total_steps`, `loop` and `cycles`.
void find_schedule(StepSeries& series, const Timeline& timeline, const std::string& loader);

}  // namespace perfrepro
