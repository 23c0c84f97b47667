// A repro that was declared with COMPARE. Each of its cases is another subject, which runs in a
// process of its own, on its own stack. To the loop they look like the cases of one worker.

#include <fmt/format.h>

#include <deque>
#include <utility>

#include "measure/sampler.hpp"
#include "support/errors.hpp"
#include "workloads/declared_subjects.hpp"
#include "workloads/kinds.hpp"
#include "workloads/prepare.hpp"

namespace perfrepro {
namespace {

struct ComparedSubject {
  /// Its case in the comparison, and in its own workload.
  std::string case_name;
  std::string own_case;
  Side side;
};

protocol::TimingJob job_for(const ComparedSubject& subject, protocol::TimingJob job) {
  for (Strings* list : {&job.round.cases, &job.round.detailed, &job.to_check})
    *list = contains(*list, subject.case_name) ? Strings{subject.own_case} : Strings{};
  job.round.calls = {{subject.own_case, job.round.calls[subject.case_name]}};
  return job;
}

/// Starts a process for each case of its job in turn. The environment that it reports is that of
/// the first subject without a fault, and each case's remark names its own.
class ComparisonWorker final : public Worker {
 public:
  explicit ComparisonWorker(const std::vector<ComparedSubject>& subjects) : subjects_(subjects) {
    first_ = &*find_if(subjects, [](const auto& subject) { return !subject.side.subject.fault; });
  }

  void send(const protocol::Request& request) override {
    if (const auto* setup = std::get_if<protocol::Setup>(&request)) {
      setup_ = *setup;
      start(*first_);
    } else if (const auto* job = std::get_if<protocol::TimingJob>(&request)) {
      job_ = *job;
      for (const auto& subject : subjects_) {
        if (contains(job->round.cases, subject.case_name) ||
            contains(job->to_check, subject.case_name))
          left_.push_back(&subject);
      }
      if (left_.empty() || left_.front() != first_) process_.reset();
    } else {
      process_->send(request);
    }
  }

  protocol::Event next_event(double timeout_seconds) override {
    if (!job_) return wait_until_ready(timeout_seconds);
    while (!left_.empty()) {
      if (auto event = advance(*left_.front(), timeout_seconds)) return std::move(*event);
    }
    return done_;
  }

  void hold() override {
    if (process_) process_->hold();
  }
  void wait_for_exit(double /*timeout_seconds*/) override {}

 private:
  enum class State { waiting, announced, timing };

  void start(const ComparedSubject& subject) {
    const Side& side = subject.side;
    process_ = side.sampler->start();
    process_->send(protocol::Setup{side.subject.device,
                                   setup_.threads,
                                   side.subject.stack.settings(),
                                   {},
                                   setup_.watch_seconds});
    started_ = &subject;
  }

  void check(const Environment& loaded) {
    if (const auto cause = started_->side.sampler->mismatch(loaded)) throw CannotMeasure(*cause);
    headline_ = loaded.headline();
  }

  protocol::Event wait_until_ready(double timeout_seconds) {
    protocol::Event event = process_->next_event(timeout_seconds);
    const auto* ready = std::get_if<protocol::Ready>(&event);
    if (ready != nullptr && ready->fault) throw CannotMeasure(ready->fault->reason);
    if (ready != nullptr) check(ready->environment);
    return event;
  }

  void end_subject() {
    process_.reset();
    left_.pop_front();
    state_ = State::waiting;
  }

  /// Nothing if the step that it took is none of the loop's business.
  std::optional<protocol::Event> advance(const ComparedSubject& subject, double timeout_seconds) {
    if (state_ == State::timing) return relay(subject, timeout_seconds);
    // First, so that a failure to start is blamed on this case alone.
    if (std::exchange(state_, State::announced) == State::waiting)
      return protocol::Began{subject.case_name};
    std::optional<Fault> fault = subject.side.subject.fault;
    if (!fault && !process_) {
      start(subject);
      const protocol::Event event = wait_until_ready(timeout_seconds);
      if (const auto* skipped = std::get_if<protocol::Skipped>(&event))
        fault = {Verdict::skipped, skipped->reason};
    }
    if (fault && fault->verdict != Verdict::skipped) fault->raise();
    if (fault) {
      end_subject();
      return protocol::Skipped{subject.case_name, fault->reason};
    }
    process_->send(job_for(subject, *job_));
    state_ = State::timing;
    return std::nullopt;
  }

  std::optional<protocol::Event> relay(const ComparedSubject& subject, double timeout_seconds) {
    protocol::Event event = process_->next_event(timeout_seconds);
    const auto rename = [&](auto* about_a_case) {
      if (about_a_case != nullptr) about_a_case->case_name = subject.case_name;
    };
    rename(std::get_if<protocol::Began>(&event));
    rename(std::get_if<protocol::Sampled>(&event));
    rename(std::get_if<protocol::Checked>(&event));
    rename(std::get_if<protocol::Skipped>(&event));
    if (auto* sampled = std::get_if<protocol::Sampled>(&event)) {
      std::string& remark = sampled->notes.remark;
      remark = fmt::format("ran with {}{}{}", headline_, remark.empty() ? "" : "; ", remark);
    } else if (const auto* loaded = std::get_if<protocol::Loaded>(&event)) {
      check(loaded->environment);
      if (&subject != first_) return std::nullopt;
    } else if (const auto* ready = std::get_if<protocol::Ready>(&event)) {
      throw CannotMeasure(ready->fault.value().reason);
    } else if (auto* waiting = std::get_if<protocol::Waiting>(&event)) {
      const bool is_timed = waiting->cases_left.empty();
      *waiting = {
          {}, is_timed ? 0 : waiting->step, waiting->needs_more, waiting->has_background_work};
      for (auto next = left_.begin() + (is_timed ? 1 : 0); next != left_.end(); ++next)
        waiting->cases_left.push_back((*next)->case_name);
    } else if (const auto* done = std::get_if<protocol::Done>(&event)) {
      if (done->footprint.host.used > done_.footprint.host.used) done_ = *done;
      process_->wait_for_exit(timeout_seconds);
      end_subject();
      return std::nullopt;
    }
    return event;
  }

  const std::vector<ComparedSubject>& subjects_;
  const ComparedSubject* first_ = nullptr;
  const ComparedSubject* started_ = nullptr;
  protocol::Setup setup_ = {};
  std::optional<protocol::TimingJob> job_ = {};
  std::deque<const ComparedSubject*> left_ = {};
  State state_ = State::waiting;
  std::unique_ptr<Worker> process_ = {};
  std::string headline_ = {};
  protocol::Done done_ = {};
};

class ComparisonSampler final : public Sampler {
 public:
  explicit ComparisonSampler(std::vector<ComparedSubject> subjects)
      : subjects_(std::move(subjects)) {}

  std::unique_ptr<Worker> start() override { return std::make_unique<ComparisonWorker>(subjects_); }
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
