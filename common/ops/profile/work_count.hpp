#pragma once

#include "model/work.hpp"
#include "ops/trace/trace.hpp"

namespace perfrepro {

/// Where float32 arithmetic may run as TF32.
struct Tf32Use {
  bool in_convolutions = false;
  bool in_products = false;
};

/// Counts the work of the ops during one traced call, from their arguments. FLOPs are exact for
/// matrix products and convolutions. Bytes are an estimate: each op reads its inputs once, and an
/// op that is not known writes as much as its largest input.
Work count_work(const Trace& trace, const HostEvent& call, Tf32Use tf32);

}  // namespace perfrepro
