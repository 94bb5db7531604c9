"""A healthy PyTorch job, with convolutions and loader workers. It times an epoch for each line of input.

Its model is so small that the CPU sets the pace, which is the worst case for watching. --resnet trains ResNet-50.
"""

import sys
import time

import torch

if "--resnet" in sys.argv:
    import torchvision
    count, side, model = 256, 224, torchvision.models.resnet50(num_classes=10).cuda()
else:
    count, side = 2048, 32
    model = torch.nn.Sequential(torch.nn.Conv2d(3, 32, 3), torch.nn.BatchNorm2d(32), torch.nn.ReLU(), torch.nn.Conv2d(32, 8, 3),
                                torch.nn.Flatten(), torch.nn.Linear(8 * 28 * 28, 10)).cuda()
data = torch.utils.data.TensorDataset(torch.randn(count, 3, side, side), torch.randint(10, (count,)))
batches = torch.utils.data.DataLoader(data, batch_size=32, num_workers=2, persistent_workers=True)
optimiser = torch.optim.Adam(model.parameters())
for _ in sys.stdin:
    start = time.perf_counter()
    for images, labels in batches:
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model(images.cuda()), labels.cuda()).backward()
        optimiser.step()
    torch.cuda.synchronize()
    print(time.perf_counter() - start, flush=True)
