#pragma once

#include <map>
#include <set>

#include "model/explanation.hpp"
#include "ops/trace/op_call.hpp"
#include "ops/trace/trace.hpp"

namespace perfrepro {

constexpr const char* kOutsideOps = "(outside any op)";
constexpr const char* kCompiledRegion = "compiled region";
/// The op in which Dynamo checks its guards.
constexpr const char* kGuardCheck = "TorchDynamo Cache Lookup";

/// All calls of one outermost op on one set of shapes, in one call of a case. A backward pass is
/// named after its forward op, which is alike across releases where its own name is not.
struct ProfiledOp {
  std::string name;
  std::string shapes;
  double count = 0;
  /// On a CPU, its time. On a GPU, its kernels' time and the time that the GPU waited for it.
  double ms = 0;
  /// The least and the most of that in any process.
  double least_ms = 0;
  double most_ms = 0;
  double device_ms = 0;
  double launches = 0;
  /// Times that it made the host wait for the GPU.
  double waits = 0;
  std::map<std::string, OpPart> parts = {};
  std::set<std::string> inner_ops = {};

  /// The forward call, if it is one of PyTorch's ops: its name without "aten::", and arguments.
  std::string op = {};
  std::optional<OpCall> call = {};
  bool is_backward = false;
  /// What one call with those arguments takes.
  double call_ms = 0;
  /// The host's time in Dynamo's guards, inside it.
  double guard_ms = 0;

  /// Whether its name, or that of an op inside it, holds this.
  [[nodiscard]] bool involves(std::string_view word) const;
  void add(const ProfiledOp& other);
};

struct Profile {
  bool on_gpu = false;
  /// The longest first.
  std::vector<ProfiledOp> ops;

  [[nodiscard]] double total_ms() const;
};

struct ProfileRequest {
  bool on_gpu = false;
  /// How often each traced case counts.
  std::map<std::string, double> weights;
  /// How long the GPU waits in an unprofiled call. Profiling slows the host, so the waits that a
  /// trace shows are scaled to this.
  double idle_ms = 0;
  /// For a trace that someone else recorded: all of it counts, divided by this many steps.
  std::optional<double> steps = {};
  bool ignores_shapes = false;
};

/// Takes the mean of the quicker half of each case's traced calls.
Profile profile_of(const Trace& trace, const ProfileRequest& request);

/// Each kernel as an op of its own, for a trace that does not say what launched them.
Profile profile_of_kernels(const Trace& trace, double steps);

/// Each op as the process in which it took its median time saw it.
Profile median_profile(const std::vector<Profile>& processes);

}  // namespace perfrepro
