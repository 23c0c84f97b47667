#pragma once

#include <filesystem>
#include <string>
#include <vector>

constexpr int kImageSide = 384;

/// The same JPEG bytes on disk twice, as single files and as shards of one batch each.
///
/// They are the first of those in PERFREPRO_IMAGES, a folder of JPEG files or of TFRecord shards,
/// or else made here. Both forms are copies in a temporary folder of PERFREPRO_SCRATCH or /var/tmp.
class Corpus {
 public:
  Corpus(std::size_t batch_size, std::size_t batches);
  ~Corpus();
  Corpus(const Corpus&) = delete;
  Corpus& operator=(const Corpus&) = delete;

  [[nodiscard]] const std::vector<std::string>& jpegs() const { return jpegs_; }
  [[nodiscard]] std::size_t batch_size() const { return batch_size_; }
  [[nodiscard]] std::string file(std::size_t image) const;
  [[nodiscard]] std::string shard(std::size_t batch) const;

  /// Drops every file from the page cache. Returns false if the file system keeps them there.
  [[nodiscard]] bool evict() const;

 private:
  std::size_t batch_size_;
  std::vector<std::string> jpegs_;
  std::filesystem::path folder_;
};

std::string read_whole(const std::string& path);
