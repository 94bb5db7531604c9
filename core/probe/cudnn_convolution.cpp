#include "core/probe/cudnn_convolution.h"

#include <algorithm>
#include <chrono>

#include "core/base/containers.h"
#include "core/probe/convolution_reference.h"

namespace triage {
namespace {

using namespace vendor;

/// The GPU may be busy with someone's job.
constexpr std::size_t most_workspace = std::size_t{512} << 20;
constexpr int out_of_memory = 2;

int data_type(const std::string& name) {
    const std::map<std::string, int> types{
        {"half", CUDNN_DATA_HALF}, {"bfloat16", CUDNN_DATA_BFLOAT16}, {"double", CUDNN_DATA_DOUBLE}};
    return types.contains(name) ? types.at(name) : CUDNN_DATA_FLOAT;
}

/// A tensor on the GPU. Descriptors are small, and are left to the end of the process.
struct Operand {
    Operand(const CudaDriver& cuda, const CudnnApi& cudnn, const ConvolutionProblem& problem, const Tensor& tensor,
            int type)
        : bytes(problem.to_bytes(tensor)), memory(cuda, bytes.size()) {
        const bool is_filter = &tensor == &problem.filter;
        (is_filter ? cudnn.cudnnCreateFilterDescriptor : cudnn.cudnnCreateTensorDescriptor).must(&descriptor);
        const int layout = tensor.channels_last ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW;
        const auto [a, b, c, d] = tensor.shape;
        if (is_filter)
            cudnn.cudnnSetFilter4dDescriptor.must(descriptor, type, layout, a, b, c, d);
        else
            cudnn.cudnnSetTensor4dDescriptor.must(descriptor, layout, type, a, b, c, d);
        cuda.cuMemcpyHtoD_v2.must(memory.address, bytes.data(), bytes.size());
    }

    std::string bytes;
    DeviceMemory memory;
    Handle descriptor = nullptr;
};

class Runner {
public:
    Runner(const CudaDriver& cuda, const CudnnApi& cudnn, const Convolution& setup)
        : cuda_(cuda),
          cudnn_(cudnn),
          setup_(setup),
          problem_(setup),
          type_(data_type(setup.type)),
          input_(cuda, cudnn, problem_, problem_.input, type_),
          filter_(cuda, cudnn, problem_, problem_.filter, type_),
          output_(cuda, cudnn, problem_, problem_.output, type_),
          bias_(cuda, cudnn, problem_, problem_.bias, type_) {
        cudnn.cudnnCreateConvolutionDescriptor.must(&convolution_);
        cudnn.cudnnSetConvolution2dDescriptor.must(
            convolution_, setup.padding, setup.padding, setup.stride, setup.stride, setup.dilation, setup.dilation,
            CUDNN_CROSS_CORRELATION, type_ == CUDNN_DATA_DOUBLE ? type_ : CUDNN_DATA_FLOAT);
        if (setup.groups > 1)
            cudnn.cudnnSetConvolutionGroupCount.must(convolution_, setup.groups);
        if (setup.activation.empty())
            return;
        const auto mode = std::find(convolution_activations.begin(), convolution_activations.end(), setup.activation) -
                          convolution_activations.begin();
        cudnn.cudnnCreateActivationDescriptor.must(&activation_);
        cudnn.cudnnSetActivationDescriptor.must(activation_, static_cast<int>(mode), CUDNN_NOT_PROPAGATE_NAN,
                                                ConvolutionProblem::activation_parameter);
        if (mode == CUDNN_ACTIVATION_SWISH)
            cudnn.cudnnSetActivationDescriptorSwishBeta.must(activation_, ConvolutionProblem::activation_parameter);
    }

    std::vector<int> algorithms() const {
        if (setup_.algorithm >= 0)
            return {setup_.algorithm};
        int count =
            &result() == &input_ ? CUDNN_CONVOLUTION_BWD_DATA_ALGO_COUNT : CUDNN_CONVOLUTION_BWD_FILTER_ALGO_COUNT;
        count = &result() == &output_ ? CUDNN_CONVOLUTION_FWD_ALGO_COUNT : count;
        // Number 1 is the one that frameworks fall back to, and the only one that fuses the identity.
        std::vector<int> order{1, 0};
        for (int algorithm = 2; algorithm < count; ++algorithm)
            order.push_back(algorithm);
        return order;
    }

    Outcome run(ConvolutionTrial& trial) const {
        const std::size_t size = workspace_size(trial.algorithm);
        trial.workspace_bytes = static_cast<std::int64_t>(size);
        if (size > most_workspace)
            throw Refusal{"cuMemAlloc", out_of_memory};
        const DeviceMemory workspace(cuda_, size);
        // The first call loads kernels, so the second is the one that is timed.
        for (int round = 0; round < 2; ++round) {
            const auto start = std::chrono::steady_clock::now();
            launch(trial.algorithm, workspace.pointer(), size);
            cuda_.cuCtxSynchronize.must();
            trial.milliseconds =
                std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
        }
        std::string bytes(result().bytes.size(), '\0');
        cuda_.cuMemcpyDtoH_v2.must(bytes.data(), result().memory.address, bytes.size());
        trial.error = problem_.error_of(problem_.from_bytes(bytes));
        // Wide enough for 16-bit results and TF32 arithmetic; a real fault is off by the size of the values.
        return trial.error < 0.03 ? Outcome::passed : Outcome::wrong;
    }

private:
    const Operand& result() const {
        if (&problem_.result() == &problem_.output)
            return output_;
        return &problem_.result() == &problem_.input ? input_ : filter_;
    }

    /// The three directions take their operands in the same pattern.
    const Operand& first() const { return &result() == &input_ ? filter_ : input_; }
    const Operand& second() const { return &result() == &output_ ? filter_ : output_; }

    template <class Function>
    const Function& for_direction(const Function& forward, const Function& data, const Function& filter) const {
        if (&result() == &output_)
            return forward;
        return &result() == &input_ ? data : filter;
    }

    std::size_t workspace_size(int algorithm) const {
        std::size_t size = 0;
        for_direction(cudnn_.cudnnGetConvolutionForwardWorkspaceSize,
                      cudnn_.cudnnGetConvolutionBackwardDataWorkspaceSize,
                      cudnn_.cudnnGetConvolutionBackwardFilterWorkspaceSize)
            .must(cudnn_.handle, first().descriptor, second().descriptor, convolution_, result().descriptor, algorithm,
                  &size);
        return size;
    }

    void launch(int algorithm, void* workspace, std::size_t size) const {
        static constexpr float float_one = 1;
        static constexpr double double_one = 1;
        static constexpr double zero = 0;
        const void* one = type_ == CUDNN_DATA_DOUBLE ? static_cast<const void*>(&double_one) : &float_one;
        Handle out = result().descriptor;
        void* values = result().memory.pointer();
        if (activation_ != nullptr && !setup_.unfused) {
            cudnn_.cudnnConvolutionBiasActivationForward.must(
                cudnn_.handle, one, input_.descriptor, input_.memory.pointer(), filter_.descriptor,
                filter_.memory.pointer(), convolution_, algorithm, workspace, size, &zero, out, values,
                bias_.descriptor, bias_.memory.pointer(), activation_, out, values);
            return;
        }
        for_direction(cudnn_.cudnnConvolutionForward, cudnn_.cudnnConvolutionBackwardData,
                      cudnn_.cudnnConvolutionBackwardFilter)
            .must(cudnn_.handle, one, first().descriptor, first().memory.pointer(), second().descriptor,
                  second().memory.pointer(), convolution_, algorithm, workspace, size, &zero, out, values);
        if (activation_ != nullptr)
            cudnn_.cudnnAddTensor.must(cudnn_.handle, one, bias_.descriptor, bias_.memory.pointer(), one, out, values);
        if (activation_ != nullptr && setup_.activation != "identity")
            cudnn_.cudnnActivationForward.must(cudnn_.handle, activation_, one, out, values, &zero, out, values);
    }

    const CudaDriver& cuda_;
    const CudnnApi& cudnn_;
    const Convolution& setup_;
    ConvolutionProblem problem_;
    int type_;
    Operand input_;
    Operand filter_;
    Operand output_;
    Operand bias_;
    Handle convolution_ = nullptr;
    Handle activation_ = nullptr;
};

}  // namespace

ConvolutionTrial try_convolution(const CudaDriver& cuda, const CudnnApi& cudnn, const Convolution& setup) {
    ConvolutionTrial kept{.setup = setup};
    attempt(kept, [&] {
        const Runner runner(cuda, cudnn, setup);
        for (const int algorithm : runner.algorithms()) {
            ConvolutionTrial trial{.setup = setup, .algorithm = algorithm};
            attempt(trial, [&] { return runner.run(trial); });
            if (kept.algorithm < 0 || trial.outcome != Outcome::refused)
                kept = trial;
            if (trial.outcome != Outcome::refused)
                break;
        }
        return kept.outcome;
    });
    if (kept.outcome == Outcome::refused && kept.step.starts_with("cudnn"))
        kept.status = cudnn.status_name(kept.code);
    return kept;
}

}  // namespace triage
