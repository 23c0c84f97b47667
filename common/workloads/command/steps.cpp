#include "workloads/command/steps.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "measure/worker_process.hpp"
#include "support/clock.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

std::string what_a_step_is(const JsonNode& found) {
  const std::string name = found.text_of("class");
  if (found.text_of("kind") == "module") {
    return fmt::format("a step is from one call of the module {} to the next{}", name,
                       found.flag_of("optimizer_is_idle")
                           ? ", since its optimizer had not stepped yet (--steps optimizer waits)"
                           : "");
  }
  const int optimizers = found.at("optimizers").integer();
  return optimizers > 1 ? fmt::format("a step is a round of {} optimizers, which {}.step() ends",
                                      optimizers, name)
                        : fmt::format("a step is from one {}.step() to the next", name);
}

/// A launcher's port may be fixed, and then no two runs can be alive at once.
bool names_a_port(const Strings& words) {
  return std::any_of(words.begin(), words.end(), [](const auto& word) {
    const std::string option = replace_all(word, "_", "-");
    return includes(option, "master-port") || includes(option, "rdzv-endpoint") ||
           includes(option, "main-process-port");
  });
}

class StepWorker final : public Worker {
 public:
  StepWorker(const CommandLaunch& launch, const StepPlan& plan, StepWorkerStart start)
      : launch_(launch), plan_(plan), start_(std::move(start)) {}

  void send(const protocol::Request& request) override {
    if (const auto* setup = std::get_if<protocol::Setup>(&request)) {
      setup_ = *setup;
      if (!start_.starts_alone) begin();
    } else if (const auto* asked = std::get_if<protocol::TimingJob>(&request)) {
      protocol::TimingJob job = *asked;
      if (!job.round.has_large_changes)
        job.round.stretch = std::max(job.round.stretch, start_.least_stretch);
      run_->send(job);
    } else {
      run_->send(request);
    }
  }

  protocol::Event next_event(double timeout_seconds) override {
    if (!run_) begin();
    const auto line = run_->next_event(timeout_seconds);
    if (!line) explain_silence(timeout_seconds);
    protocol::Event event = protocol::parse_event(*line);
    if (const auto* failed = std::get_if<protocol::Failed>(&event)) run_->fail(failed->reason);
    if (auto* ready = std::get_if<protocol::Ready>(&event)) take_in(*ready);
    if (auto* loaded = std::get_if<protocol::Loaded>(&event)) drop_own_facts(loaded->environment);
    if (auto* done = std::get_if<protocol::Done>(&event)) done->footprint.gpu.used += gpu_bytes_;
    if (auto* sampled = std::get_if<protocol::Sampled>(&event)) {
      sampled->sample.figures[Metric::first_call] = first_step_ms_.value_or(0);
      std::string& remark = sampled->notes.remark;
      remark = plan_.remark + (remark.empty() ? "" : "; " + remark);
      sampled->notes.compiles = plan_.compiles;
    }
    return event;
  }

  void hold() override { run_->hold(); }
  void wait_for_exit(double /*timeout_seconds*/) override { run_.reset(); }
  [[nodiscard]] int parent() const override { return start_.parent; }

 private:
  void begin() {
    const fs::path& compiled = start_.compile_cache->path();
    run_.emplace(launch_, setup_, Json{{"mode", "time_steps"}, {"plan", Json::parse(plan_.json)}},
                 /*listens=*/true,
                 StringMap{{"TORCHINDUCTOR_CACHE_DIR", compiled / "inductor"},
                           {"TRITON_CACHE_DIR", compiled / "triton"}});
    // It sees only its own GPU.
    run_->send(protocol::Setup{setup_.device.is_gpu() ? Device{0} : Device{}, setup_.threads,
                               setup_.settings, setup_.profiles});
  }

  void take_in(protocol::Ready& ready) {
    const StringMap& facts = ready.environment.facts;
    first_step_ms_ = 1e3 * (std::stod(facts.at("first_step_end")) - run_->started_at());
    gpu_bytes_ = std::stod(facts.at("gpu_bytes"));
    ready.footprint.gpu.used += gpu_bytes_;
    // Other ranks would go on running in a partner's turn.
    if (std::atoi(lookup(facts, "ranks").c_str()) > 1 || names_a_port(launch_.spec.words))
      ready.footprint.host.free = 0;
    drop_own_facts(ready.environment);
  }

  [[noreturn]] void explain_silence(double timeout_seconds) const {
    if (!run_->ended()) {
      run_->fail(fmt::format("it hung: {} for {:g} s, so it was stopped; --timeout allows longer",
                             first_step_ms_ ? "too few steps came" : "no step came",
                             timeout_seconds));
    }
    if (!run_->ended()->ok())
      run_->fail_with_status(first_step_ms_ ? "among its steps" : "before its first steps");
    run_->fail(
        "it ended before its steps could be timed, though an earlier run had some: if two runs get "
        "in each other's way, use --workers 1");
  }

  const CommandLaunch& launch_;
  const StepPlan& plan_;
  StepWorkerStart start_;
  WorkerCount count_;
  protocol::Setup setup_;
  std::optional<CommandRun> run_;
  std::optional<double> first_step_ms_;
  double gpu_bytes_ = 0;
};

}  // namespace

StepPlan find_steps(const CommandLaunch& launch, const protocol::Setup& setup) {
  const CommandSpec& spec = launch.spec;
  const std::string wanted = spec.steps.empty() ? "auto" : spec.steps;
  CommandRun run(launch, setup, {{"mode", "find_steps"}, {"steps", wanted}}, /*listens=*/true);
  int steps_seen = 0;
  bool optimizer_is_idle = false;
  bool awaits_training = false;
  for (const Stopwatch waited; waited.seconds() < spec.timeout_seconds;) {
    const auto line =
        run.next_event(std::min(kSecondsBetweenNews, spec.timeout_seconds - waited.seconds()));
    if (!line && run.ended()) break;
    if (!line) {
      show_status(fmt::format("looking for its steps, {:.0f} s{}", waited.seconds(),
                              awaits_training ? "; if it only infers, say --steps module" : ""));
      continue;
    }
    const JsonNode found = JsonNode::parse(*line, "the plan of its steps");
    if (found.text_of("kind") != "none") {
      return {json_line(found.raw()), what_a_step_is(found), found.flag_of("uses_gpu"),
              found.flag_of("compiles")};
    }
    awaits_training = found.flag_of("awaits_training");
    steps_seen = std::max(steps_seen, found.at("steps_seen").integer());
    optimizer_is_idle = optimizer_is_idle || found.flag_of("optimizer_is_idle");
  }
  if (!run.ended()) {
    run.fail(fmt::format(
        "it hung, or has no steps that can be found: in {:g} s it neither ended nor went on "
        "stepping an optimizer or calling a module, so it was stopped; --timeout allows longer, "
        "and --figure measures a number that it prints",
        spec.timeout_seconds));
  }
  if (!run.ended()->ok()) {
    run.fail_with_status(steps_seen > 0 ? "after " + counted(steps_seen, "step")
                                        : "before its first step");
  }
  if (optimizer_is_idle || wanted != "auto") {
    run.fail(fmt::format(
        "it ended {}: give it arguments that let it go on, or time it whole with --steps none",
        optimizer_is_idle || steps_seen == 0 ? "before its first step"
                                             : "after only " + counted(steps_seen, "step")));
  }
  return {{},
          steps_seen > 1 ? "it is timed whole, since it has only " + counted(steps_seen, "step")
                         : "it is timed whole, since no steps were found in it"};
}

std::unique_ptr<Worker> start_step_worker(const CommandLaunch& launch, const StepPlan& plan,
                                          const StepWorkerStart& start) {
  return std::make_unique<StepWorker>(launch, plan, start);
}

}  // namespace perfrepro
