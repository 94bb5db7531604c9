"""Asks cuDNN for a convolution, a bias and a sigmoid in one call, or with --unfused in three. It prints nothing."""

import ctypes
import sys

import torch

x, w, bias, y = (torch.randn(shape, device="cuda") for shape in ((1, 4, 16, 32), (2, 4, 3, 3), (1, 2, 1, 1), (1, 2, 16, 32)))
workspace = torch.empty(1 << 22, device="cuda")
cudnn = ctypes.CDLL("libcudnn.so.9")
one, zero = (ctypes.byref(ctypes.c_float(value)) for value in (1, 0))


def call(name, *arguments):
    plain = [ctypes.c_void_p(each.data_ptr()) if torch.is_tensor(each) else each for each in arguments]
    if getattr(cudnn, "cudnn" + name)(*plain) != 0:
        sys.exit(1)


def made(kind, setter=None, *settings):
    handle = ctypes.c_void_p()
    call("Create" + kind, ctypes.byref(handle))
    if setter:
        call(setter, handle, *settings)
    return handle


handle = made("")
x_form, bias_form, y_form = (made("TensorDescriptor", "SetTensor4dDescriptor", 0, 0, *each.shape) for each in (x, bias, y))
w_form = made("FilterDescriptor", "SetFilter4dDescriptor", 0, 0, *w.shape)
convolution = made("ConvolutionDescriptor", "SetConvolution2dDescriptor", 1, 1, 1, 1, 1, 1, 1, 0)
sigmoid = made("ActivationDescriptor", "SetActivationDescriptor", 0, 0, ctypes.c_double(0))
inputs = (handle, one, x_form, x, w_form, w, convolution, 1, workspace, ctypes.c_size_t(1 << 24), zero, y_form, y)
if "--unfused" in sys.argv:
    call("ConvolutionForward", *inputs)
    call("AddTensor", handle, one, bias_form, bias, one, y_form, y)
    call("ActivationForward", handle, sigmoid, one, y_form, y, zero, y_form, y)
else:
    call("ConvolutionBiasActivationForward", *inputs, bias_form, bias, sigmoid, y_form, y)
sys.exit(0 if torch.allclose(y, torch.nn.functional.conv2d(x, w, bias.flatten(), padding=1).sigmoid(), atol=0.01) else 2)
