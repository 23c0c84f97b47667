"""A small language model, which draws its own batches and is evaluated every 50 steps."""

import torch
from slowdown import Slowdown
from torch import nn

VOCABULARY, WIDTH, LENGTH = 256, 96, 48
text = torch.randint(VOCABULARY, (100_000,))
layer = nn.TransformerEncoderLayer(WIDTH, 4, 4 * WIDTH, dropout=0, batch_first=True)
encoder = nn.TransformerEncoder(layer, 2)
model = nn.Sequential(nn.Embedding(VOCABULARY, WIDTH), encoder, nn.Linear(WIDTH, VOCABULARY))
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
slowdown = Slowdown()


def loss_of_a_batch() -> torch.Tensor:
    places = torch.randint(len(text) - LENGTH - 1, (8, 1)) + torch.arange(LENGTH)
    return nn.functional.cross_entropy(model(text[places]).transpose(1, 2), text[places + 1])


for step in range(1, 100_001):
    optimizer.zero_grad()
    loss_of_a_batch().backward()
    optimizer.step()
    slowdown.after_step()
    if step % 50 == 0:
        model.eval()
        with torch.no_grad():
            print(f"step {step}: loss {sum(loss_of_a_batch() for _ in range(10)) / 10:.3f}")
        model.train()
