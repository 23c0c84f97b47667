#include <fmt/format.h>
#include <sys/stat.h>
#include <zlib.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "matrix/matrix_file.hpp"
#include "model/files/archive.hpp"
#include "ops/trace/trace.hpp"
#include "support/interrupt.hpp"
#include "support/json.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

class LargeInput : public InScratchFolder {
 protected:
  fs::path packed(const std::string& start, char filler, int mebibytes, const std::string& end) {
    gzFile file = gzopen(path("trace.json.gz").c_str(), "wb");
    const std::string block(1 << 20, filler);
    gzputs(file, start.c_str());
    for (int index = 0; index < mebibytes; ++index) gzputs(file, block.c_str());
    gzputs(file, end.c_str());
    gzclose(file);
    return path("trace.json.gz");
  }

  static std::string object_of(int keys) {
    std::string text = "{";
    for (int key = keys; key > 0; --key) text += fmt::format("\"k{0}\": {0},\n", key);
    return text + "\"last\": 0";
  }

  /// For a child process. SIGTERM comes before the reading, and then ten times a second.
  [[noreturn]] static void exit_when_interrupted(const std::function<void()>& read) {
    catch_interrupts();
    sigevent event{};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = SIGTERM;
    timer_t timer{};
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    const itimerspec period{{0, 100'000'000}, {0, 100'000'000}};
    timer_settime(timer, 0, &period, nullptr);
    raise(SIGTERM);
    _exit(complaint_of<Interrupted>(read) == "interrupted" ? 0 : 1);
  }
};

TEST_F(LargeInput, AnObjectKeepsTheOrderOfItsManyKeys) {
  const auto members = JsonNode::load_edited(write("a.json", object_of(100'000) + "}")).members();
  ASSERT_EQ(members.size(), 100'001U);
  EXPECT_EQ(members[1].first, "k99999");
  EXPECT_EQ(members[1].second.integer(), 99'999);
}

TEST_F(LargeInput, ARepeatedKeyIsFoundAmongMany) {
  write("a.json", object_of(99) + ", \"k7\": 0}");
  EXPECT_THAT(complaint_of([&] { JsonNode::load_edited(path("a.json")); }),
              EndsWith("a.json:100: the key 'k7' is given twice"));
  EXPECT_EQ(JsonNode::load(path("a.json")).at("k7").integer(), 0);
}

TEST_F(LargeInput, TheTreeIsThatOfTheLibrary) {
  const std::string text =
      R"({"b": [1, -2, 2.5, [], {}, [{"x": null}]], "a": {"c": "\u00e9", "c": true}})";
  EXPECT_EQ(JsonNode::parse(text, "text").raw().dump(), Json::parse(text).dump());
}

TEST_F(LargeInput, AFileBeyondTheLimitIsRefused) {
  fs::resize_file(write("a.json", "{}"), kLargestTextFile + 1);
  for (const fs::path& file : {path("a.json"), fs::path("/dev/zero")})
    EXPECT_THAT(complaint_of([&] { JsonNode::load(file); }), HasSubstr("is larger than 64 MiB"));
  EXPECT_THAT(complaint_of([&] { JsonNode::load(packed("{", ' ', 1, "}")); }),
              HasSubstr("compressed with gzip"));
}

TEST_F(LargeInput, ALongNameIsNotRepeatedInTheComplaint) {
  EXPECT_LT(unknown_name("key", std::string(1 << 20, 'x'), {"a", "b"}).size(), 300U);
}

TEST_F(LargeInput, AMatrixHasManyStacks) {
  Strings stacks;
  for (int index = 0; index < 5000; ++index)
    stacks.push_back(fmt::format(
        R"({{"name": "s{0}", "tiers": ["t{0}"], "torch": "2.3", "base": "s0"}})", index));
  const Matrix matrix(write("m.json", R"({"format": 1, "stacks": [)" + join(stacks, ",") + "]}"));
  EXPECT_THAT(matrix.expand({"t4999"}), ElementsAre("s4999"));
}

TEST_F(LargeInput, AValueOfATraceHasALimit) {
  const std::string start = R"([{"ph": "X", "cat": "cpu_op", "name": ")";
  EXPECT_EQ(read_trace(packed(start, 'a', 5, "\"}]")).host.at(0).name->size(), 5U << 20);
  EXPECT_THAT(complaint_of([&] { read_trace(packed(start, 'a', 66, "\"}]")); }),
              HasSubstr("longer than the limit of 64 MiB"));
}

TEST_F(LargeInput, LongGzipOfNothingIsRefused) {
  EXPECT_THAT(complaint_of([&] { read_trace(packed("[", ' ', 130, "]")); }),
              HasSubstr("unpacks to more than 500 times its size"));
}

TEST_F(LargeInput, APipeInAFolderOfResultsIsLeftOut) {
  ASSERT_EQ(mkfifo(path("pipe.json").c_str(), 0600), 0);
  EXPECT_THAT(read_archive({path("")}).left_out, ElementsAre(EndsWith("is not a regular file")));
}

TEST_F(LargeInput, ASignalEndsTheReading) {
  write("a.json", object_of(100'000) + "}");
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  const std::vector<std::function<void()>> readings = {[&] { JsonNode::load(path("a.json")); },
                                                       [&] { JsonNode::load(path("pipe")); },
                                                       [&] { read_trace(path("pipe")); }};
  for (const auto& read : readings)
    EXPECT_EXIT(exit_when_interrupted(read), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace perfrepro
