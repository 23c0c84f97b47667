#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jpeg {

/// Rows of RGB pixels.
struct Image {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> pixels;
};

std::string encode(const Image& image, int quality);

/// Throws, with `name` and the cause, for any damage, also for what libjpeg would paint over.
Image decode(const std::string& bytes, const std::string& name);

}  // namespace jpeg
