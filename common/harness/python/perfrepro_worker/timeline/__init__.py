"""Records what a command does, as spans that model/timeline.hpp describes. It decides nothing."""
