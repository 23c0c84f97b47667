#pragma once

#include "workloads/program.hpp"

/// Makes programs of the workloads that a user brings: Python files and replay files.
namespace perfrepro {

/// Gives the program its command and its cases. Throws BadInput for a file with no case.
void prepare_python(Program& program, const Installation& installation, const Stack& stack);

/// For a program whose executable, the replay program, is built.
void prepare_replay(Program& program);

/// Builds what lets a Python program be traced. Other programs have it built in.
void prepare_tracing(const Program& program, const Installation& installation);

}  // namespace perfrepro
