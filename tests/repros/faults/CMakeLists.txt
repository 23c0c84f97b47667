perfrepro_add_repro(faults SOURCES repro.cpp DEVICE cpu)
