#pragma once

#include <functional>
#include <string>
#include <tuple>
#include <utility>

#include "perfrepro/compat.hpp"

namespace perfrepro {

namespace detail {

using Computation = std::function<Tensors()>;
struct Trial;

inline Tensors as_tensors(at::Tensor tensor) { return {std::move(tensor)}; }
inline Tensors as_tensors(Tensors tensors) { return tensors; }
template <class... Parts>
Tensors as_tensors(const std::tuple<Parts...>& parts) {
  return std::apply([](const auto&... part) { return Tensors{part...}; }, parts);
}

template <class Function>
Computation as_computation(Function& function) {
  return [&function] { return as_tensors(function()); };
}

}  // namespace detail

/// What a case is given. The case makes its inputs through it, then calls `measure` once.
///
/// A case is set up several times in one process, so it must keep no state of its own.
class Test {
 public:
  explicit Test(detail::Trial& trial) : trial_(trial) {}

  // Inputs hold the same values on every stack, and have the run's device, dtype and layout.

  at::Tensor randn(at::IntArrayRef sizes, double deviation = 1);
  at::Tensor rand(at::IntArrayRef sizes, double low = 0, double high = 1);
  /// 64-bit integers from 0 to `high` - 1.
  at::Tensor randint(std::int64_t high, at::IntArrayRef sizes);
  /// The run's device and dtype.
  [[nodiscard]] at::TensorOptions options() const;
  [[nodiscard]] bool on_gpu() const;
  /// The batch size that PERFREPRO_BATCH_CASE gives for this device.
  [[nodiscard]] std::int64_t batch() const;

  // Settings take a stack's keys and values, and last for this case. Make them before any input.

  /// The reported setting, unless the stack chooses another.
  void prefer(const std::string& key, const std::string& value);
  /// A setting that the case is about, whatever the stack chooses.
  void require(const std::string& key, const std::string& value);

  [[noreturn]] static void skip(const std::string& reason);
  void require_gpu(const std::string& reason) const;

  /// Times `body`, which returns one or several tensors, and checks it against itself in float64.
  template <class Body>
  void measure(Body body) {
    submit(detail::as_computation(body), nullptr, "");
  }

  /// Checks against `reference` instead, which is called right after one call of `body`.
  template <class Body, class Reference>
  void measure(Body body, Reference reference) {
    submit(detail::as_computation(body), detail::as_computation(reference), "");
  }

  /// For a body that can have no reference. The reason appears in every result.
  template <class Body>
  void measure_unchecked(Body body, const std::string& reason) {
    if (reason.empty()) throw std::invalid_argument("measure_unchecked needs a reason");
    submit(detail::as_computation(body), nullptr, reason);
  }

  /// Runs before each call of the body, and is not timed.
  void before_each_call(std::function<void()> prepare);

  /// How many things one call handles, so that the result gives their rate.
  void count_items(std::int64_t count, const char* plural_noun);
  /// The FLOPs and the bytes read and written of one call, for work that is not done by ATen's ops.
  /// Without it, `record --roofline` counts them from the ops.
  void count_work(double flops, double bytes);
  /// A line for the result. It may also follow `measure`, to say what the calls showed.
  void remark(const std::string& text);

  /// Names the case of this repro that does the same work in a better way, for `explain` to try.
  /// `python` is the line that makes the change, and `effect` says how the values differ.
  void known_cure(const std::string& case_name, const char* python, const char* effect);

  /// The arguments that run this case once in a new process, with this device and these settings.
  [[nodiscard]] std::vector<std::string> command_for_another_process() const;

  /// Inside a body: synchronises, and counts the time from here towards this phase.
  void phase(const char* name);

  /// Says that the outputs from this index on are gradients through ReLU or max-pooling. Rounding
  /// tips a share of those units the other way, so their error goes with the root of the usual one.
  void expect_kinks_from(std::size_t first_gradient);

 private:
  void submit(const detail::Computation& body, const detail::Computation& reference,
              const std::string& unchecked_reason);

  detail::Trial& trial_;
};

namespace detail {

bool register_case(const char* name, void (*define)(Test&), std::int64_t gpu_batch,
                   std::int64_t cpu_batch) noexcept;

}  // namespace detail
}  // namespace perfrepro

/// A case whose batch is smaller on a CPU, where it is named `<name>_batch<cpu_batch>`.
#define PERFREPRO_BATCH_CASE(name, test, gpu_batch, cpu_batch)                                \
  static void perfrepro_case_##name(::perfrepro::Test&);                                      \
  [[maybe_unused]] static const bool perfrepro_registered_##name =                            \
      ::perfrepro::detail::register_case(#name, perfrepro_case_##name, gpu_batch, cpu_batch); \
  static void perfrepro_case_##name(::perfrepro::Test&(test))

/// Defines the case `<repro>/<name>`. The name is a key in stored thresholds: keep it.
#define PERFREPRO_CASE(name, test) PERFREPRO_BATCH_CASE(name, test, 0, 0)
