#include "jpeg.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>

// It needs FILE and size_t to be declared first.
#include <jpeglib.h>

namespace jpeg {
namespace {

/// libjpeg would end the process. On Linux an exception can pass through its C frames.
[[noreturn]] void throw_error(j_common_ptr codec) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  codec->err->format_message(codec, message.data());
  throw std::runtime_error(message.data());
}

jpeg_error_mgr* throwing(jpeg_error_mgr& errors) {
  jpeg_std_error(&errors);
  errors.error_exit = throw_error;
  errors.emit_message = [](j_common_ptr codec, int level) {
    if (level < 0) throw_error(codec);
  };
  return &errors;
}

}  // namespace

std::string encode(const Image& image, int quality) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct codec{};
  codec.err = throwing(errors);
  jpeg_create_compress(&codec);
  const std::unique_ptr<jpeg_compress_struct, void (*)(j_compress_ptr)> guard(
      &codec, jpeg_destroy_compress);
  unsigned char* buffer = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&codec, &buffer, &size);
  codec.image_width = image.width;
  codec.image_height = image.height;
  codec.input_components = 3;
  codec.in_color_space = JCS_RGB;
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, quality, TRUE);
  jpeg_start_compress(&codec, TRUE);
  while (codec.next_scanline < codec.image_height) {
    auto* row =
        const_cast<JSAMPLE*>(&image.pixels[std::size_t{3} * image.width * codec.next_scanline]);
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
  std::string bytes(reinterpret_cast<const char*>(buffer), size);
  std::free(buffer);
  return bytes;
}

Image decode(const std::string& bytes, const std::string& name) try {
  constexpr std::size_t kMostPixels = 200'000'000;
  jpeg_error_mgr errors{};
  jpeg_decompress_struct codec{};
  codec.err = throwing(errors);
  jpeg_create_decompress(&codec);
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> guard(
      &codec, jpeg_destroy_decompress);
  jpeg_mem_src(&codec, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_read_header(&codec, TRUE);
  const std::size_t pixels = std::size_t{codec.image_width} * codec.image_height;
  if (pixels > kMostPixels) throw std::runtime_error("it claims over 200 million pixels");
  codec.out_color_space = JCS_RGB;
  jpeg_start_decompress(&codec);
  Image image{static_cast<int>(codec.output_width), static_cast<int>(codec.output_height),
              std::vector<std::uint8_t>(3 * pixels)};
  while (codec.output_scanline < codec.output_height) {
    JSAMPLE* row = &image.pixels[std::size_t{3} * image.width * codec.output_scanline];
    jpeg_read_scanlines(&codec, &row, 1);
  }
  jpeg_finish_decompress(&codec);
  return image;
} catch (const std::runtime_error& error) {
  throw std::runtime_error(name + " is not a sound JPEG: " + error.what());
}

}  // namespace jpeg
