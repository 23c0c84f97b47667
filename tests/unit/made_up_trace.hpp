#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "ops/trace/trace.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {

/// Writes a trace as PyTorch's profiler does, with a clock that each event moves on.
class MadeUpTrace {
 public:
  /// An op of `microseconds`, plus those of whatever `inside` adds. `details` is JSON members.
  MadeUpTrace& op(const std::string& name, const std::string& details, double microseconds,
                  const std::function<void()>& inside = {}, const char* category = "cpu_op") {
    const double start = now_;
    now_ += microseconds / 2;
    if (inside) inside();
    now_ += microseconds / 2;
    return add(category, name, start, now_ - start, details);
  }

  MadeUpTrace& call(const std::string& case_name, const std::function<void()>& inside) {
    return op(
        kCallMarker + case_name, "", 2,
        [&] {
          inside();
          now_ = std::max(now_, gpu_free_at_);
        },
        "user_annotation");
  }

  /// The launch takes 2 us, and the kernel starts once that is over and the GPU is free.
  MadeUpTrace& kernel(const std::string& name, double microseconds) {
    const std::string link = fmt::format(R"("correlation": {})", ++correlation_);
    op("cudaLaunchKernel", link, 2, {}, "cuda_runtime");
    const double start = std::max(now_, gpu_free_at_);
    gpu_free_at_ = start + microseconds;
    return add("kernel", name, start, microseconds, link);
  }

  MadeUpTrace& synchronize() {
    return op("cudaStreamSynchronize", "", std::max(gpu_free_at_ - now_, 0.0) + 1, {},
              "cuda_runtime");
  }

  [[nodiscard]] std::string text() const {
    return R"({"host_name": "secret-host", "traceEvents": [)" + join(events_, ",\n") + "]}";
  }

  [[nodiscard]] Trace read() const {
    const TemporaryFolder scratch;
    write_file_atomically(scratch.path() / "trace.json", text());
    return read_trace(scratch.path() / "trace.json");
  }

 private:
  MadeUpTrace& add(const char* category, const std::string& name, double start, double duration,
                   const std::string& details) {
    events_.push_back(fmt::format(
        R"({{"ph": "X", "cat": "{}", "name": "{}", "pid": 1, "tid": 1, "ts": {}, "dur": {}, "args": {{{}}}}})",
        category, name, start, duration, details));
    return *this;
  }

  Strings events_;
  double now_ = 7e12;
  double gpu_free_at_ = 0;
  int correlation_ = 0;
};

/// The details that the profiler writes, from "float [8,4]", "Scalar 1", "ScalarList [1, 1]" or "".
inline std::string profiled(const Strings& arguments, int sequence = -1) {
  Json details = {{"Input Dims", Json::array()},
                  {"Input type", Json::array()},
                  {"Concrete Inputs", Json::array()}};
  for (const auto& argument : arguments) {
    const std::string type =
        argument.substr(0, argument.find(starts_with(argument, "Scalar ") ? " " : " ["));
    const std::string rest = trim(argument.substr(type.size()));
    const bool is_tensor = !type.empty() && !starts_with(type, "Scalar");
    details["Input type"].push_back(type);
    details["Input Dims"].push_back(Json::parse(is_tensor ? rest : "[]"));
    details["Concrete Inputs"].push_back(is_tensor ? "" : rest);
  }
  if (sequence >= 0) details["Sequence number"] = sequence;
  const std::string text = details.dump();
  return text.substr(1, text.size() - 2);
}

}  // namespace perfrepro
