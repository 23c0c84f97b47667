#include "workloads/command/outside.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "machine/host.hpp"
#include "support/clock.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"
#include "workloads/command/figure.hpp"
#include "workloads/command/whole_profile.hpp"

namespace perfrepro {
namespace {

/// Short, since a child that it left behind may hold its output open.
constexpr double kExitPollSeconds = 0.001;

/// Of a command that starts no Python.
Environment machine_alone(const protocol::Setup& setup, const std::string& commit) {
  Environment environment;
  if (!commit.empty()) environment.facts["git"] = commit;
  environment[Fact::device] = setup.device.kind();
  environment[Fact::cpu] = cpu_model();
  environment[Fact::system] = operating_system();
  environment[Fact::threads] = std::to_string(setup.threads > 0 ? setup.threads : usable_cores());
  environment.name_cpu_hardware();
  if (const auto gpu = setup.device.is_gpu() ? find_gpu(setup.device.gpu) : std::nullopt) {
    environment[Fact::gpu] = gpu->name;
    environment[Fact::hardware] = slugify(gpu->name);
  }
  return environment;
}

class OutsideWorker final : public Worker {
 public:
  OutsideWorker(const CommandLaunch& launch, const std::string& remark,
                std::optional<Environment>& loaded)
      : launch_(launch), spec_(launch.spec), remark_(remark), loaded_(loaded) {
    if (!spec_.figure.empty()) pattern_.emplace(spec_.figure);
  }

  void send(const protocol::Request& request) override {
    if (const auto* setup = std::get_if<protocol::Setup>(&request)) setup_ = *setup;
    if (const auto* job = std::get_if<protocol::TimingJob>(&request)) job_ = *job;
    if (const auto* job = std::get_if<protocol::TracingJob>(&request)) tracing_ = *job;
  }

  protocol::Event next_event(double /*timeout_seconds*/) override {
    if (tracing_) return profile();
    if (!job_) return loaded_ ? protocol::Ready{*loaded_} : describe();
    const std::string name = launch_.workload + (pattern_ ? "/figure" : "/whole");
    switch (events_++) {
      case 0:
        return protocol::Began{name};
      case 1:
        return measure(name);
      case 2:
        return protocol::Checked{name, {{}, 0, 0, true, protocol::kCommandsAreUnchecked, true}};
      default:
        return protocol::Done{};
    }
  }

  void hold() override {}
  void wait_for_exit(double /*timeout_seconds*/) override {}

 private:
  protocol::Event describe() {
    constexpr double kSecondsToAnswer = 5;
    CommandRun run(launch_, setup_, {{"mode", "describe"}}, /*listens=*/true);
    run.send(protocol::Setup{setup_.device.is_gpu() ? Device{0} : Device{}, 0, setup_.settings});
    std::optional<std::string> event;
    double next_news = kSecondsBetweenNews;
    for (const Stopwatch waited; !event;) {
      const bool is_late = waited.seconds() >= spec_.timeout_seconds;
      if (waited.seconds() >= next_news && !is_late) {
        next_news += kSecondsBetweenNews;
        show_status(fmt::format(
            "{}, {:.0f} s", pattern_ ? "--figure has matched no line yet" : "waiting for its end",
            waited.seconds()));
      }
      const auto line =
          is_late ? std::nullopt
                  : run.next_line(std::min(next_news, spec_.timeout_seconds) - waited.seconds());
      if (!line && !is_late && !run.ended()) continue;
      if (!line) {
        require_sound_end(run);
        break;
      }
      if (line->stream == Child::Stream::events) event = line->text;
      if (event || !pattern_ || pattern_->figures_in(line->text).empty()) continue;
      run.ask_to_describe();
      event = run.next_event(kSecondsToAnswer);
      break;
    }
    if (!event) return protocol::Ready{loaded_.emplace(machine_alone(setup_, launch_.commit))};
    protocol::Event answer = protocol::parse_event(*event);
    if (const auto* failed = std::get_if<protocol::Failed>(&answer)) run.fail(failed->reason);
    auto* ready = std::get_if<protocol::Ready>(&answer);
    if (ready == nullptr) return answer;
    drop_own_facts(ready->environment);
    // No footprint: only one such command runs at a time.
    return protocol::Ready{loaded_.emplace(ready->environment)};
  }

  void require_sound_end(const CommandRun& run) const {
    if (run.ended() && run.ended()->ok()) return;
    if (run.ended()) run.fail_with_status("");
    run.fail(pattern_
                 ? fmt::format("--figure '{}' matched nothing in {:g} s, so it was stopped: "
                               "make it match one of its lines, or allow longer with --timeout",
                               spec_.figure, spec_.timeout_seconds)
                 : fmt::format("it hung: it did not end in {:g} s, so it was stopped; "
                               "--timeout allows longer",
                               spec_.timeout_seconds));
  }

  [[nodiscard]] int calls_asked(const std::string& name) const {
    return job_->round.calls.count(name) > 0 ? job_->round.calls.at(name) : 0;
  }

  /// A quick command is run several times, since one run would be mostly noise.
  [[nodiscard]] Numbers time_runs(std::size_t fewest) const {
    constexpr double kLeastMs = 300;
    Numbers times;
    for (const Stopwatch all;
         times.size() < fewest || all.milliseconds() < kLeastMs * job_->round.stretch;) {
      CommandRun run(launch_, setup_, {{"mode", "plain"}}, /*listens=*/false);
      const Stopwatch clock;
      while (!run.ended() && clock.seconds() < spec_.timeout_seconds)
        run.next_line(kExitPollSeconds);
      times.push_back(clock.milliseconds());
      while (run.ended() && run.next_line(0)) {
      }
      require_sound_end(run);
    }
    return times;
  }

  /// The first of several is warm-up. It stops a command that would go on printing them.
  [[nodiscard]] Numbers read_figures(std::size_t asked) const {
    constexpr std::size_t kUsualFigures = 5;
    constexpr double kLeastSeconds = 1;
    constexpr double kPatienceSeconds = 10;
    CommandRun run(launch_, setup_, {{"mode", "plain"}}, /*listens=*/false);
    Numbers figures;
    Stopwatch since_first;
    const auto has_enough = [&] {
      const double seconds = since_first.seconds();
      return figures.size() > std::max<std::size_t>(asked, 1) && seconds > kLeastSeconds &&
             (figures.size() > kUsualFigures || seconds > kPatienceSeconds);
    };
    for (Stopwatch silent; !has_enough();) {
      const auto line = run.next_line(spec_.timeout_seconds - silent.seconds());
      if (!line) {
        if (run.ended() || figures.empty()) require_sound_end(run);
        break;
      }
      for (const double figure : pattern_->figures_in(line->text)) {
        if (figures.empty()) since_first = Stopwatch();
        figures.push_back(spec_.higher_is_better ? 1e3 / figure : figure);
        silent = Stopwatch();
      }
    }
    if (figures.empty()) {
      run.fail(
          fmt::format("--figure '{}' matched nothing before the command ended: make it match "
                      "one of its lines",
                      spec_.figure));
    }
    if (figures.size() > 1) figures.erase(figures.begin());
    return figures;
  }

  [[nodiscard]] protocol::Sampled measure(const std::string& name) const {
    const auto asked = static_cast<std::size_t>(calls_asked(name));
    const Numbers values = pattern_ ? read_figures(asked) : time_runs(asked);
    protocol::Sampled sampled{name, {}};
    Sample& sample = sampled.sample;
    sample.calls = static_cast<int>(values.size());
    sample.figures[Metric::wall] = median(values);
    sample.means[Metric::wall] = std::accumulate(values.begin(), values.end(), 0.0) / sample.calls;
    sample.longest_ms = *std::max_element(values.begin(), values.end());
    if (!pattern_) sample.figures[Metric::first_call] = values.front();
    sampled.notes.remark = remark_;
    if (spec_.higher_is_better) {
      sampled.notes.items = 1;
      sampled.notes.items_name = "units";
    }
    return sampled;
  }

  /// Its functions, from its start to its end or to one of its first figures. It has no ops.
  [[nodiscard]] protocol::Done profile() const {
    constexpr std::size_t kProfiledFigures = 4;
    if (setup_.profiles.empty()) throw CannotMeasure("only a command with steps can be traced");
    WholeProfile profile(setup_.profiles);
    CommandRun run(launch_, setup_, {{"mode", "plain"}}, /*listens=*/false);
    std::size_t figures = 0;
    for (const Stopwatch clock; figures < kProfiledFigures;) {
      const auto line = run.next_line(spec_.timeout_seconds - clock.seconds());
      if (!line && (run.ended() || figures == 0)) require_sound_end(run);
      if (!line) break;
      if (pattern_) figures += pattern_->figures_in(line->text).size();
    }
    profile.finish();
    write_file_atomically(tracing_->file, "[]");
    return {};
  }

  const CommandLaunch& launch_;
  const CommandSpec& spec_;
  const std::string& remark_;
  std::optional<Environment>& loaded_;
  std::optional<FigurePattern> pattern_;
  protocol::Setup setup_;
  std::optional<protocol::TimingJob> job_;
  std::optional<protocol::TracingJob> tracing_;
  int events_ = 0;
};

}  // namespace

std::unique_ptr<Worker> start_outside_worker(const CommandLaunch& launch, const std::string& remark,
                                             std::optional<Environment>& loaded) {
  return std::make_unique<OutsideWorker>(launch, remark, loaded);
}

}  // namespace perfrepro
