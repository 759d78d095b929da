forge_test: forge_test.cc forge.o
	$(CXX) -o $@ $^ -lcjson -lgtest -lgtest_main -pthread

forge.o: forge.c forge.h
