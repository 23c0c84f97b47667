#include <set>

#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

/// The script's pauses are sleeps, so a time has a lower bound on any machine.
constexpr double kPauseMs = 2;

class Script : public PythonTest {
 protected:
  std::string run(int status, Strings options, const Strings& words) {
    options.insert(options.begin(), {"run", "--processes", "1", "--budget", "0.001"});
    options.emplace_back("--");
    options.insert(options.end(), words.begin(), words.end());
    return expect_here(status, options);
  }

  Json step_of(const std::string& kind) {
    run(0, {}, {"python", python_file("script.py"), kind});
    return case_named("script/step");
  }

  static double phase_ms(const Json& measurement, const std::string& name) {
    for (const auto& phase : measurement.at("phases")) {
      if (phase.at("name") == name) return phase.at("ms");
    }
    return 0;
  }

  static double waiting_ms(const Json& step) { return phase_ms(step, "waiting_for_data"); }
};

TEST_F(Script, AStepHoldsAllItsAccumulatedBatches) {
  const Json step = step_of("accumulates");
  EXPECT_EQ(step.at("remark"), "a step is from one SGD.step() to the next");
  EXPECT_GT(waiting_ms(step), 4 * kPauseMs);
  EXPECT_GT(step.at("first_call_ms"), step.at("wall_ms"));
}

TEST_F(Script, AStepIsAWholeRoundOfSeveralOptimizers) {
  const Json step = step_of("alternates");
  EXPECT_EQ(step.at("remark"), "a step is a round of 2 optimizers, which SGD.step() ends");
  EXPECT_GT(waiting_ms(step), 4 * kPauseMs);
}

TEST_F(Script, ValidationIsAPhaseOfTheJob) {
  expect_here(0, {"run", "--processes", "1", "--budget", "4", "--", "python",
                  python_file("script.py"), "validates"});
  const Json job = case_named("script/job");
  EXPECT_THAT(job.value("remark", ""), HasSubstr("one cycle of 30 steps"));
  EXPECT_GT(phase_ms(job, "validation"), 20 * kPauseMs);
  EXPECT_GT(phase_ms(job, "waiting_for_data"), 30 * kPauseMs);
  EXPECT_THAT(result().value("summary", ""), HasSubstr("not seen: what follows step"));
}

class TwoScripts : public Script {
 protected:
  /// How often the steps went from one process to another that had already taken some.
  int returns_in_a_comparison(const Strings& options) {
    const fs::path log = write("cache/log", "");
    set_variable("NUMBA_CACHE_DIR", log.parent_path());
    Strings arguments = {"compare", "current", "current", "--tolerance", "900", "--calls", "1"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    arguments.insert(arguments.end(), {"--", "python", python_file("script.py"), "logs"});
    expect_here(0, arguments);
    EXPECT_TRUE(case_named("script/step").contains("ratio"));
    Strings processes = split(read_file(log), '\n');
    processes.erase(std::unique(processes.begin(), processes.end()), processes.end());
    return static_cast<int>(processes.size() - std::set(processes.begin(), processes.end()).size());
  }
};

TEST_F(TwoScripts, AreAliveTogetherUnlessTheyWriteTheUsersFiles) {
  EXPECT_GT(returns_in_a_comparison({"--budget", "0.001"}), 0);
  EXPECT_EQ(returns_in_a_comparison({"--budget", "0.001", "--keep-writes"}), 0);
}

TEST_F(TwoScripts, ThatWantOnePortAreRunOneAfterTheOther) {
  set_variable("PORT", path(""));
  returns_in_a_comparison({"--budget", "0.001"});
  EXPECT_THAT(outcome("script/step"), StartsWith("inconclusive: after 1 process a side"));
}

TEST_F(Script, AFigureThatWorsensLateIsSeenIfTheCommandEnds) {
  write("late.sh",
        "for epoch in 1 2 3 4 5 6 7 8 9 10; do sleep 0.21\n"
        "  if [ $epoch -gt 6 ]; then echo took $LATE; else echo took 1; fi\n"
        "done\n");
  expect_here(1, {"compare", "current,env.LATE=1", "current,env.LATE=10", "--figure", "took (.*)",
                  "--lower-is-better", "--", "sh", "late.sh"});
  EXPECT_EQ(case_named("late/figure").at("ratio"), 5);
}

TEST_F(Script, HasALongEpochCutShortAndProjected) {
  expect_here(0, {"run", "--processes", "1", "--budget", "20", "--", "python",
                  python_file("script.py"), "has_epochs"});
  const Json job = case_named("script/job");
  EXPECT_EQ(job.at("projected"), true);
  EXPECT_GT(job.at("wall_ms"), 2 * 100000 * kPauseMs);
  EXPECT_GT(phase_ms(job, "saving"), 0);
  EXPECT_THAT(job.at("not_seen").get<Strings>(),
              ElementsAre("the later batches of 2 shortened passes over its data"));
}

TEST_F(Script, IsWrongIfItsLossIsNotFiniteOrItDoesNoWork) {
  for (const auto& [variable, reason] :
       StringMap{{"LOSS=nan", "its losses become NaN"}, {"EPOCHS=0", "it did no work"}}) {
    expect_here(1, {"compare", "current,env.BATCHES=20", "current,env.BATCHES=20,env." + variable,
                    "--", "python", python_file("script.py"), "has_epochs"});
    EXPECT_THAT(outcome("script/job"), StartsWith("wrong: on the candidate: " + reason));
  }
}

TEST_F(Script, HasAHarnessThatPassesItsUnitTests) {
  run(0, {"--steps", "none"}, {"python", python_file("harness_test.py")});
}

TEST_F(Script, InferenceGoesByTheModuleThatTakesLongest) {
  run(0, {"--steps", "module"}, {"python", python_file("script.py"), "infers"});
  EXPECT_THAT(case_named("script/step").value("remark", ""), HasSubstr("the module Encoder"));
  EXPECT_GT(case_named("script/step").at("wall_ms"), kPauseMs);
}

TEST_F(Script, IsEndedBeforeItCanSaveAndLeavesNoProcess) {
  run(0, {"--keep-writes"}, {"python", python_file("script.py"), "saves"});
  EXPECT_FALSE(fs::exists(path("checkpoint")));
}

TEST_F(Script, IsFoundBehindAWrapperAndAsAModule) {
  fs::copy(python_file("script.py"), path("script.py"));
  write("start.sh", "python -m script grows\ntouch ended\n");
  EXPECT_THAT(run(0, {"--name", "mine", "--keep-writes"}, {"bash", "start.sh"}),
              HasSubstr("will be started several times"));
  EXPECT_THAT(case_named("mine/step").value("remark", ""), HasSubstr("SGD.step()"));
  EXPECT_FALSE(fs::exists(path("ended")));
}

TEST_F(Script, IsTimedOnItsFirstRankUnderTorchrun) {
  run(0, {}, {"torchrun", "--nproc-per-node", "2", python_file("script.py"), "is_distributed"});
  EXPECT_GT(waiting_ms(case_named("script/step")), kPauseMs);
  EXPECT_EQ(result().at("environment").at("ranks"), "2");
}

TEST_F(Script, IsComparedOnTwoStacks) {
  expect_here(1, {"compare", "current", "current,env.MIB=400", "--metric", "memory", "--", "python",
                  python_file("script.py"), "grows"});
  EXPECT_EQ(outcome("script/step"), "slower: ");
  EXPECT_EQ(result().at("workload_command").size(), 3);
}

TEST_F(Script, HasItsFigureRecordedAndHeldToThat) {
  write("rate.sh", "echo \"loss 0.5, ${RATE:-2,000} samples/s\"\n");
  const auto on = [&](int status, const char* verb, const char* stack) {
    expect_here(status, {verb, "--stack", stack, "--figure", "([0-9,]+) samples",
                         "--higher-is-better", "--", "sh", "rate.sh"});
  };
  on(0, "record", "current");
  on(0, "run", "current");
  EXPECT_EQ(outcome("rate/figure"), "pass: ");
  EXPECT_EQ(case_named("rate/figure").at("items_per_second"), 2000);
  on(1, "run", "current,env.RATE=500");
  EXPECT_THAT(outcome("rate/figure"), StartsWith("regressed"));
}

TEST_F(Script, WithNoStepsIsTimedWhole) {
  run(0, {}, {"sleep", "0.05"});
  EXPECT_GT(case_named("sleep/whole").at("wall_ms"), 50);
}

TEST_F(Script, GetsAnEmptyFolderInEachRun) {
  run(0, {}, {"mkdir", "{scratch}/out"});
  EXPECT_GT(case_named("mkdir/whole").at("calls"), 0);
}

TEST_F(Script, IsDeclaredInCMake) {
  write("mine/CMakeLists.txt",
        "perfrepro_add_repro(rate COMMAND sh -c \"true; echo 4 ms\" FIGURE \"([0-9]+) ms\")\n");
  expect_here(0, {"run", path("mine")});
  EXPECT_EQ(case_named("rate/figure").at("wall_ms"), 4);
}

TEST_F(Script, ThatFailsGetsTheCauseAndTheCure) {
  const std::string script = python_file("script.py");
  EXPECT_THAT(run(3, {}, {"no-such-program"}), HasSubstr("there is no program 'no-such-program'"));
  EXPECT_THAT(run(3, {}, {"python", script, "raises"}),
              AllOf(HasSubstr("after 2 steps"), HasSubstr("the loss is not finite")));
  EXPECT_THAT(run(3, {}, {"python", script, "quits"}),
              AllOf(HasSubstr("ended before its first step"), HasSubstr("--steps none")));
  EXPECT_THAT(run(3, {"--timeout", "1"}, {"sleep", "600"}),
              AllOf(HasSubstr("it hung"), HasSubstr("--timeout")));
  EXPECT_THAT(run(3, {"--figure", "([0-9]+) it/s"}, {"echo", "5 steps/s"}),
              AllOf(HasSubstr("matched nothing"), HasSubstr("5 steps/s\n")));
  EXPECT_THAT(run(3, {"--figure", "([0-9]+) it/s", "--timeout", "1"}, {"yes"}),
              HasSubstr("matched nothing in 1 s"));
}

}  // namespace
}  // namespace perfrepro
