#include <nlohmann/json.hpp>

#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/queue.hpp"
#include "workloads/kinds.hpp"

namespace perfrepro {
namespace {

/// Loading LibTorch takes most of a second, so the answer is kept beside the program.
protocol::CaseList cases_of_program(const fs::path& program, Sampler& sampler) {
  const fs::path kept = program.string() + ".cases.json";
  std::error_code missing;
  if (fs::last_write_time(kept, missing) > fs::last_write_time(program)) {
    const JsonNode cases = JsonNode::load(kept);
    return {cases.texts_of("cpu"), cases.texts_of("cuda")};
  }
  const ActivityTicket ticket(Activity::building);
  protocol::CaseList cases = list_cases(*sampler.start());
  try {
    write_json_file(kept, {{"cpu", cases.on_cpu}, {"cuda", cases.on_gpu}});
  } catch (const BadInput&) {  // NOLINT(*-empty-catch): on a full disk it is just asked again
  }
  return cases;
}

}  // namespace

std::shared_ptr<Sampler> repro_sampler(const Preparation& preparation, Subject& subject) {
  auto sampler = program_sampler(preparation);
  const protocol::CaseList cases = cases_of_program(preparation.program, *sampler);
  if (cases.on_cpu.empty()) throw CannotMeasure("it defines no case");
  subject.cpu_cases = cases.on_cpu;
  subject.gpu_cases = cases.on_gpu;
  subject.executable = preparation.program;
  return sampler;
}

}  // namespace perfrepro
