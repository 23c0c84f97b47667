#include "measure/turns.hpp"

namespace perfrepro {
namespace {

protocol::Turn turn_of(const Measurer& own, const Measurer& partner) {
  const Strings& cases = own.place().cases_left;
  const Strings& others = partner.place().cases_left;
  if (cases.empty() || others.empty() || cases.front() != others.front()) return {};
  return {own.has_background_work(cases.front()) || partner.has_background_work(cases.front()),
          partner.place().needs_more};
}

}  // namespace

bool may_go_together(const protocol::Waiting& first, const protocol::Waiting& second,
                     const Round& round, bool on_gpu) {
  // Two checks at once would fight over a CPU's cores.
  if (first.cases_left.empty() && second.cases_left.empty()) return on_gpu;
  return round.sets_up_together && first.step == 0 && second.step == 0 &&
         first.cases_left == second.cases_left;
}

bool is_behind(const protocol::Waiting& first, const protocol::Waiting& second) {
  if (first.cases_left.empty() || second.cases_left.empty()) return !first.cases_left.empty();
  const std::string& own = first.cases_left.front();
  const std::string& other = second.cases_left.front();
  if (own == other) return first.step < second.step;
  return contains(first.cases_left, other);
}

void measure_in_turns(Measurer& first, Measurer& second, const Round& round, std::mt19937& random) {
  while (first.is_in_round() && second.is_in_round()) {
    if (may_go_together(first.place(), second.place(), round, first.subject().device.is_gpu())) {
      second.give_turn({});
      first.take_turn();
      second.take_turn();
      continue;
    }
    const bool first_is_behind = is_behind(first.place(), second.place());
    const bool is_tie = first_is_behind == is_behind(second.place(), first.place());
    if (is_tie ? random() % 2 == 0 : first_is_behind) {
      first.take_turn(turn_of(first, second));
    } else {
      second.take_turn(turn_of(second, first));
    }
  }
  for (Measurer* side : {&first, &second}) {
    while (side->is_in_round()) side->take_turn();
  }
}

}  // namespace perfrepro
