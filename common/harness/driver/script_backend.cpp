// The driver's side of perfrepro_worker/command_adapter.py. A script calls us at the end of each
// step, while the driver expects to make the calls. So the driver runs as a coroutine of the
// script's thread, and a call of the case is a switch back to the script.

#include <fmt/format.h>
#include <ucontext.h>

#include "harness/driver/connection.hpp"
#include "harness/driver/python_backend.hpp"
#include "harness/driver/worker.hpp"
#include "harness/sampling/call.hpp"
#include "support/clock.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

struct EndOfStep {
  double waited_ms = 0;
  /// It held a validation pass or the start of an epoch.
  bool is_unusual = false;
  /// The GPU's queue is still filling.
  bool is_refilling = false;
  bool has_script_ended = false;
};

struct ScriptLink {
  ucontext_t script{};
  ucontext_t driver{};
  std::vector<char> stack;
  std::string name;
  std::string recorder;
  /// Null asks for a step.
  const char* question = nullptr;
  const char* answer = nullptr;
  EndOfStep step;
};

ScriptLink& script_link() {
  static ScriptLink link;
  return link;
}

const char* resume_driver() {
  swapcontext(&script_link().script, &script_link().driver);
  return script_link().question;
}

const char* ask_script(const char* question) {
  script_link().question = question;
  swapcontext(&script_link().driver, &script_link().script);
  return script_link().answer;
}

class ScriptSteps final : public detail::Body {
 public:
  explicit ScriptSteps(detail::Timer& timer) : timer_(timer) {}
  void prepare() override {}
  void describe_first_outputs(detail::OutputSink& /*sink*/) override {}

  void call() override {
    const EndOfStep& step = script_link().step;
    for (;; timer_.restart_call()) {
      const Stopwatch clock;
      if (!step.has_script_ended) ask_script(nullptr);
      if (step.has_script_ended) throw OutOfCalls{};
      if (step.is_unusual) unusual_ms_.push_back(clock.milliseconds());
      if (step.is_unusual || (step.is_refilling && !timer_.waits_for_device())) continue;
      timer_.add_phase("waiting_for_data", step.waited_ms);
      timer_.add_phase("rest", clock.milliseconds() - step.waited_ms);
      return;
    }
  }

  [[nodiscard]] std::string remark() const {
    if (unusual_ms_.empty()) return {};
    return fmt::format(
        "steps with a validation pass or the start of an epoch took {} and were left out",
        format_milliseconds(median(unusual_ms_)));
  }

 private:
  detail::Timer& timer_;
  Numbers unusual_ms_;
};

class ScriptBackend final : public PythonBackend {
 public:
  using PythonBackend::PythonBackend;

  void run(int /*index*/, detail::Timer& timer) override {
    ScriptSteps steps(timer);
    timer.note_pipelined();
    try {
      timer.measure(steps);
    } catch (const OutOfCalls&) {
      throw CannotMeasure("it ended after too few steps to time them; --steps none times it whole");
    }
    note_compile_phases(timer);
    timer.note_remark(steps.remark().c_str());
    adapter().tell("require_stacks_settings");
  }

  detail::Agreement check(int /*index*/) override {
    detail::Agreement agreement;
    agreement.unchecked_reason = protocol::kCommandsAreUnchecked;
    agreement.is_compared_across_stacks = true;
    return agreement;
  }
};

void serve_script() {
  ScriptBackend backend(script_link().name.c_str(), script_link().recorder.c_str(),
                        {ask_script, nullptr});
  serve(backend, &backend.adapter());
}

}  // namespace
}  // namespace perfrepro

// Each returns the driver's next question, or null when it wants another step.
#pragma GCC visibility push(default)
extern "C" {

const char* perfrepro_script_start(const char* folder, const char* name, const char* recorder) {
  using namespace perfrepro;
  constexpr std::size_t kStackBytes = 2 << 20;
  connect_through(folder);
  ScriptLink& link = script_link();
  link.name = name;
  link.recorder = recorder;
  link.stack.resize(kStackBytes);
  getcontext(&link.driver);
  link.driver.uc_stack = {link.stack.data(), 0, link.stack.size()};
  makecontext(&link.driver, serve_script, 0);
  return resume_driver();
}

const char* perfrepro_script_answer(const char* answer) {
  perfrepro::script_link().answer = answer;
  return perfrepro::resume_driver();
}

const char* perfrepro_script_step(double waited_ms, int is_unusual, int is_refilling,
                                  int has_script_ended) {
  perfrepro::script_link().step = {waited_ms, is_unusual != 0, is_refilling != 0,
                                   has_script_ended != 0};
  return perfrepro::resume_driver();
}
}
#pragma GCC visibility pop
