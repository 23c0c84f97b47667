#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

/// The script's pauses are sleeps, so a time has a lower bound on any machine.
constexpr double kPauseMs = 2;

class Script : public PythonTest {
 protected:
  /// Runs the command in the test's own folder, where the script may write.
  std::string expect_here(int status, const Strings& arguments) {
    Command started = command(arguments);
    started.folder = path("");
    const Completed completed = run_command(started);
    EXPECT_EQ(completed.status.text(), ExitStatus{status}.text()) << completed.log;
    EXPECT_THAT(processes_left(), IsEmpty());
    return completed.log;
  }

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

  static double waiting_ms(const Json& step) {
    EXPECT_EQ(step.at("phases").at(0).at("name"), "waiting_for_data");
    return step.at("phases").at(0).at("ms");
  }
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

TEST_F(Script, ValidationIsNoPartOfAStep) {
  EXPECT_THAT(step_of("validates").value("remark", ""),
              AllOf(HasSubstr("SGD.step()"), HasSubstr("validation pass"), HasSubstr("left out")));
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
