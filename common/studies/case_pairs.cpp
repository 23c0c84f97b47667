#include "studies/case_pairs.hpp"

namespace perfrepro {
namespace {

std::string renamed(const StringMap& names, const std::string& name) {
  const auto found = names.find(name);
  return found == names.end() ? name : found->second;
}

void rename_all(const StringMap& names, Strings& list) {
  for (auto& name : list) name = renamed(names, name);
}

template <class Value>
void rename_keys(const StringMap& names, std::map<std::string, Value>& map) {
  std::map<std::string, Value> changed;
  for (const auto& [name, value] : map) changed.emplace(renamed(names, name), value);
  map = std::move(changed);
}

struct CaseAliases {
  StringMap alias_of;
  StringMap name_of;
};

class AliasedWorker final : public Worker {
 public:
  AliasedWorker(std::unique_ptr<Worker> worker, const CaseAliases& aliases)
      : worker_(std::move(worker)), aliases_(aliases) {}

  void send(const protocol::Request& request) override {
    protocol::Request own = request;
    if (auto* job = std::get_if<protocol::TimingJob>(&own)) {
      for (Strings* list : {&job->round.cases, &job->round.detailed, &job->to_check})
        rename_all(aliases_.name_of, *list);
      rename_keys(aliases_.name_of, job->round.calls);
    }
    worker_->send(own);
  }

  protocol::Event next_event(double timeout_seconds) override {
    protocol::Event event = worker_->next_event(timeout_seconds);
    const auto alias = [&](auto* about_a_case) {
      if (about_a_case != nullptr)
        about_a_case->case_name = renamed(aliases_.alias_of, about_a_case->case_name);
    };
    alias(std::get_if<protocol::Began>(&event));
    alias(std::get_if<protocol::Sampled>(&event));
    alias(std::get_if<protocol::Checked>(&event));
    alias(std::get_if<protocol::Skipped>(&event));
    if (auto* waiting = std::get_if<protocol::Waiting>(&event))
      rename_all(aliases_.alias_of, waiting->cases_left);
    return event;
  }

  void hold() override { worker_->hold(); }
  void wait_for_exit(double timeout_seconds) override { worker_->wait_for_exit(timeout_seconds); }

 private:
  std::unique_ptr<Worker> worker_;
  const CaseAliases& aliases_;
};

/// For timing only.
class AliasedSampler final : public Sampler {
 public:
  AliasedSampler(std::shared_ptr<Sampler> sampler, CaseAliases aliases)
      : sampler_(std::move(sampler)), aliases_(std::move(aliases)) {}

  std::unique_ptr<Worker> start() override {
    return std::make_unique<AliasedWorker>(sampler_->start(), aliases_);
  }
  [[nodiscard]] std::optional<std::string> mismatch(const Environment& loaded) const override {
    return sampler_->mismatch(loaded);
  }

 private:
  std::shared_ptr<Sampler> sampler_;
  CaseAliases aliases_;
};

Strings cases_to_pair(const Subject& subject) {
  Strings names;
  for (const auto& blank : subject.blank_measurements()) {
    if (subject.asked.empty() || contains(subject.asked, blank.name)) names.push_back(blank.name);
  }
  return names;
}

Strings names_on_base(const CasePairs& pairs) {
  return mapped(pairs.names, [](const auto& pair) { return pair.first; });
}

}  // namespace

CasePairs pair_cases(const Subject& base, const Subject& candidate) {
  const Strings before = cases_to_pair(base);
  const Strings after = cases_to_pair(candidate);
  if (before.size() == 1 && after.size() == 1) return {{{before[0], after[0]}}};
  CasePairs pairs;
  if (base.fault || candidate.fault) {
    for (const auto& name : base.fault ? after : before) {
      pairs.names.emplace_back(base.workload + "/" + within_workload(name),
                               candidate.workload + "/" + within_workload(name));
    }
    return pairs;
  }
  for (const auto& name : before) {
    const std::string partner = candidate.workload + "/" + within_workload(name);
    if (contains(after, partner)) {
      pairs.names.emplace_back(name, partner);
    } else {
      pairs.only_on_base.push_back(name);
    }
  }
  for (const auto& name : after) {
    if (!contains(before, base.workload + "/" + within_workload(name)))
      pairs.only_on_candidate.push_back(name);
  }
  return pairs;
}

Side paired_base(Side base, const CasePairs& pairs) {
  base.subject.asked = names_on_base(pairs);
  return base;
}

Side paired_candidate(Side candidate, const CasePairs& pairs) {
  Subject& subject = candidate.subject;
  subject.asked = names_on_base(pairs);
  CaseAliases aliases;
  for (const auto& [of_base, own] : pairs.names) aliases.alias_of[own] = of_base;
  // The parts of a sum must stay in its workload, and no other case may pass for a paired one.
  for (const auto& name : subject.all_cases()) {
    if (subject.sum || contains(subject.asked, name))
      aliases.alias_of.emplace(name, workload_of(subject.asked.at(0)) + "/" + name);
  }
  for (const auto& [name, alias] : aliases.alias_of) aliases.name_of[alias] = name;
  for (Strings* list : {&subject.cpu_cases, &subject.gpu_cases}) {
    rename_all(aliases.alias_of, *list);
    const auto place = [&](const std::string& name) {
      return std::find(subject.asked.begin(), subject.asked.end(), name);
    };
    if (subject.asked.size() == 1) continue;
    sort_by(*list, place);
  }
  if (subject.sum) {
    subject.sum->name = renamed(aliases.alias_of, subject.sum->name);
    rename_keys(aliases.alias_of, subject.sum->parts);
  }
  if (candidate.sampler)
    candidate.sampler = std::make_shared<AliasedSampler>(candidate.sampler, std::move(aliases));
  return candidate;
}

}  // namespace perfrepro
