// What a Python process of a command cannot find out by itself. Each returns a JSON text, which
// lasts until the next call.

#include <nlohmann/json.hpp>

#include "harness/driver/loaded_environment.hpp"
#include "machine/gpu_activity.hpp"
#include "model/files/result_json.hpp"

namespace perfrepro {
namespace {

template <class Answer>
const char* json_answer(const Answer& answer) noexcept {
  static std::string text;
  try {
    text = json_line(answer());
  } catch (const std::exception& error) {
    text = json_line({{"failed", error.what()}});
  }
  return text.c_str();
}

}  // namespace
}  // namespace perfrepro

#pragma GCC visibility push(default)
extern "C" {

/// See perfrepro_worker/description.py. A command sees only its own GPU.
const char* perfrepro_describe(const char* question) {
  using namespace perfrepro;
  return json_answer([&] {
    const Json asked = Json::parse(question);
    return to_json(loaded_environment(asked.at("facts").get<StringMap>(),
                                      asked.at("settings").get<StringMap>(),
                                      asked.at("gpu").get<bool>() ? Device{0} : Device{}));
  });
}

/// The GPU's work since the last call. The caller has synchronised.
const char* perfrepro_take_gpu_work() {
  using namespace perfrepro;
  return json_answer([] {
    static auto* const activity = new GpuActivity;  // CUDA may be gone when statics are destroyed
    const GpuWork work = activity->take();
    return Json{{"busy_ms", work.busy_ms}, {"launches", work.launches}};
  });
}
}
#pragma GCC visibility pop
