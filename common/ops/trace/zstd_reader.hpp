#pragma once

#include <functional>
#include <string>

#include "support/files.hpp"
#include "support/shared_library.hpp"

namespace perfrepro {

/// Unpacks Zstandard with the system's libzstd, which only such a file needs.
class ZstdReader {
 public:
  /// Fills a buffer with the next packed bytes, and returns how many they are.
  using Source = std::function<std::size_t(char*, std::size_t)>;

  static bool begins(std::string_view bytes);

  /// `first` was already read from the source. Throws BadInput if there is no libzstd.
  ZstdReader(fs::path path, std::string first, Source source);
  ~ZstdReader();
  ZstdReader(const ZstdReader&) = delete;
  ZstdReader& operator=(const ZstdReader&) = delete;

  /// 0 at the end. Throws BadInput for damaged data.
  std::size_t read(char* into, std::size_t size);

 private:
  fs::path path_;
  std::string packed_;
  std::size_t used_ = 0;
  Source source_;
  SharedLibrary library_{"libzstd.so.1"};
  void* stream_ = nullptr;
  std::size_t (*free_stream_)(void*) = nullptr;
};

}  // namespace perfrepro
