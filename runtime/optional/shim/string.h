// Stands in for the libc header that stb includes. image.cpp declares what stb needs of it.
#pragma once
