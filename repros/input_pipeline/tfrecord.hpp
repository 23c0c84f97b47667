#pragma once

#include <cstdint>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

/// TFRecord files of tf.train.Example, as far as an image data set needs them.
namespace tfrecord {

std::uint32_t crc32c(std::string_view bytes);

/// An Example with the bytes feature "image" and the integer feature "class".
std::string make_example(std::string_view jpeg, std::uint64_t label);

/// The first bytes feature that is a JPEG, whatever its key. Throws if there is none.
std::string_view jpeg_of_example(std::string_view example);

/// One record with its length and checksums. A shard is such records, one after another.
std::string frame(std::string_view payload);

class Reader {
 public:
  explicit Reader(std::string path);

  /// Nothing at the end of the file. Throws, naming the file and the record, if it is corrupt.
  std::optional<std::string> next_jpeg();

  /// "shard.tfrecord, record 3 at byte 1234", for the record that was read last.
  [[nodiscard]] std::string place() const;

 private:
  std::string read_checked(std::uint64_t size, const char* part);

  std::string path_;
  std::ifstream file_;
  std::uint64_t left_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t start_ = 0;
  std::int64_t index_ = -1;
};

}  // namespace tfrecord
