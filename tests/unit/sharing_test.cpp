#include "report/sharing.hpp"

#include "report/html.hpp"
#include "report/markdown.hpp"
#include "support/program_output.hpp"
#include "support/withheld_values.hpp"
#include "tests/helpers.hpp"

// Every name and secret here is made up.
namespace perfrepro {
namespace {

void expect_shared_as(const StringMap& examples) {
  for (const auto& [text, shown] : examples) {
    EXPECT_EQ(anonymous(text), shown) << text;
    EXPECT_EQ(anonymous(shown), shown) << "a second pass";
  }
}

TEST(SharedText, HoldsNoPrivateAddress) {
  expect_shared_as({
      {"401 for https://someone:hunter2@packages.example/simple/x", "401 for https://..."},
      {"at postgres://me:a/b'c@db/x and on", "at postgres://... and on"},
      {"(s3://bucket/model.pt)", "(s3://...)"},
      {"see https://me:pw@github.com/pytorch/pytorch/issues/1?k=v",
       "see https://github.com/pytorch/pytorch/issues/1"},
      {"clone https://github.com/some-firm/plans", "clone https://..."},
      {"https://pytorch.org.firm.example/x", "https://..."},
  });
}

TEST(SharedText, HoldsNoPartOfAPath) {
  expect_shared_as({
      {"No such file or directory: '/srv/Some One/secret project/weights.pt'",
       "No such file or directory: '...'"},
      {"No such file or directory: 'secret project/weights'", "No such file or directory: '...'"},
      {"cannot open /srv/Some One/secret project/my weights.pt: gone", "cannot open ...: gone"},
      {"in /srv/Research and Development/x/y it failed", "in ... it failed"},
      {"File \"/srv/Some One's (old)/model.py\", line 3", "File \".../model.py\", line 3"},
      {"/srv/a,b=c/model.cpp:12:3: error", ".../model.cpp:12:3: error"},
      {"c++ -I/srv/someone/include x", "c++ -I... x"},
      {"file:///srv/someone/x ~/someone ~someone/x", "file://... ... ..."},
      {"read data/someone/x.csv first", "read ... first"},
      {"in 'C:\\Users\\Some One\\x.pt'", "in '...'"},
      {"slower on /srv/venv than on current", "slower on ... than on current"},
      {"on /srv/venv and conv2d/forward too", "on ... and conv2d/forward too"},
  });
}

TEST(SharedText, KeepsWhatIsPublic) {
  for (const std::string text :
       {"conv2d/forward is 4.4 times slower on torch=2.3.0,cudnn=9.1.0.70,env.OMP_NUM_THREADS=4",
        "llm/first_token: slower; 'hf_Bert/step' and model.py/step, ~3 ms, 5 GB/s, 1 / 2",
        "aten::add.Tensor c10::add torch.nn.functional.conv2d torchvision.io self.net(x)",
        "NativeBatchNormLegitNoTrainingBackward0 sm90_xmma_fprop_implicit_gemm_f32f32_tf32f32",
        "torch 2.10.0.dev20260101+cu126, driver 550.54.15, nvidia-curand-cu12==10.3.2.106",
        "https://github.com/pytorch/pytorch/issues/120982#issuecomment-1.",
        "https://github.com/some/library/pull/7 https://pytorch.org/docs/stable/notes/cuda.html",
        "max_new_tokens=128, key: float, unknown key 'x', hf_hub_download, 3 pass: fine",
        "own@cpu-2.10:vs:current on cuda:0 at 2026-01-10T02:00:00Z, Conv.cpp:1234, <b>x</b>",
        "`perfrepro run conv2d/forward --json out.json`"}) {
    EXPECT_EQ(anonymous(text), text);
  }
}

TEST(SharedText, CanBeLong) {
  for (const std::string unit :
       {"a", "/a ", "'", "a.", "://", "a:", "token=", "'a/", "-", "a@", "~a"}) {
    std::string text;
    while (text.size() < 20'000) text += unit;
    EXPECT_THAT(anonymous(text + "\n/srv/someone"), EndsWith("\n...")) << unit;
  }
}

TEST(SharedReports, HoldNothingPrivateOfTheirResults) {
  const std::string stack = withhold_in_stack(
      "/srv/quiet plans,env.HF_TOKEN=hf_madeup,env.MASTER_ADDR=bigbox,env.DATA=sets/our images");
  RunResult run;
  run.provenance = {{"run"}, "2026-01-10T02:00:00Z", 1};
  run.measured = {stack,
                  {{{"torch", "2.3.0"}, {"hardware", "box"}, {"device", "cpu"}, {"threads", "2"}},
                   {{"env.OMP_PLACES", "/srv/Some One"}},
                   {}}};
  run.cases.push_back({measured("a/b", {1, 2, 3}), Verdict::error});
  run.cases[0].reason =
      "https://someone:hunter2@packages.example/x said " + as_output("bigbox refused hf_madeup");
  run.notes = {"nothing in /srv/quiet plans was changed", "it is slower on " + stack};
  Archive archive;
  archive.runs = {run};
  archive.bisections.emplace_back().notes = {"see '/srv/Some One/x'"};
  const Overview overview = arrange(archive, Metric::wall);
  for (const auto& report :
       {markdown_report(overview), html_report(overview, source_folder() / "common/report/page")}) {
    for (const char* word : {"madeup", "bigbox", "plans", "images", "hunter2", "someone",
                             "packages.example", "Some One", "/srv"})
      EXPECT_FALSE(includes(report, word)) << word;
    EXPECT_THAT(report, AllOf(HasSubstr("a/b"), HasSubstr("nothing in ... was changed"),
                              HasSubstr("torch=2.3.0,env.DATA=...")));
  }
}

}  // namespace
}  // namespace perfrepro
