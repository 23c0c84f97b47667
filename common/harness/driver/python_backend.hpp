#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "harness/driver/profiled_ops.hpp"
#include "model/settings.hpp"
#include "perfrepro/detail/backend.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/shared_library.hpp"

namespace perfrepro {

struct PythonAdapter {
  const char* (*answer)(const char* question);
  /// One call of the case that is set up. Not zero if it raised.
  int (*call)();

  /// The question is a method's name and its arguments.
  Json ask(const Json& question) const {  // NOLINT(modernize-use-nodiscard)
    const char* text = answer(json_line(question).c_str());
    if (text == nullptr) throw CannotMeasure("the Python adapter gave no answer");
    Json reply = Json::parse(text);
    if (reply.contains("skipped")) throw detail::Skipped(reply["skipped"].get<std::string>());
    if (reply.contains("failed")) throw CannotMeasure(reply["failed"].get<std::string>());
    return std::move(reply["value"]);
  }
  Json tell(const char* method) const { return ask(Json::array({method})); }  // NOLINT(*-nodiscard)
};

/// All of a Python file but setting a case up.
class PythonBackend : public detail::Backend {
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

  [[nodiscard]] const PythonAdapter& adapter() const { return adapter_; }

 protected:
  void note_compile_phases(detail::Timer& timer) const {
    for (const Json& phase : adapter_.tell("compile_phases"))
      timer.note_compile_phase(phase.at(0).get<std::string>().c_str(), phase.at(1).get<double>());
  }

  /// A file is imported late, once the device and the stack's settings are in place.
  const Strings& cases() const {  // NOLINT(modernize-use-nodiscard)
    if (!cases_) cases_ = adapter_.tell("load").get<Strings>();
    return *cases_;
  }

 private:
  const char* name_;
  const char* recorder_;
  PythonAdapter adapter_;
  /// Set while PyTorch's profiler stands in for a recorder that could not be built.
  detail::OpSink* profiler_sink_ = nullptr;
  mutable std::optional<Strings> cases_;
};

}  // namespace perfrepro
