// cuDNN 8.8.1, for forward convolutions of floats in NCHW. Like the real one, it fuses only ReLU and the identity.
#include <algorithm>
#include <cmath>
#include <deque>

#include "tests/fakes/fake.h"

namespace {

constexpr int not_supported = 9;

struct Descriptor {
    int n = 0;
    int c = 0;
    int h = 0;
    int w = 0;
    int padding = 0;
    int mode = 0;

    int size() const { return n * c * h * w; }
};

int create(Descriptor** descriptor) {
    static std::deque<Descriptor> all;
    return answer(descriptor, &all.emplace_back());
}

int shape(Descriptor* descriptor, int layout, int type, const Descriptor& value) {
    *descriptor = value;
    return layout == 0 && type == 0 ? 0 : not_supported;
}

}  // namespace

extern "C" std::size_t cudnnGetVersion() {
    return 8801;
}
extern "C" const char* cudnnGetErrorString(int code) {
    return code == 14 ? "CUDNN_STATUS_VERSION_MISMATCH" : "CUDNN_STATUS_NOT_SUPPORTED";
}
FAKE cudnnCreate(void**) {
    return 0;
}
FAKE cudnnOpsInferVersionCheck() {
    return fake_mode() == "mixed" ? 14 : 0;
}
FAKE cudnnCreateTensorDescriptor(Descriptor** descriptor) {
    return create(descriptor);
}
FAKE cudnnCreateFilterDescriptor(Descriptor** descriptor) {
    return create(descriptor);
}
FAKE cudnnCreateConvolutionDescriptor(Descriptor** descriptor) {
    return create(descriptor);
}
FAKE cudnnCreateActivationDescriptor(Descriptor** descriptor) {
    return create(descriptor);
}
FAKE cudnnSetTensor4dDescriptor(Descriptor* d, int layout, int type, int n, int c, int h, int w) {
    return shape(d, layout, type, {n, c, h, w});
}
FAKE cudnnSetFilter4dDescriptor(Descriptor* d, int type, int layout, int k, int c, int r, int s) {
    return shape(d, layout, type, {k, c, r, s});
}
FAKE cudnnSetActivationDescriptor(Descriptor* d, int mode, int, double) {
    return answer(&d->mode, mode);
}

FAKE cudnnSetConvolution2dDescriptor(Descriptor* d, int padding, int, int stride, int, int dilation, int, int, int) {
    return stride == 1 && dilation == 1 ? answer(&d->padding, padding) : not_supported;
}

FAKE cudnnGetConvolutionForwardWorkspaceSize(void*, void*, void*, void*, void*, int algorithm, std::size_t* size) {
    return algorithm == 3 ? not_supported : answer(size, 0);
}

FAKE cudnnConvolutionForward(void*, void*, Descriptor* in, const float* x, Descriptor* taps, const float* w,
                             Descriptor* conv, int, void*, std::size_t, void*, Descriptor* out, float* y) {
    const int taps_each = taps->size() / taps->n;
    for (int i = 0; i < out->size(); ++i) {
        const int plane = i / (out->h * out->w);
        y[i] = fake_mode() == "wrong-convolution" ? 5 : 0;
        for (int t = 0; t < taps_each; ++t) {
            const int row = i / out->w % out->h + t / taps->w % taps->h - conv->padding;
            const int column = i % out->w + t % taps->w - conv->padding;
            if (row >= 0 && row < in->h && column >= 0 && column < in->w)
                y[i] += x[((plane / out->c * in->c + t / (taps->h * taps->w)) * in->h + row) * in->w + column] *
                        w[plane % out->c * taps_each + t];
        }
    }
    return 0;
}

FAKE cudnnAddTensor(void*, void*, void*, const float* bias, void*, Descriptor* out, float* y) {
    for (int i = 0; i < out->size(); ++i)
        y[i] += bias[i / (out->h * out->w) % out->c];
    return 0;
}

FAKE cudnnActivationForward(void*, Descriptor* activation, void*, Descriptor* out, void*, void*, void*, float* y) {
    for (int i = 0; i < out->size() && activation->mode <= 1; ++i)
        y[i] = activation->mode == 1 ? std::max(y[i], 0.0F) : 1 / (1 + std::exp(-y[i]));
    return 0;
}

FAKE cudnnConvolutionBiasActivationForward(void*, void*, Descriptor* in, const float* x, Descriptor* taps,
                                           const float* w, Descriptor* conv, int, void*, std::size_t, void*, void*,
                                           void*, void*, const float* bias, Descriptor* activation, Descriptor* out,
                                           float* y) {
    if (activation->mode != 1 && activation->mode != 5)
        return not_supported;
    cudnnConvolutionForward(nullptr, nullptr, in, x, taps, w, conv, 0, nullptr, 0, nullptr, out, y);
    cudnnAddTensor(nullptr, nullptr, nullptr, bias, nullptr, out, y);
    return cudnnActivationForward(nullptr, activation, nullptr, out, nullptr, nullptr, nullptr, y);
}
