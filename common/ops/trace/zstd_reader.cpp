#include "ops/trace/zstd_reader.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace perfrepro {
namespace {

/// The layout of ZSTD_inBuffer and ZSTD_outBuffer.
struct ZstdBuffer {
  char* bytes;
  std::size_t size;
  std::size_t position;
};

}  // namespace

bool ZstdReader::begins(std::string_view bytes) { return starts_with(bytes, "\x28\xB5\x2F\xFD"); }

ZstdReader::ZstdReader(fs::path path, std::string first, Source source)
    : path_(std::move(path)), packed_(std::move(first)), source_(std::move(source)) {
  if (!library_.has("ZSTD_createDStream"))
    throw BadInput(path_.string() +
                   " is packed with Zstandard: install libzstd, or unpack it first");
  free_stream_ = library_.find<std::size_t(void*)>("ZSTD_freeDStream");
  stream_ = library_.call<void*>("ZSTD_createDStream");
}

ZstdReader::~ZstdReader() { free_stream_(stream_); }

// NOLINTNEXTLINE(readability-non-const-parameter): libzstd writes through it.
std::size_t ZstdReader::read(char* into, std::size_t size) {
  constexpr std::size_t kPackedBlock = 1 << 17;
  ZstdBuffer output{into, size, 0};
  do {
    ZstdBuffer input{packed_.data(), packed_.size(), used_};
    const auto status =
        library_.call<std::size_t>("ZSTD_decompressStream", stream_, &output, &input);
    if (library_.call<unsigned>("ZSTD_isError", status) != 0)
      throw BadInput(fmt::format("cannot read {}: {}", path_.string(),
                                 library_.call<const char*>("ZSTD_getErrorName", status)));
    used_ = input.position;
    if (used_ == packed_.size() && output.position < size) {
      packed_.resize(kPackedBlock);
      packed_.resize(source_(packed_.data(), packed_.size()));
      used_ = 0;
    }
  } while (output.position < size && !packed_.empty());
  return output.position;
}

}  // namespace perfrepro
