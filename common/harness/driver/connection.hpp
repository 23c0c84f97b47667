#pragma once

#include "model/protocol.hpp"

/// The worker's side of model/protocol.hpp.
namespace perfrepro {

void emit(const protocol::Event& event);

/// Ends the process if the command has no more use for it.
protocol::Request read_request();

/// Skips destructors: taking CUDA down in order costs more than most cases do.
[[noreturn]] void leave(int status);

/// After an exception the GPU context may be unusable, so the other cases get a new process.
[[noreturn]] void give_up(const std::string& cause);

}  // namespace perfrepro
