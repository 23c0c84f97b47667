"""What the trainers of transformers and Lightning say of their schedules."""

from typing import Any, List, Tuple

from ..stack import frames_outermost_first, value_in


def trainer_in(frame: Any) -> Any:
    code = frame.f_code
    is_entry = code.co_name in ("fit", "train") and code.co_filename.endswith("trainer.py")
    return value_in(frame, "self") if is_entry and "self" in code.co_varnames else None


def counts_of(trainer: Any) -> List[Tuple[int, int, str]]:
    """What is done, where it will stop, and the unit. It stops at whichever comes first."""
    state = trainer if hasattr(trainer, "fit_loop") else getattr(trainer, "state", None)
    counts = [("current_epoch", "max_epochs", "epochs"), ("global_step", "max_steps", "steps")]
    found = [
        (getattr(state, done, 0), getattr(state, most, 0), unit) for done, most, unit in counts
    ]
    return [count for count in found if type(count[1]) is int and count[1] > 0]


def lightning_trainer() -> Any:
    trainers = (trainer_in(frame) for frame in frames_outermost_first())
    return next((trainer for trainer in trainers if hasattr(trainer, "fit_loop")), None)


def skip_to_last_batch(trainer: Any, length: int) -> bool:
    """Lightning validates at a batch's number, so it would skip that if the loader ended early."""
    try:
        if not trainer.num_training_batches == trainer.val_check_batch == length:
            return False
        progress = trainer.fit_loop.epoch_loop.batch_progress.current
    except AttributeError:
        return False
    progress.ready = progress.started = progress.processed = progress.completed = length - 1
    return True
