#include <fmt/format.h>

#include <deque>
#include <nlohmann/json.hpp>

#include "support/errors.hpp"
#include "support/progress.hpp"
#include "support/withheld_values.hpp"
#include "workloads/command/plain_runs.hpp"
#include "workloads/command/profiling.hpp"

namespace perfrepro {
namespace {

/// A script makes its own tensors, long before and after anything could convert them.
constexpr std::array<const char*, 2> kKeysOfInputs = {"dtype", "channels_last"};

/// What is known of one command. A bisection meets the same stack again and again.
struct KnownCommand {
  SharedPlan plan;
  std::map<std::string, FirstRun> first_runs;
};

KnownCommand& known_command(const Declaration& declared, const CommandLaunch& launch) {
  static std::map<std::string, KnownCommand> commands;
  const CommandSpec& spec = launch.spec;
  const auto [known, is_new] =
      commands.try_emplace(declared.name + '\n' + spec.identity(declared.folder));
  if (is_new) {
    progress(
        fmt::format("`{}` will be started several times, and may be stopped early.\n{}",
                    shell_line(is_printed_text_shared() ? shared_command(spec.words) : spec.words),
                    launch.command.launcher.empty()
                        ? "What it writes reaches your real files."
                        : "What it writes is discarded, unless you add --keep-writes."));
  }
  return known->second;
}

/// Its one case, if that is known without running it.
std::string plain_case(const CommandSpec& spec) {
  return !spec.figure.empty() ? "figure" : spec.steps == "none" ? "whole" : "";
}

FirstRun first_plain_run(const CommandLaunch& launch, const protocol::Setup& setup) {
  constexpr double kSecondsToAnswer = 5;
  const CommandSpec& spec = launch.spec;
  CommandRun run(launch, setup, {/*records=*/false, /*describes=*/true});
  FirstRun first;
  first.remark = "it is timed whole";
  if (spec.figure.empty()) {
    await_end(run, spec);
  } else {
    first.samples["figure"] = figure_sample(read_figures(run, spec, 0), spec);
  }
  const Description description = run.describe(0, kSecondsToAnswer);
  first.environment = description.environment;
  first.fault = description.fault;
  return first;
}

/// Runs the command when it is asked for an event, so no two runs are ever alive at once.
class CommandWorker final : public Worker {
 public:
  CommandWorker(const CommandLaunch& launch, const std::string& stack, KnownCommand& known)
      : launch_(launch), stack_(stack), known_(known) {}

  void send(const protocol::Request& request) override {
    if (const auto* setup = std::get_if<protocol::Setup>(&request)) setup_ = *setup;
    if (const auto* job = std::get_if<protocol::TracingJob>(&request)) tracing_ = *job;
    if (const auto* job = std::get_if<protocol::TimingJob>(&request)) job_ = *job;
  }

  protocol::Event next_event(double /*timeout_seconds*/) override {
    if (tracing_) {
      profile_command(launch_, setup_, *tracing_, first_run(), known_.plan);
      return protocol::Done{};
    }
    if (!job_) return ready();
    if (events_.empty()) measure();
    protocol::Event event = std::move(events_.front());
    events_.pop_front();
    return event;
  }

  void hold() override {}
  void wait_for_exit(double /*timeout_seconds*/) override {}

 private:
  FirstRun& first_run() {
    const std::string key =
        json_line({stack_, launch_.commit, setup_.device.gpu, setup_.threads, setup_.settings});
    if (const auto found = known_.first_runs.find(key); found != known_.first_runs.end())
      return found->second;
    return known_.first_runs[key] = plain_case(launch_.spec).empty()
                                        ? watch_first_run(launch_, setup_, known_.plan)
                                        : first_plain_run(launch_, setup_);
  }

  protocol::Ready ready() try {
    const FirstRun& first = first_run();
    const std::string prefix = launch_.workload + "/";
    return {first.environment,
            {},
            first.marker ? Strings{prefix + "job", prefix + "step"} : Strings{prefix + "whole"},
            first.fault};
  } catch (const CannotMeasure& error) {
    return {{}, {}, {}, Fault{Verdict::error, error.what()}};
  }

  [[nodiscard]] ProcessSamples run_once(FirstRun& first) const {
    const Round& round = job_->round;
    const std::size_t asked = round.most_calls();
    const bool can_time_device = first.marker && first.environment.on_gpu();
    const bool needs_device_time = can_time_device && contains(round.deciding, Metric::device);
    ProcessSamples samples = std::exchange(first.samples, {});
    if (!samples.empty() && asked == 0 && !needs_device_time &&
        !contains(round.deciding, Metric::first_call))
      return samples;
    if (first.marker) {
      // Once is enough to tell whether it is bound by launches.
      const bool wants_device_time = can_time_device && !std::exchange(first.has_device_time, true);
      return watch_later_run(launch_, setup_, first, known_.plan, round,
                             needs_device_time || wants_device_time);
    }
    if (launch_.spec.figure.empty())
      return {
          {"whole", whole_sample(time_runs(launch_, setup_, asked, round.stretch), first.remark)}};
    CommandRun run(launch_, setup_, {});
    return {{"figure", figure_sample(read_figures(run, launch_.spec, asked), launch_.spec)}};
  }

  void measure() {
    FirstRun& first = first_run();
    ProcessSamples samples;
    try {
      if (!job_->round.cases.empty()) samples = run_once(first);
    } catch (const CannotMeasure& error) {
      events_ = {protocol::Ready{{}, {}, {}, Fault{Verdict::error, error.what()}},
                 protocol::Done{}};
      return;
    }
    // The job of a program with no steps is all of it.
    if (samples.count("whole") > 0) samples["job"] = samples.at("whole");
    for (const auto& name : job_->round.cases) {
      auto sampled = samples.extract(name.substr(name.rfind('/') + 1));
      events_.emplace_back(protocol::Began{name});
      if (!sampled) {
        events_.emplace_back(
            protocol::Skipped{name, first.marker ? "it is timed by its steps" : "it has no steps"});
        continue;
      }
      sampled.mapped().case_name = name;
      events_.emplace_back(std::move(sampled.mapped()));
    }
    for (const auto& name : job_->to_check) {
      const char* reason =
          "a command's right result is not known, so `compare` holds one side's losses to the "
          "other's";
      events_.emplace_back(protocol::Checked{name, {{}, 0, 0, true, reason, true}});
    }
    for (const auto& note : first.notes) events_.emplace_back(protocol::Note{note});
    events_.emplace_back(protocol::Done{});
  }

  const CommandLaunch& launch_;
  const std::string& stack_;
  KnownCommand& known_;
  protocol::Setup setup_;
  std::optional<protocol::TimingJob> job_;
  std::optional<protocol::TracingJob> tracing_;
  std::deque<protocol::Event> events_;
};

class CommandSampler final : public StackSampler {
 public:
  CommandSampler(const Stack& stack, CommandLaunch launch, KnownCommand& known)
      : StackSampler(stack), launch_(std::move(launch)), known_(known) {}

  std::unique_ptr<Worker> start() override {
    return std::make_unique<CommandWorker>(launch_, stack().spec.text, known_);
  }
  void prepare_tracing() override {}
  [[nodiscard]] bool takes_setting(const std::string& key) const override {
    return !contains(kKeysOfInputs, key);
  }

 private:
  CommandLaunch launch_;
  KnownCommand& known_;
};

void name_cases(const CommandSpec& spec, Purpose purpose, Subject& subject) {
  const std::string prefix = subject.workload + "/";
  Strings& cases = subject.cpu_cases;
  if (const std::string name = plain_case(spec); !name.empty()) {
    cases = {prefix + name};
  } else if (purpose != Purpose::listing) {
    cases = {prefix + "job", prefix + "step", prefix + "whole"};
    subject.finds_cases_by_running = true;
  } else if (spec.steps.empty() || spec.steps == "auto") {
    throw CannotRunHere(fmt::format(
        "listing runs no command; it has {0}job and {0}step if it takes steps, and else {0}whole",
        prefix));
  } else {
    cases = {prefix + "job", prefix + "step"};
  }
  subject.gpu_cases = cases;
}

std::shared_ptr<Sampler> command_sampler(const Preparation& preparation, Subject& subject) {
  for (const char* key : kKeysOfInputs) {
    if (preparation.stack.spec.value(key).empty()) continue;
    throw CannotMeasure(fmt::format(
        "the stack's key {} cannot be applied to a command: use the script's own option", key));
  }
  if (preparation.purpose != Purpose::building)
    name_cases(preparation.declared.command.value(), preparation.purpose, subject);
  if (preparation.purpose == Purpose::listing) return nullptr;
  const PythonLaunch python = launch_python(preparation);
  if (preparation.purpose == Purpose::building) return nullptr;
  CommandLaunch launch = launch_command(preparation, python);
  subject.notes = python.notes;
  KnownCommand& known = known_command(preparation.declared, launch);
  return std::make_shared<CommandSampler>(python.stack, std::move(launch), known);
}

}  // namespace

WorkloadKind command_kind() {
  return {[](const Installation&, const Declaration&) { return std::optional<Declaration>(); },
          command_sampler};
}

}  // namespace perfrepro
