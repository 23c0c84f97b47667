#include "measure/loop.hpp"

#include <fmt/format.h>

#include "measure/turns.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

class Loop {
 public:
  Loop(std::vector<Measurer*> sides, const Testbed& testbed, Progress& progress)
      : sides_(std::move(sides)), testbed_(testbed), progress_(progress), random_(testbed.seed) {}

  void run(const StoppingRule& rule) {
    const auto cannot_run = [](const Measurer* side) { return side->has_only_faults(); };
    // A failed install or build is told at once, and not after a wait for the device.
    if (any_of(sides_, cannot_run)) return;
    const Testbed::Lease device = testbed_.take_device();
    // One worker starts alone, and the pool is sized from it.
    undisturbed([&] {
      for (Measurer* side : sides_) {
        if (side != sides_.front() && !side->subject().finds_cases_by_running) continue;
        side->pool().start(1);
        side->wait_until_idle();
      }
    });
    while (const auto round = rule(progress_)) {
      tell_progress(*round);
      progress_.last_seconds = undisturbed([&] { measure_round(*round); });
      progress_.last = *round;
      ++progress_.rounds;
    }
    if (told_at_ > 0) clear_status();
  }

 private:
  void tell_progress(const Round& round) {
    if (round.seconds_left <= 0 || progress_.rounds == 0 ||
        (progress_.seconds < told_at_ + kSecondsBetweenNews && !has_status_line()))
      return;
    told_at_ = progress_.seconds;
    show_status(fmt::format("measuring {}, {:.0f} s: round {} for {}, at most {:.0f} s left",
                            sides_.front()->subject().workload, progress_.seconds,
                            progress_.rounds + 1, counted(round.cases.size(), "case"),
                            round.seconds_left));
  }

  /// Returns the seconds that the action took.
  double undisturbed(const std::function<void()>& action) {
    const Testbed::Lease quiet = testbed_.take_quiet();
    const double start = testbed_.now();
    action();
    const double seconds = testbed_.now() - start;
    progress_.seconds += seconds;
    return seconds;
  }

  void measure_round(const Round& round) {
    int room = testbed_.most_workers;
    for (Measurer* side : sides_) room = std::min(room, side->pool().room());
    const auto count = static_cast<int>(sides_.size());
    const bool has_partner = count == 2 && room >= 2;
    // The side whose worker is already there must go first if there is no room for another.
    if (has_partner || progress_.rounds > 0) std::shuffle(sides_.begin(), sides_.end(), random_);
    if (room >= count) {
      const int ahead = progress_.rounds == 0 ? 1 : std::min(round.rounds_expected, room / count);
      for (Measurer* side : sides_) side->pool().start(ahead);
      for (Measurer* side : sides_) side->wait_until_idle();
    }
    // A shared host changes its speed from moment to moment, and turns cancel that out.
    const bool takes_turns =
        contains(round.deciding, Metric::wall) ||
        (contains(round.deciding, Metric::device) && !sides_.front()->subject().device.is_gpu());
    protocol::Company company{has_partner, takes_turns, /*starts_together=*/true};
    for (Measurer* side : sides_) company = company.within(side->pool().allowed_company());
    for (Measurer* side : sides_) side->begin_round(round, company);
    if (company.has_partner) return measure_in_turns(*sides_[0], *sides_[1], round, random_);
    for (Measurer* side : sides_) {
      while (side->is_in_round()) side->take_turn();
    }
  }

  std::vector<Measurer*> sides_;
  const Testbed& testbed_;
  Progress& progress_;
  std::mt19937 random_;
  double told_at_ = 0;
};

}  // namespace

void measure(const std::vector<Measurer*>& sides, const MeasureOptions& options,
             const StoppingRule& rule, Progress& progress) {
  try {
    Loop(sides, options.testbed, progress).run(rule);
  } catch (const Interrupted&) {
    for (Measurer* side : sides) side->break_off();
    throw;
  }
  for (Measurer* side : sides) side->pool().clear();
}

}  // namespace perfrepro
