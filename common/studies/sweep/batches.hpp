#pragma once

#include "measure/loop.hpp"
#include "studies/sweep/sweep.hpp"

namespace perfrepro {

/// Two subjects with the same cases, as they are being measured.
class PairInTurns {
 public:
  PairInTurns(const SidePair& sides, const MeasureOptions& options)
      : options_(options), base_(sides[0], options), candidate_(sides[1], options) {}

  /// Throws CannotMeasure or CannotRunHere if a side cannot start at all.
  void run(const StoppingRule& rule);

  [[nodiscard]] const Measurement& base(std::size_t index) const {
    return base_.measurements().at(index);
  }
  [[nodiscard]] const Measurement& candidate(std::size_t index) const {
    return candidate_.measurements().at(index);
  }
  /// A result that holds only the two stacks, as they were loaded.
  [[nodiscard]] Sweep stacks() const;

 private:
  const MeasureOptions& options_;
  Measurer base_;
  Measurer candidate_;
  Progress progress_;
};

/// Does one stage of a sweep in batches of at most `size` of `count` things, showing progress, and
/// gathers the batches' results. `work` gets the first and the end of a batch.
Sweep in_batches(const SweepOptions& options, const std::string& stage, std::size_t count,
                 std::size_t size, const std::function<Sweep(std::size_t, std::size_t)>& work);

}  // namespace perfrepro
