"""Prints the seconds per step of Adam on Rosenbrock's function."""

from time import perf_counter

import torch

torch.set_num_threads(1)
point = torch.tensor([-1.2, 1.0], dtype=torch.float64, requires_grad=True)
optimizer, times = torch.optim.Adam([point], lr=0.001), []
for _ in range(3):
    began = perf_counter()
    for _ in range(2000):
        optimizer.zero_grad()
        ((1 - point[0]) ** 2 + 100 * (point[1] - point[0] ** 2) ** 2).backward()
        optimizer.step()
    times.append((perf_counter() - began) / 2000)
print(min(times))
