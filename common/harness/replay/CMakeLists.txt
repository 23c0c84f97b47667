perfrepro_add_repro(replay SOURCES replay.cpp MIN_TORCH 1.7)
