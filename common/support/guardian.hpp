#pragma once

#include <sys/types.h>

#include "support/files.hpp"
#include "support/text.hpp"

/// A process that outlives this one just long enough to kill what this one left running and
/// to remove its temporary files, even after SIGKILL. It starts when it is first needed.
namespace perfrepro {

/// Holds every TemporaryFolder of this process.
const fs::path& own_temporary_folder();

void guard_process_group(pid_t group);
void release_process_group(pid_t group);

/// Kills every process that has this variable in its environment, and waits until they are gone.
void kill_all_with(const std::string& name, const std::string& value);

/// A variable to put into a program's environment. Whatever inherits it is killed too, even if it
/// has left its process group.
StringMap::value_type guardian_mark();

}  // namespace perfrepro
