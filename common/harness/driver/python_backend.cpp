// The driver's side of perfrepro_worker/adapter.py. With it a Python file is sampled, watched
// and reported by the very code that does so for a repro.

#include "harness/driver/python_backend.hpp"

#include <cmath>
#include <optional>
#include <utility>

#include "harness/driver/worker.hpp"
#include "model/settings.hpp"
#include "support/shared_library.hpp"
#include "support/statistics.hpp"

namespace perfrepro {
namespace {

class PythonBody final : public detail::Body {
 public:
  explicit PythonBody(const PythonAdapter& adapter) : adapter_(adapter) {}
  void prepare() override {}
  void call() override {
    if (adapter_.call() != 0) adapter_.tell("failure");
  }

  void describe_first_outputs(detail::OutputSink& sink) override {
    const Json outputs = adapter_.tell("outputs");
    for (const auto& tensor : outputs.at("tensors")) {
      Numbers values;
      for (const auto& value : tensor.at("values"))
        values.push_back(value.is_null() ? NAN : value.get<double>());
      sink.add_tensor(tensor.at("shape").get<std::string>().c_str(), values.data(), values.size(),
                      tensor.at("is_coarse").get<bool>(), tensor.at("is_finite").get<bool>());
    }
    if (!outputs.contains("draws")) return;
    const auto draws = outputs.at("draws").get<Numbers>();
    sink.note_random(draws.data(), draws.size());
  }

 private:
  const PythonAdapter& adapter_;
};

/// Tells the sink of the ops that perfrepro_worker/op_profiler.py listed, nested as they ran.
void hand_over_ops(const Json& marks, detail::OpSink& sink) {
  std::vector<const Json*> open;
  for (const Json& mark : marks) {
    if (mark.is_null()) {
      sink.end(open.back());
      open.pop_back();
    } else {
      open.push_back(&mark);
      sink.begin(&mark, mark.at(0).get<std::string>().c_str(), /*is_annotation=*/false, -1,
                 mark.at(1).get<std::string>().c_str());
    }
  }
}

class PythonBackend final : public detail::Backend {
 public:
  PythonBackend(const char* name, const char* recorder, PythonAdapter adapter)
      : name_(name), recorder_(recorder), adapter_(adapter) {
    adapter_.ask({"know_settings", settings_for_python()});
  }

  [[nodiscard]] const char* repro_name() const override { return name_; }
  [[nodiscard]] int case_count() const override { return static_cast<int>(cases().size()); }
  [[nodiscard]] const char* case_name(int index, bool /*on_gpu*/) const override {
    return cases().at(index).c_str();
  }
  /// Only a program that was started by hand chooses its own device.
  [[nodiscard]] bool gpu_works() const override { return false; }

  void select_device(int gpu, int threads) override {
    adapter_.ask({"select_device", gpu, threads});
  }
  void apply_setting(const char* key, const char* value) override {
    adapter_.ask({"apply_setting", key, value});
  }

  void describe(detail::Facts& facts, detail::Facts& settings) const override {
    cases();  // what the file imports and sets is part of the environment
    const Json described = adapter_.tell("describe");
    for (const auto& [key, value] : described.at("facts").get<StringMap>())
      facts.add(key.c_str(), value.c_str());
    for (const auto& [key, value] : described.at("settings").get<StringMap>())
      settings.add(key.c_str(), value.c_str());
  }

  void record_ops(detail::OpSink* sink, bool nested_arguments) override {
    if (sink != nullptr && !fs::exists(recorder_)) {
      adapter_.tell("start_profiler");
      profiler_sink_ = sink;
    } else if (detail::OpSink* waiting = std::exchange(profiler_sink_, nullptr)) {
      hand_over_ops(adapter_.tell("stop_profiler"), *waiting);
    } else {
      SharedLibrary(recorder_).call<void>("perfrepro_record_ops", sink, nested_arguments);
    }
  }

  [[nodiscard]] double gpu_memory_held() const override {
    return adapter_.tell("gpu_memory_held").get<double>();
  }
  bool reset_gpu_memory_peak() override {
    return adapter_.tell("reset_gpu_memory_peak").get<bool>();
  }
  [[nodiscard]] double gpu_memory_peak() const override {
    return adapter_.tell("gpu_memory_peak").get<double>();
  }

  void run(int index, detail::Timer& timer) override {
    try {
      const Json own = adapter_.ask(Json::array({"set_up", cases().at(index)}));
      for (const auto& [key, value] : own.get<StringMap>())
        timer.note_setting(key.c_str(), value.c_str());
      PythonBody body(adapter_);
      timer.measure(body);
      adapter_.tell("require_stacks_settings");
      timer.note_remark(adapter_.tell("remark").get<std::string>().c_str());
    } catch (const detail::Skipped&) {
      adapter_.tell("tear_down");
      throw;
    }
    if (!adapter_.tell("tear_down").get<bool>()) return;
    timer.note_compiles();
    for (const Json& phase : adapter_.tell("compile_phases"))
      timer.note_compile_phase(phase.at(0).get<std::string>().c_str(), phase.at(1).get<double>());
  }

  detail::Agreement check(int /*index*/) override {
    detail::Agreement agreement;
    agreement.unchecked_reason =
        "a Python file supplies none, so `compare` holds one stack's values to the other's";
    agreement.is_compared_across_stacks = true;
    return agreement;
  }

 private:
  /// A file is imported late, once the device and the stack's settings are in place.
  const Strings& cases() const {  // NOLINT(modernize-use-nodiscard)
    if (!cases_) cases_ = adapter_.tell("load").get<Strings>();
    return *cases_;
  }

  const char* name_;
  const char* recorder_;
  PythonAdapter adapter_;
  /// Set while PyTorch's profiler stands in for a recorder that could not be built.
  detail::OpSink* profiler_sink_ = nullptr;
  mutable std::optional<Strings> cases_;
};

}  // namespace
}  // namespace perfrepro

extern "C" __attribute__((visibility("default"))) void perfrepro_serve_python(
    const char* name, const char* recorder, const char* (*answer)(const char*), int (*call)()) {
  const perfrepro::PythonAdapter adapter{answer, call};
  perfrepro::PythonBackend backend(name, recorder, adapter);
  perfrepro::serve(backend, &adapter);
}
