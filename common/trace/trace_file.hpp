#pragma once

#include <iterator>
#include <vector>

#include "support/clock.hpp"
#include "support/files.hpp"

struct gzFile_s;

namespace perfrepro {

/// The bytes of a file that may be gzipped, a block at a time. It says how far it has got.
class TraceFile {
 public:
  explicit TraceFile(fs::path path);
  ~TraceFile();
  TraceFile(const TraceFile&) = delete;
  TraceFile& operator=(const TraceFile&) = delete;

  /// An input iterator. One with no file is the end.
  struct Iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = const char&;

    TraceFile* file = nullptr;

    reference operator*() const { return *file->next_; }
    Iterator& operator++() {
      if (++file->next_ == file->end_) file->read_block();
      return *this;
    }
    bool operator==(const Iterator& other) const { return at_end() == other.at_end(); }
    bool operator!=(const Iterator& other) const { return !(*this == other); }
    [[nodiscard]] bool at_end() const { return file == nullptr || file->at_end(); }
  };

  [[nodiscard]] bool at_end() const { return next_ == end_; }

 private:
  void read_block();

  fs::path path_;
  gzFile_s* stream_;
  std::vector<char> block_;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  Stopwatch since_news_;
};

}  // namespace perfrepro
