#include <random>

#include "repros/input_pipeline/corpus.hpp"
#include "repros/input_pipeline/jpeg.hpp"
#include "repros/input_pipeline/tfrecord.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

class InputFormats : public InScratchFolder {
 protected:
  static std::string small_jpeg() {
    return jpeg::encode({8, 4, std::vector<std::uint8_t>(96, 200)}, 90);
  }
  static std::string record() { return tfrecord::frame(tfrecord::make_example(small_jpeg(), 300)); }

  std::string complaint_about_shard(const std::string& bytes) {
    return complaint_of<std::runtime_error>([&] {
      tfrecord::Reader reader(write("shard.tfrecord", bytes));
      while (reader.next_jpeg()) {
      }
    });
  }

  std::string complaint_about_images(const std::string& folder) {
    setenv("PERFREPRO_IMAGES", path(folder).c_str(), 1);
    std::string complaint = complaint_of<std::runtime_error>([] { const Corpus corpus(2, 2); });
    unsetenv("PERFREPRO_IMAGES");
    return complaint;
  }
};

TEST_F(InputFormats, TheChecksumIsCastagnolis) {
  EXPECT_EQ(tfrecord::crc32c("123456789"), 0xE3069283U);
  EXPECT_EQ(tfrecord::crc32c(std::string(32, '\0')), 0x8A9136AAU);
}

TEST_F(InputFormats, FilesAndShardsHoldTheSameBytes) {
  const Corpus corpus(2, 2);
  tfrecord::Reader reader(corpus.shard(1));
  EXPECT_EQ(reader.next_jpeg(), read_whole(corpus.file(2)));
  EXPECT_EQ(reader.next_jpeg(), read_whole(corpus.file(3)));
  EXPECT_EQ(reader.next_jpeg(), std::nullopt);
  EXPECT_EQ(jpeg::decode(corpus.jpegs()[0], "made").width, kImageSide);
}

TEST_F(InputFormats, ACorruptRecordIsNamed) {
  std::string second = record();
  second[40] ^= 1;
  const std::string place = "shard.tfrecord, record 1 at byte " + std::to_string(record().size());
  EXPECT_THAT(complaint_about_shard(record() + second),
              EndsWith(place + ": the checksum of its data is wrong"));
  EXPECT_THAT(complaint_about_shard(record() + record().substr(0, 50)),
              EndsWith(place + ": the file is cut off"));
  EXPECT_THAT(complaint_about_shard("\x1F\x8B" + record()), HasSubstr("compressed"));
  EXPECT_THAT(complaint_about_shard(tfrecord::frame(tfrecord::make_example("PNG", 1))),
              HasSubstr("none of its features is a JPEG"));
}

TEST_F(InputFormats, NoDamageToAShardGoesUnnoticed) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::string bytes = record();
    bytes[random() % bytes.size()] ^= static_cast<char>(1 + random() % 127);
    EXPECT_THAT(complaint_about_shard(bytes), HasSubstr("record 0 at byte 0"));
  }
}

TEST_F(InputFormats, ACorruptImageIsNamedWhereItLies) {
  const std::string cut = small_jpeg().substr(0, small_jpeg().size() - 4);
  write("files/a.JPG", small_jpeg());
  EXPECT_EQ(complaint_about_images("files"), "(nothing was thrown)");
  write("files/cats/b.jpeg", cut);
  EXPECT_THAT(complaint_about_images("files"),
              HasSubstr("files/cats/b.jpeg is not a sound JPEG: Premature end"));
  write("shards/train-0-of-1", record() + tfrecord::frame(tfrecord::make_example(cut, 1)));
  EXPECT_THAT(complaint_about_images("shards"),
              AllOf(HasSubstr("train-0-of-1, record 1"), HasSubstr("not a sound JPEG")));
  write("other/notes.txt", "");
  EXPECT_THAT(complaint_about_images("other"), HasSubstr("holds no .jpg file"));
}

}  // namespace
}  // namespace perfrepro
