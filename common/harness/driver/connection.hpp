#pragma once

#include "model/protocol.hpp"
#include "support/files.hpp"

/// The worker's side of model/protocol.hpp.
namespace perfrepro {

/// For a process of a command, whose streams are its own: takes the named pipes in this folder.
/// Such a process is ended by the perfrepro command, together with the programs that started it.
void connect_through(const fs::path& folder);

void emit(const protocol::Event& event);

/// Ends the process if the command has no more use for it.
protocol::Request read_request();

/// Skips destructors: taking CUDA down in order costs more than most cases do.
[[noreturn]] void leave(int status);

/// After an exception the GPU context may be unusable, so the other cases get a new process.
[[noreturn]] void give_up(const std::string& cause);

}  // namespace perfrepro
