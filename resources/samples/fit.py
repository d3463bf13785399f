# Fits the line y = w * x + b.
xs = [-1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5]
ys = [1.2, 1.7, 3.4, 3.9, 5.3, 6, 7, 8]
m = len(xs)
w, b = -3.0, 2.0
rate = 0.2

for step in range(50):
    loss = dw = db = 0
    for x, y in zip(xs, ys):
        err = w * x + b - y
        loss += err**2 / (2 * m)
        dw += err / m
        db += err / m
    w = w - rate * dw
    b = b - rate * db
    print(step, loss)
