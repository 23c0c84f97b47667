#pragma once

#include <optional>

#include "model/measurement.hpp"

namespace perfrepro {

struct Call {
  double wall_ms = 0;
  /// The wall time and what came with the call untimed, such as preparing its inputs.
  double elapsed_ms = 0;
  double cpu_ms = 0;
  double launching_ms = 0;
  /// Of the GPU, in the pass that traces it.
  double busy_ms = 0;
  double launches = 0;
  Phases phases = {};
};

/// A case that is set up. All the time that sampling knows of comes from here, so a test can make
/// up calls and know the verdict exactly.
class CallSource {
 public:
  virtual ~CallSource() = default;

  virtual Call call() = 0;
  /// The memory held between calls, if it can be read.
  virtual std::optional<double> held_mebibytes() = 0;
  /// See machine/background.hpp.
  virtual bool has_background_work() = 0;
};

}  // namespace perfrepro
