#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

class Frameworks : public PythonTest {
 protected:
  static std::string subject(const std::string& name) {
    return python_file("other_frameworks.py/" + name);
  }
  static std::string remark_in(const Json& judged) { return judged.value("remark", ""); }

  void run_once(const std::string& name, const std::string& stack) {
    expect(0, {"run", subject(name), "--stack", stack, "--device", "cpu", "--budget", "0.001"});
  }
  [[nodiscard]] std::string fact(const char* key) const {
    return result().at("environment").value(key, "");
  }

  /// Its two subjects differ in a variable, and have no torch.
  std::string declare_pair(const std::string& more = "") {
    fs::create_directories(path("pair"));
    fs::copy_file(python_file("other_frameworks.py"), path("pair/sizes.py"),
                  fs::copy_options::overwrite_existing);
    write("pair/CMakeLists.txt",
          "perfrepro_add_repro(pair COMPARE small sizes.py/allocate@torch=none,env.MEBIBYTES=40 "
          "large sizes.py/allocate@torch=none,env.MEBIBYTES=120 " +
              more + ")\n");
    return path("pair");
  }
};

TEST_F(Frameworks, AStackNeedsNoTorch) {
  run_once("allocate", "torch=none");
  EXPECT_EQ(fact("torch"), "");
  EXPECT_EQ(fact("threads"), "1");
  EXPECT_THAT(remark_in(case_named("other_frameworks/allocate")),
              HasSubstr("plain Python: nothing waited for its device"));
  expect(0, {"run", "--stack", "torch=none", "--name", "plain", "--figure", "(\\d+) ms", "--",
             "python", "-c", "print('7 ms')"});
  EXPECT_EQ(case_named("plain/figure").at("wall_ms"), 7);
  EXPECT_THAT(expect(77, {"run", "mm", "--stack", "torch=none"}), HasSubstr("needs LibTorch"));
  EXPECT_THAT(expect(3, {"run", subject("allocate"), "--stack", "torch=none,dtype=float16"}),
              HasSubstr("dtype is a setting of PyTorch"));
  EXPECT_THAT(expect(0, {"explain", subject("allocate"), "torch=none"}),
              AllOf(HasSubstr("accounts for"), Not(HasSubstr("the ops' shares"))));
}

TEST_F(Frameworks, AnEnvironmentWithoutTorchIsAStack) {
  run_command({{"python3", "-m", "venv", "--without-pip", path("plain")}});
  const std::string printed =
      expect(1, {"compare", subject("allocate"), path("plain"),
                 path("plain").string() + ",env.MEBIBYTES=90", "--metric", "memory"});
  EXPECT_THAT(printed, AllOf(HasSubstr(": Python 3."), HasSubstr(" explain ")));
}

TEST_F(Frameworks, ArraysOfAnUnknownOneAreSaidToBeUnwaited) {
  run_once("foreign", "current");
  EXPECT_THAT(remark_in(case_named("other_frameworks/foreign")),
              HasSubstr("other_frameworks is not a known framework"));
  run_once("allocate", "current");
  EXPECT_EQ(remark_in(case_named("other_frameworks/allocate")), "");
}

TEST_F(Frameworks, JaxIsWaitedFor) {
  run_once("jax", "jax-0.10");
  EXPECT_EQ(fact("jax"), "0.10.2");
  EXPECT_EQ(fact("jax_backend"), "cpu");
  EXPECT_EQ(remark_in(case_named("other_frameworks/jax")), "");
}

TEST_F(Frameworks, LongTensorFlowIsWaitedFor) {
  run_once("tensorflow", "tensorflow-2.22");
  EXPECT_EQ(fact("tensorflow"), "2.22.1");
}

TEST_F(Frameworks, LongXlaRunsEachCallsGraph) {
  run_once("xla", "xla-2.9");
  EXPECT_EQ(fact("xla_device"), "CPU");
  run_once("xla_dropped", "xla-2.9");
  EXPECT_THAT(remark_in(case_named("other_frameworks/xla_dropped")), HasSubstr("ran nothing"));
}

TEST_F(Frameworks, ADeclaredComparisonIsHeldToItsRatio) {
  const std::string pair = declare_pair();
  expect(0, {"record", pair + "/large", "--relative-to", "pair/small", "--metric", "memory",
             "--processes", "3", "--tolerance", "20"});
  expect(0, {"run", pair, "--metric", "memory"});
  EXPECT_NEAR(case_named("pair/large").value("memory_mib", 0.0), 120, 2);
  EXPECT_THAT(outcome("pair/large"), StartsWith("pass"));
  EXPECT_THAT(remark_in(case_named("pair/large")), StartsWith("ran with Python 3."));
  write("pair/CMakeLists.txt", replace_all(read_file(path("pair/CMakeLists.txt")), "120", "200"));
  expect(1, {"run", pair, "--metric", "memory"});
  EXPECT_THAT(outcome("pair/large"), StartsWith("regressed"));
  EXPECT_THAT(processes_left(), IsEmpty());
}

TEST_F(Frameworks, TwoDeclaredSubjectsAreComparedOnTheirOwnStacks) {
  const std::string pair = declare_pair();
  expect(1, {"compare", pair + "/small", pair + "/large", "--metric", "memory"});
  EXPECT_EQ(result().at("candidate").at("stack"), "torch=none,env.MEBIBYTES=120");
  EXPECT_THAT(expect(2, {"compare", pair + "/small@torch=2.3", pair + "/large"}),
              HasSubstr("takes no stack"));
  expect(0, {"compare", pair, "torch=none", "torch=none", "--metric", "memory"});
  EXPECT_THAT(outcome("pair/large"), StartsWith("same"));
}

TEST_F(Frameworks, ASubjectThatFailsCostsOnlyItsCase) {
  expect(3, {"run", declare_pair("broken sizes.py/allocate@torch=none,env.MEBIBYTES=many cpp "
                                 "mm/square@torch=none last sizes.py/allocate@torch=none")});
  EXPECT_THAT(outcome("pair/broken"), HasSubstr("raised ValueError"));
  EXPECT_THAT(outcome("pair/cpp"), StartsWith("skipped: needs LibTorch"));
  EXPECT_THAT(outcome("pair/last"), StartsWith("unchecked"));
  EXPECT_THAT(expect(2, {"run", declare_pair("third")}), HasSubstr("not 'third' alone"));
  EXPECT_THAT(expect(2, {"run", declare_pair("all sizes.py@torch=none")}),
              HasSubstr("must be one case"));
  EXPECT_THAT(expect(2, {"run", declare_pair("gone gone.py")}),
              HasSubstr("the subject gone of pair"));
}

}  // namespace
}  // namespace perfrepro
