"""A healthy PyTorch job, with convolutions and loader workers. It times an epoch for each line of input."""

import sys
import time

import torch

data = torch.utils.data.TensorDataset(torch.randn(2048, 3, 32, 32), torch.randint(10, (2048,)))
batches = torch.utils.data.DataLoader(data, batch_size=32, num_workers=2, persistent_workers=True)
model = torch.nn.Sequential(torch.nn.Conv2d(3, 32, 3), torch.nn.BatchNorm2d(32), torch.nn.ReLU(), torch.nn.Conv2d(32, 8, 3),
                            torch.nn.Flatten(), torch.nn.Linear(8 * 28 * 28, 10)).cuda()
optimiser = torch.optim.Adam(model.parameters())
for _ in sys.stdin:
    start = time.perf_counter()
    for images, labels in batches:
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model(images.cuda()), labels.cuda()).backward()
        optimiser.step()
    torch.cuda.synchronize()
    print(time.perf_counter() - start, flush=True)
