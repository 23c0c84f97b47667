"""A training step of a small language model with random weights, fed by a DataLoader's worker."""

from __future__ import annotations

from collections.abc import Callable

import torch
from transformers import GPT2Config, GPT2LMHeadModel

VOCABULARY = 1000
LENGTH = 64


class Texts:
    def __len__(self) -> int:
        return 10**7

    def __getitem__(self, index: int) -> object:
        return torch.randint(VOCABULARY, (LENGTH,), generator=torch.Generator().manual_seed(index))


def bench_step(device: str) -> Callable[[], object]:
    config = GPT2Config(
        vocab_size=VOCABULARY,
        n_positions=LENGTH,
        n_embd=128,
        n_layer=2,
        n_head=4,
        bos_token_id=0,
        eos_token_id=0,
    )
    model = GPT2LMHeadModel(config).to(device).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    batches = iter(
        torch.utils.data.DataLoader(
            Texts(), batch_size=4, num_workers=1, multiprocessing_context="fork"
        )
    )

    def step() -> object:
        tokens = next(batches).to(device)
        loss = model(input_ids=tokens, labels=tokens).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss

    return step
