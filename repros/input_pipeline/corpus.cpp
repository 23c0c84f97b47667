#include "corpus.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <random>
#include <set>

#include "jpeg.hpp"
#include "tfrecord.hpp"

namespace {

namespace fs = std::filesystem;

/// Smooth colour, sharp edges and grain, which compress about as a photograph does.
jpeg::Image photo_like(unsigned seed) {
  std::mt19937 random(seed);  // its raw output, unlike the distributions', is the same everywhere
  const auto unit = [&] { return static_cast<float>(random() % 1024) / 1024; };
  std::vector<float> across(std::size_t{3} * kImageSide);
  std::vector<float> down(across.size());
  for (auto* profile : {&across, &down}) {
    const float frequency = 0.01F + 0.05F * unit();
    float edge = 0;
    for (std::size_t at = 0; at < profile->size(); ++at) {
      if (at % 3 == 0 && unit() < 0.06F) edge = 60 * unit() - 30;
      (*profile)[at] = edge + 40 * std::sin(frequency * static_cast<float>(at) / 3 +
                                            static_cast<float>(at % 3 * seed));
    }
  }
  jpeg::Image image{kImageSide, kImageSide, std::vector<std::uint8_t>(across.size() * kImageSide)};
  for (std::size_t pixel = 0; 3 * pixel < image.pixels.size(); ++pixel) {
    const float grain = 24 * unit() - 12;
    for (std::size_t colour = 0; colour < 3; ++colour) {
      const float value = 128 + grain + across[pixel % kImageSide * 3 + colour] +
                          down[pixel / kImageSide * 3 + colour];
      image.pixels[3 * pixel + colour] = static_cast<std::uint8_t>(std::clamp(value, 0.0F, 255.0F));
    }
  }
  return image;
}

std::vector<std::string> users_jpegs(const fs::path& place, std::size_t count) {
  if (!fs::exists(place))
    throw std::runtime_error("PERFREPRO_IMAGES is " + place.string() + ", which does not exist");
  std::set<fs::path> paths = {place};
  if (fs::is_directory(place))
    paths = {fs::recursive_directory_iterator(place), fs::recursive_directory_iterator()};
  std::vector<std::string> jpegs;
  // Decoded here once, while it is still known where each came from.
  const auto add = [&](const std::string& bytes, const std::string& name) {
    jpeg::decode(bytes, name);
    jpegs.push_back(bytes);
  };
  for (const auto& path : paths) {
    std::string name = path.filename().string();
    std::transform(name.begin(), name.end(), name.begin(),
                   [](unsigned char letter) { return std::tolower(letter); });
    if (jpegs.size() == count || !fs::is_regular_file(path) || name[0] == '.') continue;
    if (fs::path(name).extension() == ".jpg" || fs::path(name).extension() == ".jpeg") {
      add(read_whole(path), path);
    } else if (path == place || name.find("tfrec") != std::string::npos ||
               name.find("-of-") != std::string::npos) {
      tfrecord::Reader reader(path);
      while (jpegs.size() < count) {
        const auto bytes = reader.next_jpeg();
        if (!bytes) break;
        add(*bytes, reader.place());
      }
    }
  }
  if (jpegs.empty())
    throw std::runtime_error(place.string() +
                             " holds no .jpg file and no TFRecord shard with an image");
  for (std::size_t again = 0; jpegs.size() < count; ++again) jpegs.push_back(jpegs[again]);
  return jpegs;
}

void write_whole(const std::string& path, const std::string& bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) throw std::runtime_error("cannot write " + path);
}

bool drop_from_page_cache(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  fdatasync(file);  // only clean pages can be dropped
  posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
  void* start = mmap(nullptr, 1, PROT_READ, MAP_SHARED, file, 0);
  unsigned char resident = 1;
  if (start != MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr): POSIX's own constant
    mincore(start, 1, &resident);
    munmap(start, 1);
  }
  close(file);
  return (resident & 1U) == 0;
}

}  // namespace

std::string read_whole(const std::string& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  std::string bytes(file ? static_cast<std::size_t>(file.tellg()) : 0, '\0');
  if (!file.seekg(0).read(bytes.data(), static_cast<std::streamsize>(bytes.size())))
    throw std::runtime_error("cannot read " + path);
  return bytes;
}

Corpus::Corpus(std::size_t batch_size, std::size_t batches) : batch_size_(batch_size) {
  if (const char* place = std::getenv("PERFREPRO_IMAGES"))
    jpegs_ = users_jpegs(place, batch_size * batches);
  while (jpegs_.size() < batch_size * batches)
    jpegs_.push_back(jpeg::encode(photo_like(jpegs_.size() + 1), 90));

  // /tmp is often held in memory, where no file can be cold.
  const char* scratch = std::getenv("PERFREPRO_SCRATCH");
  std::string pattern =
      fs::path(scratch != nullptr ? scratch : "/var/tmp") / "perfrepro-images-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    throw std::runtime_error("cannot create " + pattern + "; see PERFREPRO_SCRATCH");
  folder_ = pattern;
  for (std::size_t batch = 0; batch < batches; ++batch) {
    std::string records;
    for (std::size_t image = batch * batch_size; image < (batch + 1) * batch_size; ++image) {
      write_whole(file(image), jpegs_[image]);
      records += tfrecord::frame(tfrecord::make_example(jpegs_[image], image));
    }
    write_whole(shard(batch), records);
  }
}

Corpus::~Corpus() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string Corpus::file(std::size_t image) const {
  return folder_ / (std::to_string(image) + ".jpg");
}

std::string Corpus::shard(std::size_t batch) const {
  return folder_ / (std::to_string(batch) + ".tfrecord");
}

bool Corpus::evict() const {
  bool all_dropped = true;
  for (const auto& entry : fs::directory_iterator(folder_))
    all_dropped = drop_from_page_cache(entry.path()) && all_dropped;
  return all_dropped;
}
