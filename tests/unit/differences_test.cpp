#include <nlohmann/json.hpp>

#include "model/files/result_json.hpp"
#include "model/protocol.hpp"
#include "report/advice.hpp"
#include "report/markdown.hpp"
#include "report/reasons.hpp"
#include "report/sharing.hpp"
#include "report/stack_labels.hpp"
#include "report/terminal.hpp"
#include "studies/compare.hpp"
#include "support/process.hpp"
#include "support/withheld_values.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

class TwoSides : public testing::Test {
 protected:
  TwoSides() {
    for (RunResult* run : {&base, &candidate}) {
      const double ms = run == &base ? 10 : 20;
      run->measured = {"current",
                       {{{"device", "cpu"}, {"torch", "2.9.0"}, {"threads", "1"}}, {}, {}}};
      run->measured.environment.packages = {{"torch", "2.9.0"}};
      run->measured.environment.imported = {"torch"};
      run->cases.push_back({measured("train/step", Numbers(8, ms))});
    }
  }

  void set_package(const std::string& name, const std::string& before, const std::string& after,
                   bool is_imported) {
    base.measured.environment.packages[name] = before;
    candidate.measured.environment.packages[name] = after;
    if (is_imported) candidate.measured.environment.imported.push_back(name);
  }

  /// As it comes back from its file.
  [[nodiscard]] Comparison comparison(const Provenance& provenance = {}) const {
    Comparison made = compare_saved(base, candidate, Metric::wall, {});
    made.side_by_side = true;
    made.provenance = provenance;
    put_into_words(made);
    return read_as<Comparison>(JsonNode::parse(json_line(to_json(made)), "saved"));
  }

  [[nodiscard]] std::string markdown(const Provenance& provenance = {}) const {
    Archive archive;
    archive.comparisons = {comparison(provenance)};
    return markdown_report(arrange(archive, Metric::wall));
  }

  RunResult base;
  RunResult candidate;
};

TEST_F(TwoSides, ShowImportedPackagesFirstAndAllInMarkdown) {
  for (int index = 10; index < 36; ++index)
    set_package("idle" + std::to_string(index), "1", "2", false);
  set_package("zarr", "2.0", "3.0", true);
  EXPECT_EQ(comparison().differences.size(), 27U);
  EXPECT_EQ(comparison().differences.at(0).key, "pkg.zarr");
  EXPECT_THAT(describe(comparison()),
              AllOf(testing::ContainsRegex("pkg.zarr +2.0 +3.0"), Not(HasSubstr("idle35")),
                    HasSubstr("26 packages not imported (idle10, ")));
  EXPECT_THAT(markdown(), HasSubstr("| pkg.idle35 (not imported) | 1 | 2 |"));
  base.measured.environment.packages.clear();
  EXPECT_THAT(comparison().differences, IsEmpty()) << "a result with no inventory tells nothing";
}

TEST_F(TwoSides, DifferInVariablesRevisionsAndCode) {
  base.measured.stack = withhold_in_stack("git=v1,env.HF_TOKEN=madeup");
  candidate.measured.stack = "git=v2,env.SLOW=1";
  base.measured.environment[Fact::code] = "aaaa";
  candidate.measured.environment[Fact::code] = "bbbb";
  Strings found;
  for (const auto& difference : comparison().differences)
    found.push_back(with_real_values(difference.text()));
  EXPECT_THAT(found, ElementsAre("code aaaa -> bbbb", "git v1 -> v2",
                                 "env.HF_TOKEN madeup -> unset", "env.SLOW unset -> 1"));
  EXPECT_THAT(markdown(), Not(HasSubstr("madeup")));
}

TEST_F(TwoSides, MayBeTwoNightlies) {
  base.measured.stack = "/srv/a";
  candidate.measured.stack = "/srv/b";
  set_package("torch", "2.9.0.dev20250801+cpu", "2.9.0.dev20250802+cpu", true);
  EXPECT_THAT(describe(comparison()), HasSubstr("/srv/b: torch 2.9.0.dev20250802 on"));
  EXPECT_THAT(markdown(), HasSubstr("torch=2.9.0.dev20250801 torch=2.9.0.dev20250802 "));
}

TEST_F(TwoSides, OnOneTorchAreReproducedByWhatDiffers) {
  base.measured.stack = "/srv/plans/a";
  candidate.measured.stack = "/srv/plans/b";
  set_package("own", "1 (editable 11111111)", "1 (editable 22222222)", true);
  EXPECT_THAT(markdown(), AllOf(HasSubstr("compare train/step BASE CANDIDATE "),
                                HasSubstr("with torch=2.9.0 that differ in pkg.own\n"),
                                HasSubstr("| torch=2.9.0 \\#1 | torch=2.9.0 \\#2 |")));
  set_package("numpy", "1.26.4", "2.3.0", true);
  set_package("idle", "1", "2", false);
  EXPECT_THAT(markdown(),
              AllOf(HasSubstr(" torch=2.9.0,pkg.numpy=1.26.4 torch=2.9.0,pkg.numpy=2.3.0 "),
                    Not(HasSubstr("plans"))));
}

TEST_F(TwoSides, OfACommandGetCommandsThatWork) {
  const Strings words = {"/srv/venv/bin/python",
                         "/srv/plans/train.py",
                         "--api-key",
                         "hunter2",
                         "--data=/srv/plans/x",
                         "--host",
                         "bigbox",
                         "--lr",
                         "0.1"};
  Provenance provenance{
      {"compare", "a", "b", "--steps=module", "--with", "timm", "--"}, "", 0, false, words};
  for (RunResult* run : {&base, &candidate}) {
    run->workload_files = {{"train", "/srv/plans/train.py#12345678"}};
    run->cases[0].measurement.notes.is_command = true;
  }
  base.measured.stack = "torch=2.8.0";
  EXPECT_THAT(advise(comparison(provenance), {}), HasSubstr("bisect")) << "on one release too";
  base.measured.environment[Fact::torch] = "3.0.0";
  EXPECT_THAT(advise(comparison(provenance), {}),
              AllOf(HasSubstr("explain torch=2.8.0 current --steps module -- " + shell_line(words)),
                    Not(HasSubstr("bisect"))))
      << "the base is the newer release";
  base.measured.environment[Fact::torch] = "2.8.0";
  EXPECT_THAT(advise(comparison(provenance), {"perfrepro", {"--threads", "1"}, {}}),
              HasSubstr("perfrepro bisect torch=2.8.0 current --steps module --threads 1 -- " +
                        shell_line(words) + "\n"));
  EXPECT_THAT(
      markdown(provenance),
      HasSubstr(
          "perfrepro compare torch=2.8.0 torch=2.9.0 --device cpu --threads 1 --with timm "
          "--steps module -- python train.py --api-key ... --data=... --host ... --lr 0.1\n"));
}

TEST_F(TwoSides, SayOnceWhatAStepIsAndWhereTheTimeWent) {
  for (auto& sample : base.cases[0].measurement.samples)
    sample.phases = {{"waiting_for_data", 1}, {"rest", 9}};
  for (auto& sample : candidate.cases[0].measurement.samples)
    sample.phases = {{"waiting_for_data", 10.6}, {"rest", 9.4}};
  base.cases[0].measurement.notes.remark = "a step is a turn";
  candidate.cases[0].measurement.notes.remark = "a step is a turn; some were left out";
  EXPECT_THAT(
      describe(comparison()),
      HasSubstr("\n\ntrain/step: a step is a turn\n"
                "train/step: on the candidate, some were left out\n"
                "train/step: 96% of the difference is in waiting for data: 1.00 ms -> 10.6 ms\n"));
}

TEST(Headlines, NeedNeitherTorchNorPython) {
  Environment loaded{{{"cpu", "Box"}, {"threads", "2"}}, {}, {}};
  EXPECT_EQ(loaded.headline(), "a command on Box, 2 threads");
  EXPECT_EQ(portable_stack({"current", loaded}), "current");
  loaded.facts["python"] = "3.12.1";
  EXPECT_EQ(loaded.headline(), "Python 3.12.1 on Box, 2 threads");
}

TEST(StackLabels, AreShortAndDistinct) {
  const std::string common = "torch=2.3.0,cuda=12.1,cudnn.benchmark=on,dtype=bf16";
  EXPECT_THAT(short_labels({common + ",env.A=1", common + ",env.A=2"}),
              ElementsAre("env.A=1", "env.A=2"));
  EXPECT_THAT(short_labels({"current", "current,label=new", "torch=2.3.0,label=new"}),
              ElementsAre("current", "new #1", "new #2"));
  const Strings paths = short_labels(
      {"/srv/some/long/way/down/to/the/plans/.venv", "/srv/some/long/way/down/to/the/other/.venv"});
  EXPECT_THAT(paths, ElementsAre("/.../plans", "/.../other"));
  EXPECT_EQ(anonymous("slower on " + paths[0]), "slower on ...");
}

using Inventory = InScratchFolder;

TEST_F(Inventory, TellsOriginsApartAndSeesOnlyTheFirstOfTwoLayers) {
  const auto python = find_program("python3");
  if (!python) PERFREPRO_SKIP_OUTSIDE_CI("no python3");
  const auto install = [&](const std::string& layer, const std::string& name,
                           const std::string& version, const std::string& direct_url) {
    const std::string site = layer + "/site-packages/";
    write(site + name + ".py", "");
    write(site + name + ".dist-info/METADATA", "Name: " + name + "\nVersion: " + version + "\n");
    write(site + name + ".dist-info/RECORD", name + ".py,,\n");
    if (!direct_url.empty()) write(site + name + ".dist-info/direct_url.json", direct_url);
  };
  install("top", "Made_Up", "2.0+local", "");
  install("below", "Made_Up", "1.0", "");
  install("below", "cloned", "1",
          R"({"url": "https://me:hunter2@x/y", "vcs_info": {"commit_id": "abc"}})");
  install("below", "edited", "1",
          R"({"url": "file:///srv/plans", "dir_info": {"editable": true}})");
  write("below/site-packages/broken.dist-info/METADATA", "\xff");
  const auto facts = [&](const std::string& own_code) {
    write("own.py", own_code);
    const Completed done = run_command(
        {{*python, "-B", "-c",
          "import json, own; from perfrepro_worker.inventory import facts; "
          "print(json.dumps(facts()))"},
         {{"PYTHONPATH", join({path("top/site-packages"), path("below/site-packages"),
                               path("prefix"), path(""), source_folder() / "common/harness/python"},
                              ":")}}});
    return read_as<Environment>(JsonNode::parse(done.log, done.log));
  };
  const Environment loaded = facts("import Made_Up");
  EXPECT_EQ(loaded.packages.at("made-up"), "2.0+local");
  EXPECT_EQ(loaded.packages.at("cloned"), "1 (commit abc)");
  EXPECT_THAT(loaded.packages.at("edited"), testing::MatchesRegex("1 .editable [0-9a-f]{8}."));
  EXPECT_THAT(loaded.imported, AllOf(Contains("made-up"), Not(Contains("cloned"))));
  EXPECT_NE(facts("import Made_Up  # edited").fact(Fact::code), loaded.fact(Fact::code));

  // A stack's wheels lie in a plain folder, and are not the user's code either.
  write("prefix/torch-2.15.0.dist-info/METADATA", "Name: torch\nVersion: 2.15.0\n");
  write("prefix/beside_torch.py", "# one release");
  const std::string before = facts("import beside_torch").fact(Fact::code);
  write("prefix/beside_torch.py", "# the next");
  EXPECT_EQ(facts("import beside_torch").fact(Fact::code), before);
}

TEST(BriefComparison, LeavesOutTheDigestsOfOtherCommitsOnly) {
  Comparison comparison;
  comparison.differences = {{"code", "eedff8a0", "069f2ab0"}, {"numpy", "1.26.4", "2.4.6"}};
  EXPECT_THAT(describe(comparison, Detail::brief), HasSubstr("differs: code eedff8a0 -> 069f2ab0"));
  comparison.differences.push_back({"git", "9627224b79", ""});
  EXPECT_THAT(describe(comparison, Detail::brief), StartsWith("differs: numpy 1.26.4 -> 2.4.6\n"));
}

}  // namespace
}  // namespace perfrepro
