"""The references that take more than a line. Each gets its tensors in float64, by the manifest's names."""

import numpy as np


def adamw(params, grads, m, v, lr, beta1, beta2, step, eps, decay):
    m = beta1 * m + (1 - beta1) * grads
    v = beta2 * v + (1 - beta2) * grads**2
    direction = m / (1 - beta1**step) / (np.sqrt(v / (1 - beta2**step)) + eps)
    return {"params": params - lr * (direction + decay * params), "m": m, "v": v}


def sums_per_block(values):
    return np.add.reduceat(values, np.arange(0, len(values), 512))


def quantize(src, inv_scale):
    """The product is rounded to float32 first, as that decides a tie."""
    return np.clip(np.rint((src * inv_scale).astype(np.float32)), -127, 127)
