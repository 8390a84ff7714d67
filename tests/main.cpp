// The entry point of build/unit-tests, which holds every tests/*/*_test.cpp.
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
