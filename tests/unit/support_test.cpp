#include <sys/resource.h>

#include <csignal>

#include "machine/gpu.hpp"
#include "machine/gpu_activity.hpp"
#include "support/json.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"
#include "support/units.hpp"
#include "support/version.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

TEST(Versions, OrderByNumberAndCoverByPrefix) {
  EXPECT_THAT(sorted_versions({"2.10.0", "2.9.1", "1.13.1", "2.9.1"}),
              ElementsAre("1.13.1", "2.9.1", "2.10.0"));
  EXPECT_TRUE(Version("9.14").covers(Version("9.14.0")));
  EXPECT_FALSE(Version("9.1").covers(Version("9.14.0")));
  EXPECT_FALSE(Version("9.14").covers(Version("")));
  EXPECT_EQ(Version("2.11.0+cu130").text(), "2.11.0");
  EXPECT_THAT(neighbouring_versions(Version("2.2.5"), {"1.9", "2.1", "2.2", "2.3"}),
              ElementsAre("2.1", "2.2", "2.3"));
}

TEST(Versions, KeepAndOrderNightliesCandidatesAndPostReleases) {
  const Strings ordered = {"2.8.1",        "2.9.0.dev20250801", "2.9.0.dev20250802",
                           "2.9.0a0.dev1", "2.9.0a0",           "2.9.0b1",
                           "2.9.0rc1",     "2.9.0rc2",          "2.9.0rc10",
                           "2.9.0",        "2.9.0.post1.dev1",  "2.9.0.post1",
                           "2.9.1.dev1"};
  EXPECT_EQ(sorted_versions({ordered.rbegin(), ordered.rend()}), ordered);
  for (const auto& text : ordered) EXPECT_EQ(Version(text).text(), text);
  EXPECT_EQ(Version("2.9.0-RC.1+cu128").text(), "2.9.0rc1");
  EXPECT_EQ(Version("6.1.0-aws").text(), "6.1.0");
  EXPECT_FALSE(Version::is_plain("2.9.0rc1"));
}

TEST(Versions, TakeANightlyForItsReleaseWhereFeaturesCount) {
  for (const char* build : {"2.9.0.dev20250801+cu128", "2.9.0a0+git50eac81"}) {
    EXPECT_TRUE(Version("2.9.0").covers(Version(build)));
    EXPECT_EQ(Version(build).release(), Version("2.9"));
    EXPECT_TRUE(Version(build).covers(Version(build)));
    EXPECT_FALSE(Version(build).covers(Version("2.9.0.dev20250802")));
  }
}

TEST(Versions, DecodeNvidiasNumbers) {
  EXPECT_EQ(cuda_version_text(12090), "12.9");
  EXPECT_EQ(cudnn_version_text(91400), "9.14.0");
  EXPECT_EQ(cudnn_version_text(8907), "8.9.7");
}

TEST(Units, KeepThreeDigitsAcrossEachBoundary) {
  EXPECT_EQ(format_milliseconds(0.2314), "231 us");
  EXPECT_EQ(format_milliseconds(0.9999), "1.00 ms");
  EXPECT_EQ(format_milliseconds(16885), "16.9 s");
  EXPECT_EQ(format_excess(1.021), "2.1%");
  EXPECT_EQ(format_excess(25), "25.0 times");
  EXPECT_DOUBLE_EQ(round_up_to_digits(0.28901, 3), 0.29);
  EXPECT_DOUBLE_EQ(round_up_to_digits(140, 3), 140);
}

TEST(Reasons, LoseTheColonTogetherWithTheLog) {
  EXPECT_EQ(gist_of("it could not be installed (status 1):\nno such package"),
            "it could not be installed (status 1)");
  EXPECT_EQ(gist_of("it hung: no step came\nits last lines:\nloading"), "it hung: no step came");
}

TEST(GpuTime, CountsOverlapOnceAndGapsNotAtAll) {
  EXPECT_EQ(covered_length({{100, 110}, {0, 10}, {5, 20}, {6, 8}}), 30U);
}

TEST(Processes, GetTheirArgumentsUnchanged) {
  const std::string hostile = "a b; $(echo c) 'd'";
  EXPECT_EQ(run_command({{"printf", "%s", hostile}}).output, hostile + '\n');
  EXPECT_EQ(run_command({{"sh", "-c", shell_line({"printf", "%s", hostile})}}).output,
            hostile + '\n');
}

TEST(Processes, ReportTheirEnd) {
  EXPECT_EQ(run_command({{"sh", "-c", "exit 7"}}).status.code, 7);
  EXPECT_EQ(run_command({{"sh", "-c", "kill -SEGV $$"}}).status.signal, SIGSEGV);
  EXPECT_THAT(complaint_of<CannotMeasure>([] { run_command({{"no-such-program"}}); }),
              HasSubstr("not on PATH"));
}

TEST(Processes, DoNotWaitForAChildLeftBehind) {
  EXPECT_EQ(run_command({{"sh", "-c", "sleep 10000 & echo done"}}).output, "done\n");
}

using Files = InScratchFolder;

TEST_F(Files, AFailedWriteLeavesTheOldContent) {
  const fs::path file = write("limits.json", "old");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tiny{4, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tiny);
  const std::string complaint =
      complaint_of([&] { write_file_atomically(file, "new and much longer"); });
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_THAT(complaint, HasSubstr("cannot write"));
  EXPECT_EQ(read_file(file), "old");
  EXPECT_THAT(folder_entries(file.parent_path()), ElementsAre(file));
}

TEST_F(Files, ALinkStaysALink) {
  fs::create_symlink(write("real", "old"), path("link"));
  write_file_atomically(path("link"), "new");
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(read_file(path("real")), "new");
}

TEST_F(Files, Utf16IsRead) {
  EXPECT_EQ(read_text_file(write("little", std::string("\xFF\xFE\xB5\x00s\x00", 6))), "\xC2\xB5s");
  EXPECT_EQ(read_text_file(write("big", std::string("\xFE\xFF\xD8\x3D\xDE\x00", 6))),
            "\xF0\x9F\x98\x80");
  EXPECT_THAT(complaint_of([&] { read_text_file(write("cut", "\xFF\xFEs")); }),
              HasSubstr("cut is not valid UTF-16"));
}

TEST(Statuses, ThatFollowAtOnceReachOnlyAVerboseLog) {
  const auto logged_at = [](Detail level) {
    testing::internal::CaptureStderr();
    show_status("first");
    log_level = level;
    show_status("second");
    log_level = Detail::full;
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(logged_at(Detail::brief), "first\n");
  EXPECT_EQ(logged_at(Detail::full), "first\nsecond\n");
}

TEST(JsonFaults, NameTheLineAndTheCause) {
  const StringMap expected = {{"", "f:1: the file is empty"},
                              {"{\n\"a\": 1,\n}", "f:3: JSON allows no comma before '}'"},
                              {"{\r\n// why\r\n}", "f:2: JSON allows no comments"},
                              {"{\n'a': 1}", "f:2: JSON needs double quotes"},
                              {"{\n\"a\": [1,", "f:2: the JSON ends too early"},
                              {"{\n\"a\": 1\n\"b\": 2}", "f:3: not valid JSON"},
                              {std::string(100000, '['), "nested too deeply"}};
  for (const auto& entry : expected) {
    EXPECT_THAT(complaint_of([&] { JsonNode::parse(entry.first, "f"); }), HasSubstr(entry.second));
  }
}

TEST(JsonFaults, PointAtTheValue) {
  const JsonNode root = JsonNode::parse("{\"a\": [1,\n 2\n],\n \"b\": {\"c\":\n \"x\"}}", "f");
  EXPECT_EQ(complaint_of([&] { root.at("a").items()[1].fail("here"); }), "f:2: here");
  EXPECT_THAT(complaint_of([&] { static_cast<void>(root.at("b").at("c").number()); }),
              StartsWith("f:4: expected a number"));
}

}  // namespace
}  // namespace perfrepro
