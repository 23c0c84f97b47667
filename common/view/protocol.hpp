#pragma once

#include <array>
#include <cstdint>
#include <string_view>

/// What the supervisor shares with the processes that it watches. It is also compiled into the
/// preloaded library, which has no C++ runtime.
namespace perfrepro::view {

/// No file can have these paths. The supervisor answers for them.
constexpr const char* kFastReadsPath = "/dev/null/perfrepro-fast-reads.so";
constexpr const char* kChangesPath = "/dev/null/perfrepro-changes";

/// The launcher must not load a stack's libraries, so it gets these under a prefix, and sets them
/// for the program.
constexpr std::array<const char*, 2> kLoaderVariables = {"LD_PRELOAD", "LD_LIBRARY_PATH"};
constexpr const char* kDeferredPrefix = "PERFREPRO_DEFERRED_";

/// The filter lets a reading call pass if its sixth argument is its second XOR this.
constexpr std::uint32_t kPassKey = 0x70657266;

/// A Bloom filter of file names. A false positive only sends a read the slow way.
class NameSet {
 public:
  void add(std::string_view name) {
    const std::uint32_t bit = bit_of(name);
    bytes_[bit / 8] |= 1U << (bit % 8);
  }
  [[nodiscard]] bool may_hold(std::string_view name) const {
    const std::uint32_t bit = bit_of(name);
    return (bytes_[bit / 8] & (1U << (bit % 8))) != 0;
  }

 private:
  static constexpr std::uint32_t kBits = 1U << 20U;

  /// FNV-1a.
  static std::uint32_t bit_of(std::string_view name) {
    std::uint32_t hash = 2166136261U;
    for (const char letter : name) hash = (hash ^ static_cast<unsigned char>(letter)) * 16777619U;
    return hash % kBits;
  }

  std::array<std::uint8_t, kBits / 8> bytes_{};
};

/// Lies in shared memory, so that a process can tell by itself that a path is still the real one.
struct Changes {
  /// The last part of each path that was made, written or removed.
  NameSet entries;
  /// Those that also change where the paths below them lead: links, and folders that were moved.
  NameSet detours;
  /// Whether the kernel may know a working folder by another path than the view does.
  bool has_other_working_folder = false;
};

}  // namespace perfrepro::view
