perfrepro_add_repro(itracker SOURCES repro.cpp LABELS founding model lrn backward MIN_TORCH 1.5
                    SUMMARY "a training step of ITracker, reported 32 times slower on 1.4 than on 0.4.1")
