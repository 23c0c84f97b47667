#pragma once

#include "ops/profile/index_patterns.hpp"
#include "ops/reduce/python_program.hpp"

namespace perfrepro {

struct SnippetSetting {
  ProgramSetting program;
  /// Settings that it makes.
  StringMap settings = {};
  /// For the tensors that they fit, in place of uniformly random values.
  std::vector<IndexPattern> patterns = {};
};

/// A Python program that needs only torch, times the op alone, and is also a workload of ours.
/// Nothing if the op is not one of PyTorch's, or cannot be called from what was recorded.
std::optional<std::string> write_snippet(const ProfiledOp& op, const SnippetSetting& setting);

/// The same for a call that a replay has made, and that is therefore known to be whole.
std::string write_call_as_snippet(const ProfiledOp& op, const SnippetSetting& setting);

}  // namespace perfrepro
