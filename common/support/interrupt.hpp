#pragma once

namespace perfrepro {

/// Turns SIGINT, SIGTERM and SIGHUP into an Interrupted exception at the next wait, so that
/// children are stopped and what was measured is saved on the way out.
void catch_interrupts();

void throw_if_interrupted();

}  // namespace perfrepro
