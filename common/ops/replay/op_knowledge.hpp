#pragma once

#include <optional>
#include <string>

#include "ops/trace/op_call.hpp"

/// What importing must know of particular ops. Names are without "aten::".
namespace perfrepro {

bool is_recurrent(const std::string& op);

/// It makes a view or allocates, unless an op inside it does more.
bool may_do_no_work(const std::string& op);

/// It is replayed by the ops inside it: its own arguments name a device, or it gives no tensor.
bool only_wraps(const std::string& op);

/// It takes another path when its inputs need gradients.
bool depends_on_gradients(const std::string& op);

/// Two releases may fairly give other values: ties and signs are free, memory is left as it was, or
/// the made-up inputs of a backward op do not belong together.
bool has_free_result(const std::string& op, bool is_backward);

/// Why the call cannot be made again from what was recorded, or nothing if it can.
std::optional<std::string> why_not_repeatable(const std::string& op, const OpCall& call);

/// Marks the tensors that lay in the host's memory, which PyTorch's profiler does not record.
/// `work` is the name of the op's first kernel or copy.
void mark_host_tensors(const std::string& op, const std::string& work, OpArguments& arguments);

/// Gives an argument that PyTorch's profiler leaves out its default, where the choice hardly
/// changes the work. Returns that assumption in words, or nothing.
std::string assume_usual_mode(const std::string& op, OpCall& call);

}  // namespace perfrepro
