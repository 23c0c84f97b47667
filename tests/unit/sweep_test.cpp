#include <nlohmann/json.hpp>

#include "measure/worker_process.hpp"
#include "model/files/sweep_json.hpp"
#include "ops/replay/filling.hpp"
#include "report/sweep_reports.hpp"
#include "report/sweep_text.hpp"
#include "tests/fake_sweep.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

double two_slowdowns(const CorpusCase& one, bool /*in_snippet*/) {
  if (starts_with(one.name, "op1_float64")) return 2;
  if (starts_with(one.name, "op2_")) return 0.5;
  return starts_with(one.name, "op0_") ? 4 : 1;
}

Strings sweep_findings(const Sweep& sweep) {
  Strings lines;
  for (const auto& finding : sweep.findings)
    lines.push_back(finding.name + " " + name_of(finding.worst.verdict) + ": " + finding.condition);
  return lines;
}

class Sweeping : public InScratchFolder {
 protected:
  fs::path replay_of(const std::string& ops, const std::string& name = "own.json") {
    return write(name,
                 R"({"format": 1, "kind": "replay", "traced_on": "cpu", "ops": [)" + ops + "]}");
  }
  std::string complaint_about(const std::string& op, const std::string& rest) {
    const auto file = replay_of(R"({"name": "a", "count": 1, "op": ")" + op + "\", " + rest + "}");
    return complaint_of([&] { read_corpus({file}); });
  }
};

TEST_F(Sweeping, GroupsSlowdownsByOpAndConditionWorstFirst) {
  FakeSweep fake(4);
  fake.corpus.at(17).op.models = {"a model"};
  const Sweep sweep = fake.run(two_slowdowns);
  EXPECT_THAT(sweep_findings(sweep),
              ElementsAre("op0 slower: 10 of 10 cases", "op1 slower: 5 of 5 cases with float64"));
  const SweepFinding& second = sweep.findings.at(1);
  EXPECT_LT(second.worst.ratio.value().low, 2.05);
  EXPECT_GT(second.worst.ratio.value().high, 1.95);
  EXPECT_THAT(second.models, ElementsAre("a model"));
  EXPECT_THAT(second.snippet.code, HasSubstr("torch.ops.aten.op1(x1)"));
  EXPECT_TRUE(second.snippet.confirmed);
  EXPECT_EQ(sweep.count(SweepVerdict::faster), 10);
  EXPECT_THAT(summarize(sweep), StartsWith("2 findings in 40 cases of 4 ops; the worst is op0"));
}

TEST_F(Sweeping, BlamesIntegersBeforeTheirFewValues) {
  FakeSweep fake(1);
  for (const auto& [index, dtype] : {std::pair(2, "int64"), std::pair(7, "uint8")}) {
    TensorForm& tensor = fake.corpus.at(index).op.arguments.at(0).tensor;
    tensor.dtype = dtype;
    tensor.filling = {Filling::Kind::integers, 1, 100, /*is_given=*/true};
  }
  const Sweep sweep = fake.run([](const CorpusCase& one, bool) {
    return one.op.arguments.at(0).tensor.filling.is_given ? 3 : 1;
  });
  EXPECT_THAT(sweep_findings(sweep), ElementsAre("op0 slower: 2 of 2 cases with an integer dtype"));
}

TEST_F(Sweeping, ARuinedTurnNeitherShowsAsAChangeNorHidesOne) {
  FakeSweep fake(1);
  const Sweep sweep = fake.run([&](const CorpusCase& one, bool) {
    // The first process is the first screening's, and the next two are the second's.
    const int process = fake.processes[one.name];
    if (one.name == "op0_float32_10") return process <= 2 ? 50 : 1;
    if (one.name == "op0_float32_20") return process == 2 ? 1 : 3;
    return 1;
  });
  EXPECT_EQ(sweep.cases.at(0).verdict, SweepVerdict::screened);
  EXPECT_LT(sweep.cases.at(0).ratio.value().estimate, 1.1);
  EXPECT_EQ(sweep.cases.at(1).verdict, SweepVerdict::slower);
}

TEST_F(Sweeping, AdvisesABisectionWithTheThreadsThatItHad) {
  Sweep sweep = FakeSweep(1).run(two_slowdowns);
  sweep.base.environment[Fact::threads] = "3";
  EXPECT_THAT(advise(sweep, {}, "out"),
              HasSubstr("bisect out/findings/op0-snippet.py current current --threads 3\n"));
}

TEST_F(Sweeping, ASlowdownThatItsSnippetLacksIsNoFinding) {
  const Sweep sweep =
      FakeSweep(1).run([](const auto&, bool in_snippet) { return in_snippet ? 1 : 3; });
  EXPECT_THAT(sweep.findings, IsEmpty());
  EXPECT_THAT(summarize(sweep), EndsWith("1 stayed in doubt"));
}

TEST_F(Sweeping, ACrashOrAHangCostsOneCaseAndIsAFinding) {
  bool has_failed_once = false;
  const Sweep sweep = FakeSweep(3).run([&](const CorpusCase& one, bool) {
    if (one.name == "op0_float32_20") throw WorkerEnded(Fault::Ending::hung, "no progress");
    if (one.name == "op1_float64_10") throw WorkerEnded(Fault::Ending::crashed, "signal 11");
    if (one.name == "op2_float64_10" && !std::exchange(has_failed_once, true))
      throw WorkerEnded(Fault::Ending::crashed, "signal 6");
    return 1;
  });
  EXPECT_THAT(sweep_findings(sweep),
              ElementsAre("op1 crash: 1 of 10 cases", "op0 hang: 1 of 10 cases"));
  EXPECT_EQ(sweep.count(SweepVerdict::screened), 28);
}

TEST_F(Sweeping, ARealProcessSaysWhetherItCrashedOrHung) {
  const auto ending_of = [](const Strings& words, double timeout_seconds) {
    try {
      WorkerProcess(Command{words}).next_event(timeout_seconds);
    } catch (const WorkerEnded& ended) {
      return ended.ending;
    }
    return Fault::Ending::other;
  };
  EXPECT_EQ(ending_of({"false"}, 100), Fault::Ending::crashed);
  EXPECT_EQ(ending_of({"sleep", "100"}, 0.01), Fault::Ending::hung);
}

TEST_F(Sweeping, NamesAKernelWithoutItsTemplateArguments) {
  FakeSweep fake(1);
  fake.longest_parts = {"old_kernel", "void fast::kernel<Traits<64, 8>, false>(fast::Params)"};
  EXPECT_EQ(fake.run(two_slowdowns).findings.at(0).route,
            "most of the time is in fast::kernel, and was in old_kernel");
  fake.longest_parts[0] = "void fast::kernel<Traits<32, 8>, false>(fast::Params)";
  EXPECT_THAT(fake.run(two_slowdowns).findings.at(0).route,
              EndsWith("and was in fast::kernel<Traits<32, 8>, false>"));
}

TEST_F(Sweeping, GoesOnFromItsLastWholeBatch) {
  FakeSweep fake(21);
  fake.journal = path("journal");
  const auto interrupts = [](const CorpusCase& one, bool) {
    if (one.op.op == "op20") throw Interrupted();
    return two_slowdowns(one, false);
  };
  EXPECT_THROW(fake.run(interrupts), Interrupted);
  const Sweep sweep = fake.run([](const CorpusCase& one, bool) {
    EXPECT_NE(one.op.op, "op10");
    return two_slowdowns(one, false);
  });
  EXPECT_EQ(sweep.cases_run(), 210);
  EXPECT_EQ(sweep.findings.size(), 2);
}

TEST_F(Sweeping, ShardsMergeIntoTheWholeAndAMissingOneIsNamed) {
  FakeSweep fake(3);
  const auto add_shard = [&](int number) {
    const Shard shard{number, 4};
    write_json_file(path("shards/" + file_name_of(shard)), to_json(fake.run(two_slowdowns, shard)));
  };
  for (const int number : {1, 3, 4}) add_shard(number);
  const auto merged = [&] { return merge_shards(read_shards(path("shards"))); };
  EXPECT_THAT(complaint_of(merged), EndsWith("--shard 2/4"));
  add_shard(2);
  EXPECT_EQ(sweep_findings(merged()), sweep_findings(fake.run(two_slowdowns)));
  EXPECT_EQ(merged().cases_run(), 30);
  auto shards = read_shards(path("shards"));
  shards[2].candidate.stack = "torch=9";
  EXPECT_THAT(complaint_of([&] { merge_shards(shards); }), HasSubstr("different sweeps"));
  for (const char* text : {"0/2", "3/2", "2", "1/2x", ""})
    EXPECT_THAT(complaint_of([&] { Shard::parse(text); }), HasSubstr("K/N"));
}

TEST_F(Sweeping, ItsReportsKeepTextAsTextAndSecretsOut) {
  FakeSweep fake(1);
  fake.corpus[0].op.models = {"</script>|*"};
  Sweep sweep = fake.run(two_slowdowns);
  sweep.candidate.stack = "torch=2.3.0,env.HF_TOKEN=hf_madeup";
  const std::string bug = bug_report(sweep, sweep.findings.at(0));
  const std::string page = html_report(sweep, source_folder() / "common/report/page");
  EXPECT_THAT(bug, AllOf(HasSubstr("```python\n# op0"), HasSubstr("&lt;/script&gt;\\|\\*")));
  EXPECT_THAT(page, HasSubstr("\\u003c/script>|*"));
  EXPECT_THAT(bug + page + markdown_report(sweep), Not(HasSubstr("hf_madeup")));
}

TEST_F(Sweeping, TheShippedCorpusIsBroadAndACallCountsOnce) {
  const SweepCorpus corpus = read_corpus({source_folder() / "corpus"});
  std::set<std::string> ops;
  for (const auto& one : corpus) ops.insert(one.op.op);
  EXPECT_GE(corpus.size(), 4000);
  EXPECT_GE(ops.size(), 300);
  EXPECT_THAT(complaint_of([&] { select_ops(corpus, {"conv*", "convd2"}); }), HasSubstr("conv2d"));
  const std::string op = R"({"name": "a", "op": "abs", "count": 1, "arguments": [1], "models": )";
  const SweepCorpus own =
      read_corpus({replay_of(op + R"(["x"]})"), replay_of(op + R"(["y"]})", "other.json")});
  ASSERT_EQ(own.size(), 1);
  EXPECT_THAT(own[0].op.models, ElementsAre("x", "y"));
}

TEST_F(Sweeping, FilesWithLikeNamesGiveTheirCasesDistinctNames) {
  const std::string op = R"({"name": "x", "op": "abs", "count": 1, "arguments": )";
  const SweepCorpus corpus =
      read_corpus({replay_of(op + "[1]}", "a.json"), replay_of(op + "[2]}", "a2.json"),
                   replay_of(op + "[3]}", "other/a.json")});
  EXPECT_THAT(mapped(corpus, &CorpusCase::name), ElementsAre("a/x", "a2/x", "a3/x"));
}

TEST_F(Sweeping, AReplayFileMayGiveValuesExceptWhereNothingChecksThem) {
  const auto tensor = [](const std::string& values) {
    return R"("arguments": [{"tensor": "int64", "shape": [9], "values": )" + values + "}]";
  };
  EXPECT_THAT(complaint_about("sort", tensor(R"({"integers": [5, 2]})")), HasSubstr("lower bound"));
  EXPECT_THAT(complaint_about("sort", tensor(R"({"sortd": 2})")), HasSubstr("'sorted'"));
  EXPECT_THAT(complaint_about("sort", tensor(R"({"diagonal": 2})")), HasSubstr("two dimensions"));
  EXPECT_THAT(complaint_about("embedding_backward", tensor(R"({"sorted": 2})")),
              HasSubstr("does not check its indices"));
  EXPECT_THAT(complaint_about("sort", R"("backward": true, "arguments": [])"),
              HasSubstr("requires_grad"));
  Replay replay = read_replay(replay_of(R"({"name": "a", "count": 1, "op": "sort", )" +
                                        tensor(R"({"integers": [2, 5]})") + "}"));
  write_replay(path("again.json"), replay);
  OpArguments arguments = read_replay(path("again.json")).ops.at(0).arguments;
  choose_fillings("sort", arguments);
  EXPECT_EQ(arguments.at(0).tensor.filling.high, 5);
}

}  // namespace
}  // namespace perfrepro
