perfrepro_add_repro(probe SOURCES repro.cpp DEVICE cpu)
