#pragma once

#include <set>

#include "ops/profile/index_patterns.hpp"

/// Calls that were recorded as code, and the small programs that are made of them.
namespace perfrepro {

struct CallInput {
  /// The same number is the same object, in the same state.
  int value = 0;
  /// Set if a random tensor can stand in for it.
  std::optional<TensorForm> tensor = {};
  std::optional<IndexPattern> pattern = {};
  /// The axes that take their fragment's varying length.
  std::vector<int> varying_axes = {};
};

struct RecordedCall {
  /// "torch.nn.functional.elu", "xarray.DataArray.interp".
  std::string function;
  /// Python, with `$0$` for the first input.
  std::string code;
  std::vector<CallInput> inputs = {};
  /// 0 stands for one that is no tensor.
  std::vector<int> outputs = {};
  /// The outputs that have a gradient.
  std::vector<int> differentiable = {};
  /// The same in C++, an expression for each output. Empty if it is not ATen's.
  Strings cpp = {};
  /// The items of a `with` that it ran under: torch.autocast, and for a library torch.no_grad.
  std::string context = {};
  /// A call of torch.compile, if it ran under one.
  std::string compile = {};
  /// The modules that its code names, and the packages whose code it ran.
  Strings imports = {};
  Strings packages = {};
  /// Of a call into a library.
  double ms = 0;
  /// Alike for the calls in one run of a compiled function.
  int region = 0;
  /// It returns several values.
  bool unpacks = false;
  /// Its output is its first input, changed in place.
  bool mutates = false;
  /// It only makes what the timed calls use.
  bool is_setup = false;
};

struct Fragment {
  enum class Pass { forward, both, backward };

  std::vector<RecordedCall> calls;
  Pass pass = Pass::forward;
  std::string context = {};
  std::string compile = {};
  /// Under a stack's keys.
  StringMap settings = {};
  /// The least that the varying axes take. Their tensors have the most.
  std::int64_t shortest = 0;
  std::int64_t longest = 0;
  /// How often it occurs in one call of the workload's case.
  double count = 1;

  /// Those that none of its calls makes, in the order of their first use.
  [[nodiscard]] std::vector<CallInput> inputs() const;
  /// The outputs of timed calls that no call takes. With a backward pass, those with a gradient.
  [[nodiscard]] std::vector<int> results() const;
  /// Whether each input can be made up, and something is timed.
  [[nodiscard]] bool is_whole() const;
  [[nodiscard]] bool uses_torch() const;
  [[nodiscard]] bool is_of_library() const { return !starts_with(calls.back().function, "torch."); }
  /// Alike for fragments that differ only in the numbers of their values.
  [[nodiscard]] std::string key() const;
  /// The last part of its last function's name, or "compiled".
  [[nodiscard]] std::string name() const;
  /// "pad_conv2d" for calls that are slow together, which are not the slowdown of their last.
  [[nodiscard]] std::string long_name() const;
  /// "sinh on 1024x512, with its backward pass".
  [[nodiscard]] std::string title() const;

  [[nodiscard]] Fragment without(std::size_t first, std::size_t end) const;
  /// Its lengths of axes.
  [[nodiscard]] std::set<std::int64_t> sizes() const;
  /// With one length replaced, in its tensors and in its code. Each layout stays.
  [[nodiscard]] Fragment resized(std::int64_t from, std::int64_t to) const;
};

/// The code with each `$N$` replaced by the name of the call's input.
std::string with_names(std::string code, const RecordedCall& call,
                       const std::map<int, std::string>& names);

}  // namespace perfrepro
