#pragma once

namespace perfrepro {

/// Turns SIGINT, SIGTERM and SIGHUP into an Interrupted exception at the next wait, so that
/// children are stopped and what was measured is saved on the way out.
void catch_interrupts();

void throw_if_interrupted();

/// For a loop of many small steps. A short loop is never broken off, so that small files can still
/// be read on the way out.
class InterruptCheck {
 public:
  void step() {
    if (++steps_ % kStepsBetweenChecks == 0) throw_if_interrupted();
  }

 private:
  static constexpr unsigned kStepsBetweenChecks = 1 << 16;
  unsigned steps_ = 0;
};

/// While one lives, those signals make a blocked system call fail rather than start again. It is
/// for a library that may wait on a pipe, and for one thread only.
class InterruptibleCalls {
 public:
  InterruptibleCalls();
  ~InterruptibleCalls();
  InterruptibleCalls(const InterruptibleCalls&) = delete;
  InterruptibleCalls& operator=(const InterruptibleCalls&) = delete;
};

}  // namespace perfrepro
