#include "tfrecord.hpp"

#include <cstring>
#include <stdexcept>
#include <vector>

namespace tfrecord {
namespace {

constexpr std::size_t kLengthBytes = 8;
constexpr std::size_t kChecksumBytes = 4;

std::uint32_t update_by_bits(std::uint32_t crc, std::string_view bytes) {
  for (const char byte : bytes) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0x82F63B78U);
  }
  return crc;
}

#if defined(__x86_64__)
/// TensorFlow uses this instruction too; without it the checksum would be most of a record's read.
__attribute__((target("sse4.2"))) std::uint32_t update_by_words(std::uint32_t crc,
                                                                std::string_view& bytes) {
  for (std::uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    crc = static_cast<std::uint32_t>(__builtin_ia32_crc32di(crc, word));
  }
  return crc;
}
#endif

std::string little_endian(std::uint64_t value, std::size_t size) {
  std::string bytes;
  for (; bytes.size() < size; value >>= 8U) bytes += static_cast<char>(value);
  return bytes;
}

std::string checksum_of(std::string_view bytes) {
  const std::uint32_t crc = crc32c(bytes);
  return little_endian(((crc >> 15U) | (crc << 17U)) + 0xA282EAD8U, kChecksumBytes);
}

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  return bytes + static_cast<char>(value);
}

/// A length-delimited field of a protocol buffer.
std::string field(unsigned number, std::string_view content) {
  return varint(number << 3U | 2U) + varint(content.size()) + std::string(content);
}

[[noreturn]] void not_an_example() { throw std::runtime_error("it is not a tf.train.Example"); }

std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  not_an_example();
}

/// The length-delimited fields with this number, in each of the messages.
std::vector<std::string_view> fields_in(const std::vector<std::string_view>& messages,
                                        unsigned number) {
  std::vector<std::string_view> found;
  for (std::string_view bytes : messages) {
    while (!bytes.empty()) {
      const std::uint64_t tag = take_varint(bytes);
      const std::uint64_t type = tag & 7U;
      if (type > 2 && type != 5) not_an_example();
      const std::uint64_t value = type == 0 || type == 2 ? take_varint(bytes) : 0;
      const std::uint64_t size = type == 2 ? value : type == 1 ? 8 : type == 5 ? 4 : 0;
      if (size > bytes.size()) not_an_example();
      if (type == 2 && tag >> 3U == number) found.push_back(bytes.substr(0, size));
      bytes.remove_prefix(size);
    }
  }
  return found;
}

}  // namespace

std::uint32_t crc32c(std::string_view bytes) {
  std::uint32_t crc = ~0U;
#if defined(__x86_64__)
  if (static_cast<bool>(__builtin_cpu_supports("sse4.2"))) crc = update_by_words(crc, bytes);
#endif
  return ~update_by_bits(crc, bytes);
}

std::string make_example(std::string_view jpeg, std::uint64_t label) {
  const auto feature = [](const char* key, unsigned kind, std::string_view values) {
    return field(1, field(1, key) + field(2, field(kind, field(1, values))));
  };
  return field(1, feature("image", 1, jpeg) + feature("class", 3, varint(label)));
}

std::string_view jpeg_of_example(std::string_view example) {
  std::vector<std::string_view> values = {example};
  // Example.features, Features.feature, the map entry's value, Feature.bytes_list, BytesList.value.
  for (const unsigned number : {1, 1, 2, 1, 1}) values = fields_in(values, number);
  for (const auto& value : values) {
    if (value.substr(0, 2) == "\xFF\xD8") return value;
  }
  throw std::runtime_error("none of its features is a JPEG");
}

std::string frame(std::string_view payload) {
  const std::string length = little_endian(payload.size(), kLengthBytes);
  return length + checksum_of(length) + std::string(payload) + checksum_of(payload);
}

Reader::Reader(std::string path)
    : path_(std::move(path)), file_(path_, std::ios::binary | std::ios::ate) {
  if (!file_) throw std::runtime_error("cannot read " + path_);
  left_ = size_ = static_cast<std::uint64_t>(file_.tellg());
  file_.seekg(0);
}

std::optional<std::string> Reader::next_jpeg() {
  if (left_ == 0) return std::nullopt;
  ++index_;
  start_ = size_ - left_;
  try {
    std::uint64_t size = 0;
    const std::string length = read_checked(kLengthBytes, "length");
    for (auto byte = length.rbegin(); byte != length.rend(); ++byte)
      size = size << 8U | static_cast<unsigned char>(*byte);
    return std::string(jpeg_of_example(read_checked(size, "data")));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(place() + ": " + error.what());
  }
}

std::string Reader::place() const {
  return path_ + ", record " + std::to_string(index_) + " at byte " + std::to_string(start_);
}

std::string Reader::read_checked(std::uint64_t size, const char* part) {
  if (size > left_ || left_ - size < kChecksumBytes)
    throw std::runtime_error("the file is cut off");
  std::string bytes(size + kChecksumBytes, '\0');
  if (!file_.read(bytes.data(), static_cast<std::streamsize>(bytes.size())))
    throw std::runtime_error("it cannot be read");
  left_ -= bytes.size();
  const std::string stored = bytes.substr(size);
  bytes.resize(size);
  if (stored == checksum_of(bytes)) return bytes;
  if (start_ == 0 && bytes.substr(0, 2) == "\x1F\x8B")
    throw std::runtime_error("the shard is compressed: gunzip it first");
  throw std::runtime_error(std::string("the checksum of its ") + part + " is wrong");
}

}  // namespace tfrecord
