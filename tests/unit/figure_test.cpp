#include "workloads/command/figure.hpp"

#include <fmt/format.h>

#include <random>

#include "tests/helpers.hpp"
#include "workloads/command/google_benchmark.hpp"
#include "workloads/command/server.hpp"

namespace perfrepro {
namespace {

Numbers numbers_printed(const std::string& expression, const std::string& line) {
  Numbers numbers;
  for (const auto& value : Figure("", expression).values_in(line)) numbers.push_back(value.number);
  return numbers;
}

TEST(PrintedFigure, IsReadAsProgramsPrintNumbers) {
  EXPECT_THAT(numbers_printed("(\\S+) it/s", "3/9 1,234.5 it/s, then 2e3 it/s, .5 it/s"),
              ElementsAre(1234.5, 2000, 0.5));
  EXPECT_THAT(numbers_printed("time=\\S+", "step 7 time=12ms"), ElementsAre(12));
  EXPECT_THAT(complaint_of<CannotMeasure>([] { numbers_printed("(\\S+) it/s", "nan it/s"); }),
              HasSubstr("which is not a number above zero"));
}

TEST(PrintedFigure, HasTheUnitThatStandsBesideIt) {
  const StringMap meanings = {{"best of 5: 7 nsec per loop", "7e-06 ms"},
                              {"99% in 7 secs", "7000 ms"},
                              {"99%    7us", "0.007 ms"},
                              {"7 \u00b5s", "0.007 ms"},
                              {"[00:01<00:02, 7s/it]", "7000 ms"},
                              {"[00:01<00:02, 7it/s]", "7/s"},
                              {"7 tokens per second", "7/s"},
                              {"7 MB/s", "7e+06/s"},
                              {"  Requests/sec:\t7", "7/s"},
                              {"Requests per second:    7 [#/sec] (mean)", "7/s"},
                              {"Mean TTFT (ms):   7", "7 ms"},
                              {"latency_ms=7 samples/s=90", "7 ms"},
                              {"7 samples", "none"},
                              {"min: 7", "none"},
                              {"loss 7, 12 it/s", "none"}};
  for (const auto& [line, meaning] : meanings) {
    const auto unit = Figure("", "7").values_in(line).at(0).unit;
    EXPECT_EQ(unit ? fmt::format("{:g}{}", 7 * unit->factor, unit->is_rate ? "/s" : " ms") : "none",
              meaning)
        << line;
  }
}

TEST(PrintedFigure, KeepsItsValueInAnyLine) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::string around;
    for (auto left = random() % 12; left > 0; --left) around += "sm/ (:=\xc2k[,"[random() % 11];
    EXPECT_THAT(numbers_printed("<(\\d+)", around + "<42" + around), ElementsAre(42)) << around;
  }
}

TEST(LoadTools, AreHeardWhenRequestsFail) {
  for (const char* line :
       {"  Non-2xx or 3xx responses: 12", "Non-2xx responses:      3",
        "  Socket errors: connect 0, read 2, write 0, timeout 0", "  [503]\t20 responses",
        "  [20]\tGet \"http://a\": EOF", "   (Connect: 0, Receive: 4, Length: 0, Exceptions: 0)"})
    EXPECT_TRUE(reports_failed_requests(line)) << line;
  for (const char* line : {"  [200]\t500 responses", "  0.012 [40]\t|", "  99% in 0.0700 secs",
                           "   (Connect: 0, Receive: 0, Length: 9, Exceptions: 0)"})
    EXPECT_FALSE(reports_failed_requests(line)) << line;
}

TEST(GoogleBenchmark, GivesACaseForEachOfItsRuns) {
  const Timeline spans = read_google_benchmarks(R"({"context": {}, "benchmarks": [
      {"name": "BM_a/8", "iterations": 10, "real_time": 2, "time_unit": "us", "rate": NaN},
      {"name": "BM_a/8_mean", "run_name": "BM_a/8", "run_type": "aggregate",
       "aggregate_name": "mean", "iterations": 1, "real_time": 2, "time_unit": "us"},
      {"name": "BM_b", "error_occurred": true, "error_message": "no data"}]})");
  TimerNames names;
  const std::vector<Timer> timers = timers_in({&spans}, names);
  ASSERT_EQ(timers.size(), 2);
  EXPECT_EQ(timers[0].calls(), 10);
  EXPECT_DOUBLE_EQ(timer_sample(timers[0]).means.at(Metric::wall), 0.002);
  EXPECT_EQ(timers[1].failure, "no data");
  EXPECT_THAT(read_google_benchmarks("{\"context\": "), IsEmpty());
  EXPECT_EQ(google_benchmark_variables("", {"f<a*>/8", "g"}).at("BENCHMARK_FILTER"),
            "^(f<a\\*>/8|g)$");
}

}  // namespace
}  // namespace perfrepro
