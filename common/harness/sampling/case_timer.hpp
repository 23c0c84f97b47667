#pragma once

#include <deque>

#include "harness/sampling/call.hpp"
#include "harness/sampling/pace.hpp"
#include "model/sample_signs.hpp"

namespace perfrepro {

/// Times the calls of one case that follow its first, in turns, and knows when it has enough.
class CaseTimer {
 public:
  CaseTimer(CallSource& source, const Pace& pace) : source_(source), pace_(pace) {}

  /// Comes first. Slow calls that turn out to be warm-up too are set aside later.
  void warm_up();

  /// Calls for about one turn's time. A long turn lets background work reach its steady state
  /// again after the process was stopped.
  void take_turn(bool is_long);

  /// Takes turns with no partner until it has enough.
  void finish_alone();

  [[nodiscard]] bool needs_more() const { return needs_more_; }
  /// Whether to take this turn, for its own sake or for its partner's.
  [[nodiscard]] bool wants(const protocol::Turn& turn) const;
  [[nodiscard]] bool has_background_work() const { return has_background_work_; }

  /// The figures of the wall time and the processor time, and what else the calls showed.
  [[nodiscard]] Sample sample(bool on_gpu) const;
  /// The median wall time in each turn.
  [[nodiscard]] const Numbers& turns_ms() const { return turns_ms_; }
  /// Adds the figures of the device time, if the calls were traced.
  void add_gpu_work(Sample& sample) const;

 private:
  [[nodiscard]] Numbers each(double Call::*figure) const;
  [[nodiscard]] bool has_usual_amount() const;
  void keep(Call call);
  void set_aside(std::size_t calls);
  void note_memory(double elapsed_ms, std::size_t calls_of_turn);
  void look_for_background_work();
  void take_stock();

  CallSource& source_;
  Pace pace_;
  Numbers warm_up_ms_;
  std::deque<Call> calls_;
  std::size_t calls_made_ = 0;
  double elapsed_ms_ = 0;
  Numbers turns_ms_;
  /// The calls made so far, and the memory held then.
  MemoryReadings held_;
  double since_memory_ms_ = 0;
  /// The calls that it takes to tell whether a stall comes back.
  std::size_t calls_to_tell_ = 0;
  /// The calls after which it stops looking for the end of the warm-up.
  std::size_t calls_to_give_up_ = 0;
  int looks_ = 0;
  bool needs_more_ = true;
  bool has_background_work_ = false;
};

}  // namespace perfrepro
