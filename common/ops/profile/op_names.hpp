#pragma once

#include <string>

namespace perfrepro {

/// "CrossMapLRN2d" for torch::autograd::CppNode<torch::nn::functions::CrossMapLRN2d>, and
/// "Convolution" for CudnnConvolutionBackward and ConvolutionBackward0 alike.
std::string plain_backward_name(const std::string& function);

/// One spelling for the names that an op has had.
std::string lasting_op_name(const std::string& name);

/// "fused add_mul" for cpp_fused_add_mul_0 and triton_poi_fused_add_mul_3 alike. Other names stay.
std::string lasting_kernel_name(const std::string& name);

/// Without its return type and parameters. An explanation's result file has the whole name.
std::string short_kernel_name(const std::string& name);

/// Without its template arguments too.
std::string bare_kernel_name(const std::string& name);

}  // namespace perfrepro
