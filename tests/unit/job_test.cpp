#include <random>

#include "judge/compare_rule.hpp"
#include "judge/job/samples.hpp"
#include "judge/job/schedule.hpp"
#include "report/summary.hpp"
#include "tests/unit/made_up_program.hpp"

namespace perfrepro {
namespace {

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

TEST(Job, HasStepsOfWhichValidationIsNoPart) {
  MadeUpProgram::Epochs epochs{1, 200};
  epochs.validates_every = 7;
  MadeUpProgram program;
  program.train(epochs);
  const Sample step = step_sample(program.series(), program.timeline());
  EXPECT_NEAR(step.means.at(Metric::wall), 12, 1e-6);
  EXPECT_NEAR(step.longest_ms.value(), 12, 1e-6);
}

TEST(Job, AddsUpWhateverItsSpansAre) {
  std::mt19937 random(3);  // NOLINT(cert-msc*): the same on every run
  const std::array kinds = {"optimizer", "call", "backward", "save", "compile", "train",
                            "eval",      "pass", "batch",    "loop", "limit"};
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

/// Projected from a run with these epochs, over the time of the whole job.
double projected_over_true(MadeUpProgram::Epochs epochs, int cut_at, int stop_at) {
  const double whole = MadeUpProgram().train(epochs).now();
  epochs.cut_at = cut_at;
  epochs.stop_at = stop_at;
  const StepSeries series = MadeUpProgram().train(epochs).series();
  return time_of_job(series, shape_of(series, stop_at == 0), stop_at == 0).total() / whole;
}

TEST(Job, EndsAtTheBreakThatCountsItsSteps) {
  MadeUpProgram::Epochs epochs{1000, 200};
  epochs.most_steps = 3000;
  EXPECT_NEAR(projected_over_true(epochs, 0, 500), 1, 0.02);
  EXPECT_NEAR(projected_over_true(epochs, 30, 100), 1, 0.02);
  EXPECT_NEAR(projected_over_true(epochs, 30, 0), 1, 0.02) << "100 short epochs stand for 15";
}

TEST(Job, HasEpochsThatEndAtTheBreakThatCountsItsBatches) {
  MadeUpProgram::Epochs epochs{10, 100000};
  epochs.most_batches = 500;
  epochs.validation = 0;
  EXPECT_NEAR(projected_over_true(epochs, 0, 100), 1, 0.02);
  epochs.stop_at = 100;
  EXPECT_TRUE(passes_in(MadeUpProgram().train(epochs).timeline()).at(0).is_limited);
}

TEST(Job, ValidatesByItsStepsAsOftenInEpochsThatWereCutShort) {
  MadeUpProgram::Epochs epochs{20, 1000};
  epochs.validates_every = 43;
  EXPECT_NEAR(projected_over_true(epochs, 100, 350), 1, 0.1);
  EXPECT_NEAR(projected_over_true(epochs, 100, 0), 1, 0.05);
}

TEST(Job, HasStepsThatShowGrowthAndLeaks) {
  MadeUpProgram program;
  for (int step = 0; step < 120; ++step) {
    program.span("optimizer", 1e-3 * step, 0, 0, "SGD#0");
    program.span("usage", 0, 500 + 2 * step);
  }
  const Sample sample = step_sample(program.series(), program.timeline());
  EXPECT_NEAR(sample.time_growth.value(), 109.5 / 69.5, 1e-6);
  EXPECT_NEAR(sample.memory_growth_mib.value(), 2, 1e-6);
}

TEST(Job, HasTheProcessorTimeOfAllItsPhases) {
  MadeUpProgram program;
  for (int step = 1; step <= 100; ++step) {
    if (step % 10 == 1 && step > 1) program.span("save", 1);
    program.span("optimizer", 0.1, 0, 0, "SGD#0");
    program.span("usage", 0, 500, 2 * program.now());
  }
  const StepSeries series = program.series();
  const Sample step = step_sample(series, program.timeline());
  const Sample job = job_sample(series, program.timeline(), {1000}, /*has_ended=*/false, step);
  EXPECT_NEAR(job.figures.at(Metric::wall), 200e3, 2e3);
  EXPECT_NEAR(job.figures.at(Metric::device), 400e3, 4e3);
}

TEST(Job, CountsAOneOffOnce) {
  const auto stalls = [](int step) { return step == 70 ? 5 : 0.01; };
  const double whole = MadeUpProgram().train({100, 20, 0, 0, 0.5, stalls}).now();
  EXPECT_NEAR(MadeUpProgram().train({100, 20, 0, 90, 0.5, stalls}).projected().total(), whole,
              0.01 * whole);
}

TEST(Job, HoldsNoneOfTheOtherSidesTurns) {
  MadeUpProgram program;
  for (int step = 0; step < 5; ++step) {
    program.span("call", 0.25, 4, 8, "Net#0");
    program.span("optimizer", 0.25, 0, 0, "SGD#0");
    program.span("pause", step);
  }
  const Timeline timeline = program.timeline();
  ASSERT_EQ(timeline.size(), 10U);
  for (std::size_t index = 0; index < timeline.size(); ++index) {
    EXPECT_DOUBLE_EQ(timeline[index].start, 0.25 * static_cast<double>(index));
    EXPECT_DOUBLE_EQ(timeline[index].seconds(), 0.25);
  }
}

TEST(Job, WithNoOptimizerHasBackwardPassesForSteps) {
  MadeUpProgram program;
  for (int epoch = 0; epoch < 3; ++epoch) {
    program.span("train", 0);
    for (int step = 0; step < 40; ++step) {
      program.span("call", 0.01, 4, 8, "Net#0");
      if (step < 20) program.span("backward", 0.02);
      if (step == 19) program.span("eval", 0);
    }
  }
  EXPECT_NEAR(step_sample(program.series(), program.timeline()).means.at(Metric::wall), 30, 1e-6);
  EXPECT_NEAR(time_seen(program.series())[JobPhase::validation], 0.6, 1e-6);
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

TEST(Job, HasAPromptThatAnotherModuleReads) {
  MadeUpProgram program;
  for (int request = 0; request < 6; ++request) {
    program.span("call", 0.5, 1, 512, "Encoder#0");
    for (int token = 0; token < 100; ++token) {
      program.span("call", 0.001, 1, 32000, "Sampler#0");
      program.span("call", 0.01, 1, 1, "Decoder#0");
    }
  }
  EXPECT_NEAR(program.projected()[JobPhase::prompt], 0.5, 1e-6);
  EXPECT_NEAR(program.projected()[JobPhase::steps], 1.1, 1e-6);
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
  const auto rank = [](double forward, bool has_closure = false) {
    MadeUpProgram program;
    for (int step = 0; step < 5; ++step) {
      program.span("call", forward);
      program.span("backward", 0.05 - forward);
      program.idle(has_closure ? -0.05 : 0);
      program.span("optimizer", has_closure ? 0.051 : 0, 0, 0, "SGD#0");
    }
    return program.timeline();
  };
  const Timeline quick = rank(0.01);
  const Timeline slow = rank(0.04);
  const Marker marker{Span::Kind::optimizer, "SGD#0"};
  EXPECT_THAT(slow_rank_among({{0, &quick}, {1, &slow}, {2, &quick}}, marker),
              StartsWith("rank 1 is"));
  EXPECT_EQ(slow_rank_among({{0, &quick}, {1, &quick}}, marker), "");
  const Timeline with_closure = rank(0.04, /*has_closure=*/true);
  EXPECT_THAT(slow_rank_among({{0, &quick}, {1, &with_closure}}, marker),
              HasSubstr("take 40.0 ms a step"));
}

TEST(Job, ThatIsNoSlowerStillTellsOfASlowerPrompt) {
  const auto side = [](double prompt_ms) {
    Measurement job = measured("chat/job", Numbers(6, 10000 + prompt_ms));
    job.notes.job = JobNotes{};
    for (Sample& sample : job.samples) sample.phases = {{"tokens", 10000}, {"prompt", prompt_ms}};
    return job;
  };
  Comparison comparison;
  comparison.cases = {compare_case(side(40), side(120), {Metric::wall, 0.1})};
  EXPECT_EQ(comparison.cases[0].verdict, Verdict::same);
  EXPECT_THAT(summarize(comparison), HasSubstr("before the first token, is 3.00 times slower"));
  EXPECT_EQ(compare_case(side(40), side(41), {Metric::wall, 0.1}).prompt.value().verdict,
            Verdict::same);
}

TEST(Job, IsLaunchBoundOnlyIfItsStepsAre) {
  Measurement job = measured("train/job", {5000});
  job.notes.job = JobNotes{};
  Sample& sample = job.samples.at(0);
  sample.phases = {{"start_up", 4000}, {"steps", 1000}};
  sample.launches = 10000;
  sample.figures[Metric::device] = 950;
  EXPECT_FALSE(job.launch_bound());
  sample.figures[Metric::device] = 100;
  EXPECT_TRUE(job.launch_bound());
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
