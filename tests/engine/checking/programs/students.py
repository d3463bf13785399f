"""Small programs as students write them, and a way to debug one."""

import os
import sys
from textwrap import dedent

from descent_lab.engine.checking.programs.debugger import Debugger
from descent_lab.engine.checking.programs.source import read_program

TORCH_PYTHON = os.environ.get("STUDENT_PYTHON")

DATA = """\
import numpy as np
x = np.array([0.3, 0.9, 1.4, 2.2, 2.8, 3.1, 3.9, 4.4])
y = np.array([1.9, 3.2, 3.7, 5.6, 6.4, 7.4, 8.6, 9.9])
m = len(x)
"""

LINE = (
    DATA
    + """\
w, b = 0.0, 0.0
rate = 0.05
for step in range(3000):
    err = w * x + b - y
    cost = np.sum(err ** 2) / (2 * m)
    dw = np.sum(err * x) / m
    db = np.sum(err) / m
    w = w - rate * dw
    b = b - rate * db
"""
)

LISTS = """\
xs = [0.3, 0.9, 1.4, 2.2, 2.8, 3.1, 3.9, 4.4]
ys = [1.9, 3.2, 3.7, 5.6, 6.4, 7.4, 8.6, 9.9]

def slopes(a, c):
    da = 0
    dc = 0
    for i in range(len(xs)):
        miss = a * xs[i] + c - ys[i]
        da += miss * xs[i]
        dc += miss
    return da / len(xs), dc / len(xs)

def fit(alpha):
    a, c = 1, 1
    for k in range(3000):
        da, dc = slopes(a, c)
        a -= alpha * da
        c -= alpha * dc
    return a, c

print(fit(0.05))
"""

LOGISTIC = """\
import numpy as np

def sigmoid(z):
    return 1 / (1 + np.exp(-z))

class Model:
    def fit(self, X, y, lr=0.5, lam=2.0):
        self.w, self.b, self.losses = np.zeros(X.shape[1]), 0.0, []
        for _ in range(800):
            p = sigmoid(X @ self.w + self.b)
            loss = -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))
            self.losses.append(loss + lam / (2 * len(y)) * np.sum(self.w ** 2))
            gw = (X.T @ (p - y) + lam * self.w) / len(y)
            self.w -= lr * gw
            self.b -= lr * np.mean(p - y)

rng = np.random.default_rng(3)
X = rng.normal(size=(50, 2))
y = (X @ [1.0, -2.0] + rng.logistic(size=50) > 0) * 1.0
Model().fit(X, y)
"""

BOWL = """\
def f(u, v):
    return (u - 3) ** 2 + 2 * (v + 1) ** 2 + u * v

def gradient(u, v):
    return 2 * (u - 3) + v, 4 * (v + 1) + u

u, v = 0.0, 0.0
while True:
    before = f(u, v)
    gu, gv = gradient(u, v)
    u, v = u - 0.1 * gu, v - 0.1 * gv
    if abs(f(u, v) - before) < 1e-12:
        break
"""

BATCHES = """\
import numpy as np
np.random.seed(1)
X = np.c_[np.ones(60), np.random.randn(60, 2)]
y = X @ [1.0, 2.0, -3.0] + 0.1 * np.random.randn(60)
theta, velocity = np.random.randn(3), np.zeros(3)
for epoch in range(80):
    order = np.random.permutation(60)
    Xs = X[order]
    ys = y[order]
    for at in range(0, 60, 16):
        xb, yb = Xs[at:at + 16], ys[at:at + 16]
        g = xb.T @ (xb @ theta - yb) / len(yb)
        velocity = 0.8 * velocity + g
        theta = theta - 0.02 * velocity
"""

ADAM = """\
import numpy as np
t = np.linspace(0, 2, 12)
level = 3 * np.exp(-1.2 * t) + 0.02 * np.sin(9 * t)
p, first, second = np.ones(2), np.zeros(2), np.zeros(2)
for k in range(1, 1501):
    r = p[0] * np.exp(-p[1] * t) - level
    g = np.array([np.mean(r * np.exp(-p[1] * t)), np.mean(-r * p[0] * t * np.exp(-p[1] * t))])
    first = 0.9 * first + 0.1 * g
    second = 0.999 * second + 0.001 * g ** 2
    mean = first / (1 - 0.9 ** k)
    square = second / (1 - 0.999 ** k)
    p = p - 0.02 * mean / (np.sqrt(square) + 1e-8)
"""

TORCH = """\
import torch
torch.manual_seed(0)
x = torch.randn(30, 2)
y = x @ torch.tensor([[2.0], [-1.0]]) + 0.5 + 0.1 * torch.randn(30, 1)
net = torch.nn.Linear(2, 1)
opt = torch.optim.SGD(net.parameters(), lr=0.1)
for epoch in range(200):
    opt.zero_grad()
    loss = torch.nn.functional.mse_loss(net(x), y)
    loss.backward()
    opt.step()
"""


def changed(program, old, new):
    """The program with one change, and the line that the change starts on."""
    assert program.count(old) == 1
    return program.replace(old, new), program[: program.index(old)].count("\n") + 1


# It has a mistake, so that it is replayed many times.
WRONG = changed(LINE, "np.sum(err * x)", "np.sum(err)")[0].replace("3000", "20")


def write(folder, text, name="program.py"):
    path = folder / name
    path.write_text(dedent(text), encoding="utf-8")
    return path


def debug(folder, text, name="program.py", python=sys.executable, **options):
    with Debugger(read_program(write(folder, text, name)), python, **options) as debugger:
        return debugger.run()
