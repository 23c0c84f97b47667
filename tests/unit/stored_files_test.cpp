// Files in tests/stored/<format>/ are as a release stored them, and are never changed.

#include <nlohmann/json.hpp>

#include "matrix/matrix_file.hpp"
#include "model/files/acceptances.hpp"
#include "model/files/archive.hpp"
#include "model/files/result_file.hpp"
#include "model/files/result_json.hpp"
#include "model/files/sweep_json.hpp"
#include "model/threshold.hpp"
#include "ops/replay/replay.hpp"
#include "support/program_output.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

class StoredInFormat1 : public InScratchFolder {
 protected:
  static fs::path stored(const std::string& name) {
    return source_folder() / "tests" / "stored" / "1" / name;
  }

  /// A median is worked out again from samples that were stored with seven digits, and a withheld
  /// value stands for its own.
  static bool is_alike(const nlohmann::json& written, const nlohmann::json& original) {
    if (written.is_string() && original.is_string())
      return as_printed(written.get<std::string>()) == original;
    if (!written.is_number_float() || !original.is_number()) return written == original;
    return std::abs(written.get<double>() - original.get<double>()) <=
           1e-6 * std::abs(original.get<double>());
  }

  /// The values that reading and writing again has dropped or changed. Keys may be added.
  static Strings lost(const fs::path& original, const Json& written) {
    const auto before = nlohmann::json::parse(read_file(original)).flatten();
    const auto after = nlohmann::json(written).flatten();
    Strings places;
    for (const auto& [place, value] : before.items()) {
      if (!after.contains(place) || !is_alike(after.at(place), value)) places.push_back(place);
    }
    return places;
  }

  static Json written_again(const JsonNode& result) {
    const std::string kind = result.at("kind").text();
    if (kind == "run") return to_json(read_as<RunResult>(result));
    if (kind == "compare") return to_json(read_as<Comparison>(result));
    if (kind == "bisect") return to_json(read_as<Bisection>(result));
    if (kind == "sweep") return to_json(read_as<Sweep>(result));
    if (kind == "explain") return to_json(read_as<Explanation>(result));
    // Of a reduction, commands read only this.
    Json reduction = result.raw();
    reduction["comparison"] = to_json(read_as<Comparison>(result.at("comparison")));
    return reduction;
  }
};

TEST_F(StoredInFormat1, ResultsOpenWhole) {
  for (const char* folder : {"results", "0.2.0/results", "0.3.0/results"}) {
    const auto files = folder_entries(stored(folder));
    ASSERT_THAT(files, Not(IsEmpty()));
    for (const auto& file : files) {
      write_result_file(path("again.json"), written_again(load_result_file(file)));
      EXPECT_THAT(lost(file, JsonNode::load(path("again.json")).raw()), IsEmpty()) << file;
    }
  }
}

TEST_F(StoredInFormat1, HistoryOpensWhole) {
  const Archive history = read_archive({stored("results")});
  EXPECT_THAT(history.left_out, IsEmpty());
  EXPECT_EQ(history.runs.size(), 4);
  EXPECT_EQ(history.comparisons.size(), 2);
  EXPECT_EQ(history.bisections.size(), 1);
  EXPECT_EQ(history.explanations.size(), 2);
}

TEST_F(StoredInFormat1, TheHistoryOfScriptsAndSweepsOpensWhole) {
  const Archive history = read_archive({stored("0.2.0/results")});
  EXPECT_THAT(history.left_out, IsEmpty());
  EXPECT_EQ(history.runs.size(), 2);
  EXPECT_EQ(history.comparisons.size(), 2);
  EXPECT_EQ(history.bisections.size(), 1);
  EXPECT_EQ(history.explanations.size(), 1);
  EXPECT_EQ(history.sweeps.size(), 1);
}

TEST_F(StoredInFormat1, TheHistoryOfJobsAndReductionsOpensWhole) {
  const Archive history = read_archive({stored("0.3.0/results")});
  EXPECT_THAT(history.left_out, IsEmpty());
  EXPECT_EQ(history.runs.size(), 1);
  EXPECT_EQ(history.comparisons.size(), 3);
  EXPECT_EQ(history.explanations.size(), 1);
}

TEST_F(StoredInFormat1, AcceptedSlowdownsOpenWhole) {
  const fs::path file = acceptances_file(stored("0.3.0/thresholds"));
  add_acceptances(path("accepted.json"), read_acceptances(file));
  EXPECT_THAT(lost(file, JsonNode::load(path("accepted.json")).raw()), IsEmpty());
}

TEST_F(StoredInFormat1, ThresholdsOpenWhole) {
  for (const std::string name :
       {"thresholds/card.json", "thresholds/portable.json", "0.2.0/thresholds/script.json",
        "0.2.0/baseline.json", "0.3.0/thresholds/script.json"}) {
    write_thresholds(path(name), read_thresholds(stored(name)));
    EXPECT_THAT(lost(stored(name), JsonNode::load(path(name)).raw()), IsEmpty()) << name;
  }
}

TEST_F(StoredInFormat1, AReplayOpensWhole) {
  write_replay(path("replay.json"), read_replay(stored("replay.json")));
  Json written = JsonNode::load(path("replay.json")).raw();
  // Coverage is not read but summed again, from shares that were rounded to four digits.
  const double coverage = JsonNode::load(stored("replay.json")).at("coverage").number();
  EXPECT_NEAR(written.at("coverage").get<double>(), coverage, 2e-4);
  written["coverage"] = coverage;
  EXPECT_THAT(lost(stored("replay.json"), written), IsEmpty());
}

TEST_F(StoredInFormat1, AMatrixOpensWhole) {
  const Matrix matrix(stored("matrix.json"));
  EXPECT_THAT(matrix.defaults(), ElementsAre("cpu-2.10"));
  ASSERT_EQ(matrix.stacks().size(), 2);
  const NamedStack& release = matrix.stacks().front();
  EXPECT_THAT(release.tiers, ElementsAre("nightly"));
  EXPECT_EQ(release.keys, (StringMap{{"torch", "2.10.0"}, {"cuda", "none"}, {"source", "conda"}}));
  EXPECT_EQ(release.base, "ours");
  const NamedStack& own = matrix.stacks().back();
  EXPECT_EQ(own.from, "/opt/venv");
  EXPECT_EQ(own.keys, (StringMap{{"cudnn.benchmark", "on"}, {"env.OMP_NUM_THREADS", "4"}}));
  EXPECT_EQ(own.note, "production");
}

}  // namespace
}  // namespace perfrepro
