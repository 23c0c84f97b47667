class Optimizer:
    def __init__(self):
        self.param_groups = []

    def step(self):
        pass
