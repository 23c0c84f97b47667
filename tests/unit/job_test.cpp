#include <fmt/format.h>

#include <random>

#include "judge/compare_rule.hpp"
#include "judge/job/samples.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

/// Writes the lines that a process would, on a clock that its spans move.
class MadeUpProgram {
 public:
  void idle(double seconds) { now_ += seconds; }
  void span(const char* kind, double seconds, double count = 0, double value = 0,
            const std::string& place = "") {
    text_ += fmt::format("{} {} {} {} {} {}\n", kind, now_, now_ + seconds, count, value, place);
    now_ += seconds;
  }

  struct Epochs {
    int count = 10;
    int batches = 20;
    /// Where each epoch is cut, and where the program is stopped.
    int cut_at = 0;
    int stop_at = 0;
    double validation = 0.5;
    std::function<double(int)> step = [](int /*number*/) { return 0.01; };
  };

  /// Two seconds of start-up, and then epochs with a validation and a checkpoint of 0.1 s.
  MadeUpProgram& train(const Epochs& epochs) {
    idle(2);
    int steps = 0;
    for (int epoch = 0; epoch < epochs.count; ++epoch) {
      span("train", 0);
      span("pass", 0, epochs.batches, epoch + 1, "data");
      for (int batch = 0; batch < (epochs.cut_at > 0 ? epochs.cut_at : epochs.batches); ++batch) {
        span("batch", 0.002, 4, epoch + 1, "data");
        span("call", epochs.step(steps), 4, 8, "Net#0");
        span("optimizer", 0, 0, 0, "SGD#0");
        span("loop", 0, epoch, epochs.count, "train.py:3");
        if (++steps == epochs.stop_at) return *this;
      }
      if (epochs.cut_at > 0) span("cut", 0, 0, epoch + 1, "data");
      span("eval", 0);
      span("call", epochs.validation, 4, 8, "Net#0");
      span("save", 0.1);
    }
    return *this;
  }

  [[nodiscard]] Timeline timeline() const {
    Timeline spans;
    EXPECT_EQ(add_spans(spans, text_ + "call 1", 0), text_.size());
    return spans;
  }
  [[nodiscard]] StepSeries series() const {
    return steps_of(timeline(), find_marker(timeline(), "auto").value(), now_);
  }
  [[nodiscard]] PhaseTimes projected() const {
    const StepSeries seen = series();
    return project(seen, seen.steps.size(), shape_of(seen, /*has_ended=*/false));
  }
  [[nodiscard]] double now() const { return now_; }

 private:
  std::string text_;
  double now_ = 0;
};

TEST(Job, IsSplitIntoPhasesThatAddUp) {
  MadeUpProgram program;
  const PhaseTimes job = time_seen(program.train({}).series());
  EXPECT_NEAR(job.total(), program.now(), 1e-9);
  for (const auto& [phase, seconds] : std::map<JobPhase, double>{{JobPhase::start_up, 2},
                                                                 {JobPhase::steps, 2},
                                                                 {JobPhase::waiting_for_data, 0.4},
                                                                 {JobPhase::validation, 5},
                                                                 {JobPhase::saving, 1}})
    EXPECT_NEAR(job[phase], seconds, 1e-6);
}

TEST(Job, AddsUpWhateverItsSpansAre) {
  std::mt19937 random(3);  // NOLINT(cert-msc*): the same on every run
  const std::array kinds = {"optimizer", "call", "backward", "save",  "compile",
                            "train",     "eval", "pass",     "batch", "loop"};
  for (int attempt = 0; attempt < 200; ++attempt) {
    MadeUpProgram program;
    for (int index = 0; index < 60; ++index) {
      const auto below = [&](int most) { return static_cast<double>(random() % most); };
      program.idle(below(3) / 10);
      program.span(kinds.at(random() % kinds.size()), below(5) / 10, below(4), below(3),
                   std::to_string(random() % 2));
    }
    if (!find_marker(program.timeline(), "auto")) continue;
    EXPECT_NEAR(time_seen(program.series()).total(), program.now(), 1e-6) << attempt;
    EXPECT_TRUE(std::isfinite(program.projected().total())) << attempt;
  }
}

TEST(Job, IsProjectedFromAFewEpochs) {
  const double whole = MadeUpProgram().train({100}).now();
  EXPECT_NEAR(MadeUpProgram().train({100, 20, 0, 50}).projected().total(), whole, 0.01 * whole);
}

TEST(Job, IsProjectedFromEpochsThatWereCutShort) {
  const double whole = MadeUpProgram().train({5, 1000}).now();
  EXPECT_NEAR(time_seen(MadeUpProgram().train({5, 1000, 30}).series()).total(), whole,
              0.01 * whole);
  EXPECT_NEAR(MadeUpProgram().train({5, 1000, 30, 70}).projected().total(), whole, 0.01 * whole);
}

TEST(Job, CountsAOneOffOnce) {
  const auto stalls = [](int step) { return step == 70 ? 5 : 0.01; };
  const double whole = MadeUpProgram().train({100, 20, 0, 0, 0.5, stalls}).now();
  EXPECT_NEAR(MadeUpProgram().train({100, 20, 0, 90, 0.5, stalls}).projected().total(), whole,
              0.01 * whole);
}

TEST(Job, IsFollowedOnlyAsFarAsItsPaceChanges) {
  const auto needed = [](double validation, int slow_from) {
    const auto step = [=](int number) { return number < slow_from ? 0.01 : 0.1; };
    const StepSeries series = MadeUpProgram().train({100, 20, 0, 0, validation, step}).series();
    return steps_needed(series, shape_of(series, /*has_ended=*/true), 12, 0.1);
  };
  EXPECT_THAT(needed(0.5, 2000), AllOf(testing::Gt(20), testing::Lt(60))) << "past a validation";
  EXPECT_THAT(needed(0, 600), AllOf(testing::Gt(1000), testing::Lt(1500)));
}

TEST(Job, WithNoEndInSightIsOneRequest) {
  MadeUpProgram program;
  for (int request = 0; request < 6; ++request) {
    program.span("call", request == 0 ? 9 : 2, 1, 512, "LM#0");
    for (int token = 0; token < 99; ++token) program.span("call", 0.01, 1, 1, "LM#0");
  }
  EXPECT_TRUE(program.series().generates);
  EXPECT_NEAR(program.projected()[JobPhase::prompt], 2, 1e-6);
  EXPECT_NEAR(program.projected().total(), 2.99, 0.02);
}

TEST(Job, GoesByTheGpuWhileTheHostIsAhead) {
  MadeUpProgram program;
  for (int step = 0; step < 11; ++step) program.span("optimizer", 0.1, 0, 0, "SGD#0");
  for (int replay = 0; replay < 200; ++replay) {
    program.span("replay", 1e-5);
    program.idle(1e-6);  // an event is queued after its span has ended
    if (replay % 32 == 0) program.span("gpu", 0, 0, 0.004 * replay);
  }
  program.idle(0.8);
  EXPECT_EQ(find_marker(program.timeline(), "auto").value().kind, Span::Kind::replay);
  EXPECT_NEAR(step_sample(program.series(), program.timeline()).means.at(Metric::wall), 4, 0.01);
}

TEST(Job, NamesTheRankThatTheOthersWaitFor) {
  const auto rank = [](double forward) {
    MadeUpProgram program;
    for (int step = 0; step < 5; ++step) {
      program.span("call", forward);
      program.span("backward", 0.05 - forward);
      program.span("optimizer", 0, 0, 0, "SGD#0");
    }
    return program.timeline();
  };
  const Timeline quick = rank(0.01);
  const Timeline slow = rank(0.04);
  const Marker marker{Span::Kind::optimizer, "SGD#0"};
  EXPECT_THAT(slow_rank_among({{0, &quick}, {1, &slow}, {2, &quick}}, marker),
              StartsWith("rank 1 is"));
  EXPECT_EQ(slow_rank_among({{0, &quick}, {1, &quick}}, marker), "");
}

TEST(Job, IsComparedForEqualWork) {
  const auto side = [](double ms, double samples) {
    Measurement measurement = measured("train/step", Numbers(6, ms));
    measurement.notes = {{}, samples, "samples", ""};
    measurement.notes.is_command = true;
    return measurement;
  };
  const ComparedCase compared = compare_case(side(8, 4), side(36, 32), {Metric::wall, 0.1});
  EXPECT_EQ(compared.verdict, Verdict::faster);
  EXPECT_NEAR(compared.ratio.value().estimate, 0.5625, 1e-9);
  EXPECT_FALSE(compare_case(side(8, 32), side(8, 33), {Metric::wall, 0.1}).is_for_equal_work);
}

}  // namespace
}  // namespace perfrepro
