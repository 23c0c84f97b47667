#include "support/interrupt.hpp"

#include <csignal>

#include "support/errors.hpp"

namespace perfrepro {
namespace {

volatile std::sig_atomic_t interrupt_pending = 0;

void note_interrupt(int /*signal*/) { interrupt_pending = 1; }

void set_interrupt_flags(int flags) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != note_interrupt) continue;
    action.sa_flags = flags;
    sigaction(number, &action, nullptr);
  }
}

}  // namespace

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (number == SIGHUP && action.sa_handler == SIG_IGN) continue;  // started under nohup
    action.sa_handler = note_interrupt;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

void throw_if_interrupted() {
  if (interrupt_pending != 0) throw Interrupted();
}

InterruptibleCalls::InterruptibleCalls() { set_interrupt_flags(0); }
InterruptibleCalls::~InterruptibleCalls() { set_interrupt_flags(SA_RESTART); }

}  // namespace perfrepro
