#include "trace/trace_file.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <cstring>

#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/progress.hpp"

namespace perfrepro {

TraceFile::TraceFile(fs::path path)
    : path_(std::move(path)), stream_(gzopen(path_.c_str(), "rbe")), block_(1 << 20) {
  if (stream_ == nullptr)
    throw BadInput(fmt::format("cannot read {}: {}", path_.string(), std::strerror(errno)));
  try {
    read_block();
  } catch (...) {
    gzclose(stream_);
    throw;
  }
}

TraceFile::~TraceFile() { gzclose(stream_); }

void TraceFile::read_block() {
  constexpr double kSecondsBetweenNews = 2;
  throw_if_interrupted();
  const int count = gzread(stream_, block_.data(), static_cast<unsigned>(block_.size()));
  int code = Z_OK;
  const char* cause = gzerror(stream_, &code);
  // Z_BUF_ERROR is a file that ends early, which the parser then says in better words.
  if (count < 0 && code != Z_BUF_ERROR) throw BadInput(fmt::format("cannot read {}", cause));
  next_ = block_.data();
  end_ = next_ + std::max(count, 0);
  if (since_news_.seconds() < kSecondsBetweenNews) return;
  since_news_ = {};
  std::error_code is_a_pipe;
  const auto size = static_cast<double>(fs::file_size(path_, is_a_pipe));
  const auto read = static_cast<double>(gzoffset(stream_));
  progress(fmt::format("  reading {}: {}", path_.filename().string(),
                       is_a_pipe ? "still going" : fmt::format("{:.0f}%", 100 * read / size)));
}

}  // namespace perfrepro
