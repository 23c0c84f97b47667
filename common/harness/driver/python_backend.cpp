// The driver's side of perfrepro_worker/adapter.py. With it a Python file is sampled, watched
// and reported by the very code that does so for a repro.

#include <cmath>
#include <nlohmann/json.hpp>

#include "harness/driver/worker.hpp"
#include "model/settings_table.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/shared_library.hpp"
#include "support/statistics.hpp"

namespace perfrepro {
namespace {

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

class PythonBackend final : public detail::Backend {
 public:
  PythonBackend(const char* name, const char* recorder, PythonAdapter adapter)
      : name_(name), recorder_(recorder), adapter_(adapter) {
    Json table = Json::object();
    for (const auto& setting : kSettings)
      table[setting.key] = {setting.attribute, setting.since, setting.earlier_value};
    adapter_.ask({"know_settings", table});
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

  void run(int index, detail::Timer& timer) override {
    try {
      const Json own = adapter_.ask(Json::array({"set_up", cases().at(index)}));
      for (const auto& [key, value] : own.get<StringMap>())
        timer.note_setting(key.c_str(), value.c_str());
      PythonBody body(adapter_);
      timer.measure(body);
      adapter_.tell("require_stacks_settings");
    } catch (const detail::Skipped&) {
      adapter_.tell("tear_down");
      throw;
    }
    if (adapter_.tell("tear_down").get<bool>()) timer.note_compiles();
  }

  detail::Agreement check(int /*index*/) override {
    detail::Agreement agreement;
    agreement.unchecked_reason =
        "a Python file supplies none, so `compare` holds one stack's values to the other's";
    agreement.is_compared_across_stacks = true;
    return agreement;
  }

  void record_ops(detail::OpSink* sink, bool nested_arguments) override {
    SharedLibrary(recorder_).call<void>("perfrepro_record_ops", sink, nested_arguments);
  }

  [[nodiscard]] double gpu_memory_held() const override {
    return adapter_.tell("gpu_memory_held").get<double>();
  }
  bool reset_gpu_memory_peak() override {
    adapter_.tell("reset_gpu_memory_peak");
    return true;
  }
  [[nodiscard]] double gpu_memory_peak() const override {
    return adapter_.tell("gpu_memory_peak").get<double>();
  }

 private:
  /// The file is imported late, once the device and the stack's settings are in place.
  const Strings& cases() const {  // NOLINT(modernize-use-nodiscard)
    if (!cases_) cases_ = adapter_.tell("load").get<Strings>();
    return *cases_;
  }

  const char* name_;
  const char* recorder_;
  PythonAdapter adapter_;
  mutable std::optional<Strings> cases_;
};

}  // namespace
}  // namespace perfrepro

extern "C" __attribute__((visibility("default"))) void perfrepro_serve_python(
    const char* name, const char* recorder, const char* (*answer)(const char*), int (*call)()) {
  perfrepro::PythonBackend backend(name, recorder, {answer, call});
  perfrepro::serve(backend);
}
