// Writes made-up results of a year of nightly runs, to time `perfrepro report` on: 365 nights, 10
// stacks, 50 cases, 3 processes. usage: year_of_runs FOLDER

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <random>

#include "model/files/result_json.hpp"

namespace perfrepro {
namespace {

RunCase made_up_case(int night, int stack, int index, std::mt19937& random) {
  const double usual = 0.1 * (index + 1);
  const bool is_slow = (index * 10 + stack) % 97 == 0 && night >= 200;
  RunCase judged{{fmt::format("repro{}/case{}", index / 5, index % 5)},
                 is_slow ? Verdict::regressed : Verdict::pass};
  for (int round = 0; round < 3; ++round) {
    const double wall =
        usual * (is_slow ? 1.5 : 1) * std::lognormal_distribution<>(0, 0.02)(random);
    Sample& sample = judged.measurement.samples.emplace_back();
    sample.round = round;
    sample.calls = 100;
    sample.figures = {{Metric::wall, wall},
                      {Metric::device, 0.9 * wall},
                      {Metric::first_call, 50 * wall},
                      {Metric::memory, 64}};
    sample.launches = 5;
    // Steady cases that pass keep none; see model/call_series.hpp.
    if (is_slow && round < 2) sample.calls_ms = Numbers(sample.calls, wall);
  }
  judged.measurement.check = Check{"the same body in float64", 3e-4, 5e-3};
  judged.limits.push_back({Metric::wall,
                           "",
                           usual * 1.25,
                           {usual, usual, usual},
                           judged.verdict,
                           usual,
                           "torch=2.11.0,cuda=13.0,cudnn=9.19.0,channels_last=off,cudnn.benchmark="
                           "off,cudnn.deterministic=off,"
                           "cudnn.enabled=on,cudnn.tf32=on,dtype=float32,matmul.tf32=off,sdpa=auto",
                           "card.json"});
  return judged;
}

void write_year(const fs::path& folder) {
  std::mt19937 random(1);
  fs::create_directories(folder);
  for (int night = 0; night < 365; ++night) {
    for (int stack = 0; stack < 10; ++stack) {
      RunResult result;
      result.measured.stack = fmt::format("torch=2.{}.0", stack);
      result.provenance = {
          {"run", "--stack", result.measured.stack},
          fmt::format("2026-{:02}-{:02}T02:00:00Z", night / 31 + 1, night % 31 + 1),
          60};
      result.measured.environment = {
          {{"torch", fmt::format("2.{}.0", stack)}, {"hardware", "card"}, {"device", "cuda"}},
          {},
          Strings(45, "/opt/environment/lib/python3.12/site-packages/torch/lib/libtorch_cuda.so")};
      for (int index = 0; index < 50; ++index)
        result.cases.push_back(made_up_case(night, stack, index, random));
      Json json = to_json(result);
      json["quoted"] = Json::object();
      std::ofstream(folder / fmt::format("{}-{}.json", night, stack)) << json_line(json);
    }
  }
}

}  // namespace
}  // namespace perfrepro

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: year_of_runs FOLDER\n", stderr);
    return 2;
  }
  perfrepro::write_year(argv[1]);
}
