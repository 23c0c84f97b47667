// A repro that was declared with COMPARE. Each of its cases is another subject, which runs in a
// process of its own, on its own stack. To the loop they look like the cases of one worker.

#include <fmt/format.h>

#include "support/errors.hpp"
#include "workloads/comparison_worker.hpp"
#include "workloads/declared_subjects.hpp"
#include "workloads/kinds.hpp"
#include "workloads/prepare.hpp"

namespace perfrepro {
namespace {

class ComparisonSampler final : public Sampler {
 public:
  explicit ComparisonSampler(std::vector<ComparedSubject> subjects)
      : subjects_(std::move(subjects)) {}

  std::unique_ptr<Worker> start() override { return start_comparison_worker(subjects_); }
  /// The worker holds each process to its own stack.
  [[nodiscard]] std::optional<std::string> mismatch(const Environment& /*loaded*/) const override {
    return std::nullopt;
  }
  void prepare_tracing() override {
    throw CannotRunHere("the ops of a comparison are not recorded, only those of one subject");
  }

 private:
  std::vector<ComparedSubject> subjects_;
};

Side side_of(const Preparation& preparation, const DeclaredSubject& declared) {
  const Installation& installation = preparation.installation;
  const StackResolver resolver(installation, preparation.stack.device);
  Side side;
  const auto fault = fault_of([&] {
    const Stack stack = declared.stack.empty() ? preparation.stack
                                               : resolver.provide(resolver.plan(declared.stack));
    side =
        prepare_workloads(installation, stack, {declared.workload}, {false, 0, preparation.purpose})
            .at(0);
  });
  if (fault) side.subject.fault = fault;
  return side;
}

ComparedSubject prepare_subject(const Preparation& preparation, const DeclaredSubject& declared) {
  ComparedSubject prepared{declared.case_name, {}, side_of(preparation, declared)};
  Subject& subject = prepared.side.subject;
  if (!prepared.side.sampler) return prepared;
  const std::vector<Measurement> cases = subject.blank_measurements();
  if (cases.size() != 1) {
    throw BadInput(fmt::format("the subject of {} must be one case, such as {}", declared.case_name,
                               cases.at(0).name));
  }
  prepared.own_case = cases[0].name;
  subject.fault = cases[0].fault;
  return prepared;
}

}  // namespace

std::shared_ptr<Sampler> comparison_sampler(const Preparation& preparation, Subject& subject) {
  std::vector<ComparedSubject> subjects;
  for (const auto& declared : subjects_of(preparation.installation, preparation.declared)) {
    subject.cpu_cases.push_back(declared.case_name);
    if (preparation.purpose == Purpose::listing) continue;
    const Subject& own = subjects.emplace_back(prepare_subject(preparation, declared)).side.subject;
    for (const auto& note : own.notes) add_once(subject.notes, note);
  }
  subject.gpu_cases = subject.cpu_cases;
  const auto has_fault = [](const auto& one) { return one.side.subject.fault.has_value(); };
  if (!subjects.empty() && all_of(subjects, has_fault))
    subjects.front().side.subject.fault->raise();
  return std::make_shared<ComparisonSampler>(std::move(subjects));
}

}  // namespace perfrepro
