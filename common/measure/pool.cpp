#include "measure/pool.hpp"

#include <cmath>

#include "support/errors.hpp"

namespace perfrepro {
namespace {

double workers_within(const MemoryUse& idle, double peak) {
  // The other side may need more than this one.
  constexpr double kHeadroom = 1.25;
  if (idle.used <= 0) return INFINITY;
  const double total = (idle.used + idle.free) / kHeadroom;
  peak = std::max(peak, idle.used);
  // Two work at once, and the rest wait. If two cannot work, one may still wait for the other.
  if (total >= 2 * peak) return 2 + (total - 2 * peak) / idle.used;
  return total >= peak + idle.used ? 2 : 1;
}

/// How many workers fit into memory together, from what one of them took while it was alone and
/// idle, and from the most that one has taken since. At least 1.
int workers_that_fit(const Footprint& idle, const std::optional<Footprint>& peak) {
  constexpr double kPlenty = 1000;
  const Footprint most = peak.value_or(idle);
  return static_cast<int>(std::min({kPlenty, workers_within(idle.host, most.host.used),
                                    workers_within(idle.gpu, most.gpu.used)}));
}

}  // namespace

Pool::Pool(const Side& side, const MeasureOptions& options, const std::string& profiles)
    : sampler_(side.sampler),
      setup_{side.subject.device, options.threads, side.subject.stack.settings(), profiles,
             options.effort.budget_seconds ? *options.effort.budget_seconds / 4
                                           : kDefaultWatchSeconds},
      // --timeout is about cases; a first start from a slow disk may well take longer.
      start_timeout_seconds_(std::max(options.timeout_seconds, 120.0)),
      fault_(side.subject.fault) {}

void Pool::start(int count) {
  if (!idle_.empty() || !starting_.empty() || fault_) return;
  for (int started = 0; started < (has_lost_a_spare_ ? 1 : count); ++started) {
    starting_.emplace_back(sampler_->start())->send(setup_);
  }
}

void Pool::wait_until_idle() {
  // One that starts alone, and has no predecessor, fails for a reason of its own.
  const bool is_only_try = starting_.size() == 1 && (has_lost_a_spare_ || !idle_footprint_);
  for (; !starting_.empty(); starting_.pop_front()) {
    try {
      wait_for(starting_.front());
    } catch (const CannotMeasure& error) {
      has_lost_a_spare_ = true;
      if (is_only_try) fault_ = {Verdict::error, std::string("while starting: ") + error.what()};
    }
  }
}

void Pool::wait_for(std::unique_ptr<Worker>& worker) {
  const protocol::Event event = worker->next_event(start_timeout_seconds_);
  if (const auto* skipped = std::get_if<protocol::Skipped>(&event)) {
    fault_ = {Verdict::skipped, skipped->reason};
    return;
  }
  const auto& ready = std::get<protocol::Ready>(event);
  cases_found_ = ready.cases;
  allowed_company_ = ready.allowed;
  if (!ready.environment.facts.empty()) note_loaded(ready.environment);
  if (ready.fault) fault_ = ready.fault;
  if (!idle_footprint_) idle_footprint_ = ready.footprint;
  worker->hold();
  idle_.push_back(std::move(worker));
}

std::unique_ptr<Worker> Pool::take() {
  do {
    start(1);
    wait_until_idle();
  } while (idle_.empty() && !fault_);
  if (fault_) return nullptr;
  auto worker = std::move(idle_.front());
  idle_.pop_front();
  return worker;
}

void Pool::clear() {
  starting_.clear();
  idle_.clear();
}

void Pool::note_peak(const Footprint& footprint) {
  Footprint& most = peak_footprint_ ? *peak_footprint_ : peak_footprint_.emplace();
  most.host.used = std::max(most.host.used, footprint.host.used);
  most.gpu.used = std::max(most.gpu.used, footprint.gpu.used);
}

int Pool::room() const {
  constexpr int kPair = 2;
  if (!idle_footprint_) return kPair;
  const int fitting = workers_that_fit(*idle_footprint_, peak_footprint_);
  return peak_footprint_ ? fitting : std::min(kPair, fitting);
}

void Pool::note_loaded(const Environment& loaded) {
  environment_.merge(loaded);
  if (const auto mismatch = sampler_->mismatch(loaded)) fault_ = {Verdict::error, *mismatch};
}

}  // namespace perfrepro
