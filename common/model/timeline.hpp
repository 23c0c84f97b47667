#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/text.hpp"

namespace perfrepro {

/// Something that a process of a command did. perfrepro_worker/timeline/ writes one to a line, as
/// `KIND START END COUNT VALUE PLACE`. Times are in seconds here, and in nanoseconds there.
struct Span {
  enum class Kind {
    /// A step of an optimizer, a backward pass, a graph's replay, and an outermost call of a module
    /// or a compiled function. A call counts its samples, and its value is their length in tokens.
    optimizer,
    backward,
    replay,
    call,
    new_optimizer,
    save,
    compile,
    train,
    eval,
    /// Of a loader, with the number of the pass as their value. A pass counts its batches, if that
    /// is known, and a batch its samples.
    pass,
    batch,
    cut,
    /// The GPU reached what was queued at its start `value` seconds after the first such span.
    gpu,
    /// The value is the size of the result of the `count`th call.
    loss,
    output,
    /// A counter is at `count`. At `value` it ends the job, or else only an inner loop. The place
    /// is a line of the source, or the unit in which a trainer counts.
    loop,
    limit,
    /// The count is its rank, and the value what recording adds to each span.
    process,
    /// The count is its peak memory in MiB, and the value its processor time.
    usage,
    /// The value is the processor time of the thread that takes the steps.
    thread,
    gpu_memory,
    /// A reading of one of the program's own timers, and of a case of a suite: `count` calls took
    /// `value` seconds. See judge/job/timers.hpp for their places.
    timer,
    benchmark,
    /// The GPU was still at work when the timer or the case at this place ended.
    unfinished,
    /// The program adds up all readings of the timer at this place.
    summed,
    /// The place is a case of a suite, a tab, and the cause.
    failure,
    /// The program consists of cases.
    suite,
    /// A timer chooses for itself how often it repeats its work. An empty span comes first.
    autorange,
    /// Time that the recording took.
    own,
    /// The other side had its turn. No timeline keeps these.
    pause
  };

  Kind kind = Kind::call;
  double start = 0;
  double end = 0;
  double count = 0;
  double value = 0;
  std::string place = {};

  [[nodiscard]] double seconds() const { return end - start; }
};

/// The spans of one process in the order of their ends, from the start of the command.
using Timeline = std::vector<Span>;

const Strings& names_of(Span::Kind any);

/// Counts from the start of a command, and stands still while the process is paused.
class OwnClock {
 public:
  /// All times that are given are seconds on the monotonic clock.
  explicit OwnClock(double origin) : origin_(origin) {}

  /// In their order.
  void add_pause(double start, double end);
  [[nodiscard]] bool has_pauses() const { return !pauses_.empty(); }
  [[nodiscard]] double reading_at(double time) const;

 private:
  struct Pause {
    double start;
    double end;
    double paused_before;
  };

  double origin_;
  std::vector<Pause> pauses_;
};

/// Adds the whole lines of a text, with their times on that clock, and returns their size. A
/// garbled line is left out.
std::size_t add_spans(Timeline& timeline, std::string_view text, OwnClock& clock);

/// Null if there is none.
const Span* last_span(const Timeline& timeline, Span::Kind kind);

}  // namespace perfrepro
