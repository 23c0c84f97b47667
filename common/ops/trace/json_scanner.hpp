#pragma once

#include <memory>
#include <stdexcept>
#include <string>

#include "support/clock.hpp"
#include "support/files.hpp"

struct gzFile_s;

namespace perfrepro {

/// Walks a JSON file that may be packed with gzip or Zstandard, and hands over values as their
/// text. It says how far it has got.
///
/// It only finds where values end. That is several times quicker than nlohmann's parser, which a
/// 500 MB trace needs, and passes over the bad escapes and bare `inf` that profilers write.
class JsonScanner {
 public:
  struct CutOff : std::exception {};
  struct Malformed : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  /// Throws BadInput if the file cannot be read.
  explicit JsonScanner(fs::path path);
  ~JsonScanner();

  /// Whether only white space is left.
  bool at_end();
  /// The first letter of what comes next.
  char peek();

  /// The next value, whole. The text lasts until the next call of anything.
  std::string_view take_value();

  /// `visit` must take one value each time.
  template <class Visit>
  void for_each_item(const Visit& visit) {
    for (bool has_more = open('[', ']'); has_more; has_more = go_on(']')) visit();
  }

  /// `visit` is given the key, without its quotes, and must take the value.
  template <class Visit>
  void for_each_member(const Visit& visit) {
    std::string key;
    for (bool has_more = open('{', '}'); has_more; has_more = go_on('}')) {
      take_key(key);
      visit(std::string_view(key));
    }
  }

 private:
  class ZstdReader;

  bool open(char opener, char closer);
  bool go_on(char closer);
  void take_key(std::string& key);
  void expect(char letter);
  bool read_more();
  std::size_t read_stream(char* into, std::size_t size);
  void require_plausible_compression() const;
  void report_progress();

  fs::path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> stream_;
  std::unique_ptr<ZstdReader> zstd_;
  std::string buffer_;
  std::size_t at_ = 0;
  std::size_t bytes_dropped_ = 0;
  Stopwatch since_news_;
};

}  // namespace perfrepro
