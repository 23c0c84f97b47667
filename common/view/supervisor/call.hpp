#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "view/supervisor/lookup.hpp"
#include "view/supervisor/tracee.hpp"

namespace perfrepro::view {

/// A folder that a process is reading.
struct Listing {
  std::string path;
  /// The names that only the view has. They are known once the real folder is read to its end.
  std::optional<std::deque<std::string>> remaining = {};
};

/// What the threads of a watched process share.
struct Process {
  pid_t id;
  Overlay& overlay;
  /// Blocks of its memory that the supervisor has mapped for changed arguments, and are not in use.
  std::vector<Word> free_blocks = {};
  std::map<int, Listing> listings = {};
};

/// A system call that is stopped at its start, and what is to become of it. Left alone, it runs as
/// it is.
struct Call {
  /// Enough for the arguments of most scripts. Pages that are not written cost nothing.
  static constexpr Word kBlockSize = 1 << 20;

  Process& process;
  pid_t thread;
  Registers registers;
  /// Where `placed` will be in the process; 0 if it has no free block.
  Word block = 0;
  std::string placed = {};
  /// The call is skipped, and returns this.
  std::optional<long> result = {};
  /// Gets the kernel's result, and gives the program's.
  std::function<long(long)> on_return = {};

  [[nodiscard]] Asker asker() const { return {process.id, thread}; }
  [[nodiscard]] int integer(int index) { return static_cast<int>(registers.argument(index)); }

  /// Returns the address that the bytes will have. A null byte follows them.
  Word place(std::string_view bytes) {
    const Word address = block + placed.size();
    placed.append(bytes).append(sizeof(Word) - bytes.size() % sizeof(Word), '\0');
    return address;
  }
  void replace(int index, std::string_view bytes) { registers.argument(index) = place(bytes); }
};

}  // namespace perfrepro::view
