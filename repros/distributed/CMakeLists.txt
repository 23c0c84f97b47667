perfrepro_add_repro(distributed SOURCES repro.cpp ranks.cpp LABELS founding model multi-process MIN_TORCH 2.1
                    SUMMARY "a data-parallel step, to tell whether communication or compute moved")
