#pragma once

#include "matrix/stack.hpp"
#include "measure/sampler.hpp"
#include "ops/sweep/corpus.hpp"
#include "workloads/declaration.hpp"

namespace perfrepro {

/// Of the one program that runs every replay.
Declaration replay_declaration(const Installation& installation);

/// The replay program of one stack, for a sweep, which gives it batch after batch of ops.
class ReplayProgram {
 public:
  /// Builds it. Throws CannotRunHere or CannotMeasure.
  ReplayProgram(const Installation& installation, Stack stack);

  /// The subject has a case for each of these, in their order.
  [[nodiscard]] Side side_for(const CorpusCases& cases) const;

 private:
  const Installation& installation_;
  Stack stack_;
  Declaration declared_;
  fs::path program_;
};

}  // namespace perfrepro
