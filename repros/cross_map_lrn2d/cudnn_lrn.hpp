#pragma once

#include <perfrepro/cudnn.hpp>
#include <perfrepro/normalization.hpp>

#if PERFREPRO_HAS_CUDNN

/// cuDNN's LRN, which PyTorch does not expose. It runs on the default stream, as PyTorch does.
class CudnnLrn {
 public:
  explicit CudnnLrn(const at::Tensor& like) {
    namespace lrn = perfrepro::lrn;
    if (like.scalar_type() != at::kFloat) perfrepro::Test::skip("this case is written for float32");
    const auto size = [&](int dimension) { return static_cast<int>(like.size(dimension)); };
    PERFREPRO_CUDNN(cudnnCreate, &handle_);
    PERFREPRO_CUDNN(cudnnCreateTensorDescriptor, &shape_);
    PERFREPRO_CUDNN(cudnnSetTensor4dDescriptor, shape_, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT,
                    size(0), size(1), size(2), size(3));
    PERFREPRO_CUDNN(cudnnCreateLRNDescriptor, &lrn_);
    PERFREPRO_CUDNN(cudnnSetLRNDescriptor, lrn_, lrn::kSize, lrn::kAlpha, lrn::kBeta, lrn::kOffset);
  }

  ~CudnnLrn() {
    try {
      PERFREPRO_CUDNN(cudnnDestroyLRNDescriptor, lrn_);
      PERFREPRO_CUDNN(cudnnDestroyTensorDescriptor, shape_);
      PERFREPRO_CUDNN(cudnnDestroy, handle_);
    } catch (const std::exception&) {
      // The GPU has failed, and the case is already reporting that.
    }
  }

  CudnnLrn(const CudnnLrn&) = delete;
  CudnnLrn& operator=(const CudnnLrn&) = delete;

  [[nodiscard]] at::Tensor forward(const at::Tensor& input) const {
    at::Tensor output = at::empty_like(input);
    PERFREPRO_CUDNN(cudnnLRNCrossChannelForward, handle_, lrn_, CUDNN_LRN_CROSS_CHANNEL_DIM1, &kOne,
                    shape_, input.data_ptr(), &kZero, shape_, output.data_ptr());
    return output;
  }

  [[nodiscard]] at::Tensor backward(const at::Tensor& input, const at::Tensor& output,
                                    const at::Tensor& upstream) const {
    at::Tensor gradient = at::empty_like(input);
    PERFREPRO_CUDNN(cudnnLRNCrossChannelBackward, handle_, lrn_, CUDNN_LRN_CROSS_CHANNEL_DIM1,
                    &kOne, shape_, output.data_ptr(), shape_, upstream.data_ptr(), shape_,
                    input.data_ptr(), &kZero, shape_, gradient.data_ptr());
    return gradient;
  }

 private:
  static constexpr float kOne = 1;
  static constexpr float kZero = 0;
  cudnnHandle_t handle_ = nullptr;
  cudnnTensorDescriptor_t shape_ = nullptr;
  cudnnLRNDescriptor_t lrn_ = nullptr;
};

#else

struct CudnnLrn {
  explicit CudnnLrn(const at::Tensor& /*like*/) { unavailable(); }
  static at::Tensor forward(const at::Tensor& /*input*/) { unavailable(); }
  static at::Tensor backward(const at::Tensor& /*input*/, const at::Tensor& /*output*/,
                             const at::Tensor& /*upstream*/) {
    unavailable();
  }
  [[noreturn]] static void unavailable() {
    perfrepro::Test::skip("needs the headers of cuDNN and CUDA, from the stack or from CUDA_HOME");
  }
};

#endif
