perfrepro_add_repro(prefetching SOURCES repro.cpp SUMMARY "a step that a thread feeds from storage of a known speed")
