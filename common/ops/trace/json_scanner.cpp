#include "ops/trace/json_scanner.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <cstring>
#include <utility>

#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/progress.hpp"
#include "support/shared_library.hpp"
#include "support/text.hpp"

namespace perfrepro {
namespace {

constexpr std::size_t kLargestValue = 64 << 20;

bool is_blank(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

/// The length of the value that the text begins with, or npos if it does not end there.
std::size_t value_length(std::string_view text) {
  long depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
      if (depth == 0 && at < text.size()) return at + 1;
    } else if (letter == '[' || letter == '{') {
      ++depth;
    } else if (letter == ']' || letter == '}') {
      if (--depth <= 0) return depth == 0 ? at + 1 : at;
    } else if (depth == 0 && (letter == ',' || is_blank(letter))) {
      return at;
    }
  }
  return std::string_view::npos;
}

}  // namespace

/// Unpacks Zstandard with the system's libzstd, which only such a file needs.
class JsonScanner::ZstdReader {
 public:
  /// Takes over what the scanner has read so far. Throws BadInput if there is no libzstd.
  explicit ZstdReader(JsonScanner& scanner)
      : scanner_(scanner), packed_(std::exchange(scanner.buffer_, {})) {
    if (!library_.has("ZSTD_createDStream"))
      throw BadInput(scanner.path_.string() +
                     " is packed with Zstandard: install libzstd, or unpack it first");
    free_stream_ = library_.find<std::size_t(void*)>("ZSTD_freeDStream");
    stream_ = library_.call<void*>("ZSTD_createDStream");
  }
  ~ZstdReader() { free_stream_(stream_); }
  ZstdReader(const ZstdReader&) = delete;
  ZstdReader& operator=(const ZstdReader&) = delete;

  /// 0 at the end. Throws BadInput for damaged data.
  // NOLINTNEXTLINE(readability-non-const-parameter): libzstd writes through it.
  std::size_t read(char* into, std::size_t size) {
    constexpr std::size_t kPackedBlock = 1 << 17;
    Buffer output{into, size, 0};
    do {
      Buffer input{packed_.data(), packed_.size(), used_};
      const auto status =
          library_.call<std::size_t>("ZSTD_decompressStream", stream_, &output, &input);
      if (library_.call<unsigned>("ZSTD_isError", status) != 0)
        throw BadInput(fmt::format("cannot read {}: {}", scanner_.path_.string(),
                                   library_.call<const char*>("ZSTD_getErrorName", status)));
      used_ = input.position;
      if (used_ == packed_.size() && output.position < size) {
        packed_.resize(kPackedBlock);
        packed_.resize(scanner_.read_stream(packed_.data(), packed_.size()));
        used_ = 0;
      }
    } while (output.position < size && !packed_.empty());
    return output.position;
  }

 private:
  /// The layout of ZSTD_inBuffer and ZSTD_outBuffer.
  struct Buffer {
    char* bytes;
    std::size_t size;
    std::size_t position;
  };

  JsonScanner& scanner_;
  std::string packed_;
  std::size_t used_ = 0;
  SharedLibrary library_{"libzstd.so.1"};
  void* stream_ = nullptr;
  std::size_t (*free_stream_)(void*) = nullptr;
};

JsonScanner::JsonScanner(fs::path path) : path_(std::move(path)), stream_(nullptr, gzclose) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  constexpr std::string_view kZstdMark = "\x28\xB5\x2F\xFD";
  const InterruptibleCalls may_be_a_pipe;
  stream_.reset(gzopen(path_.c_str(), "rbe"));
  if (!stream_) {
    throw_if_interrupted();
    throw BadInput(fmt::format("cannot read {}: {}", path_.string(), std::strerror(errno)));
  }
  read_more();
  if (starts_with(buffer_, kZstdMark)) {
    zstd_ = std::make_unique<ZstdReader>(*this);
    read_more();
  }
  if (starts_with(buffer_, kByteOrderMark)) at_ = kByteOrderMark.size();
}

JsonScanner::~JsonScanner() = default;

bool JsonScanner::at_end() {
  do {
    while (at_ < buffer_.size() && is_blank(buffer_[at_])) ++at_;
  } while (at_ == buffer_.size() && read_more());
  return at_ == buffer_.size();
}

char JsonScanner::peek() {
  if (at_end()) throw CutOff();
  return buffer_[at_];
}

std::string_view JsonScanner::take_value() {
  for (peek();;) {
    const std::string_view rest = std::string_view(buffer_).substr(at_);
    const std::size_t length = value_length(rest);
    if (length == 0)
      throw Malformed(fmt::format("no value begins at byte {}", bytes_dropped_ + at_));
    if (std::min(length, rest.size()) > kLargestValue) {
      throw Malformed(fmt::format("the value at byte {} is longer than the limit of {} MiB",
                                  bytes_dropped_ + at_, kLargestValue >> 20));
    }
    if (length != std::string_view::npos) {
      at_ += length;
      return rest.substr(0, length);
    }
    if (!read_more()) throw CutOff();
  }
}

void JsonScanner::expect(char letter) {
  if (peek() != letter)
    throw Malformed(fmt::format("expected {} at byte {}", letter, bytes_dropped_ + at_));
  ++at_;
}

bool JsonScanner::open(char opener, char closer) {
  expect(opener);
  return peek() != closer || go_on(closer);
}

bool JsonScanner::go_on(char closer) {
  // Some releases leave a comma after the last event.
  const bool has_comma = peek() == ',';
  if (has_comma) ++at_;
  if (has_comma && peek() != closer) return true;
  expect(closer);
  return false;
}

void JsonScanner::take_key(std::string& key) {
  if (peek() != '"') expect('"');
  const std::string_view quoted = take_value();
  key = quoted.substr(1, quoted.size() - 2);
  expect(':');
}

bool JsonScanner::read_more() {
  constexpr std::size_t kBlock = 1 << 20;
  const InterruptibleCalls may_be_a_pipe;
  throw_if_interrupted();
  bytes_dropped_ += at_;
  buffer_.erase(0, std::exchange(at_, 0));
  const std::size_t kept = buffer_.size();
  // An unfinished value is scanned again from its start, so doubling keeps the time linear.
  const std::size_t wanted = std::max(kBlock, std::min(kept, kLargestValue - kept));
  buffer_.resize(kept + wanted);
  const std::size_t count =
      zstd_ ? zstd_->read(&buffer_[kept], wanted) : read_stream(&buffer_[kept], wanted);
  buffer_.resize(kept + count);
  require_plausible_compression();
  report_progress();
  return count > 0;
}

std::size_t JsonScanner::read_stream(char* into, std::size_t size) {
  const int count = gzread(stream_.get(), into, static_cast<unsigned>(size));
  throw_if_interrupted();
  int code = Z_OK;
  const char* cause = gzerror(stream_.get(), &code);
  // Z_BUF_ERROR is a file that ends early, which then shows as JSON that does.
  if (count < 0 && code != Z_BUF_ERROR) throw BadInput(fmt::format("cannot read {}", cause));
  return std::max(count, 0);
}

/// Times differ from event to event, so no real trace packs nearly as well as one repeated letter.
void JsonScanner::require_plausible_compression() const {
  constexpr std::size_t kAlwaysRead = 128 << 20;
  constexpr std::size_t kHighestRatio = 500;
  const std::size_t unpacked = bytes_dropped_ + buffer_.size();
  if (unpacked <= kAlwaysRead) return;
  const auto packed = gzoffset(stream_.get());  // negative for a pipe
  if (packed > 0 && unpacked / static_cast<std::size_t>(packed) > kHighestRatio) {
    throw BadInput(
        fmt::format("{} unpacks to more than {} times its size, which is the limit for "
                    "a packed file; if it is a trace, unpack it first",
                    path_.string(), kHighestRatio));
  }
}

void JsonScanner::report_progress() {
  if (since_news_.seconds() < 1) return;
  since_news_ = {};
  std::error_code is_a_pipe;
  const auto size = static_cast<double>(fs::file_size(path_, is_a_pipe));
  const auto read = static_cast<double>(gzoffset(stream_.get()));
  progress(fmt::format("  reading {}: {}", path_.filename().string(),
                       is_a_pipe ? fmt::format("{} MB", bytes_dropped_ / 1000000)
                                 : fmt::format("{:.0f}%", 100 * read / size)));
}

}  // namespace perfrepro
