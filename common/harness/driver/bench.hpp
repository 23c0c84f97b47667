#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "harness/sampling/call.hpp"
#include "machine/device.hpp"
#include "machine/gpu.hpp"
#include "model/measurement.hpp"
#include "perfrepro/detail/backend.hpp"
#include "support/clock.hpp"

namespace perfrepro {

/// A repro on its device: sets cases up, and times single calls of them.
class Bench : private detail::Timer {
 public:
  Bench(detail::Backend& backend, Device device, int threads, const StringMap& settings);

  [[nodiscard]] detail::Backend& backend() const { return backend_; }
  [[nodiscard]] Device device() const { return device_; }

  /// Sets a case up and, while its inputs live, hands its body to `use`.
  void with_case(const std::string& name, const std::function<void(detail::Body&)>& use);
  detail::Agreement check(const std::string& name);

  /// One call, from an idle device to an idle device.
  Call time(detail::Body& body);
  /// The same in two parts.
  void prepare(detail::Body& body) const;
  Call time_prepared(detail::Body& body);

  void synchronize() const;

  /// What the latest case said of itself.
  [[nodiscard]] const CaseNotes& case_notes() const { return notes_; }

 private:
  void measure(detail::Body& body) override;
  void begin_phase(const char* name) override;
  void note_setting(const char* key, const char* value) override { notes_.settings[key] = value; }
  void note_remark(const char* text) override { notes_.remark = text; }
  void note_compiles() override { notes_.compiles = true; }
  void note_compile_phase(const char* name, double ms) override {
    add_to_phase(notes_.compile_phases, name, ms);
  }
  void note_cure(const char* case_name, const char* python, const char* effect) override {
    notes_.cure = {std::string(backend_.repro_name()) + "/" + case_name, python, effect};
  }
  void note_work(const char* precision, double flops, double bytes) override {
    notes_.work = Work{flops > 0 ? ByPrecision{{precision, flops}} : ByPrecision{}, bytes, 0, 1};
  }
  void note_items(double count, const char* plural_noun) override {
    notes_.items = count;
    notes_.items_name = plural_noun;
  }

  [[nodiscard]] int index_of(const std::string& name) const;

  detail::Backend& backend_;
  Device device_;
  std::optional<GpuContext> gpu_;
  std::function<void(detail::Body&)> use_;
  CaseNotes notes_;
  Stopwatch call_clock_;
  double between_phases_ms_ = 0;
  std::vector<std::pair<std::string, double>> phase_starts_;
};

/// "<repro>/<case>" for each case on this kind of device, in the order of the source.
Strings case_names(const detail::Backend& backend, bool on_gpu);

/// Prefixes "out of memory" where that is the cause, and drops LibTorch's C++ stack trace.
std::string describe_failure(const std::exception& error);

}  // namespace perfrepro
