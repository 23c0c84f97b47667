#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>

/// The boundary between code built for one stack and the driver, which is built once. The two may
/// differ in std::string ABI and C++ standard, so only built-in types and interfaces cross it.
namespace perfrepro::detail {

/// Thrown by a case that does not apply here, with the reason.
class Skipped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Interface {
 public:
  Interface() = default;
  Interface(const Interface&) = delete;
  Interface& operator=(const Interface&) = delete;
  virtual ~Interface() = default;
};

/// Takes values of what a call returned; see model/outputs.hpp.
class OutputSink : public Interface {
 public:
  virtual void add_tensor(const char* shape, const double* values, std::size_t count,
                          bool is_coarse, bool is_finite) = 0;
  virtual void note_random(const double* draws, std::size_t count) = 0;
};

/// The op inside which a recorder records ops that do nothing, whenever it starts.
constexpr const char* kEmptyOps = "aten::perfrepro_empty_ops";

/// Is told of each op as it runs, from any thread. `key` pairs an end with its beginning.
class OpSink : public Interface {
 public:
  /// `details` is empty, or members of a JSON object that describe the arguments.
  virtual void begin(const void* key, const char* name, bool is_annotation, std::int64_t sequence,
                     const char* details) = 0;
  virtual void end(const void* key) = 0;
};

/// The timed part of a case.
class Body : public Interface {
 public:
  /// Comes before each call, and is not timed.
  virtual void prepare() = 0;
  virtual void call() = 0;
  /// Comes right after the first call. A case that has a reference need not say anything.
  virtual void describe_first_outputs(OutputSink& sink) = 0;
};

/// Takes named texts, which it copies.
class Facts : public Interface {
 public:
  virtual void add(const char* key, const char* value) = 0;
};

/// What the driver offers a running case.
class Timer : public Interface {
 public:
  virtual void measure(Body& body) = 0;
  virtual void begin_phase(const char* name) = 0;
  /// A setting that this case changed for itself.
  virtual void note_setting(const char* key, const char* value) = 0;
  virtual void note_items(double count, const char* plural_noun) = 0;
  virtual void note_work(const char* precision, double flops, double bytes) = 0;
  virtual void note_remark(const char* text) = 0;
  virtual void note_compiles() = 0;
  virtual void note_cure(const char* case_name, const char* python, const char* effect) = 0;
  virtual void note_compile_phase(const char* name, double ms) = 0;
};

/// A case's output against its reference. The texts last until the next check.
struct Agreement {
  /// What it was compared with; empty if it could not be.
  const char* reference = "";
  /// Why there is no reference.
  const char* unchecked_reason = "";
  /// Its values are held to another stack's instead, so that lack is no cause for doubt.
  bool is_compared_across_stacks = false;
  /// A disagreement that no error figure describes, such as another shape; otherwise empty.
  const char* mismatch = "";
  double error = 0;
  double allowed_error = 0;
};

/// What a repro built for one stack offers the driver.
class Backend : public Interface {
 public:
  [[nodiscard]] virtual const char* repro_name() const = 0;
  [[nodiscard]] virtual int case_count() const = 0;
  [[nodiscard]] virtual const char* case_name(int index, bool on_gpu) const = 0;
  [[nodiscard]] virtual bool gpu_works() const = 0;

  /// `gpu` is -1 for the CPU; `threads` is 0 for LibTorch's default.
  virtual void select_device(int gpu, int threads) = 0;
  /// Throws Skipped if this release lacks the setting.
  virtual void apply_setting(const char* key, const char* value) = 0;
  virtual void describe(Facts& facts, Facts& settings) const = 0;

  /// Sets the case up afresh and hands its body to the timer.
  virtual void run(int index, Timer& timer) = 0;
  virtual Agreement check(int index) = 0;

  /// Tells `sink` of each op from now on, or with null stops. Arguments are described for the
  /// outermost ops, and with `nested_arguments` for all.
  virtual void record_ops(OpSink* sink, bool nested_arguments) = 0;

  /// The bytes that the GPU allocator has handed out; negative if this build cannot read it.
  [[nodiscard]] virtual double gpu_memory_held() const = 0;
  /// Returns false if this build cannot read the GPU allocator.
  virtual bool reset_gpu_memory_peak() = 0;
  /// The most bytes allocated since the reset, over what was allocated then.
  [[nodiscard]] virtual double gpu_memory_peak() const = 0;
};

/// A repro's whole program: Google Benchmark, GoogleTest, or a worker for the perfrepro command.
__attribute__((visibility("default"))) int drive(int argc, char** argv, Backend& backend);

}  // namespace perfrepro::detail
