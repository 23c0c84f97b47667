#pragma once

#include <string>
#include <vector>

#include "ops/trace/argument.hpp"
#include "support/fields.hpp"

namespace perfrepro {

/// The case that sums a replay's ops.
constexpr const char* kSumCase = "total";
constexpr int kReplayFormat = 1;
constexpr std::size_t kMostReplayOps = 2000;

struct ReplayOp {
  /// The case's name.
  std::string name;
  /// Without "aten::".
  std::string op;
  OpArguments arguments;
  int count = 0;
  /// Of the traced time, as a fraction.
  double share = 0;
  /// What is timed is the op's backward pass, through autograd, which every release can run.
  bool is_backward = false;
  /// Public models that make this call.
  Strings models = {};
};

struct LeftOut {
  /// One of PyTorch's ops; empty for anything else, whose name might tell of the model.
  std::string op;
  std::string reason;
  double share = 0;
};

/// A model's ops with no data. Both lists have the largest share first.
struct Replay {
  /// "cuda" if shares are of device time, "cpu" if of the time in ops.
  std::string traced_on;
  double traced_ms = 0;
  /// What the trace shows to have been set, under a stack's keys.
  StringMap settings;
  Strings notes;
  std::vector<ReplayOp> ops;
  std::vector<LeftOut> left_out;
  /// For the user's eyes alone: no file gets these names.
  Strings custom_ops = {};

  [[nodiscard]] double coverage() const;
};

/// Throws BadInput for a file that is faulty, or that asks for more than a replay may do.
Replay read_replay(const fs::path& file);

/// One op a line.
void write_replay(const fs::path& file, const Replay& replay);

void fields(Fields& io, LeftOut& part);

/// A line for each reason: "1.4% in gelu, gelu_backward: ...".
Strings describe_left_out(const Replay& replay);

}  // namespace perfrepro
