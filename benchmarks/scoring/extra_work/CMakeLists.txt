perfrepro_add_repro(extra_work SOURCES repro.cpp SUMMARY "convolutions, with a known share of extra ones")
