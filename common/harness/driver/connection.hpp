#pragma once

#include "support/json.hpp"

/// The worker's side of model/protocol.hpp.
namespace perfrepro {

void emit(const char* event);
void emit(const char* event, Json fields);

/// Ends the process if the command has no more use for it.
JsonNode read_request();

/// Skips destructors: taking CUDA down in order costs more than most cases do.
[[noreturn]] void leave(int status);

/// After an exception the GPU context may be unusable, so the other cases get a new process.
[[noreturn]] void give_up(const std::string& cause);

/// Names the case that a failure from now on is blamed on.
void begin_stage(const std::string& case_name, const char* stage);

}  // namespace perfrepro
