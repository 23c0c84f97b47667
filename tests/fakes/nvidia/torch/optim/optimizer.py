_hooks = []
register_optimizer_step_post_hook = _hooks.append


class Optimizer:
    def __init__(self):
        self.param_groups = []

    def step(self):
        for hook in _hooks:
            hook(self)
