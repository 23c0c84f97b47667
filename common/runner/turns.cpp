#include "runner/turns.hpp"

namespace perfrepro {

bool is_behind(const Place& first, const Place& second) {
  if (first.cases_left.empty() || second.cases_left.empty()) return !first.cases_left.empty();
  const std::string& own = first.cases_left.front();
  const std::string& other = second.cases_left.front();
  if (own == other) return first.step < second.step;
  return contains(first.cases_left, other);
}

void measure_in_turns(Measurer& first, Measurer& second, const Round& round, Device device,
                      std::mt19937& random) {
  first.begin_round(round);
  second.begin_round(round);
  while (first.is_in_round() && second.is_in_round()) {
    // Two checks at once would fight over a CPU's cores.
    if (device.is_gpu() && first.place().cases_left.empty() && second.place().cases_left.empty()) {
      second.go_ahead();
      first.take_turn();
      second.take_turn();
      continue;
    }
    const bool first_is_behind = is_behind(first.place(), second.place());
    const bool is_tie = first_is_behind == is_behind(second.place(), first.place());
    ((is_tie ? random() % 2 == 0 : first_is_behind) ? first : second).take_turn();
  }
  for (Measurer* side : {&first, &second}) {
    while (side->is_in_round()) side->take_turn();
  }
}

}  // namespace perfrepro
