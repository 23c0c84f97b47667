#include <torch/data/dataloader.h>
#include <torch/data/datasets/base.h>
#include <torch/data/samplers/sequential.h>

#include <chrono>
#include <perfrepro/training.hpp>

#include "corpus.hpp"
#include "efficientnet.hpp"
#include "jpeg.hpp"
#include "tfrecord.hpp"

namespace {

using perfrepro::Tensors;
using perfrepro::Test;

enum class Form { files, records };
enum class PageCache { warm, cold };
constexpr std::size_t kBatches = 4;

/// Height, width and colour, as bytes. Another size is sampled to 384x384.
at::Tensor decoded(const std::string& bytes) {
  jpeg::Image image = jpeg::decode(bytes, "an image of the corpus");
  const auto pixels = at::from_blob(image.pixels.data(), {image.height, image.width, 3}, at::kByte);
  if (image.height == kImageSide && image.width == kImageSide) return pixels.clone();
  const auto picks = [](int size) {
    return at::linspace(0, size - 1, kImageSide, at::kFloat).to(at::kLong);
  };
  return pixels.index_select(0, picks(image.height)).index_select(1, picks(image.width));
}

class Batches : public torch::data::datasets::BatchDataset<Batches, at::Tensor> {
 public:
  /// Phases can be timed only where the loader has no threads of its own, so `phases` may be null.
  Batches(const Corpus& corpus, Form form, Test* phases)
      : corpus_(&corpus), form_(form), phases_(phases) {}

  at::Tensor get_batch(at::ArrayRef<std::size_t> indices) override {
    begin("read");
    std::vector<std::string> jpegs;
    if (form_ == Form::files) {
      for (const std::size_t index : indices) jpegs.push_back(read_whole(corpus_->file(index)));
    } else {
      tfrecord::Reader shard(corpus_->shard(indices[0] / corpus_->batch_size()));
      while (auto bytes = shard.next_jpeg()) jpegs.push_back(std::move(*bytes));
    }
    begin("decode");
    Tensors images;
    for (const auto& bytes : jpegs) images.push_back(decoded(bytes));
    begin("collate");
    return at::stack(images);
  }

  [[nodiscard]] c10::optional<std::size_t> size() const override { return corpus_->jpegs().size(); }

 private:
  void begin(const char* phase) const {
    if (phases_ != nullptr) phases_->phase(phase);
  }

  const Corpus* corpus_;
  Form form_;
  Test* phases_;
};

auto make_loader(const Corpus& corpus, Form form, Test* phases, std::size_t workers) {
  return torch::data::make_data_loader<torch::data::samplers::SequentialSampler>(
      Batches(corpus, form, phases),
      torch::data::DataLoaderOptions(corpus.batch_size()).workers(workers));
}

/// Bytes are copied, and only then widened: that is a quarter of the traffic.
at::Tensor on_device(const at::Tensor& batch, const at::TensorOptions& options) {
  return batch.to(options.device())
      .permute({0, 3, 1, 2})
      .to(options, false, true, at::MemoryFormat::Contiguous)
      .div_(255);
}

/// The last batch, decoded from memory without a loader or a file.
at::Tensor last_batch(const Corpus& corpus) {
  Tensors images;
  const auto& jpegs = corpus.jpegs();
  for (std::size_t index = jpegs.size() - corpus.batch_size(); index < jpegs.size(); ++index) {
    images.push_back(decoded(jpegs[index]).permute({2, 0, 1}));
  }
  return at::stack(images).to(at::kDouble) / 255;
}

void load(Test& test, Form form, PageCache cache) {
  const Corpus corpus(16, kBatches);
  const auto loader = make_loader(corpus, form, &test, /*workers=*/0);
  if (cache == PageCache::cold) {
    test.before_each_call([&] {
      if (!corpus.evict())
        Test::skip("this file system keeps its files in memory; see PERFREPRO_SCRATCH");
    });
  }
  test.count_items(corpus.jpegs().size(), "images");
  test.measure(
      [&] {
        at::Tensor images;
        for (const auto& batch : *loader) {
          test.phase("copy_to_device");
          images = on_device(batch, test.options());
        }
        return images;
      },
      [&] { return last_batch(corpus); });
}

struct Trainer {
  explicit Trainer(Test& of_case)
      : test(of_case),
        parameters(test),
        model(parameters),
        optimizer(parameters),
        labels(test.randint(1000, {test.batch()})) {}

  Tensors step(const at::Tensor& images) {
    return train_step(test, model, parameters, optimizer, images, labels);
  }

  Test& test;
  perfrepro::Parameters parameters;
  EfficientNetB4 model;
  perfrepro::Sgd optimizer;
  at::Tensor labels;
};

void epoch(Test& test, Form form) {
  using Clock = std::chrono::steady_clock;
  const Corpus corpus(test.batch(), kBatches);
  const auto loader = make_loader(corpus, form, nullptr, /*workers=*/2);
  Trainer trainer(test);
  // The first batch of an epoch is always waited for, and says nothing about a long epoch.
  Clock::duration waiting{};
  Clock::duration in_all{};
  test.count_items(corpus.jpegs().size(), "images");
  test.measure(
      [&] {
        at::Tensor images;
        test.phase("first_batch");
        auto batch = loader->begin();
        images = on_device(*batch, test.options());
        const auto start = Clock::now();
        for (waiting = {};;) {
          trainer.step(images);
          test.phase("wait_for_input");
          const auto asked = Clock::now();
          if (++batch == loader->end()) break;
          waiting += Clock::now() - asked;
          test.phase("copy_to_device");
          images = on_device(*batch, test.options());
        }
        in_all = Clock::now() - start;
        return images;
      },
      [&] { return last_batch(corpus); });
  const auto percent = 100 * waiting / std::max(in_all, Clock::duration(1));
  test.remark(c10::str(percent >= 5 ? "the epoch waits" : "the epoch does not wait", " on input: ",
                       percent, "% of the time after its first batch, with 2 loader threads"));
}

}  // namespace

PERFREPRO_CASE(files_warm, test) { load(test, Form::files, PageCache::warm); }
PERFREPRO_CASE(records_warm, test) { load(test, Form::records, PageCache::warm); }
PERFREPRO_CASE(files_cold, test) { load(test, Form::files, PageCache::cold); }
PERFREPRO_CASE(records_cold, test) { load(test, Form::records, PageCache::cold); }

PERFREPRO_BATCH_CASE(efficientnet_b4_step, test, 16, 1) {
  Trainer trainer(test);
  const auto images = test.rand({test.batch(), 3, kImageSide, kImageSide});
  test.count_items(test.batch(), "images");
  test.remark(c10::str(trainer.parameters.count(), " parameters"));
  test.expect_kinks_from(1);  // it has none, but 160 layers of rounding come to as much
  test.measure([&] { return trainer.step(images); });
}

PERFREPRO_BATCH_CASE(epoch_files, test, 16, 1) { epoch(test, Form::files); }
PERFREPRO_BATCH_CASE(epoch_records, test, 16, 1) { epoch(test, Form::records); }
