#include <nlohmann/json.hpp>
#include <random>

#include "ops/reduce/cpp_program.hpp"
#include "ops/reduce/python_program.hpp"
#include "report/reduction_files.hpp"
#include "studies/reduce/search.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

/// A chain of functions of one tensor, for each of these lengths of its first axis.
Recording chain_of(const Strings& functions, const Sizes& lengths = {1024}) {
  Recording recording{{}, /*has_backward=*/true, static_cast<double>(lengths.size())};
  int value = 0;
  for (const auto length : lengths) {
    ++value;
    for (const auto& function : functions) {
      TensorForm tensor{"float32", {length, 64}};
      tensor.requires_grad = true;
      recording.calls.push_back({"torch." + function,
                                 "torch." + function + "($0$)",
                                 {{value, tensor}},
                                 {value + 1},
                                 {value + 1},
                                 {"at::" + function + "($0$)"}});
      ++value;
    }
  }
  return recording;
}

/// Each call takes 1 ms for 1024x64 values on the base, and `lost` says how many more in all.
SearchGoal goal_where(double lost_ms, const std::function<double(const Fragment&)>& lost) {
  const auto screen = [lost](const std::vector<Fragment>& fragments, int /*rounds*/) {
    std::vector<Screened> screened;
    for (const auto& fragment : fragments) {
      const double size = elements_in(fragment.inputs().at(0).tensor.value().shape) / (1024 * 64);
      const double base = size * static_cast<double>(fragment.calls.size());
      screened.push_back({fragment, base, base + size * lost(fragment)});
    }
    return screened;
  };
  return {screen, lost_ms, 0.1};
}

bool has_code(const Fragment& fragment, const char* code) {
  return includes(python_program(fragment, {"cpu", "1"}), code);
}

TEST(Reducing, TwoSlowFunctionsAreTwoCausesAndOnlyOneKeepsItsBackwardPass) {
  const SearchGoal goal = goal_where(10, [](const Fragment& fragment) {
    return has_code(fragment, "elu(")                                    ? 2
           : has_code(fragment, "sinh(") && has_code(fragment, ".grad(") ? 6
                                                                         : 0;
  });
  const auto causes = slow_ops(chain_of({"elu", "exp", "sinh", "elu"}), goal);
  ASSERT_EQ(causes.size(), 2);
  EXPECT_DOUBLE_EQ(causes[0].share, 0.6);
  EXPECT_DOUBLE_EQ(causes[1].share, 0.4);
  EXPECT_EQ(simplified(causes[0].worst, goal, 1).fragment.title(),
            "sinh on 1024x64 with its backward pass");
  const Fragment forward = simplified(causes[1].worst, goal, 1).fragment;
  EXPECT_TRUE(has_code(forward, "return lambda: torch.elu(x1)"));
  EXPECT_FALSE(has_code(forward, "requires_grad"));
}

TEST(Reducing, KeepsTwoCallsThatAreSlowOnlyTogether) {
  const SearchGoal goal = goal_where(5, [](const Fragment& fragment) {
    return has_code(fragment, "flip(") && has_code(fragment, "sinh(y") ? 5 : 0;
  });
  const auto causes = slow_ops(chain_of({"abs", "exp", "flip", "sinh", "cos"}), goal);
  ASSERT_EQ(causes.size(), 1);
  const Fragment smallest = simplified(causes[0].worst, goal, 1).fragment;
  EXPECT_EQ(smallest.title(), "flip, sinh on 1024x64");
  EXPECT_EQ(smallest.long_name(), "flip_sinh");
  EXPECT_THAT(cpp_program(smallest, false).value_or(""),
              HasSubstr("auto y1 = at::flip(x1);\n    auto y2 = at::sinh(y1);"));
}

TEST(Reducing, ACallThatOneRoundHidesIsStillFoundByItself) {
  bool is_disturbed = true;
  const SearchGoal goal = goal_where(5, [&](const Fragment& fragment) {
    return has_code(fragment, "sinh(") && !std::exchange(is_disturbed, false) ? 5 : 0;
  });
  EXPECT_EQ(slow_ops(chain_of({"abs", "exp", "sinh"}), goal).at(0).worst.fragment.calls.size(), 1);
}

TEST(Reducing, TwoCausesThatBlameOnePairShareItsCheck) {
  Reduction reduction;
  reduction.repros = {{"slow_sinh", "sinh"}, {"slow_cosh", "cosh"}};
  EXPECT_FALSE(reduction.check_on({"old", "new"}));
  Comparison& check = reduction.repros[0].check.emplace();
  check.base.stack = "old";
  check.candidate.stack = "new";
  EXPECT_TRUE(reduction.check_on({"old", "new"}));
  EXPECT_FALSE(reduction.check_on({"old", "newer"}));
}

TEST(Reducing, CallsTogetherCountNoMoreOftenThanTheRarestOfThem) {
  const Recording recording = chain_of({"flip", "abs", "abs", "abs"});
  const Fragment last = distinct_ops(recording).at(1);
  EXPECT_EQ(last.count, 3);
  EXPECT_EQ(with_producers({last}, recording).at(0).count, 1);
}

TEST(Reducing, LeavesNothingOutThatHalfOfTheLostTimeNeeds) {
  const SearchGoal goal = goal_where(10, [](const Fragment& fragment) {
    return !has_code(fragment, "sinh(") ? 0 : has_code(fragment, ".grad(") ? 6 : 4.5;
  });
  const Screened slow = slow_ops(chain_of({"sinh"}), goal).at(0).worst;
  EXPECT_EQ(simplified(slow, goal, 0.6).lost_ms(), 6);
  EXPECT_EQ(simplified(slow, goal, 1).lost_ms(), 4.5);
}

TEST(Reducing, FindsNoCauseWhereNothingIsSlower) {
  EXPECT_THAT(slow_ops(chain_of({"abs", "exp"}), goal_where(5, [](const Fragment&) { return 0; })),
              IsEmpty());
}

TEST(Reducing, ShrinksOnlyWhileTheSlowdownHolds) {
  const SearchGoal goal = goal_where(5, [](const Fragment& fragment) {
    const Sizes shape = fragment.inputs().at(0).tensor.value().shape;
    return shape[0] >= 256 && shape[1] == 64 ? 5 : 0;
  });
  const auto causes = slow_ops(chain_of({"exp"}), goal);
  EXPECT_THAT(shrunk(causes.at(0).worst, goal).fragment.title(), StartsWith("exp on 256x64"));
}

TEST(Reducing, CallsOfManyLengthsBecomeOneWhoseLengthVaries) {
  EXPECT_EQ(distinct_ops(chain_of({"exp"}, {100, 200, 300})).size(), 3);
  const auto found = distinct_ops(chain_of({"exp"}, {130, 100, 171, 120, 199}));
  ASSERT_EQ(found.size(), 1);
  EXPECT_DOUBLE_EQ(found[0].count, 1);
  EXPECT_TRUE(has_code(found[0], "n = 100 + next(calls) * 7919 % 100"));
  EXPECT_TRUE(has_code(found[0], "forward(x1.narrow(0, 0, n).contiguous())"));
}

TEST(Reducing, IndicesStayWithinAnAxisThatIsShortened) {
  TensorForm indices{"int64", {8}};
  indices.filling = {Filling::Kind::integers, 0, 512};
  const Fragment lookup{{{"torch.embedding",
                          "f($0$, $1$)",
                          {{1, TensorForm{"float32", {1000, 4}}}, {2, indices}},
                          {3}}}};
  EXPECT_TRUE(has_code(lookup.resized(1000, 125), "torch.randint(0, 125, (8,))"));
  EXPECT_TRUE(has_code(lookup.resized(4, 2), "torch.randint(0, 512, (8,))"));
}

TEST(Reducing, ResizingKeepsADenseLayoutAndEditsOnlyWholeNumbers) {
  std::mt19937 random(5);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<std::size_t> order = {0, 1, 2, 3};
    std::shuffle(order.begin(), order.end(), random);
    const auto dense = [&](const Sizes& shape) {
      TensorForm tensor{"float32", shape, Sizes(shape.size())};
      std::int64_t extent = 1;
      for (const auto axis : order)
        tensor.strides[axis] = std::exchange(extent, extent * shape[axis]);
      return tensor;
    };
    const auto other = static_cast<std::int64_t>(2 + random() % 9);
    const Fragment before{
        {{"torch.f", "f16($0$, 16, 0.16, 160)", {{1, dense({16, other, 16, 3})}}, {2}}}};
    const RecordedCall after = before.resized(16, 4).calls[0];
    EXPECT_EQ(after.code, "f16($0$, 4, 0.16, 160)");
    EXPECT_EQ(after.inputs[0].tensor.value().strides, dense({4, other, 4, 3}).strides);
  }
}

TEST(Reducing, ItsTestsBaseIsTheGoodReleaseOrElseOnlyWhatWasChanged) {
  const auto base_for = [](const MeasuredStack& good, const MeasuredStack& bad) {
    Reduction reduction;
    Comparison& pair = reduction.comparison;
    pair.base = good;
    pair.candidate = bad;
    pair.differences = differences_between(good.environment, bad.environment, {});
    pair.cases = {
        {measured("a/step", {1}), measured("a/step", {4}), Verdict::slower, "", Interval{4, 3, 5}}};
    reduction.case_name = "a/step";
    reduction.is_offered = true;
    ReducedRepro& repro = reduction.repros.emplace_back();
    repro.packages = {"timm"};
    repro.explanation.comparison = pair;
    const std::string text = files_of(reduction).at("CMakeLists.txt");
    return split(text.substr(text.find("BASE")), '"').at(1);
  };
  const auto stack = [](const char* name, const char* torch, const char* timm, const char* onednn) {
    MeasuredStack made{name, {{{"torch", torch}, {"device", "cpu"}}, {}, {}}};
    made.environment.packages = {{"timm", timm}};
    made.environment.settings = {{"onednn.enabled", onednn}};
    return made;
  };
  EXPECT_EQ(
      base_for(stack("cpu-2.10", "2.10.0", "1.0", "on"), stack("cpu-2.14", "2.14.1", "1.0", "on")),
      "torch=2.10.0,pkg.timm=1.0");
  EXPECT_EQ(base_for(stack("./old", "2.10.0", "1.0", "on"), stack("./new", "2.10.0", "1.1", "on")),
            "pkg.timm=1.0");
  EXPECT_EQ(base_for(stack("current", "2.10.0", "1.0", "on"),
                     stack("current,onednn.enabled=off", "2.10.0", "1.0", "off")),
            "onednn.enabled=on");
}

TEST(Reducing, ItsFilesNameNoPathAndNoVariableOfTheUsers) {
  Comparison pair;
  pair.base = {"/home/ada/old,env.ACME=1", {{{"torch", "2.1.2"}, {"device", "cpu"}}, {}, {}}};
  pair.candidate = {"/home/ada/new", {{{"torch", "2.3.0"}, {"device", "cpu"}}, {}, {}}};
  pair.cases = {{measured("acme/step", {1}), measured("acme/step", {4}), Verdict::slower, "",
                 Interval{4, 3, 5}}};
  Reduction reduction;
  reduction.comparison = pair;
  reduction.case_name = "acme/step";
  reduction.repros = {{"slow_exp", "exp \"${x}\"", "import torch\n"},
                      {"slow_cos", "cos", "pass\n"}};
  for (auto& repro : reduction.repros) repro.explanation.comparison = pair;
  EXPECT_EQ(files_of(reduction), (StringMap{{"partial.py", "import torch\n"}}));
  reduction.is_offered = true;
  const StringMap files = files_of(reduction);
  EXPECT_THAT(lower_case(json_line(files)), AllOf(Not(HasSubstr("ada")), Not(HasSubstr("acme"))));
  EXPECT_THAT(files.at("CMakeLists.txt"),
              AllOf(HasSubstr("add_subdirectory(slow_cos)"), HasSubstr(R"(BASE "torch=2.1.2")"),
                    HasSubstr(R"(SUMMARY "exp \"\${x}\"")")));
  EXPECT_THAT(files.at("CMakeLists.txt"), HasSubstr(R"(set(PERFREPRO_STACKS "torch=2.3.0" CACHE)"));
  EXPECT_THAT(files.at("README.md"), AllOf(HasSubstr("```python\nimport torch"),
                                           HasSubstr("torch went from 2.1.2 to 2.3.0.")));
  EXPECT_EQ(files.at("slow_cos/repro.py"), "pass\n");
  EXPECT_THAT(files.at("CMakeLists.txt"), Not(HasSubstr("KNOWN")));
  Bisection& bisection = reduction.repros[0].bisection.emplace();
  Finding& blamed = bisection.findings.emplace_back();
  blamed.axis = "torch";
  blamed.last_good = "2.1.2";
  bisection.first_bad = blamed.first_bad = "2.3.0";
  blamed.pair = pair;
  EXPECT_THAT(summarize(reduction, "out"), HasSubstr("2.3.0 is the first slow one, after 2.1.2"));
  blamed.pair.base.stack = "torch=2.1.2,python=3.11";
  EXPECT_THAT(files_of(reduction).at("CMakeLists.txt"), HasSubstr("python=3.11"));
  reduction.repros[0].cpp = "// a case";
  EXPECT_THAT(files_of(reduction).at("CMakeLists.txt"), Not(HasSubstr("python=")));
  blamed.untested = {"2.2.0"};
  EXPECT_THAT(files_of(reduction).at("README.md"), HasSubstr("first slow one of those tested"));
  reduction.repros[1].packages = {"numpy"};
  Comparison& ends = *reduction.repros[1].explanation.comparison;
  ends.base.environment.packages = ends.candidate.environment.packages = {{"numpy", "1.26.4"}};
  ends.candidate.stack = kCurrentStack;
  EXPECT_THAT(files_of(reduction).at("slow_cos/README.md"),
              testing::ContainsRegex("compare . .*pkg.numpy=1.26.4.* .*pkg.numpy=1.26.4"));
  EXPECT_THAT(files_of(reduction).at("slow_cos/CMakeLists.txt"), Not(HasSubstr("STACKS")));
  reduction.known = "as \"agreed\"";
  EXPECT_THAT(files_of(reduction).at("slow_cos/CMakeLists.txt"),
              HasSubstr(R"(KNOWN "as \"agreed\"")"));
}

}  // namespace
}  // namespace perfrepro
