#pragma once

#include <map>
#include <tuple>
#include <unordered_map>

#include "ops/trace/op_call.hpp"
#include "ops/trace/trace.hpp"

namespace perfrepro {

/// An op's arguments as a replay would make them.
struct TracedCall {
  OpArguments arguments;
  /// Equal for equal calls.
  std::string key;
  /// If not empty, why it cannot be replayed.
  std::string why_not;
  /// If not empty, what was taken for an argument that the profiler does not record.
  std::string assumption = {};
};

/// Completes each op's arguments from what the trace shows around it. Each distinct call is read
/// once.
class TracedCalls {
 public:
  explicit TracedCalls(const Trace& trace);

  const TracedCall& of(std::uint32_t index);

  /// The settings that the calls so far show to differ from PyTorch's defaults.
  [[nodiscard]] const StringMap& settings() const { return settings_; }
  [[nodiscard]] bool lacked_strides() const { return lacked_strides_; }

 private:
  const std::optional<OpCall>& recorded(const HostEvent& event);
  [[nodiscard]] const std::string* first_work(std::uint32_t index) const;
  std::string dtype_of_lists(std::uint32_t index, const std::string& op);
  std::string dtype_in_use_before(std::uint32_t index);
  /// `is_guess` is about the dtype.
  TracedCall complete(std::uint32_t index, const std::string& list_dtype, bool is_guess);
  void learn_settings(std::uint32_t index);

  const Trace& trace_;
  std::unordered_map<std::uint32_t, const std::string*> work_by_launcher_;
  std::unordered_map<const std::string*, std::optional<OpCall>> recorded_;
  /// By name, details, first work, whether it has a backward pass, and the dtype of its lists.
  std::map<
      std::tuple<const std::string*, const std::string*, const std::string*, bool, std::string>,
      TracedCall>
      calls_;
  StringMap settings_;
  bool lacked_strides_ = false;
};

}  // namespace perfrepro
