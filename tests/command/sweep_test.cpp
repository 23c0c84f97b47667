#include "model/files/sweep_json.hpp"
#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

class SweepCommand : public PythonTest {
 protected:
  /// Its tolerance leaves time out of it.
  std::string sweep(int status, const std::string& candidate, const Strings& more) {
    Strings arguments = {"sweep",     "current", candidate,     "--device",  "cpu",
                         "--threads", "1",       "-o",          path("out"), "--no-corpus",
                         "--replay",  replay_,   "--tolerance", "1000000"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return expect(status, arguments);
  }
  [[nodiscard]] Json saved() const { return JsonNode::load(path("out/sweep.json")).raw(); }

 private:
  // In bfloat16, all of the first op's inputs round to 1.
  fs::path replay_ =
      write("own.json", R"({"format": 1, "kind": "replay", "traced_on": "cpu", "ops": [
    {"name": "near_one", "op": "log", "count": 1,
     "arguments": [{"tensor": "float32", "shape": [99], "values": {"uniform": [1.002, 1.003]}}]},
    {"name": "gradient", "op": "mul", "count": 1, "backward": true,
     "arguments": [{"tensor": "float64", "shape": [4, 4], "requires_grad": true}, 3]},
    {"name": "factor", "op": "linalg_cholesky", "count": 1,
     "arguments": [{"tensor": "float64", "shape": [4, 4], "values": {"diagonal": 16}}]},
    {"name": "absent", "op": "no_such_op", "count": 1, "arguments": []}]})");
};

TEST_F(SweepCommand, FindsADifferentResultAndMakesAReproOfIt) {
  EXPECT_THAT(sweep(1, "current,dtype=bfloat16", {}),
              AllOf(HasSubstr("1 case did not run on the base: no_such_op"),
                    HasSubstr("1 finding in 3 cases of 3 ops; the worst is log")));
  const Json finding = saved().at("findings").at(0);
  EXPECT_EQ(finding.at("verdict"), "different");
  EXPECT_EQ(finding.at("snippet").at("confirmed"), true);
  EXPECT_EQ(finding.at("snippet").at("code"), read_file(path("out/findings/log-snippet.py")));
  EXPECT_THAT(read_file(path("out/findings/log.md")), HasSubstr("gives a different result"));
  // As modules, snippets would hide the standard ones of their ops' names from each other.
  EXPECT_FALSE(fs::exists(path("out/findings/log.py")));
  expect(0, {"report", path("out"), "-o", path("again.md")});
  EXPECT_EQ(read_file(path("again.md")), read_file(path("out/report.md")));

  // As a slowdown, it also gets the base's time for a limit.
  Sweep slower = read_as<Sweep>(JsonNode::load(path("out/sweep.json")));
  slower.findings[0].worst.verdict = SweepVerdict::slower;
  slower.findings[0].snippet_base_ms = {1000, 1000, 1000};
  write_json_file(path("slower.json"), to_json(slower));
  const fs::path before = fs::current_path();
  fs::current_path(path("tmp"));
  const Strings from = {
      "new", "kept", "--from", path("slower.json"), "--thresholds", path("thresholds")};
  Strings misspelt = from;
  misspelt.insert(misspelt.end(), {"--finding", "lg"});
  EXPECT_THAT(expect(2, misspelt), HasSubstr("did you mean 'log'"));
  expect(0, from);
  expect(0, {"run", "./kept"});
  fs::current_path(before);
  EXPECT_EQ(case_named("kept/op").at("limits").at(0).at("limit"), 1400);

  sweep(0, "current", {"--only", "mul"});
  EXPECT_FALSE(fs::exists(path("out/findings/log-snippet.py")));
}

TEST_F(SweepCommand, MergesItsShards) {
  sweep(0, "current", {"--shard", "2/2"});
  EXPECT_THAT(expect(2, {"sweep", "--merge", path("out")}), HasSubstr("--shard 1/2"));
  sweep(0, "current", {"--shard", "1/2"});
  EXPECT_THAT(expect(0, {"sweep", "--merge", path("out")}), HasSubstr("no finding in 3 cases"));
  EXPECT_EQ(saved().at("ops_covered"), 3);
}

TEST_F(SweepCommand, NamesTheCauseOfBadInput) {
  EXPECT_THAT(expect(2, {"sweep", "current"}), HasSubstr("two stacks"));
  EXPECT_THAT(sweep(2, "current", {"--only", "lgo"}), HasSubstr("nearest ops are log"));
  EXPECT_THAT(sweep(3, "current", {"--only", "no_such_op"}), HasSubstr("no case ran"));
  EXPECT_THAT(sweep(3, "current,pkg.numpy=1.26.4", {}), HasSubstr("runs no Python"));
}

}  // namespace
}  // namespace perfrepro
