CXXFLAGS ?= -O2
FLAGS := -std=c++20 -Wall -Wextra -Werror -fno-rtti -I. -MMD -MP

build/obj/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(FLAGS) $(CXXFLAGS) -c $< -o $@

-include $(shell find build/obj -name '*.d' 2>/dev/null)
