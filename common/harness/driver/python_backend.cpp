// The driver's side of perfrepro_worker/adapter.py. With it a Python file is sampled, watched
// and reported by the very code that does so for a repro.

#include "harness/driver/python_backend.hpp"

#include <cmath>

#include "harness/driver/worker.hpp"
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

class PythonFileBackend final : public PythonBackend {
 public:
  using PythonBackend::PythonBackend;

  void run(int index, detail::Timer& timer) override {
    try {
      const Json own = adapter().ask(Json::array({"set_up", cases().at(index)}));
      for (const auto& [key, value] : own.get<StringMap>())
        timer.note_setting(key.c_str(), value.c_str());
      PythonBody body(adapter());
      timer.measure(body);
      adapter().tell("require_stacks_settings");
      timer.note_remark(adapter().tell("remark").get<std::string>().c_str());
    } catch (const detail::Skipped&) {
      adapter().tell("tear_down");
      throw;
    }
    if (!adapter().tell("tear_down").get<bool>()) return;
    timer.note_compiles();
    note_compile_phases(timer);
  }

  detail::Agreement check(int /*index*/) override {
    detail::Agreement agreement;
    agreement.unchecked_reason =
        "a Python file supplies none, so `compare` holds one stack's values to the other's";
    agreement.is_compared_across_stacks = true;
    return agreement;
  }
};

}  // namespace
}  // namespace perfrepro

extern "C" __attribute__((visibility("default"))) void perfrepro_serve_python(
    const char* name, const char* recorder, const char* (*answer)(const char*), int (*call)()) {
  perfrepro::PythonFileBackend backend(name, recorder, {answer, call});
  perfrepro::serve(backend, &backend.adapter());
}
