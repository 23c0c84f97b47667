#pragma once

#include "ops/reduce/fragment.hpp"

namespace perfrepro {

/// What perfrepro_worker/recording has seen of some calls of a case.
struct Recording {
  std::vector<RecordedCall> calls;
  bool has_backward = false;
  double case_calls = 1;
  /// The functions with a timed call whose arguments could not be made up.
  Strings left_out = {};
  /// What its fragments start with.
  StringMap settings = {};
};

Recording read_recording(const JsonNode& process, double case_calls);

/// Each distinct call of torch, and each distinct run of a compiled function. Calls that differ
/// only in one length, of which they have many, become one whose length varies.
std::vector<Fragment> distinct_ops(const Recording& recording);

/// Each call with those that led to its inputs, since a release may hand on another layout.
std::vector<Fragment> with_producers(const std::vector<Fragment>& singles,
                                     const Recording& recording);

/// Each distinct call into a library, with those that made its objects; the longest first.
std::vector<Fragment> distinct_library_calls(const Recording& recording);

}  // namespace perfrepro
